"""Turns a server's address, as people type or paste it, into the one form that the studio keeps.

A clean address holds no secret, and cleaning it again changes nothing.
"""

import ipaddress
import re
from urllib.parse import urlsplit

from studio.base.errors import StudioError
from studio.base.records.conversation import Provider

OLLAMA_PORT = 11434

# What may be pasted after the base, and is added again for each request.
_ENDINGS: dict[Provider, str] = {
    "anthropic": r"(/v1|/messages|/models)+$",
    "openai": r"(/chat/completions|/completions|/responses|/models)+$",
    "ollama": r"(/v1|/chat/completions|/models|/api(/chat|/generate|/tags)?)+$",
}
# These are never asked without TLS, and each has one base for the OpenAI API.
_KNOWN_HOSTS = {"api.anthropic.com": "/v1", "api.openai.com": "/v1", "openrouter.ai": "/api/v1"}
_EXAMPLES: dict[Provider, str] = {
    "anthropic": "https://api.anthropic.com",
    "openai": "http://localhost:1234/v1",
    "ollama": f"http://localhost:{OLLAMA_PORT}",
}


def clean_base_url(provider: Provider, typed: str) -> str:
    """Normalise a typed address. Raises `bad_address`."""
    text = typed.strip().strip("\"'“”‘’<>`").strip().partition("#")[0]
    if "@" in text.split("://")[-1].partition("/")[0] or "?" in text.rstrip("?"):
        raise StudioError(
            "A server's address cannot hold a name, a password or a part after “?”.",
            "Leave that part out, and give the key separately.",
            code="bad_address",
        )
    unusable = StudioError(
        "That is not an address of a model server.",
        f"Use one like {_EXAMPLES[provider]}.",
        code="bad_address",
    )
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise unusable from None
    if (
        parts.scheme not in ("", "http", "https")
        or not (_as_ip(host) or re.fullmatch(r"[\w-]+(\.[\w-]+)*\.?", host))
        or host in ("http", "https")
        or port == 0
        or not re.fullmatch(r"[\w.~%:+=,/-]*", parts.path, re.ASCII)
    ):
        raise unusable

    scheme = parts.scheme or ("http" if is_nearby(host) and port != 443 else "https")
    if provider == "ollama" and not parts.scheme and scheme == "http":
        port = port or OLLAMA_PORT
    if host in _KNOWN_HOSTS:
        scheme, port = "https", None
    path = re.sub(_ENDINGS[provider], "", re.sub("/+", "/", parts.path).rstrip("/"))
    if provider == "openai":
        path = _KNOWN_HOSTS.get(host) or re.sub(r"(/v1)+$", "/v1", path)
        path += "/v1" if path in ("", "/openai") else ""
    shown_host = f"[{host}]" if ":" in host else host
    shown_port = "" if port in (None, {"http": 80, "https": 443}[scheme]) else f":{port}"
    return f"{scheme}://{shown_host}{shown_port}{path}"


def host_of(base_url: str) -> str:
    return urlsplit(base_url).hostname or ""


def is_loopback(host: str) -> bool:
    if address := _as_ip(host):
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".") == "localhost"


def is_nearby(host: str) -> bool:
    """Tell whether a host is this computer or, by the look of its name, on a private network."""
    if address := _as_ip(host):
        return not address.is_global
    return "." not in host or host.endswith((".local", ".localhost", ".lan", ".internal"))


def _as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
