"""Finds what a path names in a game's folder, under a stated policy.

A policy only turns a path into names. `Folder` then does every open, one name at a time and through
no link. So whatever changes in the game meanwhile, no policy can lead out of it or wait on a FIFO.

| Policy | Links | Hidden names | Used for |
| --- | --- | --- | --- |
| `NO_LINKS` | Refused | Allowed | Writing, copying and exporting |
| `PROJECT` | Followed if they end inside | Allowed | Files that describe the project |
| `VISIBLE` | Followed while they stay inside | Refused | What a page or a model may ask for |

Every refusal is an OSError.
"""

import contextlib
import errno
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import BinaryIO, Literal, NamedTuple

from studio.files.folder import Folder, entered
from studio.files.names import is_plain, objection

MAX_LINKS = 40  # Linux's own limit for one path; it ends loops.


class LookupPolicy(NamedTuple):
    links: Literal["none", "ending inside", "staying inside"]
    allows_hidden: bool
    """Whether a name may start with a dot, be it from the path or from a link."""


NO_LINKS = LookupPolicy("none", allows_hidden=True)
PROJECT = LookupPolicy("ending inside", allows_hidden=True)
VISIBLE = LookupPolicy("staying inside", allows_hidden=False)


def open_file_at(root: Path, path: str, policy: LookupPolicy) -> BinaryIO:
    """Open a regular file for reading. `path` is relative, with "/" between its names."""
    with located(root, path, policy) as (folder, name):
        return folder.open_file(name)


@contextlib.contextmanager
def folder_at(root: Path, path: str, policy: LookupPolicy) -> Iterator[Folder]:
    with located(root, path, policy) as (above, name):
        if not name:
            yield above
            return
        with above.enter(name) as folder:
            yield folder


@contextlib.contextmanager
def located(root: Path, path: str, policy: LookupPolicy) -> Iterator[tuple[Folder, str]]:
    """Yield an open folder and the name in it that `path` leads to; "" for the folder itself.

    If the policy follows links, `root` must already be resolved.
    """
    if policy.links == "staying inside":
        with _following_links(root, path, policy) as found:
            yield found
        return
    if policy.links == "ending inside":
        path = _resolved(root, path)
    if ".." in path.split("/"):
        raise refusal("This name is not served")
    if not policy.allows_hidden:
        check_visible(filter(None, path.split("/")))
    above, _, name = path.rpartition("/")
    with entered(root, above) as folder:
        yield folder, name


def check_visible(names: Iterable[str]) -> None:
    """Refuse a name that is hidden, or is not one ordinary name on this system."""
    for name in names:
        if not name or name.startswith(".") or "/" in name or "\0" in name or objection(name):
            raise refusal("This name is not served")


def refusal(reason: str) -> OSError:
    return PermissionError(errno.EACCES, reason)


def _resolved(root: Path, path: str) -> str:
    """Have the system resolve the path's links and, on Windows, its short names."""
    if "\0" in path or not is_plain(path):
        raise refusal("This name is not served")
    return "/".join(_names_below(root, PurePath(os.path.realpath(root / path))))


@contextlib.contextmanager
def _following_links(root: Path, path: str, policy: LookupPolicy) -> Iterator[tuple[Folder, str]]:
    """Read each link on the way and go on with its target, so the system never follows one."""
    ahead, links = [name for name in path.split("/") if name], 0
    with Folder.open(root) as top:
        trail: list[tuple[Folder, contextlib.ExitStack]] = []
        try:
            while True:
                folder = trail[-1][0] if trail else top
                name = ahead.pop(0) if ahead else ""
                if not name:
                    break
                if name == "..":
                    if not trail:
                        raise refusal("A link leads out of the game")
                    trail.pop()[1].close()
                    continue
                if not policy.allows_hidden:
                    check_visible([name])
                if (status := folder.status(name)) and stat.S_ISLNK(status.st_mode):
                    if (links := links + 1) > MAX_LINKS:
                        raise refusal("Too many links")
                    ahead[:0] = _way_to(root, folder.read_link(name), len(trail))
                elif ahead:
                    holder = contextlib.ExitStack()
                    trail.append((holder.enter_context(folder.enter(name)), holder))
                else:
                    break
            yield folder, name
        finally:
            for _, holder in trail:
                holder.close()


def _way_to(root: Path, target: bytes, depth: int) -> list[str]:
    """Return the names that lead to a link's target from its folder, `depth` below the root."""
    place = PurePath(os.fsdecode(target))
    return [".."] * depth + _names_below(root, place) if place.is_absolute() else list(place.parts)


def _names_below(root: Path, place: PurePath) -> list[str]:
    if not place.is_relative_to(root):
        raise refusal("A link leads out of the game")
    return list(place.relative_to(root).parts)
