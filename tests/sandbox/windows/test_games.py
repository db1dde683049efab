"""The studio's own work, with every process started through WSL."""

import asyncio
import json
import urllib.request

import pytest

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.engines.external.catalogue import home_of
from studio.runtimes.web.build import build
from studio.runtimes.web.dev_server.process import DevServer
from studio.runtimes.web.npm import install, packages_ready, plan_install
from studio.runtimes.web.player import on_host
from studio.runtimes.web.project import read_project
from studio.sandbox import ProcessSandbox
from studio.sandbox.host.agent_homes import agent_homes
from studio.sandbox.host.guest_paths import path_inside
from studio.self_test.sandbox_trials import try_sandbox
from studio.workspace.export.preparation import prepare
from tests.support.agents import use_agent
from tests.support.machine import put
from tests.support.samples.games import put_game
from tests.support.samples.served_games import put_served_game
from tests.support.servers.registry import Registry
from tests.support.stand_in_agent import put_installed
from tests.support.turns import edit, open_bench, read, run, write


async def test_a_whole_turn_writes_edits_and_runs(windows, game):
    async with open_bench(game) as bench:
        steps = (
            write("a.js", "console.log(1)"),
            edit("a.js", "1", "process.cwd()"),
            run("node a.js"),
        )
        results = await bench.results(*steps, read("/etc/shadow"), "Done.")
        assert [each.status for each in results] == ["ok", "ok", "ok", "error"]
        assert results[2].text == f"/win/c{game}"
        assert (game / "a.js").read_text() == "console.log(process.cwd())"


async def test_an_agents_home_is_inside_wsl_and_one_on_the_drive_moves_there(windows, game):
    put(data_folder("agents", "codex") / "auth.json", "kept")
    home, other = home_of("codex"), put(home_of("claude") / "token")
    assert home.is_relative_to(windows.linux_home)
    assert set(agent_homes()) == {home, other.parent}
    async with await ProcessSandbox.create(writable_roots=[game], own_home=home) as sandbox:
        script = f"cd {path_inside(home)} && cat auth.json ../claude/token; touch new"
        assert (await sandbox.run(script)).stdout == "kept"
    assert (home / "new").exists()


async def test_packages_come_from_the_registry_in_windows_own_npmrc(sandbox, game, home):
    put(game / "package.json", json.dumps({"dependencies": {"dice": "1.0.0"}}))
    with Registry() as registry:
        registry.add("dice", "1.0.0", {"index.js": "module.exports = 6"})
        put(home / ".npmrc", f"registry={registry.url}\r\n")
        plan = await plan_install(game, read_project(game))
        assert plan.registries == (registry.host,)
        await install(sandbox, game, plan, on_progress=print)
    assert packages_ready(game, read_project(game))


async def test_a_dev_server_is_reached_and_told_to_poll(sandbox, game):
    lines = []
    put_served_game(game, before="console.log(process.env.CHOKIDAR_USEPOLLING, __filename);")
    server = DevServer(sandbox, game, lines.append)
    try:
        await server.start(read_project(game))
        url = f"http://127.0.0.1:{server.reach[server.address.port]}/"
        assert b"<canvas" in await asyncio.to_thread(lambda: urllib.request.urlopen(url).read())
    finally:
        await server.stop()
    assert "1 server.js" in lines


async def test_a_build_finds_the_games_repository_and_its_errors_name_game_files(
    sandbox, game, tmp_path
):
    put(game / ".git/HEAD", "the head")
    script = 'mkdir dist && cp "$GIT_DIR/HEAD" dist/index.html || ls "$PWD/lost.js"'
    copy = put_served_game(tmp_path / "copy", scripts={"build": script})
    (copy / "src/index.html").unlink()
    built = await build(sandbox, game, copy, read_project(copy), print)
    assert (copy / "dist/index.html").read_text() == "the head"
    assert built.page == "index.html"
    with pytest.raises(StudioError, match=r"access 'lost\.js'"):
        await build(sandbox, game, copy, read_project(copy), print)


async def test_the_self_tests_canaries_hold(sandbox, game, tmp_path):
    assert (await try_sandbox(sandbox, game, tmp_path)).startswith("wsl allowed")


async def test_a_plain_game_is_exported_with_no_wsl(windows, game, tmp_path, monkeypatch):
    def browser(*_):  # The real one refuses to run as root.
        raise StudioError("Played on Windows.")

    windows.set(stub=True)
    monkeypatch.setattr(on_host, "started_on_host", browser)
    put_game(game)
    async with (
        open_bench(game) as bench,
        prepare(bench.chat.workspace, tmp_path / "a.zip") as prepared,
    ):
        assert "index.html" in prepared.files
        assert [each.message for each in prepared.warnings] == ["Played on Windows."]


async def test_a_chats_agent_gets_its_home_inside_wsl(windows, game, home, monkeypatch):
    monkeypatch.setenv("STUDIO_HOME", str(home / "AppData/Local/playpen-studio"))
    put_installed()
    async with open_bench(game) as bench:
        ending = await use_agent(bench, "claude", "anthropic").turn()
    assert ending.status == "completed", ending.error
    (its_home,) = agent_homes()
    assert its_home.is_relative_to(windows.linux_home)
