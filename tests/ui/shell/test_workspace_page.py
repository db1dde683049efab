import threading

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from tests.support.creator import open_window
from tests.support.machine import mark, processes_with, put
from tests.support.servers.model_server import Fail, Say
from tests.support.turns import edit, run, write
from tests.support.waiting import until


async def test_stop_ends_the_command_and_keeps_what_is_being_typed(creator, server):
    seconds = mark()
    server.steps = [run(f"sleep {seconds}")]
    await creator.say("go")
    await until(lambda: processes_with(seconds))
    await creator.type("Message", "next wish")
    await creator.click("Stop")
    await creator.sees("Stopped. What was finished is kept.")
    assert not processes_with(seconds)
    assert creator.window.workspace.composer.text == "next wish"
    assert creator.visible("Send")


async def test_steps_fold_open_to_their_diff_and_a_failure_stays_visible(talker, server):
    put(talker.window.workspace.game.folder / "look.txt", '<body style="background:#12ab34">')
    server.steps = [edit("look.txt", "12ab34", "000000"), run("echo oh-no; false")]
    await talker.say("go")
    await talker.turn_ends()
    assert not talker.visible("Edited look.txt")
    await talker.click("Failed: running echo oh-no; false")
    await talker.sees("oh-no\n[Exit status 1]")
    await talker.click("Edited a file")
    await talker.click("Edited look.txt")
    await talker.sees('+<body style="background:#000000">')


async def test_a_failure_is_a_card_that_can_try_again(creator, server):
    server.steps = [Fail(402, "insufficient credits"), "Paid up."]
    await creator.say("a moon")
    await creator.sees("credit")
    assert creator.visible("Model settings")
    await creator.click("Try again")
    await creator.sees("Paid up.")
    assert not creator.visible("Try again")


async def test_a_reply_cannot_load_anything_or_fake_a_button(creator, server, tmp_path):
    typed = f'<a href="x">Install</a> <img src="{tmp_path}/a.png">'
    server.steps = [f"**Bold** {typed} ![a](a.png) [Allow](http://x.test)"]
    await creator.say("<b>go</b>")
    await creator.sees(f"Bold {typed} a Allow (x.test)")
    assert "<b>go</b>" in creator.words()
    html = (await creator.find("Reply")).toHtml()
    assert ("<img" in html, html.count("<a "), "font-weight:700" in html) == (False, 1, True)


async def test_model_and_effort_are_chosen_for_each_chat(creator, server):
    await creator.click("Model: m")
    await creator.choose("Thinking", "Thorough")
    await creator.say("one")
    await creator.turn_ends()
    assert server.requests[-1]["reasoning_effort"] == "high"
    first = creator.window.workspace.game

    await creator.click("Games")
    await creator.click("Puzzle")
    await until(lambda: creator.window.workspace)
    await creator.click("Model: m")
    await creator.choose("Choose another")
    QTest.keyClick(await creator.find("Model"), Qt.Key.Key_Down)
    await creator.click("Use this model")
    await creator.find("Model: m2")
    await creator.say("two")
    await creator.turn_ends()
    assert server.requests[-1]["model"] == "m2"
    assert creator.studio.chats.latest(first).model.model == "m"


async def test_a_picture_goes_with_the_message_made_small_enough(creator, server, tmp_path):
    image = QImage(4000, 100, QImage.Format.Format_RGB32)
    image.fill(0xFF0000)
    image.save(str(tmp_path / "sketch.bmp"))
    for name in (put(tmp_path / "broken.png"), tmp_path / "sketch.bmp"):
        await creator.click("Attach pictures or files")
        await creator.pick_file(name)
        await creator.sees("broken.png could not be read")
    await creator.find("Remove sketch.bmp")
    await creator.say("like this")
    await creator.turn_ends()
    [picture] = creator.window.workspace.chat.history()[1].pictures
    assert QImage.fromData(picture.data).width() == 1568
    assert "data:image/png;base64," in server.heard()


async def test_a_turn_goes_on_at_home_and_is_there_on_return(creator, server):
    server.steps = [Say("The first words and the rest", hold=(hold := threading.Event()))]
    await creator.say("go")
    await creator.sees("The first")
    await creator.click("Games")
    await creator.sees("The agent is working")
    await creator.click("game")
    await creator.find("Stop")
    hold.set()
    await creator.sees("The first words and the rest")
    await creator.turn_ends()
    await creator.click("New chat")
    await until(lambda: "The first" not in creator.words())


async def test_a_quarantined_file_can_be_put_back(creator, server, folder):
    server.steps = [write(".envrc", "export A=1")]
    await creator.say("go")
    await creator.turn_ends()
    assert not (folder / ".envrc").exists()
    await creator.click("Put it back")
    await creator.click("I trust it")
    await creator.sees("It is back")
    assert (folder / ".envrc").read_text() == "export A=1"


async def test_the_console_names_errors_missing_files_and_blocked_sites(creator, server, folder):
    put(
        folder / "index.html",
        f'<img src="hero.png"><img src="{server.url}/x"><script>fly()</script>',
    )
    await creator.click("Reload")
    more = await creator.find("More tabs")
    await until(lambda: more.text() == "3 errors")
    await creator.open_tab("Console")
    for words in ("fly is not defined (index.html:1)", "Missing file: hero.png", "Blocked: http"):
        await creator.sees(words)
    assert "/x" not in server.paths


async def test_nothing_is_clipped_or_nameless_at_the_smallest_size(creator, server):
    server.steps = [run("echo " + "long" * 200), "word" * 300, Fail(401)]
    creator.window.resize(1000, 640)
    for text in ("x" * 300, "again"):
        await creator.say(text)
        await until(lambda text=text: text in server.heard())
        await creator.turn_ends()
    await creator.find("Try again")
    assert creator.window.width() == 1000
    for button in creator.window.findChildren(QAbstractButton):
        if button.isVisible():
            assert button.accessibleName()
            assert button.mapTo(creator.window, button.rect().topRight()).x() < 1000
    chat = await creator.find("Chat")
    assert chat.widget().width() <= chat.viewport().width()


async def test_quitting_during_a_turn_stops_it_and_saves_its_work(qtbot, server, folder):
    seconds = mark()
    server.steps = [write("a.js"), run(f"sleep {seconds}")]
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.find("Review")
        await creator.say("go")
        await until(lambda: processes_with(seconds))
    assert not processes_with(seconds)
    async with open_window() as creator:
        await creator.click("game")
        await creator.sees("Stopped. What was finished is kept.")
        before, after = creator.window.workspace.chat.checkpoints.history()
        assert before.content != after.content
