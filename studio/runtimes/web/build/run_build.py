"""Runs a game's own build script in a copy: sandboxed, offline, with the game read-only."""

import contextlib
import dataclasses
import json
import posixpath
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.text import decode_text
from studio.files.folder import entered
from studio.files.temp_folder import room_explained
from studio.files.threads import in_thread
from studio.games.access.game_sandbox import AGENT_MEMORY_MIB
from studio.runtimes.web.build.output import Built, OutputFinder
from studio.runtimes.web.build.referenced_files import site_root
from studio.runtimes.web.build.script_syntax import imports_in
from studio.runtimes.web.build.source_text import (
    SCRIPTS,
    addresses_in,
    is_one_of,
    read_text,
    resolve,
)
from studio.runtimes.web.npm import packages_ready, script_command
from studio.runtimes.web.preview.entry_page import page_in
from studio.runtimes.web.project import Project
from studio.runtimes.web.script_output import ScriptOutput
from studio.sandbox import Overlay, ProcessSandbox, SandboxError
from studio.sandbox.host.guest_paths import path_inside
from studio.sandbox.host.stops import why_stopped

TIME_LIMIT = 600  # Seconds. It ends a build script that goes on to watch or serve.

_VITE_BUILD = re.compile(r"(?<![\w.-])(vite(?:\.js)?(?: +[^\s&|;]+)*? +build)(?![\w:/.-])([^&|;]*)")
_BASE = re.compile(r""" +--base(?:=| +)(?:"[^"]*"|'[^']*'|[^\s"']+)""")
_IS_ADDRESS = re.compile(r"[./]|(?:https?|data|blob):")
_SOURCES = (".ts", ".tsx", ".jsx", ".vue", ".svelte", ".scss")


async def build(
    sandbox: ProcessSandbox,
    game_folder: Path,
    copy: Path,
    project: Project,
    on_line: Callable[[str], None],
) -> Built:
    """Build the copy's game and return its site. `on_line` gets the output as plain text.

    Raises StudioError with the code `build_failed`, `no_build`, `no_page` or `packages_missing`.
    """
    if project.kind == "page":
        return Built(copy, project.page)
    if project.kind != "scripts":
        raise nothing_to_play(project)
    if project.build is None:
        return await in_thread(_page_without_build, copy, project)
    if project.needs_packages and not await in_thread(packages_ready, copy, project):
        raise StudioError(
            "The game cannot be built: its packages are not installed.",
            "Install them, and try again.",
            code="packages_missing",
        )
    with room_explained():
        project = await in_thread(_with_relative_base, copy, project)
    for everywhere in (False, True):
        with room_explained():
            finder = await in_thread(OutputFinder, copy, everywhere=everywhere)
        await _run(sandbox, game_folder, copy, project, ScriptOutput((copy, game_folder), on_line))
        with room_explained():
            if built := await in_thread(finder.result):
                return built
    raise StudioError(
        f"The game’s “{project.build}” script ran, but made no page and nothing that a page loads.",
        "Ask the agent to make it build the game for the web.",
        code="build_failed",
    )


def nothing_to_play(project: Project) -> StudioError:
    if project.kind == "other_engine":
        return StudioError(
            f"This is a {project.engine} project, and only browser games work here so far.",
            f"Export it for the web from {project.engine}.",
            code="no_page",
        )
    return StudioError("The game has no page yet.", "Add an index.html to it.", code="no_page")


async def _run(
    sandbox: ProcessSandbox, game_folder: Path, copy: Path, project: Project, lines: ScriptOutput
) -> None:
    assert project.build is not None
    launcher = await in_thread(script_command, copy, project, project.build)
    env = {"NO_COLOR": "1", **launcher.env}
    if await in_thread((game_folder / ".git").is_dir):  # A build may ask git for its version.
        env["GIT_DIR"] = path_inside(game_folder / ".git")
    overlay = Overlay(
        writable_roots=[copy],
        readable_roots=launcher.readable_roots,
        deny_write=[game_folder],
        offline=True,
    )
    try:
        result = await sandbox.run(
            launcher.argv,
            cwd=launcher.cwd,
            env=env,
            timeout=TIME_LIMIT,
            label="build",
            on_output=lines.feed,
            overlay=overlay,
            memory_mib=AGENT_MEMORY_MIB,
        )
    except SandboxError as error:
        raise StudioError(f"The build could not start: {error}", code="build_failed") from error
    lines.finish()
    if result.exit_code == 0 and not result.timed_out:
        return
    what = f"did not end within {TIME_LIMIT // 60} minutes" if result.timed_out else "failed"
    stops = why_stopped(result.violations)
    raise StudioError(
        "\n".join([f"The game’s “{project.build}” script {what}.", *stops, lines.relevant(), ""]),
        "Ask the agent to fix the build.",
        code="build_failed",
    )


def relative_base(script: str) -> str:
    """Give each `vite build` in a script `--base=./`.

    Arguments after `npm run` would reach only the last command of a chain.
    """
    return _VITE_BUILD.sub(lambda call: f"{call[1]} --base=./{_BASE.sub('', call[2])}", script)


def _with_relative_base(copy: Path, project: Project) -> Project:
    scripts: Mapping[str, str] = {name: relative_base(s) for name, s in project.scripts.items()}
    if scripts == project.scripts:
        return project
    with contextlib.suppress(ValueError, RecursionError):
        data = read_text(copy, posixpath.join(project.root, "package.json")).encoded()
        package = json.loads(decode_text(data, "surrogateescape")) | {"scripts": scripts}
        with entered(copy, project.root) as folder:
            folder.remove("package.json")
            folder.make_file("package.json", [json.dumps(package, indent=2).encode()], 0o644)
    return dataclasses.replace(project, scripts=scripts)


def _page_without_build(copy: Path, project: Project) -> Built:
    """Find the page of a game whose dev script only serves files, if it works unbuilt."""
    for place in ("", "public", "www", "src"):
        folder = resolve(project.root, place)
        if name := page_in(copy, folder.split("/") if folder else []):
            page = posixpath.join(folder, name)
            if _works_unbuilt(copy, page):
                top = site_root(copy, page)
                return Built(copy / top, posixpath.relpath(page, top or "."))
            break
    raise StudioError(
        "The game needs building, but its package.json has no build script.",
        "Ask the agent to add one.",
        code="no_build",
    )


def _works_unbuilt(copy: Path, page: str) -> bool:
    text, folder = read_text(copy, page).content, posixpath.dirname(page)
    named = [resolve(folder, each, folder) for each in addresses_in(text) if ":" not in each]
    if "<script" not in text.lower() or any(is_one_of(path, _SOURCES) for path in named):
        return False
    inside = [path for path in named if is_one_of(path, SCRIPTS) and not path.startswith("..")]
    scripts = {path: read_text(copy, path).content for path in inside}
    if scripts and not any(scripts.values()):
        return False
    imports = (each for file in {page: text, **scripts}.items() for each in imports_in(*file))
    return "importmap" in text or all(map(_IS_ADDRESS.match, imports))
