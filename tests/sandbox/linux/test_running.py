import asyncio
import os
import resource
import shutil
import signal
import threading

import pytest

from studio.sandbox import Overlay, Refused, SandboxError
from studio.sandbox.linux.launcher.bubblewrap import Bubblewrap
from tests.sandbox.linux.probes import Shell, can, output, reported
from tests.support.machine import CANARY, descendants, mark, processes_with, put
from tests.support.waiting import until


async def test_arguments_input_and_both_streams_arrive_unchanged(box, game):
    words = ["a b", "é 日本", "$x", "", "it's", "*", "-n", "a=b"]
    assert (await box.run(["printf", "%s\\n", *words])).stdout.split("\n")[:-1] == words
    result = await box.run("cat; pwd >&2; exit 7", stdin="in\n" * 50_000, label="mine")
    assert (result.exit_code, result.signal, result.label) == (7, None, "mine")
    assert (result.stdout, result.stderr) == ("in\n" * 50_000, f"{game}\n")
    assert (result.sandboxed, result.timed_out, result.truncated) == (True, False, False)


async def test_input_is_closed_unless_given_and_need_not_be_read(box):
    assert await output(box, "cat; echo end") == "end"
    assert await output(box, "echo end", stdin=b"x" * 5_000_000) == "end"


async def test_statuses_are_a_shells(box, game):
    put(game / "plain.txt")
    assert (await box.run(["no-such-program"])).exit_code == 127
    assert "Permission denied" in (await box.run(["./plain.txt"])).stderr
    killed = await box.run("kill -USR1 $$")
    assert (killed.exit_code, killed.signal) == (138, signal.SIGUSR1)
    assert (await box.run("yes | head -1")).stderr == ""


@pytest.mark.parametrize("cap", [100, 101, 102, 103])
async def test_long_output_keeps_head_and_tail_in_whole_characters(box, cap):
    pieces = []
    result = await box.run(
        ["python3", "-c", "print('<' + '🦊' * 90_000 + '>')"],
        output_cap=cap,
        on_output=lambda name, text: pieces.append(text),
    )
    head, note, tail = result.stdout.rstrip().split("\n")
    assert (set(head), set(tail), result.truncated) == ({"<", "🦊"}, {"🦊", ">"}, True)
    assert len((head + tail).encode()) + 1 + int(note.split()[1]) == 360_003
    assert "".join(pieces) == "<" + "🦊" * 90_000 + ">\n"


async def test_output_streams_while_the_command_runs(box, game):
    script = "echo ready; until [ -e go ]; do sleep .01; done"
    assert (await box.run(script, on_output=lambda *_: put(game / "go"))).exit_code == 0


async def test_only_the_allow_list_of_the_hosts_environment_passes(create, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "SSH_AUTH_SOCK", "NODE_OPTIONS", "BASH_ENV", "LD_AUDIT_X"):
        monkeypatch.setenv(name, CANARY)
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    box = await create()
    everything = await output(box, "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline")
    assert CANARY not in everything
    for line in ("TZ=Asia/Tokyo", "NO_PROXY=localhost,127.0.0.1,::1", "NODE_USE_ENV_PROXY=1"):
        assert line in everything.splitlines()
    grants = Overlay(grants={"A": "granted", "B": "granted"})
    assert (
        await output(box, "echo $A $B $TZ", env={"B": "own"}, overlay=grants)
        == "granted own Asia/Tokyo"
    )
    assert await output(box, 'echo "$B-$TZ"', env={"B": "own"}, replace_env=True) == "own-"


@pytest.mark.parametrize("name", ["LD_PRELOAD", "DYLD_LIBRARY_PATH", "SSH_AUTH_SOCK", "BASH_ENV"])
async def test_loader_and_agent_variables_never_pass(box, name):
    with pytest.raises(Refused, match=name):
        await box.run("true", env={name: "x"})
    with pytest.raises(Refused, match=name):
        await box.run("true", overlay=Overlay(grants={name: "x"}))


async def test_no_token_is_on_a_command_line(box):
    child = await box.spawn('echo "$HTTP_PROXY"; cat', env={"TOKEN": CANARY})
    token = (await child.stdout.readline()).decode().split(":")[2].split("@")[0]
    lines = "".join(descendants(os.getpid()).values())
    assert "bwrap" in lines
    assert (len(token), token in lines, CANARY in lines) == (32, False, False)
    await child.stop()


async def test_a_timeout_asks_first_and_then_kills_the_whole_tree(box, game):
    seconds = mark()
    polite = "setsid sh -c 'trap \"touch told\" TERM; touch up; while :; do sleep .01; done' &"
    child = await box.spawn(f"{polite} trap '' TERM; setsid sleep {seconds} & sleep {seconds}")
    await until(lambda: (game / "up").exists() and len(processes_with(seconds)) == 2)
    assert (await child.stop()).signal == signal.SIGKILL
    assert (game / "told").exists()
    assert not processes_with(seconds)
    result = await box.run(f"setsid sleep {seconds} & sleep {seconds}", timeout=0.3)
    assert result.timed_out
    assert not processes_with(seconds)


