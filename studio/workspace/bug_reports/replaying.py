"""Replays a recording: for its report's verdict and pictures, or as a step of the agent's play."""

import asyncio
from pathlib import Path

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.conversation import Picture
from studio.base.records.play import Step, StepResult
from studio.base.records.playtest import GameError
from studio.base.records.recording import BugReport, Recording
from studio.base.temp_files import temporary_directory
from studio.files.threads import in_thread
from studio.runtimes.session import Player
from studio.sandbox import SandboxError
from studio.workspace.bug_reports.files import has_changed_since, read_recording
from studio.workspace.bug_reports.text import FILES_CHANGED, comparison
from studio.workspace.workspace import Workspace

PICTURED = (3, 1)  # Seconds before the end.
MAX_PICTURE_BYTES = 3 << 20  # Every provider takes that, and a message has room for several.
_LAST_MOMENT = 0.05  # A game that froze shows nothing at the end itself.


async def replay_report(workspace: Workspace, report: BugReport) -> BugReport:
    """Return the report with its verdict. Only a replay that ends the same adds pictures.

    Pictures are not taken while the creator plays, as each would cost a frame.
    """
    mask = workspace.access.mask
    try:
        session, target = await workspace.live.ready_to_play()
        async with session.player(target) as player:
            with temporary_directory() as folder:
                last, state, pictures = await _replay(player, report.recording, folder)
    except (StudioError, SandboxError) as error:
        why = error.message if isinstance(error, StudioError) else str(error)
        return replace(report, verdict="failed", failure=mask(why))
    report = replace(report, replayed_state=state and mask(state))
    if last.replay_matches:
        return replace(report, verdict="same", pictures=(*pictures, *report.pictures))
    verdict = "failed" if last.replay_matches is None else "different"
    failure = mask(last.failure.message) if last.failure else ""
    return replace(report, verdict=verdict, failure=failure)


async def replay_step(
    workspace: Workspace, player: Player, step: Step, pictures: Path
) -> tuple[StepResult, str]:
    """Do the agent's step `replay`. At the recording's end, also say how the two compare."""
    folder, restrictions = workspace.game.folder, workspace.access.restrictions()
    try:
        recording = await in_thread(
            read_recording, folder, step.text, lambda path: not restrictions.hides(folder / path)
        )
    except StudioError as error:
        standing = await player.step(Step("state"), pictures)
        return replace(standing, failure=GameError(str(error), "", 0)), ""
    result = await player.replay(recording, step.seconds, pictures)
    if result.replay_matches is None:
        return result, ""
    said = comparison(recording, matches=result.replay_matches)
    is_changed = await in_thread(has_changed_since, folder, recording)
    return result, f"{said} {FILES_CHANGED}" if is_changed else said


async def _replay(
    player: Player, recording: Recording, folder: Path
) -> tuple[StepResult, str | None, list[tuple[float, Picture]]]:
    """Return the last step's result, the last state that was seen, and the pictures."""
    state = None
    pictures: list[tuple[float, Picture]] = []
    moments = [*PICTURED, *[_LAST_MOMENT] * (recording.ending != "running")]
    for before in [*(each for each in moments if each < recording.seconds), 0]:
        result = await player.replay(recording, before, folder)
        state = result.state or state
        if result.failure or not before:
            break
        for taken in (await player.step(Step("picture"), folder)).pictures[:1]:
            data = await asyncio.to_thread(Path(taken.path).read_bytes)
            pictures.append((before, Picture("image/png", data)))
    return result, state, [each for each in pictures if len(each[1].data) <= MAX_PICTURE_BYTES]
