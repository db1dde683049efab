"""Lays out the files of the zip in a folder of their own, where nothing else can change them."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.text import whole_text
from studio.files.game_files import upwards
from studio.files.threads import stop_if_canceled
from studio.files.walk import open_in, pieces_of
from studio.games.checkpoints.wording import some_paths
from studio.runtimes.export_result import FailedCheck, LeftOut, RewrittenPath
from studio.runtimes.web.build.referenced_files import site_root
from studio.runtimes.web.build.source_text import (
    CODE,
    TEXTS,
    addresses_in,
    is_one_of,
    is_under,
    read_text,
    resolve,
)
from studio.runtimes.web.export.dev_files import leave_out_dev_files
from studio.runtimes.web.export.file_filter import FileSelection
from studio.runtimes.web.export.front_page import INDEX, front_page
from studio.runtimes.web.export.limits import check_limits, refuse_if_far_too_big
from studio.runtimes.web.export.one_file.refusals import refuse_if_too_big
from studio.runtimes.web.export.rewrite_paths import PathRewriter
from studio.runtimes.web.export.vendor_modules import add_package_files
from studio.runtimes.web.secret_scan import key_in

_NEVER_NEEDED = ("packages", "settings")
_TOOL_FILE = re.compile(
    r"(?:^|/)(?:package(?:-lock)?\.json|[jt]sconfig[^/]*|[^/]*\.config\.\w+"
    r"|(?i:g(?:runt|ulp)file)\.\w+)$"
)
_BARE_DOT_NAME = re.compile(r"\.(?:env.*|git.*|DS_Store|vscode|idea|claude|cache)")


class Pack:
    """The files of one zip. Each method blocks, and raises StudioError and OSError."""

    def __init__(
        self,
        root: Path,
        site: Path,
        page: str,
        folder: Path,
        out: Path | None,
        *,
        one_file: bool = False,
    ) -> None:
        """Packs `page` of `site`, which lies in the game at `root`, into the new `folder`."""
        within = site_root(site, page)
        self._top = "/".join((site / within).relative_to(root).parts)
        inside = out.relative_to(root).as_posix() if out and out.is_relative_to(root) else None
        self.folder = folder
        self.sizes: dict[str, int] = {}
        self.mended: list[RewrittenPath] = []
        self._one_file = one_file
        self._page = posixpath.relpath(page, within or ".")
        self._selection = FileSelection(root, self._top, inside)
        self._copied: set[str] = set()
        self._garbled: list[str] = []
        self._displaced = False
        folder.mkdir()
        leave_out_dev_files(self._selection)
        self._selection.add_credits()
        add_package_files(self._selection, self._page)
        self._copy_new()
        self._check_page()
        if not one_file:
            self._make_front_page()

    @property
    def page(self) -> str:
        """The packed page whose folder the game's addresses start from."""
        return page if (page := _in_utf8(self._page)) in self.sizes else INDEX

    @property
    def left_out(self) -> list[LeftOut]:
        found = self._selection.left_out
        return [LeftOut(whole_text(p), found[p].code, found[p].reason) for p in sorted(found)]

    def add_from_packages(self, asked: Iterable[str]) -> bool:
        """Supply the package files that a play-test missed, and return whether there were any."""
        if not add_package_files(self._selection, self._page, asked):
            return False
        self._copy_new()
        return True

    def check(self) -> Iterator[FailedCheck]:
        if not self._one_file:
            yield from check_limits(self.sizes)
        if self._garbled:
            message = "itch.io needs names in UTF-8, so these were changed in the zip"
            yield FailedCheck("name_not_utf8", f"{message}: {some_paths(self._garbled)}.")
        if self._displaced:
            message = f"{whole_text(self._page)} takes the place of the game’s other {INDEX}."
            yield FailedCheck("index_replaced", message)

    def needed_but_left_out(self) -> list[LeftOut]:
        """List the left-out files that the code names, which a play-test may never load."""
        gone = {each.path: each for each in self.left_out if each.code not in _NEVER_NEEDED}
        home, needed = posixpath.dirname(self._page), set()
        for path in self.sizes if gone else ():
            stop_if_canceled()
            if is_one_of(path, TEXTS) and not _TOOL_FILE.search(path):
                for address in addresses_in(read_text(self.folder, path).content):
                    for start in {posixpath.dirname(path), home}:
                        needed.update(gone.keys() & upwards(resolve(start, address)))
        # A bare ".env" or ".git" is in much code that never loads it.
        return [gone[path] for path in sorted(needed) if not _BARE_DOT_NAME.fullmatch(path)]

    def note_unsaved(self, paths: Iterable[str]) -> None:
        """List as left out what a checkpoint could not save. Paths are relative to the game."""
        for path in paths:
            if is_under(path, self._top):
                self._selection.leave_out(posixpath.relpath(path, self._top or "."), "not_saved")

    def sites_named(self, sites: Iterable[str]) -> list[str]:
        unseen, named = set(sites), set()
        for path in self.sizes:
            if unseen and is_one_of(path, CODE):
                text = read_text(self.folder, path).content
                named |= {site for site in unseen if f"//{site.partition(':')[0]}" in text}
                unseen -= named
        return sorted(named)

    def _copy_new(self) -> None:
        if self._one_file:
            refuse_if_too_big({path: each.size for path, each in self._selection.files.items()})
        new = sorted(self._selection.files.keys() - self._copied)
        self._copied.update(new)
        copied = [name for path in new if (name := self._copy(path))]
        texts = [path for path in copied if is_one_of(path, TEXTS)]
        rewriter = PathRewriter(self.sizes, _in_utf8(self._page))
        for path in texts:
            stop_if_canceled()
            rewriter.scan(path, read_text(self.folder, path).content)
        for path in texts:
            stop_if_canceled()
            text = read_text(self.folder, path)
            if (content := rewriter.rewrite(path, text.content)) != text.content:
                self._put(path, text._replace(content=content).encoded())
        self.mended += [
            RewrittenPath(m.file, whole_text(m.before), whole_text(m.after))
            for m in rewriter.mended
        ]

    def _copy(self, path: str) -> str | None:
        """Copy one file, and return its name in the zip unless it is left out.

        A key is looked for in the copy, as the original may change at any moment.
        """
        name = _in_utf8(path)
        target = self.folder / name
        unpacked = self._selection.left_out.get(re.sub(r"\.(?:gz|br)\Z", "", path))
        if unpacked and unpacked.code == "key":  # Its compressed twin holds the key too.
            self._selection.leave_out(path, "key", unpacked.reason)
            return None
        try:
            source = open_in(self._selection.root, self._selection.files[path].real)
        except OSError:
            self._selection.leave_out(path, "unreadable")
            return None
        with source:
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                file = target.open("x+b")
            except (FileExistsError, NotADirectoryError):
                self._selection.leave_out(path, "name_taken")
                return None
            with file:
                for piece in pieces_of(source):
                    file.write(piece)
                    refuse_if_far_too_big(0, file.tell(), path)
                size = file.tell()
                file.seek(0)
                key = key_in(pieces_of(file))
        if key:
            target.unlink()
            self._selection.leave_out(path, "key", f"It holds what looks like {key}.")
            return None
        if name != path:
            self._garbled.append(name)
        self.sizes[name] = size
        return name

    def _check_page(self) -> None:
        page = _in_utf8(self._page)
        if page not in self.sizes:
            why = self._selection.left_out.get(self._page)
            raise StudioError(
                f"The game’s page, {page}, cannot be exported. {why.reason if why else ''}".strip(),
                "Ask the agent to take the key out: every player could read it."
                if why and why.code == "key"
                else "Make it an ordinary file in the game.",
                code="page_left_out",
            )

    def _make_front_page(self) -> None:
        page = _in_utf8(self._page)
        if page == INDEX:
            return
        for twin in [name for name in self.sizes if name != page and name.lower() == INDEX]:
            if twin == INDEX or (INDEX not in self.sizes and (self.folder / INDEX).exists()):
                self._displaced = True  # On a disk that ignores letter case, Index.html is it too.
                (self.folder / twin).unlink()
                del self.sizes[twin]
        if page.lower() == INDEX and not self._displaced:
            aside = (self.folder / page).rename(self.folder / ".page")  # Or the case may stay.
            aside.rename(self.folder / INDEX)
            self.sizes[INDEX] = self.sizes.pop(page)
        else:  # It also stays where it is, for the links that lead back to it.
            self._put(INDEX, front_page(page, read_text(self.folder, page)).encoded())
        self.mended.append(RewrittenPath(INDEX, page, INDEX))

    def _put(self, path: str, content: bytes) -> None:
        self.sizes[path] = (self.folder / path).write_bytes(content)


def _in_utf8(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
