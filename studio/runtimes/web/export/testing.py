"""Tests the packed files where they will be played: on itch.io, or as one file on a disk."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.checks import CheckRun
from studio.base.records.playtest import Report
from studio.files.temp_folder import room_explained
from studio.files.threads import in_thread
from studio.runtimes.export_result import FailedCheck
from studio.runtimes.interface import ExportRequest
from studio.runtimes.web.build.source_text import read_text
from studio.runtimes.web.export.one_file import refusals
from studio.runtimes.web.export.one_file.findings import with_missing_files
from studio.runtimes.web.export.one_file.page import write_page
from studio.runtimes.web.export.pack import Pack
from studio.runtimes.web.export.trial import (
    Trial,
    asked_of_server,
    differences,
    plays_worse,
    with_their_imports,
)
from studio.runtimes.web.export.warnings import MAX_MESSAGE
from studio.runtimes.web.player.client import run_checks
from studio.runtimes.web.player.protocol import SIZE
from studio.runtimes.web.playtest.runner import playtest
from studio.runtimes.web.preview.isolation import may_need_isolation, takes_isolation_for_granted
from studio.runtimes.web.preview.source import PageSource, WebTarget
from studio.runtimes.web.project import Project
from studio.runtimes.web.secret_scan import without_keys
from studio.sandbox import ProcessSandbox

COVER_SIZE = (630, 500)  # What itch.io recommends.
MAX_PLAYS = 4  # A package's file, once supplied, may ask for others.

_ONE_FILE = "game.html"  # Not index.html, as the real one will have another name too.


class ExportTest:
    """Call `pack_one_file` if that is wanted, and then `run`. The attributes hold what it found."""

    def __init__(
        self, request: ExportRequest, root: Path, project: Project, pack: Pack, holder: Path
    ) -> None:
        """`root` is the game, or the copy in which it was built. Blocks."""
        self._root, self._project = root, project
        self._request, self._pack, self._holder = request, pack, holder
        self._hosted = WebTarget(pack.folder, PageSource(hosted=True, sites=tuple(request.sites)))
        self._target = self._hosted
        self._sandbox: ProcessSandbox | None = None
        self._checks: Sequence[CheckRun] = ()
        self.one_file: Path | None = None
        self.report: Report | None = None
        self.needs_isolation = takes_isolation_for_granted(pack.folder)
        self.differences: list[FailedCheck] = []

    def pack_one_file(self) -> None:
        """Write the one file, and test that from now on, with no outside site. Blocks."""
        if self.needs_isolation:
            raise refusals.for_isolation()
        folder = Path(os.path.realpath(self._holder / "one-file"))
        folder.mkdir(exist_ok=True)
        self.one_file = folder / _ONE_FILE
        self.one_file.unlink(missing_ok=True)
        write_page(self._pack.folder, sorted(self._pack.sizes), self._pack.page, self.one_file)
        self._target = WebTarget(folder, PageSource(_ONE_FILE, on_disk=self.one_file.as_uri()))

    async def run(self, sandbox: ProcessSandbox | None) -> None:
        """Play and check. Raises StudioError if the player fails, or with `not_one_file`."""
        self._sandbox = sandbox
        checks = await self._request.read_checks(self._root)
        self._checks = await in_thread(with_their_imports, checks, self._read_module)
        if self.needs_isolation:
            self._target = _isolated(self._hosted)
        trial = await self._try(self._target, "pictures")
        if trial.faults and not self.needs_isolation:
            trial = await self._try_isolated(trial)
        self.report = trial.report
        if trial.faults or (self._project.dev and trial.report.missing):
            self._request.on_progress("Comparing it with the game in the studio", "")
            await self._compare(trial)

    def _read_module(self, path: str) -> str:
        """Read a file for a check. Only a copy is free of what a rule hides."""
        is_copy = self._project.kind == "scripts"
        return read_text(self._root if is_copy else self._pack.folder, path).content

    async def _try_isolated(self, trial: Trial) -> Trial:
        """Find out whether the headers mend it. Much code only asks, and plays without them."""
        if not await in_thread(may_need_isolation, self._pack.folder):
            return trial
        if self.one_file:  # Or a fault of the one file itself would be put down to the headers.
            plain = await self._try(self._hosted, "plain")
        isolated = await self._try(_isolated(self._hosted), "isolated")
        if isolated.faults >= (plain if self.one_file else trial).faults:
            return trial
        if self.one_file:
            raise refusals.for_isolation()
        self.needs_isolation, self._target = True, _isolated(self._hosted)
        return isolated

    async def _try(self, target: WebTarget, pictures: str) -> Trial:
        for plays_left in reversed(range(MAX_PLAYS)):
            report = await self._play(target, pictures, COVER_SIZE)
            with room_explained():
                if not (plays_left and await in_thread(self._supply, report.missing)):
                    break
        if not self._checks or report.frozen:
            return Trial(report)
        self._request.on_progress("Running the game’s checks", "")
        results = await run_checks(
            self._sandbox, target, self._checks, self._holder / "checks", lambda _: None
        )
        return Trial(report, tuple(each for each in results if not each.ok))

    def _supply(self, missing: Sequence[str]) -> bool:
        if (has_grown := self._pack.add_from_packages(missing)) and self.one_file:
            self.pack_one_file()
        return has_grown

    async def _play(self, target: WebTarget, pictures: str, size: tuple[int, int]) -> Report:
        folder, source = target.folder, target.source
        report = await playtest(
            self._sandbox, folder, self._holder / pictures, source=source, size=size
        )
        if source.on_disk:
            return with_missing_files(report, source.on_disk, self._pack.page)
        return report

    async def _try_original(self, export: Trial) -> Trial:
        """Play the game as the studio does, with the checks that failed on the export."""
        failed = {each.name for each in export.failed}
        checks = [each for each in self._checks if each.name in failed]
        pictures, results = self._holder / "original", []
        if self._project.kind == "scripts":
            async with self._request.open_copy(self._root) as session:
                started = await session.start()
                report = await session.play(started, pictures, ())
                if checks:
                    results = await session.check(started, checks, pictures, lambda _: None)
        else:
            isolated = await in_thread(may_need_isolation, self._root)
            source = replace(
                self._hosted.source, page=self._project.page, hosted=False, isolated=isolated
            )
            target = WebTarget(self._root, source)
            report = await self._play(target, pictures.name, SIZE)
            if checks:
                results = await run_checks(self._sandbox, target, checks, pictures, lambda _: None)
        return Trial(report, tuple(each for each in results if not each.ok))

    async def _compare(self, trial: Trial) -> None:
        try:
            original = await self._try_original(trial)
        except StudioError as error:
            message = "The export shows signs of trouble, and could not be compared with the game."
            why = without_keys(error.message)[:MAX_MESSAGE]
            self.differences.append(FailedCheck("not_played", f"{message} {why}"))
            return
        if self._project.dev and (why := asked_of_server(trial.report, original.report)):
            if self.one_file:
                raise refusals.for_server(why)
            self.differences.append(FailedCheck("needs_server", f"{why} itch.io runs no server."))
        if plays_worse(trial.report, original.report):
            # The cover's small screen may hide a button, so it is asked again on the studio's.
            again = await self._play(self._target, "again", SIZE)
            if how := plays_worse(again, original.report):
                self.differences.append(FailedCheck("differs", how))
        self.differences += differences(trial, original)


def _isolated(target: WebTarget) -> WebTarget:
    return target._replace(source=replace(target.source, isolated=True))
