"""The life of one run: plan it, journal it, start it, and clean up after it.

Invariant: once `start` has begun, the run's journal entry, placeholders and proxy credential are
released on every path out, and only after its last process has gone.
"""

import asyncio
import contextlib
import os
import signal
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from . import launch
from .child import Child
from .children import Children
from .enforcer import RunRequest
from .environment import build_environment
from .errors import Refused, SandboxError
from .launch import Backend, Launch, RunEnding
from .policy.base_policy import BasePolicy
from .policy.file_policy import FilePolicy
from .policy.paths import Disk, inside, inside_any
from .policy.policy_builder import BuiltPolicy, PolicyBuilder
from .policy.rules import PathRules
from .private_folders import PrivateFolders
from .protection.git_config import identity_config
from .protection.ledger import Claim, Ledger, WouldWait
from .proxy.access import ProxyTicket
from .proxy.server import Proxy
from .results import RunResult, Violation
from .stdio import open_streams

T = TypeVar("T")

MAX_LIVE_RUNS = 128  # Each holds a few descriptors, of the 1024 that a process usually has.
_SHORT_PATH = 64  # A Unix socket's path ends at 103 or 107 bytes, and tools add their names.
# Connecting a run's pipes waits this long, to leave the processor to its start, which takes longer.
_PAUSE_SECONDS = 0.001


