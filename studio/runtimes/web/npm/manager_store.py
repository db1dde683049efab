"""Where Yarn and pnpm are: on the user's PATH, or among those that the studio has fetched.

No sandboxed process sees the studio's folders. So a run gets a copy in a temporary folder, which
lasts as long as this process and is only ever opened for reading.
"""

import atexit
import contextlib
import os
import shlex
import shutil
import threading
from collections.abc import Callable
from pathlib import Path

from studio.base.temp_files import temporary_directory
from studio.base.text import json_object
from studio.runtimes.web.npm.managers import Manager
from studio.runtimes.web.npm.requirements import Requirements
from studio.sandbox import SetupProblem
from studio.sandbox.host.guest_paths import find_program, path_inside
from studio.sandbox.host.locations import locations, make_private_folder

ENTRIES = {"yarn": "bin/yarn.js", "pnpm": "bin/pnpm.cjs"}

_run_folders: dict[object, Path] = {}
_run_folders_lock = threading.Lock()


def is_available(requirements: Requirements) -> bool:
    """Tell whether the game's package manager can run without being fetched."""
    return requirements.manager.family == "npm" or _source(requirements) is not None


def keep(manager: Manager, fetched: Path) -> None:
    """Put a fetched manager into the cache, where it appears whole or not at all."""
    place = _kept(manager)
    with temporary_directory(within=Path(make_private_folder(str(place.parent)))) as folder:
        copy = shutil.copytree(fetched, Path(folder, "copy"), symlinks=True)
        if not _is_whole(manager, place):
            shutil.rmtree(place, ignore_errors=True)
        try:
            os.rename(copy, place)
        except OSError:
            if not _is_whole(manager, place):  # Or another game's install was first.
                raise


def manager_copy(requirements: Requirements) -> Path | None:
    """Return a folder for a run to read: the manager in `package` and its command in `bin`."""
    source, command = _source(requirements), requirements.manager.command
    if source is None:
        return None

    def fill(folder: Path) -> None:
        entry = shutil.copytree(source, folder / "package", symlinks=True) / ENTRIES[command]
        (folder / "bin").mkdir()
        starter = folder / "bin" / command
        script = f'#!/bin/sh\nexec node {shlex.quote(path_inside(entry))} "$@"\n'
        starter.write_bytes(os.fsencode(script))
        starter.chmod(0o755)

    return run_folder(source, fill)


def run_folder(key: object, fill: Callable[[Path], object]) -> Path:
    """Return the temporary folder for `key`, calling `fill` on it the first time."""
    with _run_folders_lock:
        if key not in _run_folders or not _run_folders[key].is_dir():
            atexit.register((cleanup := contextlib.ExitStack()).close)
            folder = cleanup.enter_context(temporary_directory("playpen-manager-"))
            fill(folder)
            _run_folders[key] = folder
        return _run_folders[key]


def _kept(manager: Manager) -> Path:
    return Path(locations().cache, "managers", "1", f"{manager.family}-{manager.version}")


def _is_whole(manager: Manager, package: Path) -> bool:
    return (package / ENTRIES[manager.command]).is_file()


def _source(requirements: Requirements) -> Path | None:
    manager = requirements.manager
    if manager.family == "npm":
        return None
    if _is_whole(manager, _kept(manager)):
        return _kept(manager)
    try:
        program = find_program(manager.command, requirements.files.top)
    except SetupProblem:
        return None
    package = program.file.parent.parent if program else None
    if package is None or not _is_whole(manager, package):
        return None
    try:
        about = json_object((package / "package.json").read_text(errors="replace"))
    except OSError:
        return None
    # Corepack's stand-ins have another name, and would want the network at each start.
    fits = about.get("name") == manager.package and manager.is_met_by(str(about.get("version")))
    return package if fits else None
