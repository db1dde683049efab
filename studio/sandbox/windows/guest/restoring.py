"""Restores a game's protected files on a Windows drive, when a run ends.

A read-only mount guards one spelling of a name, and on a drive .CLAUDE and CLAUDE~1 lead past it.

Invariants:
- The copy of a game's protected files is made only while no run is live there, and is shared by
  runs that overlap, so that nothing a run has planted is ever taken for the creator's.
- Each live run holds a shared lock on the copy. One that nobody holds is a crash's, and is applied.
- Nothing is lost: what differs from the copy goes to quarantine.
"""

import contextlib
import hashlib
import json
import os
import stat
from collections.abc import Iterator, Sequence
from typing import IO, Any

from ...errors import Refused
from ...host.file_lock import lock_file, locked_folder, try_lock_file
from ...host.locations import locations, make_private_folder
from ...policy.paths import Disk, inside, join, parent
from ...policy.rules import PathRules
from ...protection import git, quarantine
from ...protection.names import is_protected
from ...protection.safe_dirs import open_parent
from ...results import Violation

VERSION = 1
MAX_FILES, MAX_BYTES = 2000, 16 << 20  # All are read twice for each run, from a slow drive.
_LEFT_OUT = ("node_modules", "worktrees")  # Agents keep whole projects in their folders.
_FOLDER = ["folder", "", 0]

Entry = list[Any]  # Its kind, its content as text, and its mode.


class ProtectedFiles:
    """A copy of the protected files of a run's games.

    Make one before the run, and `finish` it after the run's last process. Both block.
    """

    def __init__(self, games: Sequence[str], rules: PathRules) -> None:
        self._held: list[IO[str]] = []
        self._undone: list[Violation] = []
        denied = [Disk().resolve(path).real for path in rules.deny_write]
        try:
            for game in games:
                self._hold(game, None)
            for path in denied:
                if any(inside(path, game) for game in games):
                    self._hold(path, [path])
        except BaseException:
            self.finish()
            raise

    def finish(self) -> list[Violation]:
        while self._held:
            with _locked(), self._held.pop() as file:
                self._undone += _restore(json.load(file))
                if try_lock_file(file):
                    os.unlink(file.name)
        return self._undone

    def _hold(self, place: str, tops: list[str] | None) -> None:
        with _locked() as folder:
            name = join(folder, hashlib.sha256(os.fsencode(f"{place}\0{tops}")).hexdigest()[:32])
            with contextlib.suppress(FileNotFoundError), open(name) as left:
                if try_lock_file(left):
                    self._undone += _restore(json.load(left))
                    os.unlink(name)
            if not os.path.exists(name):
                tops = tops or _protected_in(place)
                copy = {"version": VERSION, "tops": tops, "entries": _copy(place, tops)}
                with open(f"{name}.new", "w") as draft:
                    json.dump(copy, draft)
                os.replace(draft.name, name)
            self._held.append(open(name))  # noqa: SIM115
            lock_file(self._held[-1], shared=True)


@contextlib.contextmanager
def _locked() -> Iterator[str]:
    folder = make_private_folder(join(locations().data, f"sandbox/copies/{VERSION}"))
    with locked_folder(folder):
        yield folder


def _protected_in(game: str) -> list[str]:
    """List the paths to copy.

    A missing name is the Linux sandbox's to quarantine, except for its placeholder.
    """
    tops = []
    names = {".claude": ".claude"} | {n.lower(): n for n in os.listdir(game) if is_protected(n)}
    for name in names.values():
        path = join(game, name)
        if name.lower() == ".git" and git.is_folder(path):
            tops += [path, *(join(path, each) for each in ("hooks", "config", "commondir"))]
            tops += [each for each in git.control_files(path) if "/worktrees/" not in each]
            tops += [each for each, _ in git.redirections(game, path) if inside(each, game)]
        elif name != "HEAD":
            tops.append(path)
    return list(dict.fromkeys(tops))


def _copy(place: str, tops: Sequence[str]) -> dict[str, Entry]:
    entries, size, waiting = {}, 0, list(tops)
    while waiting:
        path = waiting.pop()
        if entry := _read_entry(path):
            entries[path], size = entry, size + len(entry[1])
            waiting += _children(path) if entry == _FOLDER else []
        if len(entries) > MAX_FILES or size > MAX_BYTES:
            raise Refused(
                f"{place} has more protected files than can be guarded on a Windows drive: "
                f"the limits are {MAX_FILES} files and {MAX_BYTES >> 20} MiB."
            )
    return entries


def _children(folder: str) -> list[str]:
    if folder.lower().endswith("/.git"):  # Those of its entries that matter are listed by name.
        return []
    return [join(folder, name) for name in os.listdir(folder) if name not in _LEFT_OUT]


def _read_entry(path: str) -> Entry | None:
    """Read what is at a path. Follows no link, and waits on no FIFO."""
    try:
        with open_parent(path) as (parent_fd, name):
            mode = os.lstat(name, dir_fd=parent_fd).st_mode
            if stat.S_ISLNK(mode):
                return ["link", os.readlink(name, dir_fd=parent_fd), 0]
            if not stat.S_ISREG(mode):
                return _FOLDER if stat.S_ISDIR(mode) else ["other", "", 0]
            fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent_fd)
    except (FileNotFoundError, NotADirectoryError):
        return None
    with open(fd, "rb") as file:
        return ["file", file.read(MAX_BYTES + 1).decode("latin-1"), stat.S_IMODE(mode)]


def _restore(copy: dict[str, Any]) -> list[Violation]:
    entries = copy["entries"]
    found: list[Violation] = []
    waiting, seen = sorted(copy["tops"], reverse=True), set()  # Folders come up first.
    while waiting:
        if (path := waiting.pop()) in seen:
            continue
        seen.add(path)
        try:
            found += _restore_path(path, entries.get(path))
            if _read_entry(path) == _FOLDER:
                waiting += {*_children(path), *(each for each in entries if parent(each) == path)}
        except OSError as error:
            detail = f"{path} could not be checked after the run: {error.strerror}."
            found.append(Violation("protection", path, detail))
    return found


def _restore_path(path: str, before: Entry | None) -> Iterator[Violation]:
    now = _read_entry(path)
    if now is None and (before is None or not os.path.isdir(parent(path))):
        return
    if now is None and path.lower().endswith("/.git"):
        return  # Its settings alone would make a broken repository.
    is_placeholder = before is None and now is not None and now[0] in ("folder", "file")
    if now and ((before and now[:2] == before[:2]) or (is_placeholder and not now[1])):
        return
    if now:
        item = quarantine.take(path, replaced=before is not None)
        detail = f"{path} changed while a command ran, so the change was moved to quarantine."
        yield Violation("quarantine", path, detail, item.id)
    if before:
        kind, content, mode = before
        with open_parent(path) as (parent_fd, name):
            if kind == "folder":
                os.mkdir(name, dir_fd=parent_fd)
            elif kind == "link":
                os.symlink(content, name, dir_fd=parent_fd)
            elif kind == "file":
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with open(os.open(name, flags, mode, dir_fd=parent_fd), "wb") as file:
                    file.write(content.encode("latin-1"))