async def test_a_run_ends_when_its_command_does(box):
    seconds = mark()
    assert await output(box, f"setsid sleep {seconds} & echo done") == "done"
    assert not processes_with(seconds)


async def test_canceling_at_any_moment_leaves_nothing(box, game):
    seconds = mark()
    for step in range(30):
        task = asyncio.create_task(box.run(f"setsid sleep {seconds} & sleep {seconds}"))
        await asyncio.sleep(step / 1000)
        task.cancel()
        await asyncio.sleep(step % 3 / 1000)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (processes_with(seconds), os.listdir(game)) == ([], [])


async def test_closing_ends_its_own_runs_and_no_other_sandboxs(create):
    first, second, seconds = await create(), await create(), mark()
    doomed, spared = await first.spawn(["sleep", seconds]), await Shell.start(second)
    await until(lambda: processes_with(seconds))
    await asyncio.gather(first.close(), first.close())
    await first.close()
    assert (doomed.running, processes_with(seconds)) == (False, [])
    assert await spared.can("touch a")
    assert not await spared.can("mkdir -p .claude/x")
    with pytest.raises(SandboxError, match="closed"):
        await first.run("true")


async def test_if_the_launcher_dies_its_runs_die_and_nothing_more_starts(box, game):
    seconds = mark()
    task = asyncio.create_task(box.run(["sleep", seconds]))
    await until(lambda: len(processes_with(seconds)) == 3)
    [launcher] = [p for p, argv in descendants(os.getpid()).items() if "launcher.serve" in argv]
    os.kill(launcher, signal.SIGKILL)
    with pytest.raises(SandboxError, match="launcher"):
        await task
    await until(lambda: not processes_with(seconds))
    assert (box.closed, os.listdir(game)) == (True, [])


async def test_a_run_that_is_still_being_set_up_dies_with_the_launcher(create, home, monkeypatch):
    """The real set-up is over too soon to be met for sure, so this one stays at its start."""
    seconds, real = mark(), shutil.which("bwrap")
    stay = f'case "$*" in *stay) /bin/sleep {seconds};; esac'
    put(home / "bin/bwrap", f'#!/bin/sh\n{stay}\nexec {real} "$@"').chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    box = await create()
    task = asyncio.create_task(box.run(["echo", "stay"]))
    await until(lambda: processes_with(seconds))
    [launcher] = [p for p, argv in descendants(os.getpid()).items() if "launcher.serve" in argv]
    os.kill(launcher, signal.SIGKILL)
    with pytest.raises(SandboxError, match="launcher"):
        await task
    await until(lambda: not processes_with(seconds))


async def test_nearly_as_many_denied_files_as_mounts_fit_the_usual_descriptor_limit(box, game):
    [launcher] = [p for p, argv in descendants(os.getpid()).items() if "launcher.serve" in argv]
    resource.prlimit(launcher, resource.RLIMIT_NOFILE, (1024, 1024))
    denied = [put(game / str(number)) for number in range(520)]
    script = "for n in 0 519 new; do echo > $n && echo $n; done 2> /dev/null"
    assert await output(box, script, overlay=Overlay(deny_write=denied)) == "new"


GROW = "import time; a = []\nfor _ in range({}): a.append(b'x' * 2**24); time.sleep(.02)"


async def test_the_memory_limit_counts_the_whole_tree_and_is_named(create):
    box = await create(memory_mib=200)
    await output(box, ["python3", "-c", GROW.format(4)])
    await output(box, ["node", "-e", "new WebAssembly.Memory({initial: 1})"])
    hold = f"{GROW.format(4)}\ntime.sleep(60)"
    many = f'for n in 1 2 3 4 5 6; do setsid python3 -c "{hold}" & done; wait'
    fill = "chmod u+w /dev; head -c 400M /dev/zero > {}/a; sleep 60"
    for greedy in (many, fill.format("/dev/shm"), fill.format("/dev")):
        result = await box.run(greedy, memory_mib=9999)
        assert (result.signal, reported(result, "memory")) == (signal.SIGKILL, ["200 MiB"])


async def test_memory_that_processes_share_is_counted_once(box):
    script = "import os, time; a = b'x' * 2**26; os.fork(); os.fork(); os.fork(); time.sleep(.4)"
    await output(box, ["python3", "-c", script], memory_mib=200)


CALL = """import ctypes, errno, sys
libc = ctypes.CDLL(None, use_errno=True)
failed = libc.syscall(*(ctypes.c_long(int(word, 0)) for word in sys.argv[1:])) < 0
print(errno.errorcode[ctypes.get_errno()] if failed else "ok")"""
X86 = os.uname().machine == "x86_64"
IOCTL, SOCKET, KEYCTL, UNSHARE = (16, 41, 250, 272) if X86 else (29, 198, 219, 97)


