"""`studio check`: runs a game's checks in the sandbox, and prints their results."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import msgspec

from studio.base.paths import data_folder
from studio.base.records.checks import CheckReport
from studio.cli.commands.playtest import game_to_play
from studio.cli.terminal import run_until_stopped, without_controls, write_out
from studio.runtimes.check_text import describe_checks
from studio.workspace.checks.running import check_game


def run(arguments: argparse.Namespace) -> int:
    return run_until_stopped(_run(arguments))


async def _run(arguments: argparse.Namespace) -> int:
    report = await _check(arguments.folder, arguments.names)
    if arguments.json:
        write_out(msgspec.json.encode(report) + b"\n")
    else:
        pictures = (f"Picture: {path}" for check in report.checks for path in check.pictures)
        lines = [describe_checks(report.checks), *pictures]
        write_out(without_controls("\n".join(lines)).encode(errors="replace") + b"\n")
    return 0 if report.ok else 1


async def _check(folder: Path, names: Sequence[str]) -> CheckReport:
    async with game_to_play(folder) as workspace:
        pictures = data_folder("playtests", workspace.game.id, "checks")
        return await check_game(workspace, names, pictures)
