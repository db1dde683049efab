"""Which ports of the Mac's one localhost belong to a sandbox.

Invariant: a game can choose which port gets exposed, by printing an address. So a port on which
another program listens is neither opened to runs nor forwarded, though it is exposed.
"""

import errno
import socket
from collections.abc import Callable, Collection, Sequence
from functools import partial

from ..errors import Refused
from ..proxy.forward import ExposedPort, check_port
from .watcher.processes import Processes
from .watcher.tree import MacProcessTree

_ADDRESSES = (
    *((socket.AF_INET, "127.0.0.1"), (socket.AF_INET, "0.0.0.0")),
    *((socket.AF_INET6, "::1"), (socket.AF_INET6, "::")),
)


class _SamePort(ExposedPort):
    """A port that needs no forwarding, as the server inside already answers the host on it."""

    def __init__(self, port: int) -> None:
        self.port, self._closed = port, False

    @property
    def closed(self) -> bool:
        return self._closed

    def close(self) -> None:
        self._closed = True


class MacPorts:
    def __init__(self, processes: Processes, trees: Callable[[], Sequence[MacProcessTree]]) -> None:
        self._processes, self._trees = processes, trees
        self._listeners: list[socket.socket] = []
        self._exposed: list[tuple[int, ExposedPort]] = []

    def make_listener(self) -> socket.socket:
        self._listeners.append(socket.socket())
        return self._listeners[-1]

    def expose(self, port: int, host_port: int) -> ExposedPort:
        if check_port(port) != host_port:
            exposed = ExposedPort(port, host_port, partial(self._socket_to, port))
        elif self.unshared([port]):
            exposed = _SamePort(port)
        else:
            raise Refused(f"Port {port} is in use or reserved on this computer. Choose another.")
        self._exposed.append((port, exposed))
        return exposed

    def named(self) -> tuple[set[int], set[int]]:
        """Return the ports on which the host listens for runs, and those that are exposed."""
        self._listeners = [each for each in self._listeners if each.fileno() != -1]
        self._exposed = [(port, each) for port, each in self._exposed if not each.closed]
        listening = {each.getsockname()[1] for each in self._listeners}
        return listening, {port for port, _ in self._exposed}

    def unshared(self, ports: Collection[int]) -> set[int]:
        """Pick the ports that are free, or on which only this sandbox listens. Blocks."""
        ours, theirs = self._listened_on() if ports else (set(), set())
        return {port for port in ports if port not in theirs and (port in ours or _is_free(port))}

    def _socket_to(self, port: int, family: int) -> socket.socket:
        ours, theirs = self._listened_on()
        if port not in ours - theirs:
            raise OSError(f"nothing in the sandbox has port {port} to itself")
        return socket.socket(family)

    def _listened_on(self) -> tuple[set[int], set[int]]:
        """Return the ports that this sandbox listens on, and those of the user's other programs.

        macOS lets two programs share a port.
        """
        ours: set[int] = set()
        theirs: set[int] = set()
        trees = self._trees()
        for pid in self._processes.all():
            if ports := self._processes.listening_ports(pid):
                (ours if any(tree.holds(pid) for tree in trees) else theirs).update(ports)
        return ours, theirs


def _is_free(port: int) -> bool:
    """Try to bind a port, which also finds the system's servers, that cannot be listed."""
    for family, address in _ADDRESSES:
        try:
            with socket.socket(family) as trial:
                trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                trial.bind((address, port))
        except OSError as error:
            if error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                return False
    return True
