"""Carries out the host's orders, in the player's own process."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from studio.base.records.checks import CheckResult, CheckRun
from studio.base.records.play import StepResult
from studio.base.records.playtest import GameError
from studio.runtimes.web.driver.pictures import as_png
from studio.runtimes.web.driver.run_check import run_check
from studio.runtimes.web.driver.tab import Crashed, Frozen, StepFailed, Tab, TabSettings
from studio.runtimes.web.player.protocol import (
    CheckAnswer,
    CheckOrder,
    Findings,
    Job,
    Order,
    PlaytestOrder,
    ReplayOrder,
    StepAnswer,
    StepOrder,
)
from studio.runtimes.web.player.stepped_game import SteppedGame
from studio.runtimes.web.playtest.browser.run import run_playtest
from studio.runtimes.web.preview.entry_page import has_page
from studio.runtimes.web.preview.fence import ProxyAddress
from studio.runtimes.web.preview.qt.environment import fence_proxy
from studio.runtimes.web.preview.server import PreviewServer

MAX_RUNS = 3  # Vite reloads the page when it first meets a package, and may meet more then.

_T = TypeVar("_T")


async def serve(
    folder: Path, job: Job, egress: ProxyAddress | None, orders: BinaryIO, answers: BinaryIO
) -> None:
    if not job.source.ports and not has_page(folder, job.source):
        raise FileNotFoundError("The sandbox hides the game's page.")
    server = await PreviewServer.start(
        folder, "0", source=job.source, reach=job.reach, egress=egress
    )
    fence_proxy().admit(server)
    game, decoder = SteppedGame(server), msgspec.json.Decoder(Order)
    while line := await asyncio.to_thread(orders.readline):
        answers.write(msgspec.json.encode(await _answer(server, game, decoder.decode(line))))
        answers.write(b"\n")
        answers.flush()


async def _answer(server: PreviewServer, game: SteppedGame, order: Order) -> object:
    if isinstance(order, StepOrder):
        return await game.step(order.step)
    if isinstance(order, ReplayOrder) and game.is_on_the_way_to(order):
        return await game.replay_further(order)
    game.close()
    if fault := await server.check_page():
        return _without_a_page(order, fault)
    if isinstance(order, PlaytestOrder):
        return await _until_settled(server, lambda: run_playtest(server, order))
    if isinstance(order, CheckOrder):
        return await _until_settled(server, lambda: _check(server, order))
    if isinstance(order, ReplayOrder):
        return await _until_settled(server, lambda: game.start_replay(order))
    return await _until_settled(server, lambda: game.start(order.device))


def _without_a_page(order: Order, fault: GameError) -> object:
    if isinstance(order, PlaytestOrder):
        return Findings(True, False, None, 0, (fault,), (), (), (), ())
    if isinstance(order, CheckOrder):
        return CheckAnswer(CheckResult(order.name, order.name, False, fault.message), ())
    return StepAnswer(StepResult(0, fault, is_over=True), ())


async def _until_settled(server: PreviewServer, run: Callable[[], Awaitable[_T]]) -> _T:
    """Run again if the dev server reloaded the page meanwhile."""
    for _ in range(MAX_RUNS):
        reloads = server.reloads
        answer = await run()
        if server.reloads == reloads:
            break
    return answer


async def _check(server: PreviewServer, order: CheckOrder) -> CheckAnswer:
    settings = TabSettings(
        without_input=order.without_input, blind=order.blind, film_from=order.film_from
    )
    with contextlib.closing(Tab(server, settings)) as tab:
        result = await run_check(tab, server, CheckRun(order.name, order.files))
        pictures = [each.picture for each in tab.screenshots]
        if not result.ok and tab.can_show_game:
            with contextlib.suppress(Frozen, Crashed, StepFailed):
                pictures.append((await tab.look()).picture)
    return CheckAnswer(result, tuple(map(as_png, pictures)))
