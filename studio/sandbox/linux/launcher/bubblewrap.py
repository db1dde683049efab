"""A bubblewrap that is started before its options are known, as loading it takes a while.

Invariants:
- Until `configure` has written every option, its options begin with one that it refuses. So if the
  launcher dies, it fails instead of running with only some of them.
- It is configured only if the options use exactly the descriptors that it was given. One left over
  would be inherited by the command.
"""

import os

from . import Argument
from .kernel import memfd_create, pidfd_open
from .spawning import open_exactly, spawn
from .tree import KILL, send

_GO, _STATUS, _WAIT, _OPTIONS, _FIRST_FREE = range(3, 8)  # The descriptors that it finds them on.
_REFUSED, _FIRST_OPTION = b"--not-set-", b"--block-fd"  # Of one length, to overwrite in one step.


def descriptors_for(options: list[Argument]) -> list[str | None]:
    """List what the options need: a path to open, or None for a file to fill."""
    return [
        None if isinstance(each, bytes) else each[1]
        for each in options
        if not isinstance(each, str)
    ]


class Bubblewrap:
    def __init__(
        self, bwrap: str, command: list[str], streams: list[int], needs: list[str | None]
    ) -> None:
        """Start it, to wait for `configure` or `discard`. Raises OSError."""
        self._needs, self._held = needs, list[int]()
        theirs = []
        try:
            for path in (None, *needs):
                self._held.append(open_exactly(path) if path else memfd_create("sandbox"))
            os.pwrite(self._held[0], _REFUSED, 0)
            self.status, status_write = os.pipe()
            """Its reports, as JSON."""
            self._held.append(self.status)
            theirs.append(status_write)
            self.go, self.go_write = os.pipe()
            """It waits for a byte here once the sandbox is up."""
            self._held += (self.go, self.go_write)
            wait, self._waited_for = os.pipe()
            self._held.append(self._waited_for)
            theirs.append(wait)
            passed = [*streams, self.go, status_write, wait, *self._held[: 1 + len(needs)]]
            argv = [bwrap, "--args", str(_WAIT), "--args", str(_OPTIONS), "--", *command]
            self._process = pidfd_open(spawn(argv, dict(enumerate(passed))))
            self._held.append(self._process)
        except OSError:
            theirs += self._held
            raise
        finally:
            for fd in theirs:
                os.close(fd)

    def suits(self, needs: list[str | None]) -> bool:
        """Say whether it was given just these descriptors, and its paths are still the same."""
        try:
            return needs == self._needs and all(
                os.readlink(f"/proc/self/fd/{fd}") == path
                for path, fd in zip(needs, self._held[1:], strict=False)
                if path
            )
        except OSError:
            return False

    def configure(self, options: list[Argument]) -> None:
        """Let it go on. The caller takes over `status`, `go` and `go_write`. Raises OSError."""
        words, used = ["", str(_GO), "--json-status-fd", str(_STATUS)], 0
        for option in options:
            if not isinstance(option, str):
                if isinstance(option, bytes):
                    _write(self._held[1 + used], option, 0)
                option, used = str(_FIRST_FREE + used), used + 1
            words.append(option)
        _write(self._held[0], os.fsencode("\0".join(words) + "\0"), len(_FIRST_OPTION))
        _write(self._held[0], _FIRST_OPTION, 0)
        os.close(self._waited_for)
        for fd in {*self._held} - {self._waited_for, self.status, self.go, self.go_write}:
            os.close(fd)

    def discard(self) -> None:
        send(self._process, KILL)
        for fd in self._held:
            os.close(fd)


def _write(fd: int, data: bytes, offset: int) -> None:
    if os.pwrite(fd, data, offset) != len(data):
        raise OSError("there is no memory for bubblewrap's options")