class SandboxRunner:
    def __init__(
        self, base: BasePolicy, private: PrivateFolders, backend: Backend, proxy: Proxy
    ) -> None:
        self._base, self._backend, self._proxy = base, backend, proxy
        self._git_config = identity_config(base.homes[0])
        self._ledger = Ledger()
        self._private = dict(private.mounts)
        self.scratch_on_host, self._scratch = self._private[launch.SCRATCH], launch.SCRATCH
        if base.scratch:
            self.scratch_on_host = self._private[launch.SCRATCH] = base.scratch.real
            if len(os.fsencode(base.scratch.real)) <= _SHORT_PATH:
                self._scratch = self._private.pop(launch.SCRATCH)
        self.children = Children()

    def check(self, paths: PathRules) -> None:
        """Refuse rules that cannot be enforced. Changes nothing on disk."""
        PolicyBuilder(self._base, paths, git_writable=False)
        self._refuse_denies_in_scratch(paths)

    def _refuse_denies_in_scratch(self, paths: PathRules) -> None:
        for path in (*paths.deny_read, *paths.deny_write):
            if inside(self._base.disk().resolve(path).real, self.scratch_on_host):
                raise Refused(f"{path} cannot be denied: all of the scratch folder is shared.")

    async def start(self, request: RunRequest, line_limit: int = 1 << 16) -> tuple[Child, Launch]:
        if self.children.count() >= MAX_LIVE_RUNS:
            raise Refused(f"One sandbox runs at most {MAX_LIVE_RUNS} commands at a time.")
        return await self.children.start(self._start(request, line_limit))

    async def close(self) -> None:
        await self.children.stop()
        self._ledger.index.close()

    async def _start(self, request: RunRequest, line_limit: int) -> tuple[Child, Launch]:
        began = time.monotonic()
        with contextlib.ExitStack() as undo, contextlib.ExitStack() as child_ends:
            theirs, ours = open_streams(request.stream_modes, child_ends, undo)
            undo.callback(self._backend.expect(request.argv, theirs))
            ticket = (
                None if request.offline else self._proxy.gate.issue(request.sites, request.label)
            )
            if ticket:
                undo.callback(ticket.revoke)
            env = self._environment(request, ticket)
            built, cwd, claim = await _inline_or_on_thread(partial(self._prepare, request))
            undo.callback(os.close, claim.fd)
            undo.callback(self._release, claim, False)
            plan = Launch(
                request.argv,
                cwd,
                env,
                built.policy,
                self._private,
                self._git_config,
                request.offline,
                request.timeout,
                request.memory_mib,
                built.record,
                request.max_processes,
                request.disk_reserve_mib,
                built.missing.keys(),
            )
            ended, stop = self._backend.launch(plan, theirs, claim.fd)
            undo.pop_all()
        finishing = self._finish(ended, plan, request.label, began, claim, ticket, built)
        child = self.children.adopt(finishing, stop)
        await asyncio.sleep(_PAUSE_SECONDS)
        await child._connect(ours, line_limit)
        return child, plan

    def _environment(self, request: RunRequest, ticket: ProxyTicket | None) -> dict[str, str]:
        return build_environment(
            allowed=self._base.variables,
            home=launch.HOME,
            scratch=self._scratch,
            cache=launch.CACHE,
            git_config=launch.GIT_CONFIG,
            proxy_url=self._proxy.url(ticket) if ticket else None,
            extra=request.env,
            replace=request.replace_env,
        )

    def _prepare(self, request: RunRequest, at_once: bool) -> tuple[BuiltPolicy, str, Claim]:
        self._refuse_denies_in_scratch(request.paths)
        try:
            with self._ledger.locked(at_once=at_once) as recovered:
                self.children.add_unreported(recovered + self._ledger.restore_links())
                builder = PolicyBuilder(self._base, request.paths, request.git_writable)
                builder.protect_games(self._ledger, self._ledger.index)
                builder.deny_sockets(self._backend.host_sockets())
                builder.report_overruled(request.paths)
                built = builder.built
                cwd = self._working_folder(request, built.policy, builder.disk)
                missing = built.missing if self._backend.needs_placeholders else {}
                claim = self._ledger.claim(built.record, missing, built.policy.kinds)
                return built, cwd, claim
        except OSError as error:
            raise SandboxError(f"The run could not be prepared: {error}.") from error

    def _working_folder(self, request: RunRequest, policy: FilePolicy, disk: Disk) -> str:
        if request.cwd is None:
            roots = map(disk.resolve, request.paths.writable[:1])
            usable = (
                root.real for root in roots if root.kind == "dir" and policy.access(root.real)
            )
            return next(usable, self._scratch)
        found = disk.resolve(request.cwd)
        if found.real == self.scratch_on_host:
            return self._scratch
        access, reason = policy.judge(found.real)
        if not access or not inside_any(found.real, policy.writable | policy.readable):
            why = reason or "it is outside every folder that the sandbox opens"
            raise Refused(f"{request.cwd} cannot be the working folder: {why}.")
        if found.kind != "dir":
            raise Refused(f"{request.cwd} cannot be the working folder: it is not a folder.")
        return found.real

    def _release(self, claim: Claim, at_once: bool) -> list[Violation]:
        with self._ledger.locked(at_once=at_once, own=claim.name) as recovered:
            if not at_once:
                return recovered + self._ledger.release(claim)
            self._ledger.release_at_once(claim)
            return recovered

    async def _finish(
        self,
        ended: "asyncio.Future[RunEnding]",
        run: Launch,
        label: str,
        began: float,
        claim: Claim,
        ticket: ProxyTicket | None,
        built: BuiltPolicy,
    ) -> RunResult:
        ending = await ended
        blocked = ticket.revoke() if ticket else []
        try:
            undone = await _inline_or_on_thread(partial(self._release, claim))
        except OSError as error:
            raise SandboxError(f"Cleaning up after the run failed: {error}.") from error
        finally:
            os.close(claim.fd)
        if ending.cause == "failed":
            self.children.report_later(undone)
            raise SandboxError(f"The sandbox failed: {ending.detail}")
        stops = _why_ended(ending, run)
        if ending.cause in ("disk", "low_disk"):
            from .disk_report import disk_violations

            since, stopped = time.time() - (time.monotonic() - began), ending.cause == "disk"
            stops = await asyncio.to_thread(
                disk_violations, run, ending.detail, since, stopped=stopped
            )
        number = ending.exit_code - 128
        return RunResult(
            exit_code=ending.exit_code,
            signal=number if 0 < number < signal.NSIG else None,
            stdout="",
            stderr="",
            duration=time.monotonic() - began,
            timed_out=ending.cause == "timeout",
            truncated=False,
            sandboxed=True,
            violations=(
                *built.overruled,
                *blocked,
                *stops,
                *undone,
                *self.children.take_unreported(),
            ),
            label=label,
        )


async def _inline_or_on_thread(work: Callable[[bool], T]) -> T:
    """Do the work on the event loop, or on a thread if it raises WouldWait.

    The usual case takes about as long as the trip to a thread would.
    """
    try:
        return work(True)
    except WouldWait:
        return await asyncio.to_thread(work, False)


def _why_ended(ending: RunEnding, run: Launch) -> list[Violation]:
    if ending.cause == "memory":
        limit = f"{run.memory_mib} MiB"
        detail = f"The command was stopped because it passed its memory limit of {limit}."
        return [Violation("memory", limit, detail)]
    if ending.cause == "processes":
        limit = f"{run.max_processes} processes"
        detail = f"The command was stopped because it passed its limit of {limit} at a time."
        return [Violation("processes", limit, detail)]
    if ending.cause == "protection":
        detail = (
            f"The command was stopped because {ending.detail} was replaced from outside, "
            "which ends its protection. Start the command again."
        )
        return [Violation("protection", ending.detail, detail)]
    return []
