"""Host names, their patterns and the proxy's rules, for use outside the sandbox package."""

from ..proxy.access import OPENING, SANDBOX_WIDE, ProxyPolicy, SiteRules
from ..proxy.domains import Pattern, Target, address_of, clean_host, split_authority
from ..proxy.forward import ExposedPort

__all__ = [
    "OPENING",
    "SANDBOX_WIDE",
    "ExposedPort",
    "Pattern",
    "ProxyPolicy",
    "SiteRules",
    "Target",
    "address_of",
    "clean_host",
    "split_authority",
]
