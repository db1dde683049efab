"""How much of a game a page in a subfolder needs."""

import os
import posixpath
from pathlib import Path

from studio.files.game_files import upwards
from studio.files.names import is_plain
from studio.files.walk import WalkEntry, walk
from studio.runtimes.web.build.source_text import (
    TEXTS,
    addresses_in,
    is_one_of,
    is_under,
    read_text,
    resolve,
)


def site_root(root: Path, page: str) -> str:
    """Find the nearest folder that holds the page and whatever the files there name."""
    home = top = posixpath.dirname(page)
    while top and (wider := _widened(root, top, home)) != top:
        top = wider
    return top


def _widened(root: Path, top: str, home: str) -> str:
    for found in walk(root, _is_not_read, top):
        if found.is_file and is_one_of(found.name, TEXTS):
            for address in addresses_in(read_text(root, found.path).content):
                wider = _holder(root, top, address, (posixpath.dirname(found.path), home))
                if wider is not None:
                    return wider
    return top


def _holder(root: Path, top: str, address: str, starts: tuple[str, str]) -> str | None:
    """Find the folder above `top` that the address needs, if it needs one."""
    if address.startswith("/") and address.strip("/"):
        tops = (each for each in upwards(starts[1]) if _exists(root, resolve("", address, each)))
        nearest = next(tops, top)
        return None if is_under(nearest, top) else nearest
    if ".." in address.split("/"):
        for path in (resolve(start, address) for start in starts):
            if not is_under(path, top) and not path.startswith(".."):
                above = posixpath.commonpath([top, path])
                # The rest may be put together as the game runs, so the first step decides.
                step = posixpath.relpath(path or ".", above or ".").partition("/")[0]
                if _exists(root, posixpath.join(above, step)):
                    return above
    return None


def _exists(root: Path, path: str) -> bool:
    return (
        not path.startswith("..") and is_plain(path) and os.path.lexists(os.path.join(root, path))
    )


def _is_not_read(found: WalkEntry) -> bool:
    return found.name.startswith(".") or found.name == "node_modules"
