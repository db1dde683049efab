"""Answers HTTP requests from a game's folder. `studio.files` decides what may be opened."""

import asyncio
import io
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes

from aiohttp import web

from studio.files.visible_files import open_file
from studio.runtimes.web.preview.entry_page import PAGE, page_in
from studio.runtimes.web.preview.media_types import media_type

CHUNK_BYTES = 512 * 1024  # Bounds the memory of one transfer, in few trips to a thread.

# A 404 must not be kept either: the agent may write that file a moment later.
NEVER_CACHE = {"Cache-Control": "no-store"}
_ONE_RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})")


class FolderSite:
    """Serves a folder. A path that it lacks is also looked for in the folder of `page`."""

    def __init__(self, root: Path, page: str, on_missing: Callable[[str], None]) -> None:
        self._root = root
        self._page_folder = [name for name in page.split("/")[:-1] if name]
        self._on_missing = on_missing
        self.headers: Mapping[str, str] = {}
        """Sent with each file."""

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method not in ("GET", "HEAD"):
            return web.Response(status=405, headers={"Allow": "GET, HEAD", **NEVER_CACHE})
        path = request.rel_url.raw_path
        try:
            names, file = await asyncio.to_thread(self._open, path)
        except IsADirectoryError:
            # The slash makes the page's relative addresses resolve inside its folder.
            query = request.rel_url.raw_query_string
            location = f"/{quote(os.fsencode('/'.join(names_in(path))))}/"
            location += f"?{query}" if query else ""
            return web.Response(status=307, headers={"Location": location, **NEVER_CACHE})
        except (OSError, UnicodeError):
            self._on_missing(self._as_asked(path))
            return web.Response(status=404, text="The game has no such file.", headers=NEVER_CACHE)
        with file:
            return await _send(request, names[-1], file, self.headers)

    def file_of(self, path: str) -> str:
        """Name the game-relative file that answers a URL's path, or else the one asked for."""
        try:
            names, file = self._open(path)
        except (OSError, UnicodeError):
            return self._as_asked(path)
        file.close()
        return os.fsencode("/".join(names)).decode(errors="replace")

    def has(self, path: str) -> bool:
        try:
            self._open(path)[1].close()
        except (OSError, UnicodeError) as error:
            return isinstance(error, IsADirectoryError)
        return True

    def _as_asked(self, path: str) -> str:
        asked = "/".join(name for name in unquote(path).split("/") if name)
        return f"{asked}/{PAGE}".lstrip("/") if path.endswith("/") else asked

    def _open(self, path: str) -> tuple[list[str], io.FileIO]:
        names, wants_page = names_in(path), path.endswith("/")
        try:
            return self._open_at(names, wants_page)
        except OSError as error:
            if isinstance(error, IsADirectoryError) or not self._page_folder:
                raise
        return self._open_at([*self._page_folder, *names], wants_page)

    def _open_at(self, names: list[str], wants_page: bool) -> tuple[list[str], io.FileIO]:
        if wants_page:
            page = page_in(self._root, names)
            if page is None:
                raise FileNotFoundError(PAGE)
            names = [*names, page]
        return names, open_file(self._root, names)


def names_in(path: str) -> list[str]:
    return [os.fsdecode(part) for part in unquote_to_bytes(path).split(b"/") if part]


def _encoding(name: str, file: io.FileIO) -> str | None:
    """Name the encoding that the browser should unpack a .br or .gz file from, as on itch.io.

    Brotli has no signature, so its file name is believed.
    """
    if name.lower().endswith(".br"):
        return "br"
    return "gzip" if file.read(2) == b"\x1f\x8b" else None


def _wanted_bytes(header: str, size: int) -> range | None:
    """Return the part that a Range header asks for: empty past the end, None for everything.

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


async def _send(
    request: web.BaseRequest, name: str, file: io.FileIO, more: Mapping[str, str]
) -> web.StreamResponse:
    size = os.fstat(file.fileno()).st_size
    headers = {"Content-Type": media_type(name), "Accept-Ranges": "bytes", **NEVER_CACHE}
    part = _wanted_bytes(request.headers.get("Range", ""), size)
    may_be_packed = name.lower().endswith((".br", ".gz"))  # A trip to a thread slows each load.
    if may_be_packed and (encoding := await asyncio.to_thread(_encoding, name, file)):
        headers = {"Content-Type": media_type(name[:-3]), "Content-Encoding": encoding}
        headers, part = headers | NEVER_CACHE, None  # A part could not be unpacked.
    if part is None:
        status, part = 200, range(size)
    elif part:
        status = 206
        headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    else:
        return web.Response(status=416, headers={"Content-Range": f"bytes */{size}", **headers})

    response = web.StreamResponse(status=status, headers={**headers, **more})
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
