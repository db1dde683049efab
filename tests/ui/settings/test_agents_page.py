from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.base.config.settings import load_settings
from studio.base.records.conversation import ModelChoice
from studio.engines.external.catalogue import NamedAgent, home_of, named_agents
from studio.engines.external.programs import installed_folder
from studio.models.services import Service
from studio.ui.widgets import desktop
from tests.setup.machines import path_without
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.servers.registry import Registry
from tests.support.stand_in_agent import PAGE, publish, put_installed, token_file
from tests.support.waiting import until


async def sign_in(creator):
    await creator.type("Code from the page", "good#code")
    await creator.click("Continue")


async def test_from_an_account_and_nothing_else_to_a_game_by_clicks(qtbot, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(desktop.QDesktopServices, "openUrl", lambda url: not opened.append(url))
    monkeypatch.setenv("PATH", path_without(tmp_path / "bin"))
    with Registry() as registry:
        registry.use(monkeypatch)
        publish(registry)
        async with open_window() as creator:
            await creator.type("Message", "a snail race")
            await creator.click("Make it")
            await creator.click("Use Claude Code")
            await creator.sees("Claude Code isn’t installed yet")
            await creator.click("Install it for me")
            await creator.sees("can read its sign-in token, and its maker’s terms apply")
            await creator.click("Sign in")
            await creator.type("Code from the page", "half")
            assert opened == []
            await creator.click("Open the sign-in page")
            assert [url.toString() for url in opened] == [PAGE]
            await creator.click("Continue")
            await creator.sees("Not the full code: (hidden)")
            await sign_in(creator)
            await creator.sees("Built.")
            await creator.turn_ends()
            assert "a snail race" in creator.words()

            for state, fix in (("expired", "Sign in"), ("spent", "See what I can do")):
                put(token_file(), state)
                await creator.say(f"when {state}")
                await creator.click(fix)
                await creator.click("Check again")
                await creator.sees("It isn’t working yet.")
                if state == "expired":
                    await creator.click("Sign in")
                    await sign_in(creator)
                else:
                    assert "Back at noon" in creator.words()
                    put(token_file(), "good")
                    await creator.click("Check again")
                await until(lambda: creator.words().count(f"when {state}") == 2)  # noqa: B023
                await creator.turn_ends()
            await until(lambda: creator.words().count("Built.") == 3)


async def test_an_agent_is_offered_only_the_services_that_it_can_speak_to(qtbot, server):
    put_installed()
    keyed = load_settings().models[0]
    anthropic = Service("anthropic", "Anthropic", "anthropic", server.url, True)
    async with open_window(anthropic) as creator:
        await creator.click("Model: m")
        await creator.choose("Choose another model")
        await creator.find("Use this model")
        QTest.keyClick(await creator.find("Agent"), Qt.Key.Key_Down)
        service = await creator.find("Service")
        QTest.keyClick(service, Qt.Key.Key_Down)
        assert service.currentText() == "Anthropic"
        await creator.click("Connect")
        await creator.click("Use this model")
        await creator.click("Model: Claude Code with m")
        await creator.choose("Agent", "Claude Code, own sign-in")
        await creator.click("Sign in")
        await sign_in(creator)

        asked = len(server.paths)
        await creator.click("Model: Claude Code, own sign-in")
        await creator.choose("Choose another model")
        await creator.type("Model", "opus")
        assert not creator.visible("Key")
        await creator.click("Use this agent")
        await creator.find("Model: Claude Code, opus, own sign-in")
        assert len(server.paths) == asked
    assert load_settings().models == (
        ModelChoice("openai", "", "opus", engine="claude", signed_in=True),
        ModelChoice("anthropic", server.url, "m", engine="claude"),
        keyed,
    )


async def test_backing_out_of_an_agents_set_up_changes_nothing(
    qtbot, server, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", path_without(tmp_path / "bin"))
    before = load_settings().models

    async def back_out(creator):
        await creator.click("Model: m")
        await creator.choose("Agent", "Claude Code, own sign-in")
        QTest.keyClick((await creator.find("Install it for me")).window(), Qt.Key.Key_Escape)
        await creator.click("Model: m")
        await creator.choose("Choose another model")
        await creator.find("Use this model")
        QTest.keyClick(await creator.find("Agent"), Qt.Key.Key_Down)
        QTest.keyClick(await creator.find("Pay with"), Qt.Key.Key_Up)
        await creator.click("Use this agent")
        await creator.click("Later")
        await creator.find("Model: m")

    async with open_window() as creator:
        await back_out(creator)
        await creator.type("Message", "a snail race")
        await creator.click("Make it")
        await creator.turn_ends()
        await back_out(creator)
        assert creator.window.workspace.pane.chat.model == before[0]
    assert load_settings().models == before


async def test_settings_signs_in_and_out_removes_and_names_agents(qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", path_without(tmp_path / "bin"))
    put_installed()
    async with open_window() as creator:
        await creator.click("Settings")
        await creator.click("Agents")
        await creator.sees("installed by the studio")
        await creator.find("Install: Codex")
        await creator.click("Sign in: Claude Code")
        await sign_in(creator)
        await creator.click("Sign out: Claude Code")
        await creator.click("Sign out")
        await creator.find("Sign in: Claude Code")
        assert not token_file().exists()
        await creator.click("Remove: Claude Code")
        await creator.click("Remove it")
        await creator.find("Install: Claude Code")
        assert not installed_folder("claude").exists()

        await creator.click("Add another agent")
        await creator.type("Name", "<b>Mine")
        await creator.type("Program", "cat")
        (arguments := await creator.find("Arguments")).setText("--acp “C:\\a b")
        await creator.click("Save")
        await creator.sees("No closing quotation")
        arguments.insert("”")
        await creator.click("Save")
        await creator.click("Change: <b>Mine")
        await creator.type("Its sites", "a.test, B.test")
        await creator.click("Save")
        await creator.sees("Found at")
        wanted = NamedAgent("<b>Mine", "cat", ("--acp", "C:\\a b"), ("a.test", "b.test"))
        assert named_agents() == (wanted,)
        await creator.click("Undo")
        assert named_agents() == (NamedAgent("<b>Mine", "cat", wanted.args),)
        token = put(home_of(wanted.engine) / "token")
        await creator.click("Remove: <b>Mine")
        await creator.click("Remove it")
        await until(lambda: not named_agents())
        assert not token.exists()
        await creator.click("Done")
