"""Takes one client from a host's name to an open socket, if the policy allows.

Invariants:
- A name is resolved only after it is allowed, so a lookup cannot carry data out.
- It is resolved once, and the address that was checked is the address that is dialled.
"""

import socket
from collections.abc import Mapping
from typing import NamedTuple

from .access import Blocked, OpenConnection, ProxyPolicy, ProxyTicket
from .connections import Connection
from .domains import Target, address_of
from .upstream import CompanyProxy, Network, Unreachable, company_proxy, is_public

_MAX_ADDRESSES = 8  # Tried in turn, and each can take its whole time limit.


class ProxyLimits(NamedTuple):
    header_bytes: int = 64 * 1024  # More than web servers take.
    header_seconds: float = 30  # In all, so that a trickle cannot hold a connection.
    idle_seconds: float = 600  # A model may think for minutes between two bytes.


class UpstreamRoute(NamedTuple):
    socket: socket.socket
    via: CompanyProxy | None


class ProxySession:
    """One client's connection to the proxy, and its way on to a site."""

    def __init__(
        self,
        connection: Connection,
        gate: ProxyPolicy,
        network: Network,
        environ: Mapping[str, str],
        limits: ProxyLimits,
    ) -> None:
        self.connection, self.gate, self.limits = connection, gate, limits
        self._network, self._environ = network, environ
        self._admitted: OpenConnection | None = None

    def close(self) -> None:
        if self._admitted:
            self.gate.leave(self._admitted)

    def reach(self, ticket: ProxyTicket, target: Target, *, tunnel: bool) -> UpstreamRoute:
        """Connect to a target. Raises Blocked, after noting it on the ticket, or Unreachable."""
        try:
            self._admitted = self.gate.admit(ticket, target, self.connection.cut)
            via = company_proxy(self._environ, target, tunnel)
            reached = self._through(via, self._admitted) if via else self._directly(self._admitted)
        except Blocked as reason:
            raise Blocked(ticket.note_blocked(target, str(reason))) from None
        self.connection.adopt(reached).settimeout(self.limits.idle_seconds)
        return UpstreamRoute(reached, via)

    def _addresses(self, host: str) -> list[str]:
        if address_of(host):
            return [host]
        try:
            found = map(address_of, self._network.resolve(host))
            return [str(address) for address in found if address][:_MAX_ADDRESSES]
        except OSError:
            return []

    def _admit(self, admitted: OpenConnection, address: str) -> None:
        private = not is_public(address) or self._network.is_own(address)
        self.gate.admit_address(admitted, address, private)

    def _directly(self, admitted: OpenConnection) -> socket.socket:
        failure: Exception = Unreachable("its name could not be found")
        dialled = False
        for address in self._addresses(admitted.target.host):
            try:
                self._admit(admitted, address)
                dialled = True
                return self._network.dial(address, admitted.target.port)
            except Blocked as blocked:
                failure = failure if dialled else blocked
            except OSError as error:
                failure = Unreachable(error.strerror or "it did not answer in time")
        raise failure

    def _through(self, via: CompanyProxy, admitted: OpenConnection) -> socket.socket:
        # The company's proxy resolves the name for itself, and often only it can.
        for address in self._addresses(admitted.target.host):
            self._admit(admitted, address)
        try:
            return self._network.dial(via.host, via.port)
        except OSError:
            raise Unreachable("this computer's own proxy does not answer") from None
