"""Finds an agent's program: the one that the studio installed, or else one on PATH."""

import asyncio
import contextlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.temp_files import temporary_directory
from studio.base.text import decode_text, json_object
from studio.engines.external.catalogue import CatalogueEntry, entry_of
from studio.npm.versions import release
from studio.sandbox import Overlay, ProcessSandbox
from studio.sandbox.host.guest_paths import find_program, path_inside
from studio.sandbox.host.locations import tools_folder
from studio.sandbox.host.search_path import toolchain_path

_ANSWER_SECONDS = 60
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts")
_versions: dict[tuple[Path, int, int], str] = {}


@dataclass(frozen=True)
class AgentProgram:
    """An agent's program: how to start it, and what it must be able to read."""

    command: tuple[str, ...]
    readable: tuple[Path, ...]
    file: Path
    version: str = ""
    """Its version. Empty for an agent that the creator has named."""
    installed_by_studio: bool = False
    env: Mapping[str, str] = field(default_factory=dict)


def installed_folder(engine: str) -> Path:
    """Return the npm prefix where the studio installs an agent. It is whole if it exists."""
    return Path(tools_folder(), "engines", engine)


async def find_agent(engine: str, game: Path | None = None) -> AgentProgram:
    """Find an agent's program, never in `game`, and check its version.

    Raises `agent_missing`, `agent_too_old` and `unknown_agent`.
    """
    entry = entry_of(engine)
    agent = await asyncio.to_thread(_locate, engine, entry, game or data_folder("agents"))
    if agent is None:
        what = "Install it" if entry.package else "Correct its command"
        step = f"{what} under Agents in Settings."
        raise StudioError(f"{entry.title} is not installed.", step, code="agent_missing")
    if not entry.package:
        return agent
    version = agent.version or await _query_version(agent, entry)
    if (release(version) or ()) < (release(entry.oldest) or ()):
        raise StudioError(
            f"{entry.title} {version} is too old: the studio needs {entry.oldest} or newer.",
            "Update it under Agents in Settings.",
            code="agent_too_old",
        )
    return replace(agent, version=version)


def is_installed(engine: str) -> bool:
    """Tell whether an agent has a program at all, however old or broken. Blocks."""
    return _locate(engine, entry_of(engine), data_folder("agents")) is not None


def _locate(engine: str, entry: CatalogueEntry, game: Path) -> AgentProgram | None:
    package = installed_folder(engine) / "node_modules" / entry.package
    bins = _manifest(package).get("bin") if entry.package else None
    if isinstance(bins, dict) and (file := package / str(bins.get(engine))).is_file():
        readable, version = (installed_folder(engine),), _version_of(file, entry)
        return AgentProgram((path_inside(file),), readable, file, version, installed_by_studio=True)
    name, *arguments = entry.command or (engine,)
    if (given := Path(os.path.expanduser(name))).is_absolute():
        file = Path(os.path.realpath(given))
        if not file.is_file() or file.is_relative_to(game):
            return None
    elif Path(name).name == name and (program := find_program(name, game)):
        file = program.file
    else:
        return None
    scripts = list(filter(None, map(_as_file, arguments)))
    if any(each.is_relative_to(game) for each in scripts):
        return None
    command = (path_inside(file), *map(argument_inside, arguments))
    needed = tuple(map(_readable_root, (file, *scripts)))
    return AgentProgram(command, needed, file, _version_of(file, entry))


def argument_inside(argument: str) -> str:
    """Translate an argument that is a file's full path to that path inside the sandbox."""
    return path_inside(file) if (file := _as_file(argument)) else argument


def _as_file(argument: str) -> Path | None:
    """Resolve an argument that is a file's full path, as in `node ~/agent/main.js`."""
    path = os.path.expanduser(argument)
    return Path(os.path.realpath(path)) if os.path.isabs(path) and os.path.isfile(path) else None


def _readable_root(file: Path) -> Path:
    """Find what must be readable for a program to run: never the user's whole home."""
    # An npm package may load its program from another that lies beside it.
    if modules := [each for each in file.parents if each.name == "node_modules"]:
        return modules[-1]
    home = Path.home().resolve()
    for folder in list(file.parents)[:3] if file.suffix in _SCRIPTS else ():
        if not home.is_relative_to(folder) and os.path.isfile(folder / "package.json"):
            return folder
    return file


def _version_of(file: Path, entry: CatalogueEntry) -> str:
    """Read a program's version from its npm package, which saves starting it."""
    for folder in list(file.parents)[:3] if entry.package else ():
        if (manifest := _manifest(folder)).get("name") == entry.package:
            return _version_in(str(manifest.get("version")))
    return ""


def _manifest(folder: Path) -> Mapping[str, object]:
    with contextlib.suppress(OSError, UnicodeError):
        return json_object(decode_text((folder / "package.json").read_bytes(), "strict"))
    return {}


async def _query_version(agent: AgentProgram, entry: CatalogueEntry) -> str:
    """Run the program with --version, once for each state of its file."""
    status = agent.file.stat()
    cache_key = (agent.file, status.st_mtime_ns, status.st_size)
    if cache_key not in _versions:
        with temporary_directory() as empty:
            async with await ProcessSandbox.create(
                readable_roots=[empty, *agent.readable], path_resolver=toolchain_path
            ) as sandbox:
                argv, offline = [*agent.command, "--version"], Overlay(offline=True)
                result = await sandbox.run(
                    argv, cwd=empty, overlay=offline, timeout=_ANSWER_SECONDS
                )
        if result.exit_code or not _version_in(result.stdout):
            why = " ".join(result.stderr.split())[-200:]
            raise StudioError(
                f"{entry.title} was found at {agent.file}, but does not start. {why}".strip(),
                "Have the studio install its own under Agents in Settings.",
                code="agent_missing",
            )
        _versions[cache_key] = _version_in(result.stdout)
    return _versions[cache_key]


def _version_in(text: str) -> str:
    found = re.search(r"\d{1,9}\.\d{1,9}\.\d{1,9}", text, re.ASCII)
    return found[0] if found else ""
