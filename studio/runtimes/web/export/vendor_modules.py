"""Finds the files in node_modules that a page loads, by following what its code names."""

import contextlib
import json
import posixpath
import re
from collections.abc import Iterable

from studio.files.threads import stop_if_canceled
from studio.runtimes.web.build.source_text import (
    CODE,
    PAGES,
    addresses_in,
    is_one_of,
    read_text,
    resolve,
)
from studio.runtimes.web.export.file_filter import FileSelection

_IMPORT_MAP = re.compile(r"""type=["']?importmap[^<>]{0,200}>([^<]*)""", re.IGNORECASE)
_IMPORT = re.compile(r"""\b(?:from|import)\s*+\(?\s*+["']([^"'\n]{1,300})["']""")


def add_package_files(selection: FileSelection, page: str, asked: Iterable[str] = ()) -> bool:
    """Add the package files that the code names or the page `asked` for. True if any is new."""
    if not any(each.code == "packages" for each in selection.left_out.values()):
        return False
    count, home = len(selection.files), posixpath.dirname(page)
    for path in asked:
        selection.add_from_packages(path)
    unread = [path for path in selection.files if is_one_of(path, CODE)]
    mapped: dict[str, str] = {}
    for path in unread:
        if is_one_of(path, PAGES):
            mapped |= _import_map(
                read_text(selection.root, selection.files[path].real).content, path
            )
    while unread:
        stop_if_canceled()
        path = unread.pop()
        text = read_text(selection.root, selection.files[path].real).content
        starts = {posixpath.dirname(path), home}
        named = {resolve(start, each) for each in addresses_in(text) for start in starts}
        named.update(_through(mapped, name) for name in _IMPORT.findall(text))
        unread += [n for n in named if selection.add_from_packages(n) and is_one_of(n, CODE)]
    return len(selection.files) > count


def _import_map(text: str, page: str) -> dict[str, str]:
    mapped = {}
    for source in _IMPORT_MAP.findall(text):
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            for name, address in json.loads(source)["imports"].items():
                mapped[name] = resolve(posixpath.dirname(page), address)
    return mapped


def _through(mapped: dict[str, str], name: str) -> str:
    prefixes = [each for each in mapped if each.endswith("/") and name.startswith(each)]
    if name in mapped or not prefixes:
        return mapped.get(name, "")
    longest = max(prefixes, key=len)
    return resolve(mapped[longest], name.removeprefix(longest))
