"""Whatever runs in a game's sandbox, the creator's work is saved first or is read-only to it."""

import asyncio
import os

import pytest

from studio.base.paths import data_folder
from studio.base.records import events
from studio.games.access import unsaved_paths
from studio.games.checkpoints import exclusions
from studio.workspace.assets import import_write
from studio.workspace.generated.style import Style, write_style
from studio.workspace.tweaks.tweak_controller import TweakController
from tests.games.checkpoints.games import is_stored, versions_of
from tests.hooks import scripts
from tests.support.machine import put
from tests.support.samples.served_games import put_package, put_served_game
from tests.support.servers.model_server import Call
from tests.support.servers.registry import Registry
from tests.support.turns import read, run, write
from tests.support.waiting import until


def first(bench):
    return bench.chat.checkpoints.history()[0].id


async def keep_mine(bench):
    mine = await bench.chat.changed_by_hand(first(bench))
    await bench.chat.rewind(first(bench), keep=mine)
    return mine


def large(path):
    os.truncate(put(path), exclusions.MAX_FILE_BYTES + 1)
    return path


async def test_saves_made_while_the_model_thinks_outlive_its_steps(bench, tmp_path):
    saves = iter([("levels.txt", "one"), ("levels.txt", "two"), ("art/hero.txt", "hero")])

    def creator_saves(_request):
        for name, text in [each for each in [next(saves, None)] if each]:
            put(bench.folder / name, text)

    bench.server.intercept = creator_saves
    await bench.results(run("echo x > levels.txt"), write("a.js"), run("rm -r art levels.txt"))
    assert os.listdir(bench.folder) == ["a.js"]
    assert versions_of(bench.chat.checkpoints, tmp_path / "copy")["levels.txt"] >= {"one", "two"}
    assert await keep_mine(bench) == ["art/hero.txt", "levels.txt"]
    assert (bench.folder / "levels.txt").read_text() == "two"


async def test_the_studios_editors_save_as_the_creator_while_a_command_runs(bench):
    workspace, folder = bench.chat.workspace, bench.folder
    put(folder / "tweaks.json", '{"version": 1, "tweaks": {"isRed": {"value": false}}}')
    turn = bench.start(run("touch began; until [ -e art-style.json ]; do sleep .05; done"), "Done.")
    await until((folder / "began").exists)
    await (tweaks := TweakController(workspace)).refresh()
    tweaks.move("isRed", True)
    await tweaks.save_now()
    await write_style(workspace, Style(words="Crayon"))
    await turn
    assert await keep_mine(bench) == ["art-style.json", "tweaks.json"]
    assert "true" in (folder / "tweaks.json").read_text()


async def test_a_tool_that_records_itself_owns_only_those(bench, monkeypatch):
    def saving_meanwhile(*given):
        put(bench.folder / "levels.txt", "mine"), write_files(*given)

    write_files = import_write.write_files
    monkeypatch.setattr(import_write, "write_files", saving_meanwhile)
    more = [{"path": "sfx/b.wav", "preset": "pop"}]
    await bench.results(Call("make_sound", {"path": "a.wav", "preset": "pop", "more": more}))
    assert await keep_mine(bench) == os.listdir(bench.folder) == ["levels.txt"]


async def test_what_cannot_be_saved_is_read_only_and_the_agent_is_told_why(bench):
    painting, history = large(bench.folder / "art/sky.psd"), put(bench.folder / "engine/.git/HEAD")
    head, plain = put(bench.folder / "head/face.txt"), put(bench.folder / "art/plain.txt")
    passwords = put(bench.folder / ".godot/export_credentials.cfg")
    removed, emptied, moved, written, looked = await bench.results(
        run("rm -rf art engine head .godot"),
        run(": > art/sky.psd"),
        run("mv engine other"),
        write("engine/.git/new"),
        read("engine/.git/HEAD"),
    )
    assert painting.stat().st_size > exclusions.MAX_FILE_BYTES
    assert (history.exists(), head.exists(), plain.exists()) == (True, True, False)
    assert passwords.exists()
    assert "cannot hold .godot: it holds the settings and export passwords" in removed.text
    assert [each.status for each in (removed, emptied, moved, written)] == ["error"] * 4
    assert "checkpoints cannot hold art/sky.psd: it is larger than 200 MiB" in emptied.text
    assert "cannot hold engine/.git: it is the history of a git repository" in removed.text
    assert "cannot hold engine/.git" in written.text
    assert looked.status == "ok"


async def test_each_thing_that_cannot_be_saved_is_explained_and_nothing_more_is_said(bench):
    large(bench.folder / "trailer.mov")
    for number in range(20):
        put(bench.folder / f"engine/.git/{number}")
    [removed] = await bench.results(run("rm -r engine trailer.mov"))
    notes = [line for line in removed.text.splitlines() if line.startswith("Sandbox: ")]
    assert [note.split()[1] for note in notes] == ["engine/.git", "trailer.mov"]


