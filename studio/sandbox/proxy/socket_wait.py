"""Waits on sockets, by whichever means this system has."""

import select
import selectors
import socket
import sys

# Only on Linux does `shutdown` wake a thread in `accept`, and `poll` tell of a peer's half close.
LINUX_SOCKETS = sys.platform == "linux"
HAS_POLL = hasattr(select, "poll")

_POLL_SECONDS = 0.25  # On Windows nothing but a time limit ends a wait on a socket that was cut.


def is_ready(which: socket.socket, seconds: float | None, *, to_write: bool) -> bool:
    """Wait until a socket can be read or written. It may return False before the time is up."""
    if sys.platform != "win32" and HAS_POLL:
        poll = select.poll()
        poll.register(which, select.POLLOUT if to_write else select.POLLIN)
        return bool(poll.poll(None if seconds is None else seconds * 1000))
    seconds = _POLL_SECONDS if seconds is None else min(seconds, _POLL_SECONDS)
    reading, writing = ([], [which]) if to_write else ([which], [])
    return any(select.select(reading, writing, [], seconds))


def has_hung_up(which: socket.socket) -> bool:
    """Say, without waiting, whether the peer hung up. Outside Linux, unread bytes hide that."""
    if sys.platform == "linux" and LINUX_SOCKETS:
        poll = select.poll()
        poll.register(which, select.POLLRDHUP)
        return bool(poll.poll(0))
    # A second handle, so that the time limit of the thread that reads stays as it is.
    view = socket.socket(which.family, which.type, which.proto, which.fileno())
    try:
        view.setblocking(False)
        return not view.recv(1, socket.MSG_PEEK)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    finally:
        view.detach()


class InterruptibleListener:
    """A listening socket whose `accept` another thread can interrupt."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._wakeup = None if LINUX_SOCKETS else socket.socketpair()
        if self._wakeup:
            listener.settimeout(_POLL_SECONDS)  # A client may leave before it is accepted.

    def accept(self) -> socket.socket:
        if self._wakeup:
            with selectors.DefaultSelector() as selector:
                selector.register(self._listener, selectors.EVENT_READ)
                selector.register(self._wakeup[0], selectors.EVENT_READ)
                if any(key.fileobj is self._wakeup[0] for key, _ in selector.select()):
                    raise ConnectionAbortedError("the listener was closed")
        return self._listener.accept()[0]

    def interrupt(self) -> None:
        if self._wakeup:
            self._wakeup[1].send(b"!")
        else:
            self._listener.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        for each in (self._listener, *(self._wakeup or ())):
            each.close()
