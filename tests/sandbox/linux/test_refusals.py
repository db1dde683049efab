import os

import pytest

from studio.sandbox import Overlay, Refused, SetupProblem, runner
from studio.sandbox.linux import plan
from tests.sandbox.linux.probes import output
from tests.support.machine import SYSTEM_PATH, put


async def test_rules_that_cannot_hold_are_refused_before_anything_starts(create, game, home):
    (game / "link").symlink_to("real")
    for rules, named in [
        ({"writable_roots": [home]}, "home folder"),
        ({"writable_roots": [home.parent]}, "home folder"),
        ({"writable_roots": ["/"]}, "home folder"),
        ({"games_root": home}, "home folder"),
        ({"writable_roots": [game / "missing"]}, "does not exist"),
        ({"writable_roots": str(game)}, "in a list"),
        ({"readable_roots": ["/proc/1"]}, "has its own"),
        ({"readable_roots": [""]}, "not a usable path"),
        ({"deny_read": [game / "*.env"]}, "pattern"),
        ({"deny_read": ["/dev/null"]}, "cannot be denied"),
        ({"deny_write": [game / "link"]}, "is a link"),
        ({"deny_write": [game / str(n) for n in range(1001)]}, "too many"),
        ({"allowed_domains": ["https://example.test/"]}, "scheme"),
        ({"allowed_domains": "example.test"}, "in a list"),
        ({"denied_domains": ["*"]}, "star"),
        ({"memory_mib": 0}, "above zero"),
        ({"max_processes": -1}, "process limit must be a number above zero"),
        ({"disk_reserve_mib": "1G"}, "disk reserve must be a number above zero"),
    ]:
        with pytest.raises(Refused, match=named):
            await create(**rules)
    assert os.listdir(game) == ["link"]


async def test_a_bad_run_is_refused_and_the_sandbox_stays_usable(box, game, home, monkeypatch):
    monkeypatch.setattr(plan, "MAX_MOUNTS", 40)
    many = Overlay(deny_write=[game / f"d/{n}" for n in range(41)])
    for how, named in [
        ({"cwd": home}, "working folder"),
        ({"cwd": "/usr"}, "working folder"),
        ({"cwd": game / "missing"}, "not a folder"),
        ({"cwd": game, "overlay": Overlay(deny_read=[game])}, "denies reading"),
        ({"timeout": float("nan")}, "above zero"),
        ({"output_cap": -1}, "above zero"),
        ({"env": {"A=B": "x"}}, "not a variable name"),
        ({"env": {"A": "x" * 200_000}}, "128 KiB"),
        ({"overlay": Overlay(offline=True, allowed_domains=["a.test"])}, "offline"),
        ({"overlay": many}, "mounts"),
    ]:
        with pytest.raises(Refused, match=named):
            await box.run("touch ran", **how)
    for command in ([], [""], ["a\0"], [1], ["x" * 100_000] * 11):
        with pytest.raises(Refused):
            await box.run(command)
    assert os.listdir(game) == []
    assert await output(box, "echo fine") == "fine"


async def test_too_many_runs_at_once_are_refused(box, monkeypatch):
    monkeypatch.setattr(runner, "MAX_LIVE_RUNS", 1)
    async with await box.spawn(["cat"]):
        with pytest.raises(Refused, match="at a time"):
            await box.run("true")
    await output(box, "true")


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("echo 'bwrap: setting up uid map: Permission denied' >&2", "apparmor_blocks_sandbox"),
        ("echo 'bwrap: loopback: Failed RTM_NEWADDR: x' >&2", "apparmor_blocks_sandbox"),
        ("echo 'bwrap: No permissions to creating new namespace' >&2", "user_namespaces_disabled"),
        ('echo "bwrap: Can\'t mount proc on /newroot/proc" >&2', "nested_sandbox"),
        ("exit 0", "sandbox_broken"),
        # These two run the command, with no sandbox around it.
        ('while [ $# -gt 0 -a "$1" != /bin/sh ]; do shift; done; exec "$@"', "sandbox_broken"),
        (
            '[ "$1" = --args ] || exec /usr/bin/bwrap "$@"; echo \'{"exit-code": 0 }\' >&4',
            "sandbox_broken",
        ),
    ],
)
async def test_a_broken_bubblewrap_is_a_typed_problem_with_a_fix(
    create, tmp_path, monkeypatch, script, code
):
    put(tmp_path / "bwrap", f"#!/bin/sh\n{script}\n", 0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{SYSTEM_PATH}")
    with pytest.raises(SetupProblem) as caught:
        await create()
    assert (caught.value.code, bool(caught.value.fixes)) == (code, True)
