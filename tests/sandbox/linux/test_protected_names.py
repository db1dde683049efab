import asyncio
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from studio.sandbox import Refused
from studio.sandbox.host.recovery import put_back, quarantined, stop_runs
from tests.sandbox.linux.probes import Shell, can, can_read, can_write, output, reported
from tests.support.machine import put, studio_process
from tests.support.waiting import until

NAMES = [".mcp.json", ".codex", ".opencode", "opencode.json", "opencode.jsonc", ".agents"]
NAMES += [".vscode", ".idea", ".envrc", ".Claude", ".VSCode", ".vſcode"]


async def test_names_that_exist_can_be_read_and_not_changed(box, game):
    files = [put(game / name / "a") for name in (".claude", ".Claude", ".vscode")]
    for file in (*files, put(game / ".mcp.json"), put(game / ".ENVRC")):
        top = file.relative_to(game).parts[0]
        assert await can_read(box, file)
        assert not await can_write(box, file)
        assert not await can(box, f"mv {top} old || rm -rf {top} || touch {top}/new")
    assert quarantined() == []


async def test_a_missing_claude_cannot_be_made_and_leaves_no_trace(box, game):
    assert not await can(box, "rmdir .claude || mv .claude old || touch .claude/settings.json")
    assert os.listdir(game) == []


async def test_names_that_appear_are_quarantined_reported_and_can_be_put_back(box, game):
    result = await box.run(["sh", "-c", 'for n; do echo x > "$n"; done; touch fine', "sh", *NAMES])
    assert sorted(reported(result, "quarantine")) == sorted(f"{game}/{name}" for name in NAMES)
    assert os.listdir(game) == ["fine"]
    [item] = [each for each in quarantined() if each.path.endswith("/.envrc")]
    shell = await Shell.start(box)
    with pytest.raises(Refused, match="still running"):
        put_back(item.id)
    await shell.end()
    put(game / ".envrc", "mine")
    with pytest.raises(Refused, match="exists again"):
        put_back(item.id)
    (game / ".envrc").unlink()
    put_back(item.id)
    assert (await box.run("cat .envrc")).stdout == "x\n"
    assert len(quarantined()) == len(NAMES) - 1


async def test_the_same_names_deeper_down_are_ordinary(box, game):
    assert await can_write(box, "node_modules/a/.claude/settings.json")
    assert await can_write(box, "node_modules/a/.claude/settings.json")
    assert (game / "node_modules/a/.claude/settings.json").read_text() == "x\nx\n"


async def test_modes_and_links_do_not_stop_the_quarantine(box, game, home):
    kept = put(home / "Documents/tax")
    await output(box, f"mkdir -m0 .idea; ln -s {kept.parent} .codex; mkfifo .envrc; chmod 0 .")
    game.chmod(0o755)
    assert (os.listdir(game), kept.exists()) == ([], True)


async def test_the_quarantine_works_across_disks(box, create, home):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other_disk:
        assert os.stat(other_disk).st_dev != home.stat().st_dev
        shutil.rmtree(home / "studio/data/sandbox/quarantine", ignore_errors=True)
        (home / "studio/data/sandbox/quarantine").symlink_to(other_disk)
        result = await box.run("mkdir .vscode; echo x > .vscode/tasks.json; mkfifo .envrc")
        assert len(reported(result, "quarantine")) == 2
        assert await output(box, "ls -A | grep -c '^[.]'") == "1"
        for item in quarantined():
            put_back(item.id)
    assert await output(box, "test -p .envrc && cat .vscode/tasks.json") == "x"


async def test_a_protected_link_and_what_it_leads_to_both_hold(box, game):
    shared, settings = put(game / "shared/settings.json", "{}"), put(game / "tasks.json", "{}")
    (game / ".claude").symlink_to("shared")
    (game / ".vscode").mkdir()
    (game / ".vscode/tasks.json").symlink_to("../tasks.json")
    assert not await can_write(box, shared)
    assert not await can_write(box, settings)
    result = await box.run("rm .claude; mkdir .claude; echo x > .claude/settings.json")
    assert reported(result, "quarantine") == [f"{game}/.claude"]
    assert os.readlink(game / ".claude") == "shared"


async def test_the_last_run_out_removes_the_placeholder(create, game):
    first, second = await Shell.start(await create()), await Shell.start(await create())
    await first.end()
    assert not await second.can("mkdir -p .claude/a")
    assert await second.can("touch a")
    await second.end()
    assert os.listdir(game) == ["a"]


async def test_a_name_is_reported_on_the_run_that_made_it_and_never_becomes_trusted(box, game):
    planter = await Shell.start(box)
    assert await planter.can("mkdir .vscode")
    assert (await box.run("true")).violations == ()
    latecomer = await Shell.start(box)
    assert reported(await planter.end(), "quarantine") == [f"{game}/.vscode"]
    assert await latecomer.can("mkdir .vscode")
    assert reported(await latecomer.end(), "quarantine") == [f"{game}/.vscode"]
    assert os.listdir(game) == []


