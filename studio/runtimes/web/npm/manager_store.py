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

_lent: dict[object, Path] = {}
_lending = threading.Lock()


def is_at_hand(needs: Requirements) -> bool:
    return needs.manager.family == "npm" or _source(needs) is not None


def keep(manager: Manager, fetched: Path) -> None:
    """It appears whole or not at all."""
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


def lend_manager(needs: Requirements) -> Path | None:
    """A folder to open for reading, with the manager in `package` and its command in `bin`."""
    source, command = _source(needs), needs.manager.command
    if source is None:
        return None

    def fill(folder: Path) -> None:
        entry = shutil.copytree(source, folder / "package", symlinks=True) / ENTRIES[command]
        (folder / "bin").mkdir()
        starter = folder / "bin" / command
        script = f'#!/bin/sh\nexec node {shlex.quote(path_inside(entry))} "$@"\n'
        starter.write_bytes(os.fsencode(script))
        starter.chmod(0o755)

    return lend(source, fill)


def lend(key: object, fill: Callable[[Path], object]) -> Path:
    with _lending:
        if key not in _lent or not _lent[key].is_dir():
            atexit.register((cleanup := contextlib.ExitStack()).close)
            folder = cleanup.enter_context(temporary_directory("playpen-manager-"))
            fill(folder)
            _lent[key] = folder
        return _lent[key]


def _kept(manager: Manager) -> Path:
    return Path(locations().cache, "managers", "1", f"{manager.family}-{manager.version}")


def _is_whole(manager: Manager, package: Path) -> bool:
    return (package / ENTRIES[manager.command]).is_file()


def _source(needs: Requirements) -> Path | None:
    manager = needs.manager
    if manager.family == "npm":
        return None
    if _is_whole(manager, _kept(manager)):
        return _kept(manager)
    try:
        program = find_program(manager.command, needs.files.top)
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
