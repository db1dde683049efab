"""Tells which outside site a web address names, in the form that a creator allows it."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from studio.sandbox.host.network import Target, address_of, split_authority

_WEB_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


def site_of(url: str) -> str | None:
    """Return the `host` or `host:port` that a creator may be asked to allow for `url`, if any."""
    target = target_of(url)
    if target is None:
        return None
    return target.host if target.port in _WEB_PORTS.values() else str(target)


def target_of(url: str) -> Target | None:
    """Return where a URL leads, unless to this computer, its network or a bare address."""
    try:
        parts = urlsplit(url)
        host, port = split_authority(parts.netloc.rpartition("@")[2])
    except ValueError:
        return None
    if parts.scheme not in _WEB_PORTS or "\\" in parts.netloc or not _is_public_name(host):
        return None
    return Target(host, port or _WEB_PORTS[parts.scheme])


def allowed_targets(sites: Iterable[str]) -> set[Target]:
    """Expand allowed sites to hosts with ports.

    A bare host means ports 80 and 443. What `site_of` would never offer opens nothing.
    """
    targets: set[Target] = set()
    for site in sites:
        try:
            host, port = split_authority(site)
        except ValueError:
            continue
        if _is_public_name(host):
            targets |= {Target(host, each) for each in ([port] if port else _WEB_PORTS.values())}
    return targets


def _is_public_name(host: str) -> bool:
    return "." in host and not host.endswith((".localhost", ".local")) and not address_of(host)
