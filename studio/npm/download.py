"""Downloads pinned packages from the user's registry, without a package manager.

Invariant: only bytes with the pinned hash are returned, so the registry need not be trusted.
"""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from studio.base.errors import StudioError
from studio.base.text import decode_text
from studio.npm.registries import SCOPE, Registries, ask_machine, host_of, registry_address
from studio.sandbox import SetupProblem

if TYPE_CHECKING:
    import httpx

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


async def download(
    registries: Registries, pins: Mapping[str, Pin], on_bytes: Callable[[int], object]
) -> dict[str, bytes]:
    """Return each package's tarball. Raises StudioError."""
    import httpx

    tarballs = {}
    async with httpx.AsyncClient(follow_redirects=True, timeout=60) as client:
        for name, pin in pins.items():
            registry = registries.scoped.get(name.partition("/")[0], registries.main)
            address = f"{registry}{name}/-/{name.rpartition('/')[2]}-{pin.version}.tgz"
            try:
                tarballs[name] = await _fetch(client, address, pin, on_bytes)
            except (httpx.HTTPError, httpx.InvalidURL, ValueError, _BadAnswer) as error:
                why = error if isinstance(error, _BadAnswer) else "the site could not be reached"
                raise StudioError(
                    f"The download from {host_of(registry)} failed: {why}.",
                    "Check your internet connection, and try again in a few minutes.",
                    code="registry_unreachable",
                ) from None
    return tarballs


async def _fetch(
    client: "httpx.AsyncClient", address: str, pin: Pin, on_bytes: Callable[[int], object]
) -> bytes:
    data = bytearray()
    async with client.stream("GET", address) as response:
        if response.status_code != 200:
            raise _BadAnswer(f"the site did not hand over a file (error {response.status_code})")
        async for piece in response.aiter_bytes(1 << 18):
            data += piece
            if len(data) > pin.size:
                break
            on_bytes(len(piece))
    if hashlib.sha256(data).hexdigest() != pin.sha256:
        raise _BadAnswer("a file arrived damaged")
    return bytes(data)
