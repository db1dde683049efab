"""The world beyond the proxy: names, addresses and the company's own proxy."""

import base64
import ipaddress
import socket
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from .domains import Target, address_of

_DIAL_SECONDS = 15
# IPv6 ranges whose last 32 bits are an IPv4 address that a gateway will reach for us.
_CARRY_IPV4 = (ipaddress.IPv6Network("64:ff9b::/96"), ipaddress.IPv6Network("::/96"))


class Unreachable(Exception):
    """A site that the policy allows but the network does not reach. The text says why."""


class Network:
    """Every contact with the real network, so that tests can replace it."""

    def resolve(self, host: str) -> list[str]:
        found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))

    def dial(self, address: str, port: int) -> socket.socket:
        return socket.create_connection((address, port), _DIAL_SECONDS)

    def is_own(self, address: str) -> bool:
        """Ask the routing table whether an address is this computer's. No packet is sent."""
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        try:
            with socket.socket(family, socket.SOCK_DGRAM) as probe:
                probe.connect((address, 9))
                return address_of(probe.getsockname()[0]) == address_of(address)
        except OSError:
            return False


def is_public(text: str) -> bool:
    address = address_of(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local or address in ipaddress.IPv6Network("64:ff9b:1::/48"):
            return False
        if any(address in network for network in _CARRY_IPV4):
            address = ipaddress.IPv4Address(address.packed[-4:])
        else:
            address = address.sixtofour or address
    return address is not None and address.is_global and not address.is_multicast


class CompanyProxy(NamedTuple):
    host: str
    port: int
    headers: list[tuple[bytes, bytes]]


def company_proxy(environ: Mapping[str, str], target: Target, tunnel: bool) -> CompanyProxy | None:
    """Return the proxy that the host's own settings name for this target, if any."""

    def setting(name: str) -> str:
        return (environ.get(name) or environ.get(name.upper()) or "").strip()

    names = ("https_proxy", "http_proxy") if tunnel else ("http_proxy",)
    url = next(filter(None, map(setting, (*names, "all_proxy"))), None)
    exceptions = setting("no_proxy").replace(",", " ").split()
    if url is None or any(_names(entry.lower(), target) for entry in exceptions):
        return None
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme != "http" or not parts.hostname:
            raise ValueError
        port = parts.port or 80
    except ValueError:
        raise Unreachable("this computer's proxy setting is not an http:// address") from None
    headers = []
    if parts.username is not None:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
        headers.append((b"Proxy-Authorization", b"Basic " + base64.b64encode(login)))
    return CompanyProxy(parts.hostname, port, headers)


def _names(entry: str, target: Target) -> bool:
    """Say whether one entry of NO_PROXY covers the target."""
    if entry == "*":
        return True
    if not address_of(entry):
        entry = entry.removesuffix(f":{target.port}")
    if address := address_of(target.host):
        try:
            return address in ipaddress.ip_network(entry.strip("[]"), strict=False)
        except ValueError:
            return False
    name = entry.lstrip("*").strip(".")
    return target.host == name or target.host.endswith(f".{name}")
