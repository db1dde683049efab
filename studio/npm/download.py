"""Downloads pinned packages from the user's registry, without a package manager.

Invariant: a package is returned only with its pinned hash, so the registry need not be trusted.
"""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from studio.base.errors import StudioError
from studio.base.text import decode_text
from studio.npm.registries import SCOPE, Registries, ask_machine, host_of, registry_address
from studio.sandbox import SetupProblem

if TYPE_CHECKING:
    import httpx

# The studio names no registry. With no npm to ask, its source says what it would answer.
NPM_DEFAULTS = (
    "https://raw.githubusercontent.com/npm/cli/9f36e9c99b7f769f1c5cbd6b2f5256f4dee6f37b"
    "/workspaces/config/lib/definitions/definitions.js"
)
_MAX_DEFAULTS_BYTES = 1 << 20  # Over ten times that file.
_DEFAULT_REGISTRY = re.compile(r"Definition\('registry', \{\s*default: '([^']+)'")
_DAMAGED = "a file arrived damaged"
_SETTING = re.compile(r"""(?m)^[ \t]*([^\s=;#]+)[ \t]*=[ \t]*["']?([^\s"']+)""")


class Pin(Struct):
    version: str
    size: int
    sha256: str


class _BadAnswer(Exception):
    pass


async def find_registries(folder: Path) -> Registries | None:
    """Find the registries in the user's own settings for npm, or else ask npm for its default.

    Return None if there is no npm to ask.
    """
    variables = {name.lower(): value for name, value in os.environ.items()}
    settings: dict[str, str] = {}
    with contextlib.suppress(OSError):
        file = Path(variables.get("npm_config_userconfig") or Path.home() / ".npmrc")
        settings = dict(_SETTING.findall(decode_text(file.read_bytes())))
    named = variables.get("npm_config_registry") or settings.get("registry", "")
    if main := registry_address(named):
        scopes = ((SCOPE.fullmatch(key), registry_address(text)) for key, text in settings.items())
        return Registries(main, {scope[1]: at for scope, at in scopes if scope and at}, "")
    try:
        return (await ask_machine(folder, "npm"))[0]
    except (StudioError, SetupProblem) as error:
        if isinstance(error, StudioError) and error.code != "node_missing":
            raise
        return None


async def default_registries() -> Registries:
    """Read npm's default registry from npm's published source. Raises StudioError."""
    async with _client() as client:
        with _explained(NPM_DEFAULTS):
            source = await _fetch(client, NPM_DEFAULTS, _MAX_DEFAULTS_BYTES, lambda _: None)
            found = _DEFAULT_REGISTRY.search(decode_text(source))
            if not (address := registry_address(found[1] if found else "")):
                raise _BadAnswer(_DAMAGED)
    return Registries(address, {}, "")


def defaults_host() -> str:
    return host_of(NPM_DEFAULTS) or ""


async def download(
    registries: Registries, pins: Mapping[str, Pin], on_bytes: Callable[[int], object]
) -> dict[str, bytes]:
    """Return each package's tarball. Raises StudioError."""
    tarballs = {}
    async with _client() as client:
        for name, pin in pins.items():
            registry = registries.scoped.get(name.partition("/")[0], registries.main)
            address = f"{registry}{name}/-/{name.rpartition('/')[2]}-{pin.version}.tgz"
            with _explained(registry):
                tarballs[name] = await _fetch(client, address, pin.size, on_bytes)
                if hashlib.sha256(tarballs[name]).hexdigest() != pin.sha256:
                    raise _BadAnswer(_DAMAGED)
    return tarballs


def _client() -> "httpx.AsyncClient":
    import httpx

    return httpx.AsyncClient(follow_redirects=True, timeout=60)


@contextlib.contextmanager
def _explained(site: str) -> Iterator[None]:
    import httpx

    try:
        yield
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, _BadAnswer) as error:
        why = error if isinstance(error, _BadAnswer) else "the site could not be reached"
        raise StudioError(
            f"The download from {host_of(site)} failed: {why}.",
            "Check your internet connection, and try again in a few minutes.",
            code="registry_unreachable",
        ) from None


async def _fetch(
    client: "httpx.AsyncClient", address: str, max_bytes: int, on_bytes: Callable[[int], object]
) -> bytes:
    data = bytearray()
    async with client.stream("GET", address) as response:
        if response.status_code != 200:
            raise _BadAnswer(f"the site did not hand over a file (error {response.status_code})")
        async for piece in response.aiter_bytes(1 << 18):
            data += piece
            if len(data) > max_bytes:
                raise _BadAnswer(_DAMAGED)
            on_bytes(len(piece))
    return bytes(data)
