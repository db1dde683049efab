"""Serves a folder as a games site serves an upload, so that what would break there breaks here."""

import io
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote

from aiohttp import web

from studio.files.visible_files import is_spelt_exactly, open_file
from studio.runtimes.web.preview.entry_page import PAGE
from studio.runtimes.web.preview.fence import FRAMING_PATH, FRAMING_PORT
from studio.runtimes.web.preview.folder_site import NEVER_CACHE, FolderSite, names_in

SUBPATH = "/html/123456/"

_FRAMING_PAGE = """<!doctype html><title>Game</title>
<iframe src="{}" allow="autoplay; fullscreen *; gamepad; gyroscope; accelerometer"
  style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>
<script>frames[0].focus()</script>
"""


class HostedSite(FolderSite):
    """Serves the game under a subpath, in a frame of a page of another origin."""

    def __init__(self, root: Path, page: str, url: str, on_missing: Callable[[str], None]) -> None:
        super().__init__(root, page, on_missing)
        self._game_url = url.rstrip("/") + SUBPATH + quote(page or PAGE, errors="surrogateescape")

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        is_framing = request.headers["Host"].endswith(f":{FRAMING_PORT}")
        if not (is_framing or request.path == FRAMING_PATH):
            return await super().answer(request)
        page = _FRAMING_PAGE.format(self._game_url)
        return web.Response(
            text=page, content_type="text/html", headers={**NEVER_CACHE, **self.headers}
        )

    def _as_asked(self, path: str) -> str:
        """Spell a missing path. One that left the game keeps the "/" or "../" that took it out."""
        for folder, spelling in ((SUBPATH, ""), ("/html/", "../")):
            if path.startswith(folder):
                return spelling + unquote(path.removeprefix(folder)) or "./"
        return unquote(path)

    def _open(self, path: str) -> tuple[list[str], io.FileIO]:
        inside = path.startswith(SUBPATH) and not path.endswith("/") and "//" not in path
        names = names_in(path.removeprefix(SUBPATH))
        if not (inside and is_spelt_exactly(self._root, names)):
            raise FileNotFoundError(path)
        try:
            return names, open_file(self._root, names)
        except IsADirectoryError:
            raise FileNotFoundError(path) from None
