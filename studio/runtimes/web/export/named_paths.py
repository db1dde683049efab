"""Looks for the paths that a game's code names and its export lacks. No play reaches them all.

Most strings that look like a path are not one, so a path counts only with some evidence: the
export has it in another letter case, the build dropped it, or it points into a folder of the game.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from studio.files.game_files import upwards
from studio.files.threads import stop_if_canceled
from studio.files.walk import walk
from studio.runtimes.export_result import FailedCheck
from studio.runtimes.web.build.script_syntax import without_comments
from studio.runtimes.web.build.source_text import (
    CODE,
    TEXTS,
    addresses_in,
    is_one_of,
    read_text,
    resolve,
)
from studio.runtimes.web.export.limits import folded
from studio.runtimes.web.preview.media_types import media_type

_DATA = (".tmj", ".tsj", ".tmx", ".ldtk", ".gltf")
_ASSETS = ("image/", "audio/", "video/", "font/", "model/", "application/wasm")
_ICON = re.compile(r"(?i)(^|/)(favicon|apple-touch-icon)[^/]*$")
_KEY = re.compile(r"""[{,/]\s*+["']([^"'\n]{1,300})["']\s*:|"filename"\s*:\s*"([^"\n]{1,300})""")
_LOADED = re.compile(r"""(?:\bsrc\s*=|\burl\(|\bfetch\(|\bAudio\()\s*["'`]?([^\s"'`<>()]{1,300})""")
_ON_OWN_DISK = re.compile(
    r"""["'`(]((?:file:/+|(?:[A-Za-z]:[/\\]|/(?:Users|home)/))[^"'`<>()\n]{1,300}\.\w{2,5})["'`)]"""
)


def used_texts(folder: Path, files: Collection[str], page: str) -> dict[str, str]:
    """Read the page, the code and data that it names, what those name, and so on."""
    unread = {path for path in files if is_one_of(path, (*TEXTS, *_DATA))} - {page}
    used, waiting = {}, [page]
    while waiting:
        stop_if_canceled()
        path = waiting.pop()
        used[path] = read_text(folder, path).content
        addresses = addresses_in(used[path])
        names = set(map(posixpath.basename, addresses))
        starts = tuple(each.lstrip("./") for each in addresses if re.search(r"\w/[^.]*$", each))
        named = {
            each
            for each in unread
            if posixpath.basename(each) in names
            or (each.startswith(starts) and not is_one_of(each, CODE))  # As "levels/" + name.
        }
        unread -= named
        waiting += named
    return used


def dropped_by_build(root: Path, site: Path) -> set[str]:
    """List the pictures, sounds and data of a game that lie outside its built site."""
    if site == root:
        return set()
    found = walk(
        root,
        lambda each: each.name[0] == "." or each.name == "node_modules" or root / each.path == site,
    )
    return {each.path for each in found if each.is_file and _is_asset(each.path)}


class NamedPaths:
    def __init__(
        self, used: Mapping[str, str], files: Collection[str], page: str, dropped: Collection[str]
    ) -> None:
        self._used, self._files, self._dropped = used, set(files), set(dropped)
        self._home = posixpath.dirname(page)
        self._spellings = {folded(path): path for path in files}
        self._folders = {each for path in files for each in upwards(posixpath.dirname(path))}
        # A loader may put a folder before a name, or try a sound in several formats.
        self._endings = {end for path in files for end in _endings(path)}
        self._folded_endings = {folded(end): path for path in files for end in _endings(path)}
        self._stems = {posixpath.splitext(end)[0] for end in self._endings}
        # A bundle's table of modules, and an atlas's of frames, have paths for keys.
        self._keys = {a or b for text in used.values() for a, b in _KEY.findall(text)}

    def problems(self, known: Collection[str]) -> Iterator[FailedCheck]:
        """Word each path that is lacking, but for the `known` ones."""
        told = set(known)
        for file, text in sorted(self._used.items()):
            stop_if_canceled()
            if any(self._lacking(file, text)):  # Only then is it worth parsing.
                for path, problem in self._lacking(file, without_comments(file, text)):
                    if told.isdisjoint(upwards(path)):
                        told.add(path)
                        yield problem

    def _lacking(self, file: str, text: str) -> Iterator[tuple[str, FailedCheck]]:
        for address in _ON_OWN_DISK.findall(text):
            if _is_asset(address) or is_one_of(address, CODE):
                yield address, on_own_disk(address)
        loaded = set(_LOADED.findall(text))
        for address in sorted(addresses_in(text) - self._keys):
            is_plain = ("." in address or "/" in address) and {*":%*"}.isdisjoint(address)
            if is_plain and not _ICON.search(address):
                paths = [resolve(start, address) for start in (self._home, posixpath.dirname(file))]
                if why := self._why(address, paths, address in loaded):
                    message = f"{file} names {address}, which is not in the export. {why}"
                    yield paths[0], FailedCheck("missing_file", message)

    def _why(self, address: str, paths: list[str], is_loaded: bool) -> str:
        ending = re.sub(r"^(?:\.{0,2}/)+", "", address)
        name, suffix = posixpath.splitext(posixpath.basename(ending))
        if ending in self._endings or not self._files.isdisjoint(paths):
            return ""
        if not suffix:
            return self._why_of_a_start(ending) if "/" in ending else ""
        alike = [self._spellings.get(folded(path)) for path in paths]
        alike += [self._folded_endings.get(folded(ending))] if _is_asset(ending) else []
        if spelt := next(filter(None, alike), None):
            return f"The file is named {spelt}, and letter case matters there."
        if not self._dropped.isdisjoint(paths):
            return "It is in the game, but the build leaves it out."
        has_twin = posixpath.splitext(ending)[0] in self._stems and "image" not in media_type(
            ending
        )
        is_in_a_folder = "/" in ending and any(posixpath.dirname(p) in self._folders for p in paths)
        if _is_asset(ending) and name and not has_twin and (is_loaded or is_in_a_folder):
            return "The game has no such file."
        return ""

    def _why_of_a_start(self, start: str) -> str:
        """Judge the start of a path that is put together as the game runs, as "art/level" + n."""
        if any(end.startswith(start) for end in self._endings):
            return ""
        if any(path.startswith(start) for path in self._dropped):
            return "Files that begin so are in the game, but the build leaves them out."
        start = folded(start)
        if spelt := next((p for f, p in self._spellings.items() if f.startswith(start)), None):
            return f"There is {spelt}, and letter case matters there."
        return ""


def on_own_disk(address: str) -> FailedCheck:
    address = re.sub(r"^[a-z]:", lambda drive: drive[0].upper(), address)  # A browser lowers it.
    return FailedCheck(
        "local_address",
        f"The game loads {address[:300]}, which is a place on your own computer. No player has "
        "that file, so put it in the game.",
    )


def _is_asset(path: str) -> bool:
    if re.search(r"(?:package(?:-lock)?|[jt]sconfig[^/]*)\.json$", path):
        return False
    return media_type(path).startswith(_ASSETS) or is_one_of(path, (".json", ".csv", *_DATA))


def _endings(path: str) -> list[str]:
    names = path.split("/")
    return ["/".join(names[index:]) for index in range(len(names))]
