"""The filtering proxy through which a game in the window reaches its allowed sites."""

import socket
from collections.abc import Iterable

from studio.games.access.sites import allowed_targets
from studio.runtimes.web.preview.fence import ProxyAddress
from studio.sandbox.host.network import ProxyPolicy, SiteRules
from studio.sandbox.host.proxy_server import Proxy


class EgressProxy:
    """The sandbox's proxy, on this computer's loopback and for one game."""

    def __init__(self) -> None:
        self._gate = ProxyPolicy(SiteRules())
        self._opening = self._gate.open(SiteRules())
        self._proxy = Proxy(socket.create_server(("127.0.0.1", 0)), self._gate)
        self.address = ProxyAddress(self._proxy.acceptor.port, self._gate.issue(SiteRules()).token)

    def allow(self, sites: Iterable[str]) -> None:
        """Open exactly these sites, and cut the connections to any other."""
        rules = SiteRules.of([str(target) for target in allowed_targets(sites)])
        before, self._opening = self._opening, self._gate.open(rules)
        before.close()

    def close(self) -> None:
        """Stop the proxy. It blocks until its thread has ended."""
        self._proxy.close()
