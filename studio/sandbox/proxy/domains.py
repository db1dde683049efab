"""Host names and the patterns that allow or deny them. Does no I/O.

Invariant: one host has one spelling here. A name is lower-case ASCII with no final dot, an address
is in its canonical form, and anything that a resolver might read as either is rejected.
"""

import ipaddress
import re
from typing import NamedTuple

from ..errors import Refused

_LABEL = re.compile(r"[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?")
_NUMERIC = re.compile(r"[0-9]+|0x[0-9a-f]*")  # The C library reads 127.1 and 0x7f000001 as IPv4.
_AUTHORITY = re.compile(r"(?:\[([^\]]*:[^\]]*)\]|([^:\[\]]*))(?::([0-9]{1,5}))?")
_MAX_NAME = 253


class Target(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """Parse an IP address, or return None for anything else."""
    if "%" in host:
        return None
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def clean_host(text: str) -> str:
    """Return the one spelling of a name or an address. Raises ValueError."""
    if len(text) > 4 * _MAX_NAME:
        raise ValueError("the name is too long")
    if address := address_of(text):
        return str(address)
    if not text.isascii():
        import idna

        try:
            text = idna.encode(text, uts46=True).decode()
        except UnicodeError:
            raise ValueError("it is not a valid international name") from None
    name = text.lower().removesuffix(".")
    labels = name.split(".")
    if len(name) > _MAX_NAME or not all(map(_LABEL.fullmatch, labels)):
        raise ValueError("it is not a host name")
    if _NUMERIC.fullmatch(labels[-1]):
        raise ValueError("an address must be four plain numbers, such as 192.0.2.1")
    return name


def split_authority(text: str) -> tuple[str, int | None]:
    """Split `host`, `host:port` or `[v6]:port` into a clean host and port. Raises ValueError."""
    match = _AUTHORITY.fullmatch(text)
    if not match:
        raise ValueError("it is not a host with an optional port")
    port = None if match[3] is None else int(match[3])
    if port is not None and not 0 < port < 65536:
        raise ValueError("a port is a number from 1 to 65535")
    return clean_host(match[1] or match[2]), port


class Pattern(NamedTuple):
    host: str
    port: int | None
    below: bool
    """Matches the names below `host`, and not `host` itself."""

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        try:
            if not isinstance(text, str):
                raise ValueError("it is not text")
            if "/" in text:
                raise ValueError("leave out the scheme and the path")
            rest = text.strip().removeprefix("*.")
            if "*" in rest:
                raise ValueError("a star can only stand at the start, before a dot and a name")
            host, port = (clean_host(rest), None) if address_of(rest) else split_authority(rest)
            below = rest != text.strip()
            if below and address_of(host):
                raise ValueError("an address has no names below it")
        except ValueError as error:
            raise Refused(
                f"{text!r:.80} is not a domain pattern: {error}. "
                "Write example.com, *.example.com or example.com:443."
            ) from None
        return cls(host, port, below)

    def matches(self, target: Target) -> bool:
        named = target.host.endswith(f".{self.host}") if self.below else target.host == self.host
        return named and self.port in (None, target.port)

    def covers(self, other: "Pattern") -> bool:
        """Say whether this pattern matches all that the other does."""
        same = (self.host, self.below) == (other.host, other.below)
        named = same or (self.below and other.host.endswith(f".{self.host}"))
        return named and self.port in (None, other.port)

    def __str__(self) -> str:
        host = "*." * self.below + self.host
        return host if self.port is None else str(Target(host, self.port))
