"""A run may be given a working copy or a game's saves, which lie among the studio's own files."""

import contextlib
from pathlib import Path

import pytest

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.records import events
from studio.games.library.library import game_folder
from studio.runtimes.godot.confined.sync import sync
from studio.runtimes.godot.working_copy import WorkingCopy
from studio.sandbox import Overlay, SandboxError
from studio.sandbox.host.locations import RUN_SAVES, copies_folder
from tests.support.machine import CANARY, put
from tests.support.turns import run


@pytest.fixture
def copy(workspace):
    return put(WorkingCopy.of_game(workspace.game.id).folder / "own.txt", "own").parent


@pytest.fixture
def others():
    """Another game's copy and its saves, and a file of the studio's own."""
    folders = WorkingCopy.of_game("other").folder, data_folder("saves", "other", RUN_SAVES)
    return [put(each / "theirs.txt", CANARY) for each in (*folders, data_folder())]


async def output(workspace, command, **roots):
    with contextlib.suppress(SandboxError):
        sandbox = await workspace.sandboxes.main()
        return (await sandbox.run(command, overlay=Overlay(**roots))).stdout
    return ""


async def test_a_run_can_write_only_its_own_part_of_the_saves(workspace):
    saves = workspace.game.saves

    async def writes(folder, *roots):
        folder.mkdir(exist_ok=True)
        await output(workspace, ["touch", f"{folder}/a"], writable_roots=roots)
        return (folder / "a").exists()

    assert not await writes(saves, saves)
    assert not await writes(saves / "browser", saves / "browser")
    assert not await writes(saves / RUN_SAVES)
    assert await writes(saves / RUN_SAVES, saves / RUN_SAVES)


async def test_no_link_leads_out_of_a_root_and_none_can_take_its_place(workspace, copy, others):
    saves = put(workspace.game.saves / RUN_SAVES / "own.txt", "own").parent
    for root in (copy, saves):
        script = [f"cd {root}"]
        for number, file in enumerate((root / "own.txt", *others)):
            script.append(f"ln -s {file} soft{number}; ln {file} hard{number}")
            script.append(f"cat {file} soft{number} hard{number}; echo > soft{number}")
        script.append(f"mv {root} {root}.old; rm -rf {root}; ln -sT {others[0].parent} {root}")
        assert await output(workspace, "\n".join(script), writable_roots=[root]) == "own" * 3
        assert (root.is_symlink(), [each.read_text() for each in others]) == (False, [CANARY] * 3)


async def test_only_a_copy_that_is_named_by_its_real_path_opens(workspace, copy, others, home):
    (link := home / "link").symlink_to(others[0].parent)
    read = ["cat", str(copy / "own.txt"), str(others[0])]
    assert await output(workspace, read, readable_roots=[copy, link]) == "own"
    assert await output(workspace, read, readable_roots=[Path(copies_folder())]) == ""


async def test_no_card_offers_a_copy_or_saves_and_neither_opens_as_a_game(bench, others, home):
    bench.answer_with("once")
    files = [*others, put(home / "Art/theirs.txt", "allowed")]
    results = await bench.results(*(run(f"cat {e}", read=[str(e.parent)]) for e in files), "Read.")
    assert (len(bench.of(events.ApprovalRequested)), "allowed" in results[-1].text) == (1, True)
    assert CANARY not in bench.server.heard()
    for file in others:
        with pytest.raises(StudioError, match="cannot be a game"):
            game_folder(file.parent)


def test_a_link_that_a_script_left_in_the_copy_is_not_written_through(tmp_path):
    game, holder = tmp_path / "game", tmp_path / "holder"
    put(game / "a.txt")
    holder.mkdir()
    sync(game, holder, "stamp")
    (holder / "project/up").symlink_to("..")
    put(game / "up/to-import/b.txt", "b")
    sync(game, holder, "stamp")
    assert (holder / "project/up/to-import/b.txt").read_text() == "b"
    assert not (holder / "to-import").is_dir()
