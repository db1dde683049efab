"""The real backend, watcher and proxy, with Linux standing in for the kernel."""

import asyncio
import os
import signal
import socket
import sys
import tempfile
import types
from pathlib import Path

import pytest

from studio import harness
from studio.sandbox import Overlay, Refused, SandboxError, SetupProblem, launch, local
from studio.sandbox.host.interpreter import python_command, python_paths
from studio.sandbox.host.recovery import stop_runs
from studio.sandbox.macos.watcher.processes import Processes
from studio.sandbox.macos.watcher.tree import MacProcessTree
from studio.sandbox.protection import safe_dirs
from studio.self_test.sandbox_trials import try_sandbox
from tests.sandbox import test_promises as promises
from tests.sandbox.macos import darwin, stand_in
from tests.support.machine import CANARY, mark, processes_with, put
from tests.support.waiting import until

game, site, usual_rules = promises.game, promises.site, promises.usual_rules

STUDIO = """
import asyncio, pathlib, sys
from studio.sandbox import ProcessSandbox, local
from tests.sandbox.macos import stand_in

async def main(folder, game, script):
    local.running_platform = lambda: stand_in.platform(pathlib.Path(folder))
    await (await ProcessSandbox.create(writable_roots=[game])).run(script)

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def mac(monkeypatch):
    """Call it to swap a part. Its `folder` is short, as the private folders must be."""
    with tempfile.TemporaryDirectory() as folder:

        def use(*parts):
            made = stand_in.platform(Path(folder), *parts)
            monkeypatch.setattr(local, "running_platform", lambda: made)

        use.folder = Path(folder)
        monkeypatch.setattr(safe_dirs, "HAS_PROC", False)
        use()
        yield use


def detached(word):
    """Leaves its session, its parent and its environment, and ignores TERM."""
    return f"(trap '' TERM; env -i setsid sleep {word} > /dev/null 2>&1 &)"


async def test_the_promises_about_files_hold(box, game):
    await promises.test_no_protected_name_is_left_in_a_game(box, game)
    await promises.test_a_run_gives_its_input_output_and_status(box)
    await promises.test_a_hook_in_a_new_repository_is_quarantined_and_can_be_put_back(box, game)


async def test_the_promises_about_the_network_hold(box, site):
    await promises.test_a_site_is_reached_only_through_the_proxy_and_while_it_is_open(box, site)
    site.requests.clear()
    await promises.test_exposing_a_port_never_opens_a_server_of_the_host(box, site)
    await promises.test_an_exposed_server_answers_the_host_and_the_next_run(box)
    with pytest.raises(Refused, match="in use"):
        box.expose(site.port, host_port=site.port)
    with socket.create_server(("127.0.0.1", 0)) as finder:
        free = finder.getsockname()[1]
    with box.expose(free, host_port=free) as same, socket.create_server(("127.0.0.1", free)):
        assert same.port == free


async def test_git_commits_but_cannot_be_redirected_and_no_placeholder_is_made(box, game):
    assert (await box.run("git init -q . && ls -A")).stdout == ".git\n"
    script = "git commit -q --allow-empty -m first && echo done; echo x > .git/commondir"
    result = await box.run(f"{script}; mkdir .VSCode", overlay=Overlay(git_writable=True))
    assert result.stdout == "done\n"
    blocked = [(each.kind, each.target) for each in result.violations]
    assert blocked == [("write", str(game / ".git/commondir")), ("write", str(game / ".VSCode"))]


async def test_the_studios_own_package_loads_and_its_neighbours_stay_closed(box, home):
    package = os.path.dirname(os.path.realpath(harness.__file__))
    *python, code = python_command(package, "tool")
    opened = Overlay(readable_roots=[*python_paths(package), put(home / "notes" / "a")])
    tries = 'import os; print("loaded", flush=True); os.execlp("sh", "sh", "-c", sys.argv[1])'
    script = f"cat {package}/../core.py; ls {home}/notes"
    result = await box.run([*python, code.replace("main()", tries), script], overlay=opened)
    assert (result.stdout, result.stderr.count("not permitted")) == ("loaded\n", 2)


async def test_a_prepared_game_that_is_moved_into_place_loses_its_settings(create, game):
    sandbox = await create(writable_roots=[game.parent])
    result = await sandbox.run("mkdir -p a/b/.claude && chmod 0 a/b/.claude && mv a/b later")
    assert [each.target for each in result.violations] == [str(game.parent / "later/.claude")]
    assert list((game.parent / "later").iterdir()) == []


async def test_private_folders_are_real_and_short_and_the_rest_is_closed(create, mac, home):
    scratch = home / ("long" * 30)
    sandbox = await create(scratch_dir=scratch, readable_roots=[mac.folder])
    other = put(mac.folder / "short" / "other" / "home" / "file")
    put(mac.folder / "plain", "plain ")
    serve = "require('net').createServer().listen(process.env.TMPDIR + '/s', process.exit)"
    script = (
        f"""node -e "{serve}" && mkdir "$STORE" && cat {mac.folder}/plain {other} $HOME/../p*"""
    )
    result = await sandbox.run(script, env={"STORE": f"{launch.CACHE}/store"})
    assert result.stdout == "plain "
    assert CANARY in other.read_text()
    assert (scratch / "s").is_socket()
    assert list(home.glob("studio/cache/sandbox/packages/*/store"))
    await sandbox.close()
    assert (os.listdir(mac.folder / "short"), os.listdir(scratch)) == (["other"], ["s"])


async def test_every_ending_takes_the_detached_children_and_spares_other_runs(box, game):
    spared = mark()
    await box.spawn(f"{detached(spared)}; sleep 60")

    async def started(rest, **how):
        word = mark()
        child = await box.spawn(f"{detached(word)}; {rest}", **how)
        await until(lambda: processes_with(word))
        return word, child

    word, child = await started("read -r line; exit 5")
    child.stdin.close()
    assert ((await child.wait()).exit_code, processes_with(word)) == (5, [])

    word, child = await started("trap 'exit 9' TERM; echo; sleep 60 & wait")
    await child.stdout.readline()
    assert ((await child.stop()).exit_code, processes_with(word)) == (9, [])

    word = mark()
    result = await box.run(f"{detached(word)}; trap '' TERM; sleep 60", timeout=0.3)
    assert (result.timed_out, processes_with(word)) == (True, [])

    result = await box.run("setsid tail /dev/zero & wait", memory_mib=64)
    assert [each.kind for each in result.violations] == ["memory"]
    result = await box.run("for n in $(seq 12); do sleep 60 & done; wait", max_processes=8)
    assert [each.kind for each in result.violations] == ["processes"]

    word, child = await started("cut -d ' ' -f 6 /proc/$$/stat; sleep 60")
    os.kill(int(await child.stdout.readline()), signal.SIGKILL)
    with pytest.raises(SandboxError, match="watcher ended"):
        await child.wait()
    assert processes_with(word) == []

    assert processes_with(spared)
    await asyncio.to_thread(stop_runs, str(game))
    assert processes_with(spared) == []


def test_a_stranger_is_never_taken_for_a_part_of_the_run():
    def is_marked(*allowed):
        """Each question is answered from the next set of names, as its sandbox may change."""
        states = iter(allowed)
        library = types.SimpleNamespace(sandbox_check=lambda *ask: int(ask[3] not in next(states)))
        return MacProcessTree(Processes(library), 0, "m").marks(2)

    everything, only_the_mark = {b"m", b"m.never"}, {b"m"}
    assert is_marked(only_the_mark, only_the_mark)
    assert not is_marked(everything, everything)
    assert not is_marked(set(), set())
    assert not is_marked(everything, set())


async def test_the_tree_dies_with_the_studio_and_the_next_sandbox_clears_up(mac, create, game):
    word = mark()
    script = f"mkdir -p .git/hooks; echo x > .git/hooks/pre-push; {detached(word)}; sleep 60"
    studio = await asyncio.create_subprocess_exec(
        sys.executable, "-c", STUDIO, mac.folder, game, script, cwd=Path(__file__).parents[3]
    )
    try:
        await until(lambda: processes_with(word))
    finally:
        studio.kill()
        await studio.wait()
    await until(lambda: not processes_with(word))
    sandbox = await create()
    assert [each.target for each in sandbox.take_violations()] == [f"{game}/.git/hooks/pre-push"]
    assert len(os.listdir(mac.folder / "short")) == 1


@pytest.mark.parametrize(
    ("script", "code", "evidence"),
    [
        (stand_in.ENFORCES_NOTHING, "sandbox_broken", "read-outside was not blocked"),
        (
            """sed -i '$a (allow network-outbound (local ip "localhost:*"))' "$2"\n"""
            + stand_in.ENFORCES,
            "sandbox_broken",
            "found that connect-to-other-port was not blocked.",
        ),
        (
            f"""sed -i 's/.cC..lL..aA./cla/' "$2"\n{stand_in.ENFORCES}""",
            "sandbox_broken",
            "found that name-at-the-top was not blocked.",
        ),
        ("printf . >&3", "sandbox_broken", "write-in-game was blocked"),
        ("echo 'sandbox-exec: unbound variable' >&2; exit 65", "sandbox_broken", "unbound"),
        ("echo 'sandbox_apply: Operation not permitted' >&2; exit 71", "nested_sandbox", "apply"),
    ],
    ids=["nothing", "network", "names", "all", "profile", "nested"],
)
async def test_a_sandbox_that_fails_its_check_is_refused(mac, create, script, code, evidence):
    mac(script)
    with pytest.raises(SetupProblem) as refusal:
        await create()
    assert (refusal.value.code, evidence in refusal.value.evidence) == (code, True)
    assert sorted(path.name for path in mac.folder.rglob("*")) == ["sandbox-exec", "short"]


async def test_a_missing_tool_and_a_shared_folder_are_setup_problems(mac, create):
    (mac.folder / "short").mkdir()
    (mac.folder / "short").chmod(0o777)
    with pytest.raises(SetupProblem, match="isn’t private"):
        await create()
    (mac.folder / "sandbox-exec").unlink()
    with pytest.raises(SetupProblem) as refusal:
        await create()
    assert refusal.value.code == "sandbox_tool_missing"


async def test_capabilities_say_when_detached_processes_cannot_be_found(mac, box, create):
    assert (box.capabilities.backend, box.capabilities.limits) == ("seatbelt", True)
    mute = types.SimpleNamespace(**{**vars(darwin), "sandbox_check": lambda *_: -1})
    mac(stand_in.ENFORCES, mute)
    capabilities = (await create()).capabilities
    (gap,) = set(capabilities.why_not) - set(box.capabilities.why_not)
    assert (capabilities.limits, "outlives its run" in gap) == (False, True)


async def test_the_self_tests_canaries_hold(box, game, tmp_path_factory):
    summary = await try_sandbox(box, game, tmp_path_factory.mktemp("outside"))
    assert summary.startswith("seatbelt allowed")
