"""Translates paths and commands for the place where sandboxed processes run.

Rules and `cwd` take the host's paths on every platform. A path in an argv or a variable is only
text to the sandbox, so it goes through here. On Windows these describe the Linux in WSL; there they
block and may raise SetupProblem, until a first sandbox has been made.
"""

import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .. import launch
from ..policy.paths import StrPath, inside
from . import interpreter
from .search_path import toolchain_folders, toolchain_path

CACHE = launch.CACHE
"""Where a sandboxed process finds its game's package cache."""

if TYPE_CHECKING:
    from ..windows.distribution import Distribution

# Read by Vite, Rollup and others through chokidar; by webpack; and by TypeScript.
_POLLING = {
    "CHOKIDAR_USEPOLLING": "1",
    "CHOKIDAR_INTERVAL": "300",
    "WATCHPACK_POLLING": "300",
    "TSC_WATCHFILE": "DynamicPriorityPolling",
}


class Program(NamedTuple):
    """A program on the sandbox's PATH."""

    command: str
    """For `ask_program`."""
    file: Path
    """The host's path of what that leads to."""


def path_inside(path: StrPath) -> str:
    """Translate a host path to the one by which a sandboxed process knows it."""
    linux = _wsl()
    return linux.inside(path) if linux else os.fspath(path)


def path_outside(text: str) -> Path:
    """Translate a path that a sandboxed program has named to the host's."""
    linux = _wsl()
    return Path(linux.setting_outside(text) if linux else text)


def python_command(package: str, module: str) -> list[str]:
    """Build `interpreter.python_command` for a run that can read `python_paths`."""
    if linux := _wsl():
        return interpreter.python_command(linux.inside(package), module, linux.python)
    return interpreter.python_command(package, module)


def python_paths(package: str) -> list[str]:
    """List the host paths that a run must be able to read for `python_command`."""
    return [package] if interpreter.through_wsl() else interpreter.python_paths(package)


def search_path(first: Sequence[Path] = (), *, without: Path | None = None) -> str:
    """Build a value for PATH: `first`, then the toolchains that do not lie in `without`."""
    if linux := _wsl():
        kept = [p for p in linux.path if not (without and inside(p, linux.inside(without)))]
    else:
        folders = toolchain_folders()
        kept = [p for p in folders if not (without and Path(p).resolve().is_relative_to(without))]
    return ":".join([*map(path_inside, first), *kept])


def is_on_a_windows_drive(folder: Path) -> bool:
    linux = _wsl()
    return linux is not None and linux.layout.is_on_a_drive(linux.inside(folder))


def watch_variables(folder: Path) -> dict[str, str]:
    """Return the variables that make a file watcher poll, if this folder needs that.

    An edit made on Windows raises no event in WSL.
    """
    return dict(_POLLING) if is_on_a_windows_drive(folder) else {}


def find_program(name: str, game: Path) -> Program | None:
    """Find Node or a package manager on PATH, but never one that the game could have planted."""
    if linux := _wsl():
        places = linux.programs.get(name)
        if not places or any(inside(each, linux.inside(game)) for each in places):
            return None
        return Program(places[0], Path(linux.outside(places[1])))
    import shutil

    for entry in toolchain_folders():
        if found := shutil.which(name, path=entry):
            folder, file = (Path(os.path.realpath(each)) for each in (entry, found))
            if not folder.is_relative_to(game) and not file.is_relative_to(game):
                return Program(found, file)
    return None


async def ask_program(argv: Sequence[str], on_line: Callable[[str], None]) -> bool:
    """Run a fixed command of the studio's with the user's own settings. Says whether it worked."""
    if not interpreter.through_wsl():
        from .outside.trusted import run_trusted

        return await run_trusted(argv, on_line, path=toolchain_path()) == 0
    from .wsl_node import ask_toolchain

    lines = await asyncio.to_thread(ask_toolchain, argv)
    for line in lines:
        on_line(line)
    return bool(lines)


def _wsl() -> "Distribution | None":
    if not interpreter.through_wsl():
        return None
    from ..windows.session import distribution

    return distribution()
