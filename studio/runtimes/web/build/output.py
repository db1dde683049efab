"""Finds what a build made, by comparing the copy's files before and after.

Old output cannot simply be deleted first: many games keep a hand-written page and assets in `dist`.
"""

import contextlib
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from studio.files.folder import entered
from studio.files.game_files import upwards
from studio.files.walk import WalkEntry, walk
from studio.runtimes.web.build.referenced_files import site_root
from studio.runtimes.web.build.source_text import (
    CODE,
    PAGES,
    TEXTS,
    addresses_in,
    is_one_of,
    is_under,
    read_text,
    resolve,
)

_USUAL_OUTPUT = frozenset({"dist", "build", "out", "docs", "www"})
_REPORT = re.compile(r"(?:^|/)(?:coverage/|(?:stats|report|404)\.html?$)", re.IGNORECASE)
_MAX_PAGES = 200  # That are read to see what they load; the likeliest come first.

Stamps = dict[str, tuple[int, int, int, int]]


class Built(NamedTuple):
    """The site that a build made."""

    folder: Path
    """The root of the built site, in the copy."""
    page: str
    """Its entry page, relative to `folder`, with "/"."""


class OutputFinder:
    """A record of the copy's files. Make one just before a build, and ask it just after."""

    def __init__(self, copy: Path, *, everywhere: bool = False) -> None:
        """Record the files, and make old output look out of date.

        Tools leave a file alone if it seems up to date, and fresh output would then look old.

        So code in the usual output folders, or `everywhere`, gets a line end added for the while.
        """
        self._copy = copy
        self._padded: list[str] = []
        for found in _files(copy):
            if found.name.endswith(".tsbuildinfo"):
                found.parent.remove(found.name)
            elif is_one_of(found.name, CODE) and (everywhere or _in_usual_output(found.path)):
                text = read_text(copy, found.path)
                if text.content and text.is_utf8:
                    with contextlib.suppress(PermissionError):
                        self._replace(found.path, text.encoded() + b"\n")
                        self._padded.append(found.path)
        self._before = _stamps(copy)

    def result(self) -> Built | None:
        """Return the site that the build made, or None if it made none."""
        after = _stamps(self._copy)
        fresh = {path for path, stamp in after.items() if self._before.get(path) != stamp}
        for path in self._padded:
            if path in after and path not in fresh:
                self._replace(path, read_text(self._copy, path).encoded()[:-1])
        pages = [path for path in after if is_one_of(path, PAGES) and not _REPORT.search(path)]
        made = sorted(fresh.intersection(pages), key=_rank)
        # Stale output can name a fresh file too, so a page outside the output folders comes first.
        kept = sorted(set(pages) - fresh, key=lambda page: (_in_usual_output(page), _rank(page)))
        loading = (p for p in (*made, *kept)[:_MAX_PAGES] if self._loads(p, fresh) is not None)
        page = next(loading, None)
        if made and (page is None or (page not in fresh and _in_usual_output(made[0]))):
            page = made[0]
        if page is None:
            return None
        top = self._top(page, fresh, after)
        if page in fresh and top and f"{top}/package.json" not in self._before:
            self._drop_stale(top, fresh)
        return Built(self._copy / top, posixpath.relpath(page, top or "."))

    def _loads(self, page: str, files: Collection[str]) -> str | None:
        """Find the nearest folder that holds the page and those of `files` that it names."""
        folder, reached = posixpath.dirname(page), []
        for address in addresses_in(read_text(self._copy, page).content):
            tops = upwards(folder) if address.startswith("/") else [folder]
            for top in tops:
                if (path := resolve(folder, address, top)) in files and path != page:
                    reached += [top, posixpath.dirname(path)]
                    break
            else:
                # Under a base such as /my-game/, which is no folder.
                within = resolve(folder, address.lstrip("/").partition("/")[2])
                reached += [folder] if address.startswith("/") and within in files else []
        return posixpath.commonpath([folder, *reached]) if reached else None

    def _top(self, page: str, fresh: set[str], files: Stamps) -> str:
        folder = posixpath.dirname(page)
        if page not in fresh:
            return site_root(self._copy, page)
        reach = self._loads(page, files)
        usual = (each for each in upwards(folder) if posixpath.basename(each) in _USUAL_OUTPUT)
        return posixpath.commonpath([next(usual, folder), folder if reach is None else reach])

    def _drop_stale(self, top: str, fresh: set[str]) -> None:
        """Remove code that an earlier build left beside the new page, and that nothing names."""
        inside = [path for path in self._padded if is_under(path, top)]
        stale = {path for path in inside if path not in fresh}
        readers = [path for path in fresh if is_under(path, top) and is_one_of(path, TEXTS)]
        while readers and stale:
            text = read_text(self._copy, readers.pop()).content
            named = {path for path in stale if posixpath.basename(path) in text}
            stale -= named
            readers += named
        for path in (*stale, *{f"{each}.map" for each in stale} - fresh):
            above, _, name = path.rpartition("/")
            with contextlib.suppress(OSError), entered(self._copy, above) as folder:
                folder.remove(name)

    def _replace(self, path: str, content: bytes) -> None:
        above, _, name = path.rpartition("/")
        with entered(self._copy, above) as folder:
            status = folder.status(name)
            folder.remove(name)
            folder.make_file(name, [content], status.st_mode & 0o777 if status else 0o644)


def _files(copy: Path) -> Iterator[WalkEntry]:
    def skip(found: WalkEntry) -> bool:
        return found.is_folder and (found.name == "node_modules" or found.name in (".yarn", ".git"))

    return (found for found in walk(copy, skip) if found.is_file)


def _stamps(copy: Path) -> Stamps:
    return {
        path: (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        for _, _, path, status in _files(copy)
    }


def _in_usual_output(path: str) -> bool:
    return not _USUAL_OUTPUT.isdisjoint(path.split("/")[:-1])


def _rank(page: str) -> tuple[bool, bool, bool, int, bool, str]:
    is_hidden = "/." in f"/{page}"
    is_index = posixpath.basename(page).lower() == "index.html"
    is_manual = page.startswith("docs/")
    return is_hidden, not is_index, not _in_usual_output(page), page.count("/"), is_manual, page
