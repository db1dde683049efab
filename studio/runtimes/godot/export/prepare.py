"""The first step of a Godot export: build, play and start it. It saves nothing."""

import contextlib
import re
from collections.abc import AsyncIterator, Iterator
from functools import partial
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.paths import ART_CREDITS
from studio.base.records.playtest import Report
from studio.base.temp_files import temporary_directory
from studio.base.text import one_line, without_escapes
from studio.files.copy import copy_entries
from studio.files.temp_folder import room_explained, temporary_folder
from studio.files.threads import in_thread
from studio.files.walk import walk
from studio.games.access.game_sandbox import GameSandbox
from studio.runtimes.export_result import FailedCheck, Prepared
from studio.runtimes.godot.export.building import build, file_name, preset_for
from studio.runtimes.godot.launch import Launcher, failure, find_godot
from studio.runtimes.godot.project import check_version, playable_project
from studio.runtimes.godot.templates import Template, find_template
from studio.runtimes.godot.working_copy import WorkingCopy
from studio.runtimes.interface import ExportRequest, SavedVersion
from studio.sandbox import Overlay, SandboxError
from studio.sandbox.host.guest_paths import path_inside

_FRAMES, _START_SECONDS = 120, 60
# Not the game's faults: leaks as it quits, and what a release build says of the engine's own
# nameless connections, such as a container's (https://github.com/godotengine/godot/issues/89657).
_NOISE = re.compile(r"at exit|callable:? ''")
_SEND = "Send the zip to anyone with {}, or upload it to itch.io. They unzip it and open {}."
_SYSTEMS = {"linux": "Linux", "windows": "Windows", "macos": "a Mac"}
_UNSIGNED = "It has no developer’s signature, so their computer warns them before it first opens."
_NOT_STARTED = (
    "The studio has tested the game, but cannot start this kind of program. "
    "Try it once before you pass it on."
)
_SYSTEMS_OWN = (
    "It may not start on a different Linux, as it was made with this system’s own template. "
    "Export once for Windows to get Godot’s official templates, which suit any Linux."
)


@contextlib.asynccontextmanager
async def prepare(
    sandbox: GameSandbox, request: ExportRequest, source: Path
) -> AsyncIterator[Prepared]:
    """Export the project in `source`. A web build is then exported as any browser game is."""
    target = request.target
    project = await in_thread(playable_project, source)
    launcher = await find_godot(sandbox, request.game.folder)
    check_version(project, launcher.version)
    template = await in_thread(find_template, launcher, target)
    name = file_name(project.text("application/config/name") or request.game.name, target)
    async with temporary_folder() as holder:
        async with WorkingCopy.temporary(request.game.id) as copy:
            request.on_progress("Copying the game", "")
            hidden = sandbox.restrictions().hidden_in(request.game.folder)
            await copy.update(launcher, source, hidden)
            request.on_progress("Building", "")
            preset = await in_thread(preset_for, source, name, target, template)
            with temporary_directory("built-", copy.folder.parent.parent) as built:
                out, for_apple = built / name, target == "macos"
                await build(launcher, copy.folder, preset, template, out, for_apple=for_apple)
                await in_thread(_take, built, source, holder / "files")
                can_start = target == "linux" and sandbox.capabilities.backend != "seatbelt"
                warnings = await _start(launcher, out) if can_start else []
        if target == "web":
            site = SavedVersion(partial(_copy_files, holder / "files"))
            async with request.export_site(site) as prepared:
                yield prepared
            return
        request.on_progress("Playing it", "")
        report, faults = await _play(request, source, holder / "pictures")
        sizes = await in_thread(_sizes, holder / "files")
        shots = tuple(map(Path, report.screenshots if report and not report.blank else ()))
        yield Prepared(
            folder=holder / "files",
            files=tuple(sizes),
            size=sum(sizes.values()),
            left_out=(),
            mended=(),
            warnings=(*warnings, *faults),
            sites=(),
            report=report,
            cover=None,
            screenshots=shots,
            program_advice=tuple(_advice(target, name, template, was_started=can_start)),
        )


def _take(built: Path, source: Path, folder: Path) -> None:
    """Copy what Godot wrote, and the credits. No link counts, as the game's scripts ran there."""
    with room_explained():
        _copy_files(built, folder)
        if not (folder / ART_CREDITS).exists():
            copy_entries(walk(source, lambda e: e.path != ART_CREDITS or not e.is_file), folder)


def _copy_files(source: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    copy_entries(walk(source, lambda entry: not (entry.is_file or entry.is_folder)), folder)


def _sizes(folder: Path) -> dict[str, int]:
    return {e.path: e.status.st_size for e in walk(folder, lambda _: False) if e.is_file}


async def _start(launcher: Launcher, program: Path) -> list[FailedCheck]:
    """Run the exported program for a moment, confined and with no screen."""
    command = [path_inside(program), "--headless", "--quit-after", str(_FRAMES)]
    overlay = Overlay(
        readable_roots=[program.parent, launcher.godot.readable],
        deny_write=[launcher.game],
        offline=True,
    )
    try:
        result = await launcher.sandbox.run(
            ["sh", "-c", 'HOME=$(mktemp -d) exec "$@"', "sh", *command],
            cwd=program.parent,
            overlay=overlay,
            timeout=_START_SECONDS,
            label="the exported game",
        )
    except SandboxError as error:
        raise failure(str(error)) from error
    lines = without_escapes(result.stderr).splitlines()
    errors = [e for e in lines if e.startswith(("ERROR", "SCRIPT ERROR")) and not _NOISE.search(e)]
    if result.exit_code != 0:
        why = "froze" if result.timed_out else f"crashed (status {result.exit_code})"
        said = one_line((errors or lines or [""])[0])
        return [FailedCheck("does_not_start", f"The program {why} as it started. {said}".strip())]
    first = list(dict.fromkeys(errors))[:5]
    return [FailedCheck("error", f"The program reports an error: {one_line(e)}") for e in first]


async def _play(
    request: ExportRequest, source: Path, pictures: Path
) -> tuple[Report | None, list[FailedCheck]]:
    """Play-test and check the same files, as a release build reports no error of a script's."""
    try:
        async with request.open_copy(source) as session:
            target = await session.start()
            report = await session.play(target, pictures / "play", ())
            checks = await request.read_checks(source)
            results = await session.check(target, checks, pictures / "checks", lambda _: None)
    except StudioError as error:
        return None, [FailedCheck("not_played", error.message)]
    found = [FailedCheck("error", f"{e.message} ({e.file}:{e.line})") for e in report.errors[:5]]
    found += [FailedCheck("frozen", "The game freezes.")] * report.frozen
    found += [FailedCheck("blank", "The screen is blank.")] * report.blank
    failed = (each for each in results if not each.ok)
    found += [FailedCheck("check_failed", f"The check “{e.title}” fails.") for e in failed]
    return report, found


def _advice(target: str, name: str, template: Template, *, was_started: bool) -> Iterator[str]:
    yield _SEND.format(_SYSTEMS[target], name)
    if target != "linux":
        yield _UNSIGNED
    if not was_started:
        yield _NOT_STARTED
    if not template.is_official:
        yield _SYSTEMS_OWN
