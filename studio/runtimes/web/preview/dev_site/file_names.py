"""Turns a dev server's names for files into the game's."""

import posixpath
import re
from pathlib import Path
from urllib.parse import unquote

from studio.files.visible_files import is_file
from studio.runtimes.web.preview.entry_page import page_in
from studio.runtimes.web.preview.source import PageSource

_SERVED_FOLDERS = ("", "src", "public")  # What dev servers are commonly told to serve as "/".
_WEBPACK_URL = re.compile(r"webpack(-internal)?://[^/]*/")
_PARCEL_ROOT = "/__parcel_source_root/"


class FileNames:
    def __init__(self, folder: Path, source: PageSource) -> None:
        self._folder, self._root = folder, source.root.strip("/")
        page = source.page.lstrip("/")
        self._base = f"/{page}" if page.endswith("/") else "/"

    def of_path(self, path: str) -> str:
        """Name the file behind a URL's path. A missing one outside the base keeps its "/"."""
        path = unquote(path)
        under_base = path.startswith(self._base)
        rest = path.removeprefix(self._base if under_base else "/")
        if rest.startswith("@fs/"):
            return self.of_module(rest.removeprefix("@fs"))
        if not under_base:
            return path
        # A page in a subfolder looks like a base, so the path is also tried whole.
        tries = [self._joined(top, each) for each in (rest, path[1:]) for top in _SERVED_FOLDERS]
        for name in tries:
            names = [] if name == "." else name.split("/")
            if is_file(self._folder, names):
                return name
            if path.endswith("/") and (page := page_in(self._folder, names)):
                return "/".join([*names, page])
        return "" if tries[0] == "." else tries[0]

    def of_module(self, name: str) -> str:
        """Name the file that a compiler spells in full, or from the folder that it runs in."""
        name = _WEBPACK_URL.sub("", name).removeprefix(_PARCEL_ROOT)
        name = name.rpartition("!")[2].partition("?")[0]  # Without loaders and options.
        if not name.startswith("/"):
            return self._joined(name) if name else ""
        return posixpath.normpath(name).removeprefix(f"{self._folder.as_posix()}/")

    def _joined(self, *parts: str) -> str:
        return posixpath.normpath("/".join(filter(None, [self._root, *parts])))
