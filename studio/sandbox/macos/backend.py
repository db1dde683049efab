"""The host's end of the watchers: plans each run, and hands it to a watcher of its own."""

import asyncio
import contextlib
import dataclasses
import marshal
import os
import socket
from collections.abc import Awaitable, Callable, Sequence

from .. import launch
from ..enforcer import probe_request
from ..errors import SandboxError
from ..launch import Launch, RunEnding
from ..linux.launcher.disk_reserve import DiskReserve
from ..policy.base_policy import BasePolicy
from ..policy.diagnosis import file_violations
from ..policy.paths import inside_any, join, parent
from ..policy.rules import PathRules
from ..private_folders import PrivateFolders
from ..proxy.forward import ExposedPort
from ..results import Capabilities, Violation
from ..runner import SandboxRunner
from . import self_test
from .confinement import Confinement, confine, environment, relocate
from .machine import Mac
from .ports import MacPorts
from .problems import missing_tool
from .profile import check_path_limits, profile
from .watcher.spawning import spawn
from .watcher.tree import MacProcessTree
from .watcher.watch import REPORT_START, WatchRequest

_OWN_PROGRAMS = os.path.join(os.path.dirname(os.path.realpath(__file__)), "bin")
_WATCHER_GONE = RunEnding(137, "failed", "its watcher ended, so every process was killed.")
_DISK_SECONDS = 0.2
_GAPS = (
    "macOS has one localhost: any program on this Mac can reach a server in the sandbox, and so "
    "can the local network if that server listens on every address.",
    "A command can connect to a server in the sandbox only on a port that was exposed before the "
    "command began.",
    "macOS cannot end a tree of processes in one step, so one that never stops forking can "
    "outlast its run. It stays in the sandbox.",
)
_NO_MARKS = (
    "This Mac does not say which sandbox a process is in, so one that starts a session of its own "
    "outlives its run and is not counted for memory. It stays in the sandbox."
)


