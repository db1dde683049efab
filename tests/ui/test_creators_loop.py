import os

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.base.config.settings import load_settings
from tests.support.machine import put
from tests.support.servers.model_server import Call, Fail
from tests.support.turns import edit, run, write
from tests.support.waiting import until
from tests.ui.game_pages import LIVELY


def page(colour, script=""):
    return f'<body style="background:{colour}">{LIVELY}{script}'


async def test_an_error_hit_while_playing_offers_a_fix_that_is_play_tested(creator, server, folder):
    put(
        folder / "index.html",
        page("#22bb44", "<script>onkeydown = e => e.key == 'q' && fly()</script>"),
    )
    await creator.click("Reload")
    await creator.sees_in_game("#22bb44")
    assert not creator.visible("Fix this")
    await creator.plays_until(Qt.Key.Key_Q, lambda: creator.visible("Fix this"))
    server.steps = [write("index.html", page("#3355ff")), "Mended."]
    await creator.click("More for this game")
    await creator.choose("Auto-reload")
    await creator.click("Fix this")
    await creator.turn_ends()
    assert "fly is not defined (index.html:1)" in server.heard()
    await creator.sees("It starts without errors")
    assert creator.visible("Picture")
    await creator.sees_in_game("#3355ff")
    assert not creator.visible("Fix this")
    assert load_settings().auto_reload


async def test_rewind_keeps_the_creators_art_by_default_and_can_be_undone(creator, server, folder):
    server.steps = [
        edit("index.html", '#12ab34">', f'#3355ff">{LIVELY}'),
        "Blue.",
    ]
    await creator.say("make it blue")
    await creator.turn_ends()
    await creator.click("New version ready")
    await creator.sees_in_game("#3355ff")
    put(folder / "art.png")
    put(folder / "junk.txt")
    await creator.click("Rewind to here")
    mine = await creator.find("Your own changes")
    assert [mine.item(n).text() for n in range(mine.count())] == ["art.png", "junk.txt"]
    mine.setCurrentRow(1)
    QTest.keyClick(mine, Qt.Key.Key_Space)
    await creator.click("Rewind")
    await creator.sees("1 of your own changes was kept")
    await creator.sees_in_game("#12ab34")
    assert sorted(os.listdir(folder)) == ["art.png", "index.html"]
    assert "Blue." not in creator.words()
    await until(lambda: creator.window.workspace.composer.text == "make it blue")

    await creator.click("Undo")
    await creator.sees("The rewind was undone")
    await creator.sees_in_game("#3355ff")
    assert ("Blue." in creator.words(), (folder / "junk.txt").exists()) == (True, True)


async def test_review_and_keep_improving_offer_the_way_back(creator, server, folder):
    put(folder / "index.html", page("#12ab34"))
    good = Call("verdict", {"score": 3, "summary": "Green.", "nits": ["No <b>moon</b>."]})
    bad = Call("verdict", {"score": 2, "summary": "Worse.", "blockers": ["All blue."]})
    server.steps = [good, good, write("index.html", page("#3355ff")), "Tried blue.", bad]
    await creator.click("Review")
    await creator.sees("• No <b>moon</b>.")
    await creator.click("Keep improving")
    (await creator.find("Rounds")).setValue(1)
    await creator.click("Start")
    await until(lambda: creator.visible("Go back to the better one"), 90)
    await creator.turn_ends()
    assert "Must be mended" in creator.words()
    await creator.click("Go back to the better one")
    await creator.click("Rewind")
    await creator.sees("The game was rewound")
    assert (folder / "index.html").read_text() == page("#12ab34")


async def test_changes_reaches_checkpoints_of_an_earlier_chat(creator, server, folder):
    server.steps = [run("rm index.html"), Fail(401)]
    await creator.say("tidy up")
    await creator.turn_ends()
    await creator.click("New version ready")
    await creator.sees("Nothing to play yet")
    assert creator.game_view is None
    await creator.click("New chat")
    await creator.open_tab("Changes")
    listed = await creator.find("Checkpoints")
    QTest.keyClick(listed, Qt.Key.Key_Right)
    await creator.sees("Before: tidy up")
    await creator.click("Go back to this")
    await creator.click("Rewind")
    await creator.sees_in_game("#12ab34")
