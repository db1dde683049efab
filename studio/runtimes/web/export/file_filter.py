"""Decides by name and kind which files go into the zip. The folder is untrusted.

- What is chosen is a regular file in the game, named by a path with no link in it.
- No name on the way to it starts with a dot, but for pnpm's store inside node_modules.
"""

import os
import posixpath
import re
import stat
import zipfile
from pathlib import Path
from typing import NamedTuple

from studio.base.paths import ART_CREDITS
from studio.files import links
from studio.files.names import is_plain, objection
from studio.files.walk import WalkEntry, open_in, walk
from studio.runtimes.export_result import LeftOut, is_exported_page
from studio.runtimes.web.build.source_text import PAGES, is_one_of, is_under
from studio.runtimes.web.export.limits import refuse_if_far_too_big
from studio.sandbox.host.protection import is_protected

REASONS = {
    "hidden": "It is hidden: its name starts with a dot.",
    "link_to_hidden": "It is a link to something hidden.",
    "link_out": "It is a link that leads out of the game.",
    "link_broken": "It is a link that leads nowhere, or in a circle.",
    "special": "It is not an ordinary file.",
    "unreadable": "It cannot be read.",
    "settings": "It holds a coding agent’s settings.",
    "packages": "Of the installed packages, only the files that the page loads are packed.",
    "export": "It is from an export.",
    "name_taken": "Its name cannot be told from another file’s.",
    "name_forbidden": "Windows does not allow its name.",
    "not_saved": "The checkpoint could not save it.",
}

_PICTURE = re.compile(r"(.*)-(?:cover|screenshot-[0-9]+)\.png", re.DOTALL)


class SelectedFile(NamedTuple):
    real: str
    """Relative to the game."""
    size: int


class FileSelection:
    """The files of the site at `top` in the game at `root`, by their paths in the site."""

    def __init__(self, root: Path, top: str, out: str | None = None) -> None:
        """`out` is the zip's own path relative to the game, if it lies there."""
        self.root, self._top = root, top
        self.files: dict[str, SelectedFile] = {}
        self.left_out: dict[str, LeftOut] = {}
        self._seen = self._size = 0
        self._largest = (0, "")
        self._add_folder(top, "", ())
        self._drop_exports(out)

    def leave_out(self, path: str, code: str, reason: str = "") -> None:
        self.files.pop(path, None)
        self.left_out[path] = LeftOut(path, code, reason or REASONS[code])

    def add_from_packages(self, path: str) -> bool:
        """Add a file of node_modules, and return whether it is newly chosen."""
        names = path.split("/")
        if "node_modules" not in names or any(name.startswith(".") for name in names):
            return False
        if path in self.files or path in self.left_out or not is_plain(path):
            return False
        real, status = self._follow(posixpath.join(self._top, path))
        if status is None or not stat.S_ISREG(status.st_mode):
            return False
        self._add(path, real, status, ())
        return True

    def add_credits(self) -> None:
        """Add the game's credits for its art, which lie outside a site that is built."""
        real, status = self._follow(ART_CREDITS)
        if status and stat.S_ISREG(status.st_mode) and ART_CREDITS not in self.files:
            self._add(ART_CREDITS, real, status, ())

    def _add_folder(self, real: str, shown: str, trail: tuple[str, ...]) -> None:
        def path_of(found: WalkEntry) -> str:
            return posixpath.join(shown, found.path[len(real) :].lstrip("/"))

        def skip(found: WalkEntry) -> bool:
            if code := self._why_not(found):
                self.leave_out(path_of(found), code)
            return bool(code)

        for found in walk(self.root, skip, real):
            if found.is_link:
                self._add_link(path_of(found), found.path, trail)
            elif found.is_folder:
                self._count(0, is_file=False)
            else:
                self._add(path_of(found), found.path, found.status, trail)

    def _why_not(self, found: WalkEntry) -> str | None:
        if found.name.startswith("."):
            return "hidden"
        if objection(found.name):
            return "name_forbidden"
        if found.name == "node_modules":
            return "packages"
        if found.path != "HEAD" and is_protected(found.path):
            return "settings"
        if found.is_folder and not os.access(self.root / found.path, os.R_OK | os.X_OK):
            return "unreadable"
        return None

    def _add_link(self, path: str, link: str, trail: tuple[str, ...]) -> None:
        real, status = self._follow(link)
        if status is None:
            self.leave_out(path, real)
        elif any(is_under(each, real) for each in (*trail, link)):
            self.leave_out(path, "link_broken")
        else:
            self._add(path, real, status, (*trail, link))

    def _follow(self, path: str) -> tuple[str, os.stat_result | None]:
        """Return where a path leads and its status, or else why not to follow it, and None."""
        try:
            target = Path(os.path.realpath(self.root / path))
            if not target.is_relative_to(self.root):
                return "link_out", None
            real = "/".join(target.relative_to(self.root).parts)
            if "/." in f"/{real}".replace("/node_modules/.pnpm/", "/"):
                return "link_to_hidden", None
            status = target.lstat()
        except (OSError, ValueError):
            return "link_broken", None
        status = links.as_seen(status)
        return ("link_broken", None) if stat.S_ISLNK(status.st_mode) else (real, status)

    def _add(self, path: str, real: str, status: os.stat_result, trail: tuple[str, ...]) -> None:
        if stat.S_ISDIR(status.st_mode):
            self._count(0, is_file=False)
            self._add_folder(real, path, trail)
        elif not stat.S_ISREG(status.st_mode):
            self.leave_out(path, "special")
        elif is_one_of(path, (".zip", *PAGES)) and self._is_an_export(path, real):
            self.leave_out(path, "export")
        else:
            self.files[path] = SelectedFile(real, status.st_size)
            self._largest = max(self._largest, (status.st_size, path))
            self._count(status.st_size)

    def _count(self, size: int, *, is_file: bool = True) -> None:
        """Count an entry against the limits. Folders count too, or links to them could multiply."""
        self._seen += 4 if is_file else 1
        self._size += size
        refuse_if_far_too_big(self._seen // 4, self._size, self._largest[1])

    def _is_an_export(self, path: str, real: str) -> bool:
        try:
            with open_in(self.root, real) as file:
                if is_one_of(path, PAGES):  # As the index, it is a game that someone was sent.
                    return path.lower() != "index.html" and is_exported_page(file)
                with zipfile.ZipFile(file) as archive:
                    return "index.html" in archive.namelist()
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
            return False

    def _drop_exports(self, out: str | None) -> None:
        zips = {each.path for each in self.left_out.values() if each.code == "export"}
        if out is not None and is_under(out, self._top):
            zips.add(posixpath.relpath(out, self._top or "."))
        stems = {posixpath.splitext(path)[0] for path in zips}
        for path in list(self.files):
            if path in zips or ((picture := _PICTURE.fullmatch(path)) and picture[1] in stems):
                self.leave_out(path, "export")
