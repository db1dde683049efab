"""Answers HTTP requests from a game's folder. `files` decides what may be opened."""

import asyncio
import io
import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from aiohttp import web

from studio.preview.files import PAGE, open_file, page_in
from studio.preview.media_types import media_type

CHUNK_BYTES = 512 * 1024  # Bounds the memory of one transfer, in few trips to a thread.

# A 404 must not be kept either: the agent may write that file a moment later.
_NEVER_CACHE = {"Cache-Control": "no-store"}
_ONE_RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})")


class FolderSite:
    def __init__(self, root: Path, on_missing: Callable[[str], None]) -> None:
        self._root = root
        self._on_missing = on_missing

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method not in ("GET", "HEAD"):
            return web.Response(status=405, headers={"Allow": "GET, HEAD", **_NEVER_CACHE})
        raw_path = unquote_to_bytes(request.rel_url.raw_path)
        parts = [part for part in raw_path.split(b"/") if part]
        wants_page = not parts or raw_path.endswith(b"/")
        try:
            name, file = await asyncio.to_thread(self._open, parts, wants_page)
        except IsADirectoryError:
            # The slash makes the page's relative addresses resolve inside its folder.
            query = request.rel_url.raw_query_string
            location = f"/{quote(b'/'.join(parts))}/{'?' if query else ''}{query}"
            return web.Response(status=307, headers={"Location": location, **_NEVER_CACHE})
        except (OSError, UnicodeError):
            names = [part.decode(errors="replace") for part in parts]
            self._on_missing("/".join([*names, PAGE] if wants_page else names))
            return web.Response(status=404, text="The game has no such file.", headers=_NEVER_CACHE)
        with file:
            return await _send(request, name, file)

    def _open(self, parts: list[bytes], wants_page: bool) -> tuple[str, io.FileIO]:
        names = [os.fsdecode(part) for part in parts]
        if wants_page:
            page = page_in(self._root, names)
            if page is None:
                raise FileNotFoundError(PAGE)
            names.append(page)
        return names[-1], open_file(self._root, names)


def _wanted_bytes(header: str, size: int) -> range | None:
    """The part that a Range header asks for: empty if it lies past the end, None for everything.

    HTTP lets a server ignore the header, which is done for malformed and multiple ranges.
    """
    match = _ONE_RANGE.fullmatch(header)
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


async def _send(request: web.BaseRequest, name: str, file: io.FileIO) -> web.StreamResponse:
    size = os.fstat(file.fileno()).st_size
    headers = {"Content-Type": media_type(name), "Accept-Ranges": "bytes", **_NEVER_CACHE}
    part = _wanted_bytes(request.headers.get("Range", ""), size)
    if part is None:
        status, part = 200, range(size)
    elif part:
        status = 206
        headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    else:
        return web.Response(status=416, headers={"Content-Range": f"bytes */{size}", **headers})

    response = web.StreamResponse(status=status, headers=headers)
    response.content_length = part.stop - part.start
    left = response.content_length if request.method == "GET" else 0
    file.seek(part.start)
    try:
        await response.prepare(request)
        while left and (chunk := await asyncio.to_thread(file.read, min(left, CHUNK_BYTES))):
            await response.write(chunk)
            left -= len(chunk)
    except OSError:
        pass  # The page stopped listening, or the disk failed. Either way bytes are left over.
    if left:
        response.force_close()  # Otherwise the page would wait for the rest for good.
    return response