async def test_what_arrives_during_a_command_is_read_only_from_the_next_step_on(bench):
    waits = "mkdir -p a/.git b/.git; rm -r a; touch began; until test -e go; do sleep 0.01; done"
    turn = asyncio.create_task(bench.results(run(waits), run("rm -r b engine")))
    await until((bench.folder / "began").exists)
    history, painting = put(bench.folder / "engine/.git/HEAD"), large(bench.folder / "sky.psd")
    put(bench.folder / "engine/.git/index"), put(bench.folder / "go")
    assert (await turn)[-1].text.count("Clone into $TMPDIR") == 2
    [later] = await bench.results(run("rm -r ./*"))
    assert "Rewind dialog offers to delete" in later.text
    assert (history.exists(), painting.exists()) == (True, True)
    assert sorted(os.listdir(bench.folder)) == ["b", "engine", "sky.psd"]


async def test_more_unsaved_paths_than_mounts_are_guarded_by_their_folders(bench, monkeypatch):
    monkeypatch.setattr(unsaved_paths, "_MAX_MOUNTS", 5)
    histories = [put(bench.folder / f"mods/{number}/.git/HEAD") for number in range(6)]
    await bench.results(run("rm -rf mods; touch made"))
    assert all(path.exists() for path in (*histories, bench.folder / "made"))


async def test_a_hand_made_file_among_build_output_comes_back(bench):
    put(bench.folder / "package.json", '{"scripts": {"build": "vite build"}}')
    levels = put(bench.folder / "dist/levels.txt", "by hand")
    await bench.results(run("rm -r dist package.json"))
    await bench.chat.rewind(first(bench))
    assert levels.read_text() == "by hand"


async def test_a_hooks_changes_are_not_the_creators_even_after_the_turn(bench):
    notes, painting = put(bench.folder / "notes.txt", "mine"), large(bench.folder / "sky.psd")
    scripts.add("turn-end", "tidy.sh", "rm -f notes.txt sky.psd 2>/dev/null; echo '{}'\n")
    await bench.turn("Done.")
    assert (notes.exists(), painting.exists()) == (False, True)
    assert await keep_mine(bench) == []
    assert notes.read_text() == "mine"


async def test_the_consoles_changes_are_the_creators_and_it_cannot_lose_anything(bench):
    painting = large(bench.folder / "sky.psd")
    await bench.chat.run_command("touch made; rm sky.psd", lambda *_: None, asyncio.Event())
    assert painting.exists()
    assert await keep_mine(bench) == ["made"]


async def test_a_process_that_lives_on_starts_only_once_the_game_is_saved(bench, tmp_path):
    put(bench.folder / "notes.txt", "mine"), (painting := large(bench.folder / "sky.psd"))
    sandbox = await bench.chat.workspace.sandboxes.main()
    async with await sandbox.spawn("rm -f notes.txt sky.psd", cwd=bench.folder) as child:
        await child.wait()
    assert os.listdir(bench.folder) == [painting.name]
    assert versions_of(bench.chat.checkpoints, tmp_path / "copy") == {"notes.txt": {"mine"}}


async def test_a_dev_servers_bundles_are_not_the_creators_but_a_file_beside_them_is(bench):
    bundling = "require('fs').cpSync('src', 'dist', {recursive: true});"
    dev = {"dev": "node server.js --outdir=dist"}
    put_served_game(bench.folder, before=bundling, scripts=dev)
    await bench.chat.workspace.live.start()
    put(bench.folder / "dist/levels.txt")
    assert (bench.folder / "dist/game.js").exists()
    assert await keep_mine(bench) == ["dist/levels.txt"]


@pytest.fixture
def registry(monkeypatch):
    with Registry() as started:
        started.use(monkeypatch)
        started.add("paint", "1.0.0", {"index.js": ""})
        yield started


async def test_an_install_is_the_agents_and_a_save_while_its_card_waits_is_not(bench, registry):
    turn = bench.start(Call("install_packages", {"packages": ["paint"]}), "Done.")
    [card] = await until(lambda: bench.of(events.ApprovalRequested))
    put(bench.folder / "art.png")
    bench.chat.approvals.answer(card.id, "once")
    await turn
    assert (bench.folder / "package-lock.json").exists()
    assert await bench.chat.changed_by_hand(first(bench)) == ["art.png"]


@pytest.mark.full
async def test_what_an_install_outside_a_turn_changes_is_not_the_creators(bench, registry):
    put_package(bench.folder, dependencies={"paint": "1.0.0"})
    workspace, _ = bench.chat.workspace, bench.chat.checkpoints.save("Start", "manual")
    await workspace.install(await workspace.packages.plan_install(bench.folder), [], print)
    assert (bench.folder / "package-lock.json").exists()
    assert await bench.chat.changed_by_hand(first(bench)) == []


async def test_a_save_that_the_creators_own_command_replaces_is_kept(bench, tmp_path):
    command = "touch began; until test -e go; do sleep 0.01; done; echo made > levels.txt"
    running = asyncio.create_task(bench.chat.run_command(command, print, asyncio.Event()))
    await until((bench.folder / "began").exists)
    put(bench.folder / "levels.txt", "mine")
    await until(lambda: is_stored(data_folder("checkpoints", bench.game.id), b"mine"))
    put(bench.folder / "go")
    assert (await running).checkpoint
    assert versions_of(bench.chat.checkpoints, tmp_path / "copy")["levels.txt"] == {
        "mine",
        "made\n",
    }
    assert await bench.chat.changed_by_hand(first(bench)) == ["began", "go", "levels.txt"]