async def test_every_game_under_an_opened_games_root_is_protected_also_later_ones(create, game):
    root = game.parent
    box = await create(writable_roots=[root], games_root=root)
    later = put(root / "later/.mcp.json").parent
    for each in (game, later):
        assert await can_write(box, each / "index.html")
        assert not await can_write(box, each / ".claude/settings.json")
        assert not await can(box, f"mv {each} old")
    assert not await can_write(box, later / ".mcp.json")
    result = await box.run("mkdir -p new/.claude; touch new/.claude/a new/index.html")
    assert reported(result, "quarantine") == [f"{root}/new/.claude"]
    assert os.listdir(root / "new") == ["index.html"]


async def test_a_game_kept_elsewhere_is_protected_under_any_opening(create, tmp_path):
    kept = put(tmp_path / "projects/kept/.claude/a").parent.parent
    box = await create(other_games=[kept])
    assert await can_write(box, kept / "a", writable_roots=[tmp_path])
    assert not await can_write(box, kept / ".claude/a", writable_roots=[tmp_path])
    assert not await can_write(box, kept / ".claude/a", writable_roots=[kept / ".claude"])


async def test_an_editors_save_ends_the_run_and_is_kept(box, game):
    file = put(game / ".mcp.json")
    shell = await Shell.start(box)
    put(game / "other", "saved").replace(game / "ordinary")
    assert await shell.can("sleep .3")
    put(game / "new", "saved").replace(file)
    assert reported(await shell.child.wait(), "protection") == [str(file)]
    assert file.read_text() == "saved"


async def test_after_a_crash_the_next_start_finishes_the_job(create, game, home, tmp_path):
    put(game / ".idea/mine")
    with studio_process("exec", "-C", game, "--", "sh", "-c", "touch .envrc; sleep 60") as studio:
        await until((game / ".envrc").exists)
        studio.kill()
        studio.communicate()
    assert sorted(os.listdir(game)) == [".claude", ".envrc", ".idea"]

    async def recovered():
        box = await create(writable_roots=[tmp_path])
        return box.take_violations()

    while not (
        found := await recovered()
    ):  # The launcher holds the journal until its runs are dead.
        pass
    assert [violation.target for violation in found] == [f"{game}/.envrc"]
    assert os.listdir(game) == [".idea"]
    assert os.listdir(home / "studio/data/sandbox/runs") == []


async def test_a_quarantine_is_still_told_of_after_canceled_runs(box, game):
    maker = asyncio.create_task(box.run("touch .envrc; sleep 60"))
    await until((game / ".envrc").exists)
    maker.cancel()
    await asyncio.wait([maker])
    starting = asyncio.create_task(box.run("sleep 60"))
    await asyncio.sleep(0)
    starting.cancel()
    await asyncio.wait([starting])
    assert reported(await box.run("true"), "quarantine") == [f"{game}/.envrc"]


async def test_a_huge_game_is_not_listed_again_and_is_protected_all_the_same(
    box, game, monkeypatch
):
    for number in range(600):
        (game / str(number)).touch()
    await output(box, "true")
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(Path(path)) or listdir(path))
    put(game / ".Idea/mine")
    assert not await can_write(box, ".Idea/mine")
    result = await box.run("mv 7 .ClAuDe")
    assert (reported(result, "quarantine"), game in listed) == ([f"{game}/.ClAuDe"], False)
    flood = await box.run("seq -f 'f%g' 20000 | xargs touch; touch .envrc")
    assert reported(flood, "quarantine") == [f"{game}/.envrc"]


async def test_a_games_runs_can_be_stopped_from_outside_and_no_other_games(
    box, create, game, tmp_path
):
    doomed, spared = (
        await Shell.start(box),
        await Shell.start(await create(writable_roots=[tmp_path])),
    )
    await asyncio.to_thread(stop_runs, str(game))
    assert os.listdir(game) == []
    assert (await doomed.child.wait()).signal
    assert await spared.can("true")


async def test_a_game_that_is_renamed_during_a_run_is_still_cleaned(box, game):
    put(game / ".idea/mine")
    shell = await Shell.start(box)
    assert await shell.can("touch .mcp.json")
    renamed = game.rename(game.with_name("renamed"))
    assert reported(await shell.end(), "quarantine") == [f"{renamed}/.mcp.json"]
    assert os.listdir(renamed) == [".idea"]


async def test_a_run_is_not_blamed_for_a_folder_in_which_it_cannot_write(create, game):
    shell = await Shell.start(await create(other_games=[game.parent]))
    mine = put(game.parent / ".envrc")
    assert ((await shell.end()).violations, mine.exists()) == ((), True)