@pytest.mark.parametrize(
    ("call", "answer"),
    [
        ((IOCTL, 99, 0x5412, 0), "EPERM"),  # TIOCSTI
        ((IOCTL, 99, 0x5412 | 1 << 32, 0), "EPERM"),
        ((IOCTL, 99, 0x5401, 0), "EBADF"),  # TCGETS reaches the kernel.
        ((SOCKET, 40, 1, 0), "EPERM"),  # AF_VSOCK
        ((SOCKET, 2, 1, 0), "ok"),
        ((KEYCTL, 9999, 0, 0), "EPERM"),
        ((425, 0, 0), "ENOSYS"),  # io_uring_setup
        ((UNSHARE, 0x10000000), "EPERM"),  # CLONE_NEWUSER
        ((UNSHARE, 0x400), "ok"),  # CLONE_FILES
        ((0x40000000 + 39,), "EPERM"),  # getpid in the x32 ABI
    ],
)
async def test_the_system_call_filter(box, call, answer):
    assert await output(box, ["python3", "-c", CALL, *map(str, call)]) == answer


async def test_a_process_has_no_privilege_and_no_stray_descriptor(box):
    status = await output(box, "grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status")
    assert status.split()[1::2] == ["0" * 16, "0" * 16, "1"]
    assert (await output(box, ["ls", "/proc/self/fd"])).split() == ["0", "1", "2", "3"]
    assert not await can(box, f"test -e /proc/{os.getpid()}/cmdline")
    assert await can(box, "test -r /proc/sys/kernel/printk -a ! -w /proc/sys/kernel/printk")
    assert await can(box, "echo to-errors > /dev/stderr")
    assert (box.capabilities.backend, box.capabilities.files) == ("bubblewrap", True)


async def test_threads_ptys_shared_memory_and_unix_sockets_work(box):
    script = (
        "import multiprocessing, os, pty, socket; pty.openpty()\n"
        "socket.socket(socket.AF_UNIX).bind(os.environ['TMPDIR'] + '/s')\n"
        "print(multiprocessing.Pool(2).map(abs, [-1]))"
    )
    assert await output(box, ["python3", "-c", script]) == "[1]"


async def test_descriptors_threads_and_folders_return_to_where_they_began(create, site, home):
    def held():
        private = home / "studio/cache/sandbox/private"
        relays = [t for t in threading.enumerate() if "_attend" in t.name or "accept" in t.name]
        return len(os.listdir("/proc/self/fd")), len(relays), os.listdir(private)

    await (await create()).close()
    before = held()
    box = await create(allowed_domains=[site.host])
    runs = [output(box, f"mkdir -m0 $TMPDIR/{n}; curl -sp {site.url}") for n in range(30)]
    assert await asyncio.gather(*runs) == ["hello"] * 30
    await box.spawn(["sleep", "60"])
    await box.close()
    await until(lambda: held() == before)


async def test_the_launcher_lets_go_of_what_the_studio_has_deleted(box):
    folder = f"/proc/{box._enforcer._backend._process.pid}/fd"

    def held():
        links = [os.path.realpath(f"{folder}/{name}") for name in os.listdir(folder)]
        return [each for each in links if "/.claude" in each or "/sandbox/runs/" in each]

    async with await box.spawn("sleep 60"):
        await until(held)
    await until(lambda: not held())


async def test_a_run_inherits_no_descriptor_that_the_run_before_it_needed(box, game):
    put(game / ".vscode/settings.json")
    put(game / "art/hero.png")
    script = "ls /proc/$$/fd; for each in art .vscode; do touch $each/x && echo $each; done; true"
    denied = Overlay(deny_write=[game / "art"])
    for overlay, writable in [(denied, []), (denied, []), (None, ["art"]), (None, ["art"])] * 2:
        assert (await output(box, script, overlay=overlay)).split() == ["0", "1", "2", *writable]


async def test_a_run_that_is_refused_leaves_no_process(box, game):
    await output(box, "true")
    word = mark()
    with pytest.raises(Refused, match="working folder"):
        await box.run(["touch", game / word], cwd="/nowhere")
    await output(box, "true")
    await until(lambda: not processes_with(word))
    assert not (game / word).exists()


def test_a_bubblewrap_that_never_gets_its_options_runs_nothing():
    errors, their_end = os.pipe()
    early = Bubblewrap([])
    early.start(shutil.which("bwrap"), ["true"], [their_end] * 3)
    os.close(their_end)
    os.close(early._waited_for)  # As when the launcher dies.
    with open(errors) as said:
        assert "Unknown option --not-set-" in said.read()
    early._held.remove(early._waited_for)
    os.waitid(os.P_PIDFD, early._process, os.WEXITED)
    early.discard()
