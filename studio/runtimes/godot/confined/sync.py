"""Brings a working copy up to date with a game, and prints whether Godot must import it again.

It runs in the sandbox, so a link on either side leads only to what the game may reach anyway.
Arguments: the game, the copy's holder, a stamp, and optionally another holder to start from.
A holder has `project/`, `synced.json`, and the file `to-import` while an import is owed.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path

MAX_BYTES = 8 * 10**9
_SETTLED_NS = 2 * 10**9  # A file that is younger may change again within its disk's clock tick.
_SKIPPED = {"node_modules", "__pycache__"}
_READ_AS_THEY_ARE = (".md", ".txt", ".json", ".cfg", ".gdshader", ".gdshaderinc", ".check.gd")
# Of these files, an import takes only the lines that name a class, an id or a plug-in.
_INDEXED = {
    ".gd": re.compile(rb"(?m)^.*\b(?:class_name|extends)\b.*$"),
    ".godot": re.compile(rb"(?m)^enabled=.*$"),
    **dict.fromkeys((".tscn", ".tres"), re.compile(rb'\A.*\buid="[^"]*"')),
}

Entry = list[str]
"""A file's status, the hash of its content, and the hash of what an import takes from it."""


def main() -> None:
    game, holder, stamp, *seeds = sys.argv[1:]
    try:
        for seed in seeds:
            with contextlib.suppress(OSError):
                shutil.copytree(seed, holder, symlinks=True, dirs_exist_ok=True)
        print("import" if sync(Path(game), Path(holder), stamp) else "ready")
    except OSError as error:
        sys.exit(str(error))


def sync(game: Path, holder: Path, stamp: str) -> bool:
    """Copy what has changed, and remove what has gone. What Godot made in the copy stays."""
    copy, record, owed = holder / "project", holder / "synced.json", holder / "to-import"
    before = _read_record(record, stamp)
    if not before:
        shutil.rmtree(copy, ignore_errors=True)
        owed.unlink(missing_ok=True)
    found = dict(_files(game, ""))
    if sum(status.st_size for status in found.values()) > MAX_BYTES:
        raise OSError(f"its folder holds over {MAX_BYTES // 10**9} GB")
    record.unlink(missing_ok=True)  # A sync that is cut short starts afresh.
    now: dict[str, Entry] = {}
    for path in before.keys() - found.keys():
        for made in (path, f"{path}.import", f"{path}.uid"):
            if made not in found:
                _place_in(copy, made).unlink(missing_ok=True)
    for path, status in found.items():
        with contextlib.suppress(FileNotFoundError, PermissionError):
            now[path] = _update(game / path, _place_in(copy, path), status, before.get(path))
    if _imported(now) != _imported(before):
        owed.touch()
    record.write_text(json.dumps({"stamp": stamp, "files": now}))
    return owed.exists()


def _place_in(copy: Path, path: str) -> Path:
    """Return a place in the copy, after removing any link that a script has left on the way."""
    for name in path.split("/"):
        if (copy := copy / name).is_symlink():
            copy.unlink()
    return copy


def _read_record(record: Path, stamp: str) -> dict[str, Entry]:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        if (found := json.loads(record.read_text()))["stamp"] == stamp:
            return dict(found["files"])
    return {}


def _files(game: Path, below: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the regular files that Godot could see. A link counts if it ends inside the game."""
    with contextlib.suppress(PermissionError, FileNotFoundError):
        for entry in list(os.scandir(game / below)):
            if entry.name in _SKIPPED or (entry.name[0] == "." and entry.name != ".gdignore"):
                continue
            if entry.is_symlink():
                real = Path(os.path.realpath(entry))
                passed = (game / below, *(game / below).parents)
                if not real.is_relative_to(game) or real in map(Path.resolve, passed):
                    continue
            with contextlib.suppress(OSError):
                if stat.S_ISDIR((status := entry.stat()).st_mode):
                    yield from _files(game, f"{below}{entry.name}/")
                elif stat.S_ISREG(status.st_mode):
                    yield below + entry.name, status


def _update(source: Path, target: Path, status: os.stat_result, known: Entry | None) -> Entry:
    is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
    seen = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if is_settled else ""
    if known and seen and known[0] == seen and target.exists():
        return known
    with source.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    if not (known and known[1] == content and target.exists()):
        if target.is_dir():
            shutil.rmtree(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        earlier = target.stat().st_mtime if target.exists() else 0
        target.unlink(missing_ok=True)  # A running game keeps the file that it has open.
        shutil.copyfile(source, target)
        if time.time() < earlier + 1:  # Godot tells a changed file by whole seconds.
            os.utime(target, (earlier + 1, earlier + 1))
    return [seen, content, _taken_by_import(source, content)]


def _taken_by_import(file: Path, content: str) -> str:
    if file.name.endswith(_READ_AS_THEY_ARE):
        return ""
    if file.suffix not in _INDEXED:
        return content
    lines = b"".join(_INDEXED[file.suffix].findall(file.read_bytes()))
    is_indexed = b"class_name" in lines if file.suffix == ".gd" else lines
    return hashlib.sha256(lines).hexdigest() if is_indexed else ""


def _imported(files: dict[str, Entry]) -> dict[str, str]:
    return {path: entry[2] for path, entry in files.items() if entry[2]}
