"""The launcher's loop. Descriptor 0 carries runs, and descriptor 1 requests for sockets."""

import _socket  # `socket` imports enum and selectors, which are slow.
import marshal
import os
import select
import sys
import time

from . import MAX_FDS, MAX_MESSAGE, deleted_files, namespace
from .bubblewrap import Bubblewrap
from .kernel import pidfd_open
from .run import Run
from .tree import KILL

_FD_BYTES = 4
_REAP_SECONDS = 0.2  # A bubblewrap ends a moment after its run has.


def main() -> None:
    control, sockets = _socket.socket(fileno=0), _socket.socket(fileno=1)
    bwrap = sys.argv[1]
    try:
        os.close(pidfd_open(os.getpid()))  # Fails before Linux 5.3, where a tree could escape.
        control.send(marshal.dumps(("ready", namespace.enter(bwrap))))
    except (namespace.Failed, OSError) as error:
        control.send(marshal.dumps(("failed", str(error))))
        return
    runs: dict[int, Run] = {}
    requests = _Requests(control, bwrap, runs)
    try:
        while _step(control, sockets, requests, runs):
            pass
    finally:
        requests.discard_early()
        for run in runs.values():
            run.kill()
        for run in runs.values():
            while select.select([run.waits_on], [], []) and not run.advance():
                pass
        _reap(0)
        os._exit(0)


def _step(
    control: _socket.socket, sockets: _socket.socket, requests: "_Requests", runs: dict[int, Run]
) -> bool:
    """Wait for events and handle them. Returns False once the studio has gone."""
    poll = select.poll()
    for fd in (0, 1, *(run.waits_on for run in runs.values())):
        poll.register(fd, select.POLLIN)
    # Reaping takes a while, so the report of a run that is ending comes first.
    has_children = any(run.is_ending for run in runs.values()) or _reap(os.WNOHANG)
    idle_until = time.monotonic() + _REAP_SECONDS if has_children or requests.deleted else None
    due = min((run.due for run in runs.values()), default=idle_until)
    wait = None if due is None else max(0.0, due - time.monotonic()) * 1000
    readable = {fd for fd, _ in poll.poll(wait)}
    now = time.monotonic()
    if not readable:
        deleted_files.close_all(requests.deleted)
    for number, run in list(runs.items()):
        if run.waits_on in readable and run.advance():
            control.send(marshal.dumps((number, *runs.pop(number).finish())))
            run.drop_mounts()
            requests.deleted += run.to_be_deleted
        elif now >= run.due:
            run.tick(now)
    if 1 in readable and not _make_socket(sockets):
        return False
    return 0 not in readable or requests.handle_one()


class _Requests:
    """Starts and stops runs, as the studio asks."""

    def __init__(self, control: _socket.socket, bwrap: str, runs: dict[int, Run]) -> None:
        self._control, self._bwrap, self._runs = control, bwrap, runs
        self._early: dict[int, Bubblewrap] = {}
        self._next: Bubblewrap | None = None
        self.deleted: list[int] = []
        """What `deleted_files` holds for runs that have ended."""

    def handle_one(self) -> bool:
        """Handle the next request. Returns False once the studio has gone."""
        room = _socket.CMSG_SPACE(MAX_FDS * _FD_BYTES)
        data, extra, _, _ = self._control.recvmsg(MAX_MESSAGE, room, _socket.MSG_CMSG_CLOEXEC)
        if not data:
            return False
        word, number, *command = marshal.loads(data)
        fds = list(memoryview(extra[0][2]).cast("i")) if extra else []
        if word == "expect":
            self._start_early(number, command, fds)
        elif word == "run":
            self._start(number, fds)
        elif number in self._runs:
            self._runs[number].stop("stopped")
        elif number in self._early:
            self._early.pop(number).discard()
        return True

    def discard_early(self) -> None:
        """End each bubblewrap that still waits for its options, as it would wait for ever."""
        while self._early:
            self._early.popitem()[1].discard()

    def _start_early(self, number: int, command: list[str], streams: list[int]) -> None:
        """Start bubblewrap with the descriptors that the last run needed."""
        early, self._next = self._next, None
        if early:
            try:
                early.start(self._bwrap, command, streams)
                self._early[number] = early
            except OSError:
                early.discard()  # The run starts its own.
        for fd in streams:
            os.close(fd)

    def _start(self, number: int, fds: list[int]) -> None:
        try:
            run = self._runs[number] = Run(self._bwrap, fds, self._early.pop(number, None))
        except OSError as error:
            self._control.send(marshal.dumps((number, 128 + KILL, "failed", str(error))))
        else:
            deleted_files.close_all(self.deleted)
            self._prepare_next(run.needs)

    def _prepare_next(self, needs: list[str | None]) -> None:
        """Make the files and pipes for the next run, which most likely needs the same."""
        if self._next:
            self._next.discard()
        try:
            self._next = Bubblewrap(needs)
        except OSError:
            self._next = None


def _make_socket(sockets: _socket.socket) -> bool:
    family = sockets.recv(1)
    if not family:
        return False
    try:
        made = _socket.socket(family[0])
    except OSError:
        sockets.send(b"-")
        return True
    fd = made.fileno().to_bytes(_FD_BYTES, sys.byteorder)
    sockets.sendmsg([b"+"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, fd)])
    made.close()
    return True


def _reap(flags: int) -> bool:
    """Reap the children that have ended, and say whether any is left."""
    try:
        while os.waitpid(-1, flags)[0]:
            pass
    except ChildProcessError:
        return False
    return True
