"""The host's end of the launcher process."""

import asyncio
import contextlib
import itertools
import marshal
import os
import re
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Sequence, Set
from typing import TYPE_CHECKING

from ..errors import SandboxError
from ..host.interpreter import python_command
from ..launch import TMP, Launch, RunEnding
from ..policy.diagnosis import file_violations
from ..policy.paths import Disk, inside_any
from ..proxy.forward import ExposedPort
from ..results import Capabilities, Violation
from . import seccomp
from .launcher import MAX_MESSAGE
from .launcher.kernel import memfd_create
from .plan import BubblewrapPlan, plan, tmp_anchors
from .problems import missing_tool, problem_from

if TYPE_CHECKING:
    from ..private_folders import PrivateFolders
    from ..runner import SandboxRunner

_LAUNCHER = os.path.join(os.path.dirname(os.path.realpath(__file__)), "launcher")
_SOCKET_PATH = re.compile(rb" (/[^\n]*)")
_GONE = RunEnding(137, "failed", "its launcher ended, and every process with it.")
_NO_BIND_FD = (
    "This bubblewrap has no --bind-fd, so a path that is first named inside a game while another "
    "process runs there could be swapped for a link as it is mounted."
)


class LinuxBackend:
    needs_placeholders = True

    def __init__(self, untrusted: Set[str]) -> None:
        """Start the launcher. `ready` waits for it."""
        machine = os.uname().machine
        if machine not in seccomp.MACHINES:
            raise problem_from(f"There is no system call filter for {machine} processors.")
        self._machine = machine
        bwrap = _find_bwrap(untrusted)
        self._loop = asyncio.get_running_loop()
        self._greeting: asyncio.Future[tuple[str, str | bool]] = self._loop.create_future()
        self._runs: dict[int, asyncio.Future[RunEnding]] = {}
        self._last_plan: tuple[Launch, BubblewrapPlan] | None = None
        self._expected: dict[tuple[int, ...], int] = {}
        self._numbers = itertools.count()
        self._socket_lock = threading.Lock()
        self._bind_by_fd = False
        self._anchors: set[str] = set()
        self.alive = True
        self._control, their_control = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._sockets, their_sockets = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with their_control, their_sockets:
            # Its own session keeps Ctrl-C away: it must outlive the studio, to end the runs.
            self._process = subprocess.Popen(
                [*python_command(_LAUNCHER, "serve"), bwrap],
                stdin=their_control.fileno(),
                stdout=their_sockets.fileno(),
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={},
                start_new_session=True,
            )
        self._loop.add_reader(self._control, self._receive)

    def private_folders(self, game: str | None) -> "PrivateFolders":
        from ..private_folders import PrivateFolders

        self._private = PrivateFolders(game)
        return self._private

    async def prove(self, runner: "SandboxRunner") -> None:
        from .probe import prove

        await prove(runner, self._private.root)

    async def ready(self) -> None:
        word, detail = await self._greeting
        if word != "ready":
            raise problem_from(str(detail))
        self._bind_by_fd = bool(detail)

    @property
    def capabilities(self) -> Capabilities:
        gaps = () if self._bind_by_fd else (_NO_BIND_FD,)
        return Capabilities("bubblewrap", files=True, network=True, limits=True, why_not=gaps)

    def expect(self, argv: Sequence[str], streams: Sequence[int]) -> Callable[[], None]:
        number = self._expected[tuple(streams)] = next(self._numbers)
        if len(message := marshal.dumps(("expect", number, *argv))) <= MAX_MESSAGE:
            with contextlib.suppress(OSError):
                socket.send_fds(self._control, [message], streams)

        def call_off() -> None:
            if self._expected.get(tuple(streams)) == number:
                del self._expected[tuple(streams)]
            with contextlib.suppress(OSError):
                self._control.send(marshal.dumps(("stop", number)))

        return call_off

    def launch(
        self, run: Launch, streams: Sequence[int], claim_fd: int
    ) -> tuple["asyncio.Future[RunEnding]", Callable[[], None]]:
        options, command, guarded, in_memory = self._plan(run).running(run.argv, run.env).packed()
        amounts = (run.memory_mib, run.max_processes, run.disk_reserve_mib)
        limits = (*amounts, run.writable_on_host, in_memory)
        number = self._expected.pop(tuple(streams))
        try:
            with open(memfd_create("run"), "wb") as request:
                watched = (guarded, list(run.placeholders))
                request.write(marshal.dumps((options, command, *watched, run.timeout, limits)))
                request.flush()
                fds = [request.fileno(), claim_fd, *streams]
                socket.send_fds(self._control, [marshal.dumps(("run", number))], fds)
        except OSError as error:
            raise SandboxError(f"The sandbox's launcher is gone: {error.strerror}.") from None
        ended = self._runs[number] = self._loop.create_future()
        return ended, lambda: self._stop(number)

    def explain(self, run: Launch, errors: str) -> list[Violation]:
        return file_violations(errors, run.cwd, run.policy, Disk())

    def make_listener(self) -> socket.socket:
        return self._make_socket(socket.AF_INET)

    def expose(self, port: int, host_port: int) -> ExposedPort:
        return ExposedPort(port, host_port, self._make_socket)

    def _make_socket(self, family: int) -> socket.socket:
        """Make a TCP socket in the sandbox's network. May be called from any thread."""
        with self._socket_lock:
            self._sockets.send(bytes([family]))
            _, fds, _, _ = socket.recv_fds(self._sockets, 1, 1)
        if not fds:
            raise OSError("the sandbox could not make a socket")
        os.set_inheritable(fds[0], False)
        return socket.socket(fileno=fds[0])

    def host_sockets(self) -> set[str]:
        """List the host's Unix sockets. A read-only mount would not stop a connection to one."""
        with open("/proc/self/net/unix", "rb", buffering=0) as table:
            return set(map(os.fsdecode, _SOCKET_PATH.findall(table.read())))

    async def close(self) -> None:
        self._hang_up()
        await asyncio.to_thread(self._process.wait)
        with self._socket_lock:
            self._sockets.close()

    def _plan(self, run: Launch) -> BubblewrapPlan:
        """Plan all but a run's command and variables. Most runs can have the last one's plan."""
        run = run._replace(argv=(), env={}, timeout=None, record=None)
        if self._last_plan and self._last_plan[0] == run:
            return self._last_plan[1]
        if not self._runs:
            self._adopt_anchors(run)
        planned = plan(
            run,
            seccomp=seccomp.program(self._machine, preallocate=not run.disk_reserve_mib),
            bind_by_fd=self._bind_by_fd,
            fixed_anchors=self._anchors,
            as_root=os.getuid() == 0,
        ).packed()
        # With a /tmp of its own, the next run may yet get the shared one.
        self._last_plan = None if TMP in planned.in_memory else (run, planned)
        return planned

    def _adopt_anchors(self, run: Launch) -> None:
        """Note the folders in /tmp that every later run mounts over.

        Call it only while nothing runs, as a live process could still turn one into a link.
        """
        for path in tmp_anchors(run.policy) - self._anchors:
            mount_point = run.private[TMP] + path.removeprefix(TMP)
            found = Disk().resolve(mount_point)
            is_free = found.kind != "file" and not found.links
            if is_free and path != TMP and Disk().resolve(path) == (path, "dir", ()):
                self._anchors.add(path)

    def _stop(self, number: int) -> None:
        if number in self._runs:
            with contextlib.suppress(OSError):
                self._control.send(marshal.dumps(("stop", number)))

    def _receive(self) -> None:
        try:
            data = self._control.recv(1 << 16, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            # A bubblewrap that is still setting up does not die with the launcher, but is in its
            # process group. The id is still the launcher's, as only `close` reaps it.
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._hang_up()
        elif not self._greeting.done():
            self._greeting.set_result(marshal.loads(data))
        else:
            number, *ending = marshal.loads(data)
            _resolve(self._runs.pop(number), RunEnding(*ending))

    def _hang_up(self) -> None:
        if self.alive:
            self.alive = False
            self._loop.remove_reader(self._control)
            self._control.close()
            if not self._greeting.done():
                self._greeting.set_result(("failed", "The launcher ended as it started."))
            while self._runs:
                _resolve(self._runs.popitem()[1], _GONE)


def _resolve(future: "asyncio.Future[RunEnding]", ending: RunEnding) -> None:
    if not future.done():
        future.set_result(ending)


def _find_bwrap(untrusted: Set[str]) -> str:
    """Find bwrap on the studio's PATH, but never where a sandboxed process could have put it."""
    disk = Disk()
    for folder in os.environ.get("PATH", os.defpath).split(":"):
        if folder.startswith("/") and "/node_modules/" not in folder:
            found = disk.resolve(f"{folder}/bwrap")
            steps = (found.real, *(link for link, _ in found.links))
            trusted = not any(inside_any(step, untrusted) for step in steps)
            if trusted and found.kind == "file" and os.access(found.real, os.X_OK):
                return found.real
    raise missing_tool()
