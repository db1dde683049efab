"""`studio playtest`: plays a game in the sandbox, and prints the report."""

import argparse
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.records.playtest import Report
from studio.cli.open_workspace import workspace_at
from studio.cli.terminal import as_typed, complain, run_until_stopped, without_controls, write_out
from studio.runtimes.report_text import describe
from studio.sandbox import Violation
from studio.workspace.live_game import GameEvent
from studio.workspace.workspace import Workspace


def run(arguments: argparse.Namespace) -> int:
    return run_until_stopped(_run(arguments))


async def _run(arguments: argparse.Namespace) -> int:
    report = await _play(arguments.folder)
    if arguments.json:
        write_out(msgspec.json.encode(report) + b"\n")
    else:
        lines = [describe(report), *(f"Picture: {path}" for path in report.screenshots)]
        for name, path in zip(report.scenes, report.scene_pictures, strict=False):
            lines.append(f"Picture of the scene “{name}”: {path}")
        if report.phone_picture:
            lines.append(f"Picture on a phone: {report.phone_picture}")
        write_out(without_controls("\n".join(lines)).encode(errors="replace") + b"\n")
    return 0 if report.ok else 1


async def _play(folder: Path) -> Report:
    async with game_to_play(folder) as workspace:
        return await workspace.live.play(data_folder("playtests", workspace.game.id, "latest"))


@contextlib.asynccontextmanager
async def game_to_play(folder: Path) -> AsyncIterator[Workspace]:
    """Open a game, print what its sandbox blocks, and say how to get packages that it lacks."""
    async with workspace_at(folder) as workspace:
        workspace.live.subscribe(_print_violation)
        try:
            yield workspace
        except StudioError as error:
            if error.code != "packages_missing":
                raise
            advice = f"Run: studio install {as_typed(folder)}"
            raise StudioError(error.message, advice, code=error.code) from None


def _print_violation(event: GameEvent) -> None:
    if isinstance(event, Violation):
        complain(event.detail)
