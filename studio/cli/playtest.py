"""`studio playtest`"""

import argparse
import asyncio
import contextlib
from pathlib import Path

import msgspec

from studio.base.paths import data_folder
from studio.base.playtest import Report
from studio.cli.terminal import harmless, on_stop_signal, write_out
from studio.games.library import Library
from studio.games.sandboxing import sandbox_for_game
from studio.preview.playtest import describe, playtest


def run(arguments: argparse.Namespace) -> int:
    return asyncio.run(_run(arguments))


async def _run(arguments: argparse.Namespace) -> int:
    task, signals = asyncio.create_task(_play(arguments.folder)), []

    def stop(number: int) -> None:
        signals.append(number)
        task.cancel()

    on_stop_signal(stop)
    await asyncio.wait([task])
    if task.cancelled():
        return 128 + signals[0]
    report = task.result()
    if arguments.json:
        write_out(msgspec.json.encode(report) + b"\n")
    else:
        lines = [describe(report), *(f"Picture: {path}" for path in report.screenshots)]
        write_out(harmless("\n".join(lines)).encode(errors="replace") + b"\n")
    return 0 if report.ok else 1


async def _play(folder: Path) -> Report:
    with contextlib.closing(Library()) as library:
        game, games = library.open(folder), library.games()
    async with await sandbox_for_game(game.folder, games) as sandbox:
        return await playtest(sandbox, game.folder, data_folder("playtests", game.id, "latest"))
