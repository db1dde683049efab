"""Keeps the scripts that a dev server marks as immutable, such as Vite's bundled packages.

A page never caches, and each check loads the game anew. Vite sends Phaser as 24 MB, two thirds of
it a source map. That is left out here, as errors are placed by the dev server's own copy.

The mark is not believed: Vite gives it to any address with `?v=`, also to the game's own files. So
a kept script is used only once the dev server has answered that its ETag still holds.
"""

from typing import NamedTuple

from aiohttp import ClientResponse

from studio.runtimes.web.preview.dev_site.source_maps import without_inline_map
from studio.runtimes.web.preview.dev_site.upstream import end_to_end

MAX_BYTES = 64 << 20  # Of all together.


class Script(NamedTuple):
    etag: str
    headers: list[tuple[str, str]]
    body: bytes


class ScriptCache:
    def __init__(self) -> None:
        self._scripts: dict[str, Script] = {}

    def get(self, address: str) -> Script | None:
        return self._scripts.get(address)

    async def take(self, address: str, reply: ClientResponse) -> Script | None:
        """Read and keep a reply if it is such a script. Any other is left unread."""
        headers, size = reply.headers, reply.content_length
        is_fixed = reply.status == 200 and "immutable" in headers.get("Cache-Control", "")
        is_plain = "ETag" in headers and "Content-Encoding" not in headers
        if not (is_fixed and is_plain) or size is None or size > MAX_BYTES:
            return None
        kept = [each for each in end_to_end(headers) if each[0].lower() != "content-length"]
        script = Script(headers["ETag"], kept, without_inline_map(await reply.read()))
        self._scripts[address] = script
        while sum(len(each.body) for each in self._scripts.values()) > MAX_BYTES:
            del self._scripts[next(iter(self._scripts))]
        return script
