"""One run, from starting bubblewrap to the death of its last process."""

import marshal
import os
import time

from . import deleted_files
from .bubblewrap import Bubblewrap, descriptors_for
from .kernel import pidfd_open
from .limits import Limits
from .spawning import number_after
from .tree import KILL, LinuxProcessTree, send

_GRACE_SECONDS = 0.5  # Between TERM and KILL; Stop should feel immediate.
_GUARD_SECONDS = 0.2
_NOT_FOUND = 127
_OWNER_WRITE = 0o200  # Any studio process can stop a run, by making its journal entry read-only.


class Run:
    """One bubblewrap and the processes under it.

    The caller polls `waits_on`, calls `advance` when that is readable, and `tick` at `due`.
    """

    def __init__(self, bwrap: str, fds: list[int], early: Bubblewrap | None) -> None:
        """Start the run, and take over `fds`: the request, the journal's lock and the streams.

        `early` was started for this run's command and streams. It is used if it suits the options.
        Raises OSError, with nothing left open.
        """
        request, self._journal, *streams = fds
        try:
            data = os.pread(request, os.fstat(request).st_size, 0)
            options, command, guarded, placeholders, timeout, limits = marshal.loads(data)
            self._guarded = {path: _identity(path) for path in guarded}
            self.needs = descriptors_for(options)
            if early and not early.suits(self.needs):
                early.discard()
                early = None
            if not early:
                early = Bubblewrap(self.needs)
                early.start(bwrap, command, streams)
                if not early.suits(self.needs):
                    raise OSError("a folder was replaced while the run was starting")
            early.configure(options)
        except OSError:
            if early:
                early.discard()
            os.close(self._journal)
            raise
        finally:
            for fd in (request, *streams):
                os.close(fd)
        # Once bubblewrap has read the byte that it waits for, a failure is the program's.
        self.waits_on, self._go, self._go_write = early.status, early.go, early.go_write
        self.to_be_deleted = deleted_files.hold(self._journal, placeholders)
        """Descriptors that the caller closes, some time after `finish`."""
        self._status, self._has_gone = b"", False
        self.is_ending = False
        """Whether bubblewrap has reported the command's end, or has died."""
        self._init: int | None = None
        self._mounts: int | None = None
        self._tree: LinuxProcessTree | None = None
        self._cause, self._detail = "exited", ""
        self._kill_at: float | None = None
        self._limits = Limits(*limits)
        now = time.monotonic()
        self._deadline = now + timeout if timeout else float("inf")
        self.due = min(now + min(self._limits.pause, _GUARD_SECONDS), self._deadline)

    def advance(self) -> bool:
        """Read bubblewrap's status. Returns True once no process of the run is left.

        `waits_on` may have changed afterwards.
        """
        if self.is_ending:
            return True
        data = os.read(self.waits_on, 4096)
        self._status += data
        if self._tree is None and b"}" in self._status:
            self._open_init()
        if data and not (b'"exit-code"' in self._status and data.endswith(b"\n")):
            return False
        self.is_ending = True
        if self._init is None:
            return True
        # The kernel ends a namespace's other processes before it reports that its first has ended.
        send(self._init, KILL)
        os.close(self.waits_on)
        self.waits_on, self._init = self._init, None
        return False

    def tick(self, now: float) -> None:
        """Check the time limit, a stop from outside, the other limits and the guarded paths."""
        self.due = now + _GUARD_SECONDS
        if self.is_ending:
            return
        if self._kill_at is not None and now >= self._kill_at:
            self.kill()
        elif self._kill_at is None and now >= self._deadline:
            self.stop("timeout")
        elif self._kill_at is None and not os.fstat(self._journal).st_mode & _OWNER_WRITE:
            self.stop("stopped")
        elif self._tree and (passed := self._limits.passed(self._tree, now)):
            self._cause, self._detail = passed
            self.kill()
        else:
            for path, identity in self._guarded.items():
                if _identity(path) != identity:
                    self._cause, self._detail = "protection", path
                    self.kill()
        ends_at = max(now + 0.01, self._kill_at or self._deadline)
        self.due = min(self.due, now + self._limits.pause, ends_at)

    def stop(self, cause: str) -> None:
        if self._kill_at is None and not self.is_ending:
            self._cause = cause
            self._kill_at = time.monotonic() + _GRACE_SECONDS
            if not (self._tree and self._tree.terminate()):
                self.kill()

    def kill(self) -> None:
        """Kill the tree: now, or as soon as bubblewrap has named its first process."""
        self._kill_at = time.monotonic()
        if self._init is not None:
            send(self._init, KILL)

    def finish(self) -> tuple[int, str, str]:
        """Release all but the mounts, and return the fields of a `RunEnding`."""
        os.close(self._go_write)
        code = number_after(b'"exit-code":', self._status)
        if code is None and self._cause == "exited":
            if not self._has_gone or os.read(self._go, 1):
                self._cause, self._detail = "failed", "bubblewrap could not set it up."
            else:
                code = _NOT_FOUND
        if (low_disk := self._limits.finish()) and self._cause == "exited":
            self._cause, self._detail = "low_disk", low_disk
        for fd in (self.waits_on, self._go, self._journal):
            os.close(fd)
        return 128 + KILL if code is None else code, self._cause, self._detail

    def drop_mounts(self) -> None:
        """Let the kernel take the run's mounts apart. They are held so that its end comes first."""
        if self._mounts is not None:
            os.close(self._mounts)

    def _open_init(self) -> None:
        pid = number_after(b'"child-pid":', self._status)
        if pid is None:
            return
        namespace = number_after(b'"pid-namespace":', self._status)
        self._tree = LinuxProcessTree(pid, namespace)
        try:
            self._init = pidfd_open(pid)
        except ProcessLookupError:
            return
        try:
            self._limits.impose(pid)
        except ProcessLookupError:
            return
        except OSError as error:
            self._cause, self._detail = "failed", f"its limits could not be set: {error}"
            self._kill_at = time.monotonic()
        if self._kill_at is None:
            self._has_gone = bool(os.write(self._go_write, b"!"))
            try:  # noqa: SIM105
                self._mounts = os.open(f"/proc/{pid}/ns/mnt", os.O_RDONLY)
            except OSError:
                pass
        else:
            self.kill()


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
