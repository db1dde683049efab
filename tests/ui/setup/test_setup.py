"""From a machine that lacks something to a game, by clicks."""

import shutil

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from studio.base.config.settings import load_settings, settings_path
from studio.models.services import Service
from studio.sandbox import Fix, ProcessSandbox, SetupProblem
from studio.sandbox.linux import problems
from studio.setup import fixing, node_check
from studio.setup.checks import Checks
from studio.setup.ollama import machine
from studio.setup.problems import Problem, Remedy
from tests.setup.machines import path_without, publish_node, stand_in
from tests.support.creator import open_window
from tests.support.inspection import flaws
from tests.support.machine import put
from tests.support.samples.served_games import put_served_game
from tests.support.servers.ollama_server import OllamaServer, Trouble
from tests.support.servers.sites import Site
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def ordinary_debian_user(monkeypatch):
    for module in (problems, node_check):
        monkeypatch.setattr(module, "system_manager", lambda: "apt")
    monkeypatch.setattr(fixing, "is_administrator", lambda: False)


async def test_from_no_bwrap_through_the_fix_button_to_a_finished_turn(
    qtbot, server, tmp_path, monkeypatch
):
    bwrap, bin = shutil.which("bwrap"), tmp_path / "bin"
    monkeypatch.setenv("PATH", path_without(bin, "bwrap"))
    stand_in(bin, "pkexec", "exit 126")
    stand_in(bin, "apt-get", "echo 'E: Could not get lock'; exit 100")
    async with open_window() as creator:
        await creator.sees("The sandbox tool isn’t installed yet")
        await creator.click("Later")
        await creator.find("Needs set-up")
        await creator.type("Message", "a snail race")
        await creator.click("Make it")
        await creator.click("Details")
        await creator.sees("apt-get install -y bubblewrap")
        await creator.click("Check again")
        await creator.sees("It isn’t working yet.")
        await creator.click("Install it for me")
        await creator.sees("No password was given")
        stand_in(bin, "pkexec", '"$@"')
        await creator.click("Install it for me")
        await creator.sees("Could not get lock")
        await creator.click("Copy report")
        await until(lambda: not flaws(creator.front))
        assert "[sandbox_tool_missing]" in QApplication.clipboard().text()
        assert server.requests == []

        wait = f"until [ -e {tmp_path}/go ]; do sleep 0.02; done"
        link = f'[ "$3" = bubblewrap ] && ln -s {bwrap} {bin}/bwrap'
        stand_in(bin, "apt-get", f"echo Unpacking; {wait}; {link}")
        await creator.click("Install it for me")
        await creator.sees("Unpacking")
        put(tmp_path / "go")
        await creator.sees("Done.")
        await creator.turn_ends()
        await creator.find("Protected · no sites open")
    assert "a snail race" in server.heard()


async def test_damaged_settings_name_their_line_and_are_kept(qtbot):
    put(settings_path(), "version = 1\noops")
    async with open_window() as creator:
        await creator.sees("line 2")
        assert settings_path().read_text() == "version = 1\noops"
        QTest.keyClicks(creator.front.focusWidget(), "a snail race")
        assert creator.visible("Check again"), "typing pressed a button"
        await creator.click("Start with fresh settings")
        await until(lambda: creator.front is creator.window)
    assert settings_path().with_name("settings.damaged-1.toml").read_text() == "version = 1\noops"
    assert load_settings().models == ()


async def test_a_missing_games_folder_can_be_replaced_by_another(qtbot, home):
    (home / "AI Games").symlink_to(home / "unplugged/games")
    put(home / "Stuff/letter.txt")
    async with open_window() as creator:
        await creator.click("Puzzle")
        await creator.sees("Your games folder is missing")
        await creator.click("Choose another folder")
        chooser = await until(lambda: isinstance(creator.front, QFileDialog) and creator.front)
        chooser.setDirectory(str(home / "Stuff"))
        chooser.accept()
        await until(lambda: creator.window.workspace)
    assert (home / "Stuff/AI Games/Penguin Pier/index.html").exists()


