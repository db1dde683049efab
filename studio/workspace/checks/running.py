"""Runs checks on the game as it is, or on one of its checkpoints."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.checks import CHECKS_FOLDER, CheckReport, CheckResult, CheckRun
from studio.base.temp_files import temporary_directory
from studio.files.threads import in_thread
from studio.runtimes.detect import checkpoints_of
from studio.runtimes.failed_start import GAME_FAULTS
from studio.runtimes.session import PreviewTarget, Session
from studio.workspace.checkpoint_preview import NOTHING_TO_PLAY, open_checkpoint, saved_version
from studio.workspace.checks.evidence import CheckHistory, digest_of, keep_evidence, read_evidence
from studio.workspace.checks.files import MAX_FILE_BYTES, CheckSet, read_checks
from studio.workspace.plan.store import PlanStore
from studio.workspace.workspace import Workspace

OnStart = Callable[[CheckRun], object]
Start = Callable[[], Awaitable[tuple[Session, PreviewTarget]]]


class CheckRequest(NamedTuple):
    """One check of a set, to be run."""

    checks: CheckSet
    name: str
    without_input: bool = False
    blind: bool = False


async def checks_of(workspace: Workspace, copy: Path | None = None) -> CheckSet:
    """Read the checks of the game, or of a copy of it, but for those that a rule hides."""
    folder, restrictions = workspace.game.folder, workspace.access.restrictions()
    return await asyncio.to_thread(
        read_checks, copy or folder, lambda path: not restrictions.hides(folder / path)
    )


async def checks_of_checkpoint(workspace: Workspace, checkpoint_id: str) -> CheckSet:
    version = await saved_version(workspace.game, checkpoint_id)
    with temporary_directory() as holder:
        await in_thread(version.copy_to, holder / "game")
        return await checks_of(workspace, holder / "game")


async def check_game(
    workspace: Workspace, names: Sequence[str], pictures: Path, on_start: OnStart = lambda _: None
) -> CheckReport:
    """Run the checks with these names, or with none all. A game without checks is not `ok`."""
    checks = await checks_of(workspace)
    wanted = [CheckRequest(checks, name) for name in checks.pick(names)]
    results = await run_on_game(workspace, wanted, pictures, on_start)
    await try_plans_checks(workspace, on_start)
    return CheckReport(bool(results) and all(each.ok for each in results), tuple(results))


async def run_on_game(
    workspace: Workspace, wanted: Sequence[CheckRequest], pictures: Path, on_start: OnStart
) -> list[CheckResult]:
    """Run checks on the present files, and keep the results as evidence for the plan.

    Their text is masked, as a game can quote a secret.
    """
    if not wanted:
        return []
    content, start = await _content(workspace), workspace.live.ready_to_play
    results = _masked(workspace, await _run(start, wanted, pictures, on_start))
    if content and content == await _content(workspace):
        found = [
            (digest_of(each.checks, each.name), is_trial, result)
            for each, result in zip(wanted, results, strict=True)
            # A trial that fails at no line never ran, as the game did not start.
            if not (is_trial := each.without_input or each.blind) or result.ok or result.file
        ]
        await asyncio.to_thread(keep_evidence, workspace.game.id, content, found)
    return results


async def try_plans_checks(workspace: Workspace, on_start: OnStart = lambda _: None) -> None:
    """Find out whether each of the plan's passing checks can fail at all, where that is not known.

    It is run without its input or, if it gives none, blind to the game. If that cannot be done, its
    feature stays unchecked.
    """
    with contextlib.suppress(StudioError):
        plan = await asyncio.to_thread(PlanStore(workspace.game).read)
        if not (named := {each.check for each in plan.features if each.check and not each.struck}):
            return
        checks = await checks_of(workspace)
        evidence = await asyncio.to_thread(read_evidence, workspace.game.id)
        runs, trials = evidence.runs.get(await _content(workspace), CheckHistory()), []
        for name in filter(named.__contains__, checks.names):
            outcome = runs.outcomes.get(digest := digest_of(checks, name))
            if outcome and outcome.ok and digest not in (*evidence.strong, *runs.weak):
                trials.append(
                    CheckRequest(checks, name, outcome.gave_input, not outcome.gave_input)
                )
        with temporary_directory() as pictures:
            await run_on_game(workspace, trials, pictures, on_start)


async def _content(workspace: Workspace) -> str:
    """Return the digest of the game's files, or nothing. Checks run even without checkpoints."""
    with contextlib.suppress(StudioError):
        return await asyncio.to_thread(checkpoints_of(workspace.game).present_content)
    return ""


async def passing_on_checkpoint(
    workspace: Workspace, checkpoint_id: str, wanted: Sequence[CheckRequest]
) -> list[bool]:
    """Say whether each check passes on a checkpoint. None does if that holds nothing to play."""
    async with open_checkpoint(workspace, checkpoint_id) as session:

        async def start() -> tuple[Session, PreviewTarget]:
            return session, await session.start()

        try:
            with temporary_directory() as pictures:
                return [each.ok for each in await _run(start, wanted, pictures, lambda _: None)]
        except StudioError as error:
            if error.code not in NOTHING_TO_PLAY:
                raise
            return [False] * len(wanted)


async def run_on_session(
    workspace: Workspace, start: Start, wanted: Sequence[CheckRequest], pictures: Path
) -> list[CheckResult]:
    """Run checks on the copy of the game that `start` gives. Their text is masked."""
    return _masked(workspace, await _run(start, wanted, pictures, lambda _: None))


def _masked(workspace: Workspace, results: Sequence[CheckResult]) -> list[CheckResult]:
    mask = workspace.access.mask
    return [
        replace(each, title=mask(each.title), message=mask(each.message), file=mask(each.file))
        for each in results
    ]


async def _run(
    start: Start,
    wanted: Sequence[CheckRequest],
    pictures: Path,
    on_start: OnStart,
) -> list[CheckResult]:
    refusals = [_refusal(each) for each in wanted]
    runs = [
        CheckRun(each.name, each.checks.files, each.without_input, each.blind)
        for each, refusal in zip(wanted, refusals, strict=True)
        if refusal is None
    ]
    results = []
    try:
        if runs:
            session, target = await start()
            results = await session.check(target, runs, pictures, on_start)
    except StudioError as error:
        if error.code not in GAME_FAULTS:
            raise
        results = [CheckResult(run.name, run.name, False, error.message) for run in runs]
    return [refusal or results.pop(0) for refusal in refusals]


def _refusal(wanted: CheckRequest) -> CheckResult | None:
    for path in wanted.checks.too_big.intersection(wanted.checks.source_of(wanted.name)):
        message = f"The file is over the limit of {MAX_FILE_BYTES >> 10} KiB."
        return CheckResult(wanted.name, wanted.name, False, message, f"{CHECKS_FOLDER}/{path}", 1)
    return None
