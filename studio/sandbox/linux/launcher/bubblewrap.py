"""A bubblewrap that is started before its options are known, as loading it takes a while.

Invariants:
- Until `configure` has written every option, its options begin with one that it refuses. So if the
  launcher dies, it fails instead of running with only some of them.
- It is configured only if it `suits`: the options use exactly the descriptors that it was given, as
  one left over would be inherited by the command, and each is of the very path that it stands for.
"""

import os
import time

from . import Argument
from .kernel import memfd_create, pidfd_open
from .spawning import spawn
from .tree import KILL, send

_GO, _STATUS, _WAIT, _OPTIONS, _FIRST_FREE = range(3, 8)  # The descriptors that it finds them on.
_REFUSED, _FIRST_OPTION = b"--not-set-", b"--block-fd"  # Of one length, to overwrite in one step.
# After `configure`, the launcher leaves the processor to bubblewrap, whose mounts take longer.
_PAUSE_SECONDS = 0.002


def descriptors_for(options: list[Argument]) -> list[str | None]:
    """List what the options need: a path to open, or None for a file to fill."""
    return [
        None if isinstance(each, bytes) else each[1]
        for each in options
        if not isinstance(each, str)
    ]


class Bubblewrap:
    def __init__(self, needs: list[str | None]) -> None:
        """Make its files and pipes, which can be done long before `start`. Raises OSError."""
        self._needs, self._held, self._given = needs, list[int](), list[int]()
        self._process: int | None = None
        try:
            self._options = self._hold(memfd_create("sandbox"))
            os.pwrite(self._options, _REFUSED, 0)
            self._files = [self._hold(memfd_create("sandbox")) for path in needs if not path]
            self.status, self._status_write = map(self._hold, os.pipe())
            """Its reports, as JSON."""
            self.go, self.go_write = map(self._hold, os.pipe())
            """It waits for a byte here once the sandbox is up."""
            self._wait, self._waited_for = map(self._hold, os.pipe())
        except OSError:
            self.discard()
            raise

    def start(self, bwrap: str, command: list[str], streams: list[int]) -> None:
        """Start it, to wait for `configure`. Raises OSError, after which it must be discarded."""
        files = iter(self._files)
        for path in self._needs:
            self._given.append(self._hold(os.open(path, os.O_PATH)) if path else next(files))
        passed = [*streams, self.go, self._status_write, self._wait, self._options, *self._given]
        argv = [bwrap, "--args", str(_WAIT), "--args", str(_OPTIONS), "--", *command]
        self._process = self._hold(pidfd_open(spawn(argv, dict(enumerate(passed)))))

    def suits(self, needs: list[str | None]) -> bool:
        """Say whether it was given just these descriptors, and no part of their paths is a link."""
        try:
            return needs == self._needs and all(
                os.readlink(f"/proc/self/fd/{fd}") == path
                for path, fd in zip(needs, self._given, strict=True)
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
                    _write(self._given[used], option, 0)
                option, used = str(_FIRST_FREE + used), used + 1
            words.append(option)
        _write(self._options, os.fsencode("\0".join(words) + "\0"), len(_FIRST_OPTION))
        _write(self._options, _FIRST_OPTION, 0)
        os.close(self._waited_for)
        time.sleep(_PAUSE_SECONDS)
        for fd in {*self._held} - {self._waited_for, self.status, self.go, self.go_write}:
            os.close(fd)

    def discard(self) -> None:
        if self._process is not None:
            send(self._process, KILL)
        for fd in self._held:
            os.close(fd)

    def _hold(self, fd: int) -> int:
        self._held.append(fd)
        return fd


def _write(fd: int, data: bytes, offset: int) -> None:
    if os.pwrite(fd, data, offset) != len(data):
        raise OSError("there is no memory for bubblewrap's options")
