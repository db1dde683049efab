"""A copy of the Godot starter that plays with no import, which would take seconds.

An import would give the starter two things: the list of its classes, and textures of its SVG
files. This copy has that list, and a loader that draws each SVG file as it is asked for. It is made
only of shipped files, and no run can write to it.
"""

import hashlib
import json
import re
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.temp_files import temporary_directory
from studio.files.game_files import GameFiles
from studio.files.walk import walk
from studio.games.library.starters import find_starter
from studio.runtimes.godot.launch import PACKAGE, Launcher
from studio.runtimes.godot.project import playable_project
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.godot.working_copy import WorkingCopy

_CLASS = re.compile(rb"(?m)^class_name (\w+)\s+extends (\w+)")
_CHANGES_A_PROJECT = (".gd", ".tscn", ".tres", ".cfg", ".import")


def is_untouched_starter(folder: Path) -> bool:
    """Say whether a game is the starter, with at most art and notes added. Blocks."""
    files, shipped = GameFiles(folder), find_starter("godot").contents()
    if any(files.read(path, len(data) + 1) != data for path, data in shipped.items()):
        return False
    found = walk(folder, lambda entry: entry.name.startswith("."))
    return all(each.path in shipped for each in found if each.name.endswith(_CHANGES_A_PROJECT))


def starter_target(launcher: Launcher, game_id: str) -> GodotTarget:
    """Make the copy beside a game's working copy, unless it is there. Blocks."""
    files = find_starter("godot").contents()
    files["svg_loader.gd"] = (PACKAGE / "live/svg_loader.gd").read_bytes()
    files[".godot/global_script_class_cache.cfg"] = _list_of_classes(files)
    digest = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    copy = WorkingCopy.of_game(game_id).folder.with_name(f"starter-{digest}")
    try:
        if not copy.is_dir():
            _write(files, copy)
    except OSError as error:
        if not copy.is_dir():  # Or another studio has just made it.
            raise StudioError(
                f"The game could not be copied for Godot: {error.strerror}.",
                "Check that the disk has room.",
                code="no_copy",
            ) from None
    return GodotTarget(launcher, copy, playable_project(copy))


def _write(files: dict[str, bytes], copy: Path) -> None:
    with temporary_directory("new-", copy.parent) as holder:
        for path, data in files.items():
            (file := holder / "project" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        (holder / "project").rename(copy)


def _list_of_classes(files: dict[str, bytes]) -> bytes:
    classes = [
        {"class": found[1].decode(), "base": found[2].decode(), "path": f"res://{path}"}
        | {"language": "GDScript", "icon": "", "is_abstract": False, "is_tool": False}
        for path, data in files.items()
        if path.endswith(".gd") and (found := _CLASS.search(data))
    ]
    return f"list={json.dumps(classes)}\n".encode()
