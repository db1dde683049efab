"""Each of the guard's cards, and the pages of Settings that go with them, by clicks."""

from PySide6.QtWidgets import QApplication, QLabel

from studio.base.config.settings import load_settings
from studio.base.records import events
from studio.guard import wording
from studio.guard.answers import AccessRequest
from studio.ui.chat.cards.approval import ApprovalCard
from studio.ui.widgets.theme import choose_theme
from tests.support.guarding import set_rules
from tests.support.machine import CANARY, put
from tests.support.servers.sites import Site
from tests.support.turns import run, write


async def test_a_site_is_allowed_for_the_game_and_blocked_again_in_settings(
    creator, server, monkeypatch
):
    fetch = run(
        "curl -sf http://art.example.test/", sites=["art.example.test"], reason="<b>Art</b>"
    )
    with Site() as company_proxy:
        monkeypatch.setenv("HTTP_PROXY", company_proxy.url)
        server.steps[:] = [fetch, "Got it."]
        await creator.say("fetch the art")
        await creator.sees("The agent says: “<b>Art</b>”")
        await creator.sees("Waiting for your answer…")
        await creator.click("Always for this game")
        await creator.sees("Got it.")
        assert len(company_proxy.requests) == 1

        for name in ("Settings", "Safety", "Take back art.example.test", "Done"):
            await creator.click(name)
        server.steps[:] = [fetch, "Never mind."]
        await creator.turn_ends()
        await creator.say("again")
        await creator.click("No")
        await creator.sees("Never mind.")
        assert len(company_proxy.requests) == 1


async def test_a_folder_to_read_and_one_to_change(creator, server, home):
    song, shared = put(home / "Music/song.txt"), put(home / "Art/a.txt").parent
    server.steps[:] = [run(f"cp {song} {shared}", read=[str(song)], write=[str(shared)]), "Copied."]
    await creator.say("copy it")
    await creator.sees("Let the agent read this?")
    await creator.click("Allow once")
    await creator.sees("Let the agent change this?")
    await creator.click("For this chat")
    await creator.sees("Copied.")
    assert (shared / "song.txt").read_text() == CANARY
    await creator.click("Block it again")
    await creator.sees("Not allowed")


async def test_the_careful_profile_shows_each_change_and_command_first(creator, server, folder):
    await creator.click("What the agent may do: Builds freely")
    await creator.choose("Asks first")
    server.steps[:] = [write("a.txt", "one\ntwo"), run("touch b"), "Over."]
    await creator.say("go")
    await creator.sees("+ one\n+ two")
    await creator.click("No")
    await creator.sees("Run this command?")
    await creator.click("Allow once")
    await creator.sees("Over.")
    assert [(folder / name).exists() for name in ("a.txt", "b")] == [False, True]


async def test_leaving_the_sandbox_takes_the_switch_and_a_card_of_its_own(creator, server, home):
    switch = "Let the agent ask to run one command outside the sandbox"
    for name in ("Settings", "Safety"):
        await creator.click(name)
    (await creator.find(switch)).click()
    await creator.click("Done")
    server.steps[:] = [run(f"touch {home}/outside", outside_sandbox=True), "Over."]
    await creator.say("go")
    await creator.sees("Run this outside the sandbox?")
    assert not (home / "outside").exists()
    await creator.click("Run it outside, once")
    await creator.sees("Over.")
    assert (home / "outside").exists()


async def test_rules_that_cannot_be_read_lead_to_their_page(creator):
    set_rules(deny=["Raed(x)"])
    await creator.say("go")
    await creator.click("Open Settings")
    await creator.find("Remove Raed(x) from Deny")
    assert "No command runs until" in creator.words()
    await creator.click("Done")


async def test_the_theme_is_chosen_and_kept(creator):
    await creator.click("Settings")
    (await creator.find("Theme")).setCurrentText("Light")
    scheme = QApplication.instance().property("scheme")
    choose_theme("system")
    assert (scheme, load_settings().theme) == ("light", "light")
    await creator.click("Done")


def test_an_answered_card_says_how_long_the_site_was_opened(qtbot):
    once = wording.need_question(
        AccessRequest("site", "a.test"), "", every_time=False, is_retry=False
    )
    for question, words in ((once, "once"), (wording.for_a_whole_turn(once), "for that turn")):
        qtbot.addWidget(card := ApprovalCard(events.ApprovalRequested("a", question), is_open=True))
        card.show_answer(events.ApprovalAnswered("a", "once"))
        assert f"Allowed {words}" in [each.text() for each in card.findChildren(QLabel)]