async def test_no_node_blocks_only_a_game_with_packages_until_it_is_downloaded(
    qtbot, home, folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", path_without(tmp_path, "node", "npm"))
    with Site() as site:
        monkeypatch.setenv("NODEJS_ORG_MIRROR", publish_node(site))
        async with open_window() as creator:
            creator.window.open_folder(folder)
            await creator.sees_in_game("#12ab34")
            await creator.click("Games")
            await creator.find("Puzzle")
            creator.window.open_folder(put_served_game(home / "other", dependencies={"a": "1"}))
            await creator.sees("Node.js isn’t installed yet")
            await creator.click("Show another way")
            await creator.click("Details")
            await creator.sees("apt-get install -y nodejs npm")
            await creator.click("Show another way")
            assert site.requests == []
            await creator.click("Download Node.js")
            await until(lambda: creator.front is creator.window)
    assert await node_check.find_node_problem() is None


async def test_ollamas_first_model_is_downloaded_with_a_stop_between_and_the_idea_kept(
    qtbot, monkeypatch
):
    monkeypatch.setattr(machine, "memory_bytes", lambda: 8 << 30)
    monkeypatch.setattr(machine, "SERVICE_HOMES", ())
    with OllamaServer() as ollama:
        ollama.troubles = [Trouble("stall", at=40)]
        async with open_window(Service("ollama", "Ollama", "ollama", ollama.url, False)) as creator:
            await creator.type("Message", "a snail race")
            await creator.click("Make it")
            await creator.find("Connect a model")
            await creator.find("Later")
            assert "studio doctor" not in creator.words()
            await creator.click("Details")
            await creator.sees("studio doctor --fix ollama_no_model")
            [download] = [
                each for each in creator.words().split("\n") if each.startswith("Download")
            ]
            await creator.click(download)
            await until(lambda: ollama.arrived.get(0) == 40)
            await creator.click("Stop")
            await creator.click(download)
            await until(
                lambda: creator.window.workspace and creator.window.workspace.chat.history()
            )
            await creator.sees("a snail race")
    assert [percent for _, percent in ollama.pulls] == [0, 40]


async def test_later_holds_until_a_click_and_a_mended_problem_is_not_shown(
    qtbot, server, folder, monkeypatch
):
    broken = {"preview", "games"}

    async def mend(_):
        broken.clear()

    async def find(self, need, **_):
        remedies = (Remedy("Mend both", action=mend),)
        return Problem(need, need, f"No {need}", "", remedies) if need in broken else None

    monkeypatch.setattr(Checks, "find", find)
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.sees("No preview")
        await creator.click("Later")
        await creator.click("Reload")
        # Or this load might get to its check only after the fix, and start the game by itself.
        await until(lambda: not creator.window.workspace.stage.play.game_screen._loads)
        await creator.click("Protected · no sites open")
        await creator.click("Check the set-up")
        await creator.click("Mend both")
        await creator.sees("Checked. The protection works.")
        creator.window.workspace.stage.show_tab("Play")
        await creator.click("Set it up")
        await creator.sees_in_game("#12ab34")


async def test_corrected_settings_bring_their_model_back(qtbot, server):
    good = settings_path().read_text()
    put(settings_path(), f"{good}\noops")
    async with open_window() as creator:
        await creator.sees("can’t be read")
        put(settings_path(), good)
        await creator.click("Check again")
        await creator.find("Model: m")


async def test_a_setup_problem_that_ends_a_turn_opens_its_dialog(creator, monkeypatch):
    real = ProcessSandbox.create.__func__

    async def create(cls, **rules):
        if rules.get("writable_roots") or rules.get("readable_roots"):
            raise SetupProblem(
                "game_on_network_drive", "On a network drive", "", (Fix("Move it.", ()),)
            )
        return await real(cls, **rules)

    monkeypatch.setattr(ProcessSandbox, "create", classmethod(create))
    await creator.say("go")
    await creator.sees("Move it.")
    await creator.click("Later")


async def test_a_plain_game_is_exported_with_no_sandbox(qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", path_without(tmp_path / "bin", "bwrap"))
    put(tmp_path / "fox/index.html", "<h1>Fox</h1>")
    async with open_window() as creator:
        await creator.click("Later")
        creator.window.open_folder(tmp_path / "fox")
        await creator.click("Share")
        await creator.click("A zip for itch.io")
        await creator.sees("Export for itch.io")
        await creator.click("Export")
        await creator.sees("could not be play-tested. The sandbox tool isn’t installed yet.")
        await creator.click("Export anyway")
        await creator.sees("Your game is ready")
