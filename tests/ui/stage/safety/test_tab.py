"""The Safety tab and the header's chip."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.base.config.rules import rules_path
from studio.sandbox.host.recovery import quarantined
from tests.support.guarding import set_rules
from tests.support.machine import CANARY, put
from tests.support.servers.sites import Site
from tests.support.turns import run
from tests.support.waiting import until
from tests.ui.settings.test_storage_page import delete_first

FETCH = "curl -sf http://art.example.test/"


async def does(creator, server, *steps):
    server.steps[:] = [*steps, "Over."]
    await creator.say("go")
    await until(lambda: not server.steps)
    await creator.turn_ends()


async def test_what_was_blocked_is_allowed_and_closed_again_with_one_click(
    talker, server, home, monkeypatch
):
    put(home / "<b>art/hero.txt", "a hero")
    put(home / ".ssh/id_ed25519")
    look = f"cat '{home}/<b>art/hero.txt' {home}/.ssh/id_ed25519"
    await talker.click("Protected · no sites open")
    await talker.sees("Can change this game’s folder")
    await talker.sees("Nothing so far")
    with Site() as company_proxy:
        monkeypatch.setenv("HTTP_PROXY", company_proxy.url)
        await does(talker, server, run(f"{FETCH}; {look}"))
        await talker.sees("~/.ssh/id_ed25519")
        await talker.sees("It stays closed")
        assert not talker.visible("Allow ~/.ssh/id_ed25519 for The agent")
        assert company_proxy.requests == []

        await talker.click("Allow art.example.test for The agent")
        await talker.find("1 site open")
        await talker.sees("The agent’s commands · always for this game")
        await talker.click("Allow ~/<b>art/hero.txt for The agent")
        await talker.sees("Can read ~/<b>art/hero.txt")
        await does(talker, server, run(f"{FETCH}; {look}"))
        assert len(company_proxy.requests) == 1
        assert "a hero" in server.heard()
        assert CANARY not in server.heard()

        close = await talker.find("Close art.example.test for The agent")
        close.setFocus()
        QTest.keyClick(close, Qt.Key.Key_Space)
        await talker.find("Protected · no sites open")
        await talker.click("Undo")
        await talker.click("Close art.example.test for The agent")
        await talker.click("Close ~/<b>art/hero.txt")
        await until(lambda: "Can read ~/<b>art" not in talker.words())
        await talker.click("Undo")
        await talker.click("Close ~/<b>art/hero.txt")
        await until(lambda: "Can read ~/<b>art" not in talker.words())
        await does(talker, server, run(FETCH))
        assert len(company_proxy.requests) == 1

    await talker.click("Clear the list")
    await talker.click("Clear it")
    await talker.sees("Nothing so far")
    set_rules(deny=["nonsense"])
    talker.window.workspace.context.workspace.live.rules_changed()
    await talker.find("A rule needs mending")
    await talker.click("Open Settings")
    await until(lambda: talker.front is not talker.window)
    rules_path(None).unlink()
    await talker.click("Done")
    await talker.find("Protected · no sites open")


async def test_a_file_in_quarantine_is_put_back_or_deleted(talker, server, home):
    await does(talker, server, run("echo one > .envrc; echo two > .mcp.json; seq 999 > .idea"))
    await talker.find("3 files in quarantine")
    for name in ("Settings", "Storage"):
        await talker.click(name)
    await delete_first(talker, "Quarantine")
    await talker.sees("3.9 kB freed.")
    await talker.click("Done")
    await talker.click("2 files in quarantine")
    await talker.click("Put back .envrc")
    await talker.click("I trust it")
    await talker.find("1 file in quarantine")
    assert len(talker.visible("Put it back")) == 1
    assert (home / "plans/.envrc").read_text() == "one\n"

    await talker.click("Delete .mcp.json")
    await talker.click("Cancel")
    assert len(quarantined()) == 1
    await talker.click("Delete .mcp.json")
    await talker.click("Delete for good")
    await talker.find("Protected · no sites open")
    assert quarantined() == []
    assert talker.words().count("No longer in quarantine") == 3
    assert not (home / "plans/.mcp.json").exists()

    await talker.click("Games")
    await talker.click("Protected")
    await talker.sees("There is no keyring")  # At Home the chip checks the whole set-up.


async def test_allowing_a_site_for_the_page_answers_its_card(creator, folder, monkeypatch):
    with Site() as company_proxy:
        monkeypatch.setenv("HTTP_PROXY", company_proxy.url)
        put(folder / "index.html", '<img src="http://art.example.test/a.png?private">')
        creator.window.workspace.stage.play.game_screen.load()
        await creator.click("Protected · no sites open")
        await until(lambda: creator.window.workspace.chat.approvals.waiting)
        await creator.click("Allow art.example.test for The game’s page")
        await creator.sees("The game’s page · always for this game")
        await until(lambda: company_proxy.requests)
        assert not creator.window.workspace.chat.approvals.waiting

        await creator.click("Close art.example.test for The game’s page")
        await creator.find("Protected · no sites open")
        assert creator.window.workspace.context.workspace.access.sites() == ()
        await creator.click("Undo")
        await creator.sees("The game’s page · always for this game")


async def test_a_page_that_reports_after_its_game_was_left_raises_no_card(talker):
    page = talker.window.workspace
    screen, blocked = page.stage.play.game_screen, []
    page.chat.installs.offer_sites = blocked.extend
    screen.blocked.emit("http://early.example.test/")
    await page.release()
    screen.blocked.emit("http://late.example.test/")
    assert blocked == ["http://early.example.test/"]