class MacBackend:
    needs_placeholders = False

    def __init__(self, mac: Mac, base: BasePolicy) -> None:
        if not os.access(mac.sandbox_exec, os.X_OK):
            raise missing_tool(mac.sandbox_exec)
        self._mac, self._base = mac, base
        self._trees: dict[str, MacProcessTree] = {}
        self._ports = MacPorts(mac.processes, lambda: list(self._trees.values()))
        self._marks_work = False
        self.alive = True

    @property
    def capabilities(self) -> Capabilities:
        gaps = _GAPS if self._marks_work else (*_GAPS, _NO_MARKS)
        return Capabilities("seatbelt", True, True, limits=self._marks_work, why_not=gaps)

    def private_folders(self, game: str | None) -> PrivateFolders:
        private = PrivateFolders(game, self._mac.claim_short_folder())
        disk = self._base.disk()
        self._root = disk.resolve(private.root).real
        # Where each really lies, and how a process is told of it.
        self._real = {inner: disk.resolve(path).real for inner, path in private.mounts.items()}
        del self._real[launch.TMP]
        self._real[launch.GIT_CONFIG] = join(self._root, "gitconfig")
        self._shown = dict(self._real)
        if self._base.scratch:
            self._real[launch.SCRATCH] = self._base.scratch.real
            os.rmdir(self._shown[launch.SCRATCH])
            os.symlink(self._base.scratch.real, self._shown[launch.SCRATCH])
        return private

    async def ready(self) -> None:
        """Do nothing, as no process starts ahead of the first run."""

    async def prove(self, runner: SandboxRunner) -> None:
        beside = parent(self._mac.short_folder)
        await self_test.prove(runner, self.make_listener(), beside)
        request = probe_request(["/bin/sh", "-c", "echo $$; read -r line"], PathRules())
        child, _ = await runner.start(
            dataclasses.replace(request, stream_modes=("pipe", "pipe", "pipe"))
        )
        async with child:
            pid = (await child.stdout.readline()).strip()
            trees = self._trees.values()
            self._marks_work = pid.isdigit() and any(tree.marks(int(pid)) for tree in trees)
        runner.children.report_later((await child.wait()).violations)

    def expect(self, argv: Sequence[str], streams: Sequence[int]) -> Callable[[], None]:
        return lambda: None

    def launch(
        self, run: Launch, streams: Sequence[int], claim_fd: int
    ) -> tuple["asyncio.Future[RunEnding]", Callable[[], None]]:
        policy = self._confine(run)
        check_path_limits(policy)
        named = None if run.offline else self._ports.named()
        ours, theirs = socket.socketpair()
        try:
            with theirs, open(os.devnull, "r+b") as nothing:
                fds = [*[nothing.fileno()] * 3, theirs.fileno(), claim_fd, *streams]
                watcher = spawn(self._mac.watcher, {}, fds, group=False)
        except OSError as error:
            ours.close()
            raise SandboxError(f"The sandbox's watcher did not start: {error.strerror}.") from None
        mark, stopping = f"playpen.run.{os.urandom(12).hex()}", asyncio.Event()
        self._trees[mark] = MacProcessTree(self._mac.processes, watcher, mark)
        planned = asyncio.to_thread(self._request, run, policy, named, mark)
        ended = asyncio.create_task(self._follow(watcher, mark, ours, planned, stopping))
        if run.disk_reserve_mib:
            disks = DiskReserve(run.writable_on_host, run.disk_reserve_mib)
            ended = asyncio.create_task(_keep_reserve(ended, disks, stopping.set))
        return ended, stopping.set

    def explain(self, run: Launch, errors: str) -> list[Violation]:
        if not errors:
            return []
        cwd = relocate(run.cwd, self._real)
        return file_violations(errors, cwd, self._confine(run), self._base.disk(), seatbelt=True)

    def host_sockets(self) -> set[str]:
        return set()

    def make_listener(self) -> socket.socket:
        return self._ports.make_listener()

    def expose(self, port: int, host_port: int) -> ExposedPort:
        return self._ports.expose(port, host_port)

    async def close(self) -> None:
        self.alive = False

    def _confine(self, run: Launch) -> Confinement:
        policy = confine(run, self._real, self._base.games_root, self._base.other_games)
        # Python finds an opened package of the studio by listing the folder above it.
        own_code = {found.real for found in self._base.own_code}
        policy.listable = {p for p in map(parent, policy.readable) if inside_any(p, own_code)}
        policy.readable.add(_OWN_PROGRAMS)
        if self._base.scratch:
            policy.links[self._shown[launch.SCRATCH]] = self._base.scratch.real
        return policy

    def _request(
        self, run: Launch, policy: Confinement, named: tuple[set[int], set[int]] | None, mark: str
    ) -> WatchRequest:
        """Look at the ports, write the profile and build the watcher's request. Blocks."""
        ports = None if named is None else named[0] | self._ports.unshared(named[1])
        made, file = profile(policy, ports=ports, mark=mark), join(self._root, mark)
        _write(file, run.git_config)
        os.replace(file, self._real[launch.GIT_CONFIG])  # Whole, as other runs may be reading it.
        _write(file, made.text)
        argv = made.command(self._mac.sandbox_exec, file, [*REPORT_START, *run.argv])
        cwd, env = relocate(run.cwd, self._real), environment(run.env, self._shown)
        if "PATH" in env:
            env["PATH"] = f"{_OWN_PROGRAMS}:{env['PATH']}"
        return WatchRequest(argv, cwd, env, mark, run.timeout, run.memory_mib, run.max_processes)

    async def _follow(
        self,
        watcher: int,
        mark: str,
        channel: socket.socket,
        planned: Awaitable[WatchRequest],
        stopping: asyncio.Event,
    ) -> RunEnding:
        try:
            with channel:
                answer = await _exchange(channel, await planned, stopping)
            ending = RunEnding(*marshal.loads(answer)) if answer else _WATCHER_GONE
        except OSError as error:
            ending = RunEnding(137, "failed", f"{error}.")
        await asyncio.to_thread(self._clean_up, watcher, mark, ending)
        del self._trees[mark]
        return ending

    def _clean_up(self, watcher: int, mark: str, ending: RunEnding) -> None:
        if ending.cause == "failed":  # Before the watcher is reaped, while its id is still its own.
            with contextlib.suppress(OSError):
                self._trees[mark].kill()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(watcher, 0)
        with contextlib.suppress(OSError):
            os.unlink(join(self._root, mark))


async def _keep_reserve(
    ended: "asyncio.Task[RunEnding]", disks: DiskReserve, stop: Callable[[], None]
) -> RunEnding:
    """Wait for a run's ending, and stop the run if one of its disks runs low."""
    with contextlib.closing(disks):
        while not (await asyncio.wait([ended], timeout=min(disks.pause, _DISK_SECONDS)))[0]:
            if path := disks.endangered():
                stop()
                ending = await ended
                return (
                    ending
                    if ending.cause == "failed"
                    else RunEnding(ending.exit_code, "disk", path)
                )
        ending, path = ended.result(), disks.endangered()
    return (
        RunEnding(ending.exit_code, "low_disk", path)
        if path and ending.cause == "exited"
        else ending
    )


async def _exchange(
    channel: socket.socket, request: WatchRequest, stopping: asyncio.Event
) -> bytes:
    """Send the watcher its request, and a stop if one comes. Returns all that it answers."""
    loop = asyncio.get_running_loop()
    channel.setblocking(False)

    async def send() -> None:
        with contextlib.suppress(OSError):
            await loop.sock_sendall(channel, request.encode())
            await stopping.wait()
            await loop.sock_sendall(channel, b"!")

    sending, answer = asyncio.create_task(send()), b""
    try:
        with contextlib.suppress(ConnectionResetError):  # It ended with a stop still unread.
            while data := await loop.sock_recv(channel, 1 << 16):
                answer += data
    finally:
        sending.cancel()
        await asyncio.wait([sending])
    return answer


def _write(path: str, text: str) -> None:
    with open(path, "w", encoding="utf-8", errors="replace") as file:
        file.write(text)
