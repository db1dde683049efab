"""The filtering proxy itself, for a page that runs outside any sandbox. Few callers load it."""

from ..proxy.server import Proxy

__all__ = ["Proxy"]
