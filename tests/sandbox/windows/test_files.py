import asyncio
import os

import pytest

from studio.sandbox import Overlay, ProcessSandbox, Refused
from studio.sandbox.host import recovery
from studio.sandbox.policy.rules import PathRules
from studio.sandbox.windows.guest.restoring import MAX_FILES, ProtectedFiles
from studio.sandbox.windows.secrets import profile_secrets
from tests.support.machine import CANARY, put


async def test_only_the_game_is_seen_and_violations_name_windows_paths(sandbox, game, home):
    other = put(home / "My Documents/diary.txt", CANARY)
    put(game / "own.txt", "mine")
    result = await sandbox.run(f"cat own.txt '/win/c{other}'; ls /run/WSL")
    assert result.stdout == "mine"
    first = result.violations[0]
    assert (first.kind, first.target) == ("read", str(other))
    assert first.detail.startswith(f"Reading {other} was")

    sandbox.deny_write(game / "own.txt")
    assert (await sandbox.run("echo x > own.txt")).violations[0].target == str(game / "own.txt")
    with pytest.raises(Refused, match="does not exist"):
        sandbox.allow_write(home / "missing")


async def test_secrets_are_not_even_mounted_under_an_opened_profile(windows, home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    secrets = [path for path, _ in profile_secrets(os.environ)]
    for path in (*secrets, home / "moved/auth.json", home / "studio/data/chats.db"):
        put(home / path, CANARY)
    put(home / "AppData/Roaming/Microsoft/Fonts/plain.txt", "plain")
    async with await ProcessSandbox.create(readable_roots=[home]) as sandbox:
        every = await sandbox.run(f"cd /win/c{home}; find . -type f | xargs -d '\\n' cat; ls -A")
        assert every.stdout == "plainAppData\n"
        named = await sandbox.run(f"cat /win/c{home}/.npmrc")
        assert "package registry tokens" in named.violations[0].detail
        for root in (home, home / "AppData/Roaming"):
            with pytest.raises(Refused, match="cannot be opened for writing"):
                sandbox.allow_write(root)
        (home / ".SSH").mkdir()
        with pytest.raises(Refused, match="SSH"):
            await sandbox.run("true", overlay=Overlay(readable_roots=[home / ".SSH"]))


async def test_a_game_inside_wsl_works_and_needs_no_caveat(windows):
    game = put(windows.linux_home / "fox/a.txt").parent
    async with await ProcessSandbox.create(writable_roots=[game]) as sandbox:
        assert (await sandbox.run("pwd")).stdout == "/home/tester/fox\n"
        assert not any("letter case" in gap for gap in sandbox.capabilities.why_not)


async def test_the_quarantine_and_stopping_runs_work_from_windows(sandbox, game):
    (taken,) = (await sandbox.run("echo planted > .Envrc")).violations
    assert (taken.kind, taken.target) == ("quarantine", str(game / ".Envrc"))
    (item,) = await asyncio.to_thread(recovery.quarantined)
    assert (item.id, item.path, os.path.exists(item.kept_at)) == (
        taken.quarantine_id,
        taken.target,
        True,
    )
    child = await sandbox.spawn("sleep 100")
    await asyncio.to_thread(recovery.stop_runs, str(game))
    assert (await child.wait()).signal
    assert await asyncio.to_thread(recovery.put_back, item.id) == taken.target
    assert (game / ".Envrc").read_text() == "planted\n"


async def test_what_gets_past_a_mount_on_a_drive_is_undone_when_the_run_ends(sandbox, game):
    """This disk heeds letter case, so the writes that .GIT would let through come from outside."""
    for name in (".git/HEAD", ".git/config", ".git/hooks/README", ".vscode/tasks.json", "game.js"):
        put(game / name, "# mine")
    assert any("letter case" in gap for gap in sandbox.capabilities.why_not)
    first = await sandbox.spawn(["cat"])
    planted = [".claude/settings.json", ".git/config", ".git/hooks/pre-commit"]
    for name in (*planted, "game.js"):
        (game / name).write_text("# planted")
    (game / ".vscode/tasks.json").unlink()
    overlapping = await sandbox.spawn(["cat"])
    found = (await first.stop()).violations
    assert sorted(each.target for each in found) == [str(game / name) for name in planted]
    assert (await overlapping.stop()).violations == ()
    left = {str(p.relative_to(game)): p.read_text() for p in game.rglob("*") if p.is_file()}
    kept = (".git/HEAD", ".git/config", ".git/hooks/README", ".vscode/tasks.json")
    assert left == {**dict.fromkeys(kept, "# mine"), "game.js": "# planted"}

    put(game / ".git/config", "# edited between runs")
    assert (await sandbox.run("true")).violations == ()
    assert (game / ".git/config").read_text() == "# edited between runs"


def test_a_crashed_runs_changes_are_undone_by_the_next(game):
    settings = put(game / ".mcp.json", "mine")
    ProtectedFiles([str(game)], PathRules())._held[0].close()
    settings.write_text("planted")
    (undone,) = ProtectedFiles([str(game)], PathRules()).finish()
    assert (undone.target, settings.read_text()) == (str(settings), "mine")


def test_a_repository_that_was_swapped_for_a_pointer_to_another_is_undone(game):
    put(game / ".git/config", "# mine")
    watch = ProtectedFiles([str(game)], PathRules())
    (game / ".git").rename(game / "elsewhere")
    put(game / ".git", "gitdir: elsewhere")
    assert [each.target for each in watch.finish()] == [str(game / ".git")]
    assert (game / ".git/config").read_text() == "# mine"


def test_too_many_protected_files_are_refused(game):
    (game / ".idea").mkdir()
    for number in range(MAX_FILES):
        (game / ".idea" / str(number)).touch()
    with pytest.raises(Refused, match="limits are"):
        ProtectedFiles([str(game)], PathRules())
