"""The game that the agent plays step by step."""

import contextlib
from pathlib import Path

from studio.base.records.play import Device, LabelledPicture, Step, StepResult
from studio.base.records.playtest import GameError
from studio.base.records.recording import Recording
from studio.base.text import one_line
from studio.runtimes.godot.probed_game import GameOver, ProbedGame, probed
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.playing.answers import clean_step, keep_any_size
from studio.runtimes.playing.steps import NO_PICTURES, order_of

_NO_REPLAY = GameError("Play is not recorded in a Godot game, so nothing can be replayed.", "", 0)


class GodotPlayer:
    def __init__(self, target: GodotTarget) -> None:
        self._target, self._running = target, contextlib.AsyncExitStack()
        self._game: ProbedGame | None = None

    async def aclose(self) -> None:
        self._game = None
        await self._running.aclose()

    async def start(self, device: Device, pictures: Path) -> StepResult:
        await self.aclose()
        self._game = await self._running.enter_async_context(probed(self._target, device))
        return await self._observe(pictures, "load_game")

    async def step(self, step: Step, pictures: Path) -> StepResult:
        if step.do == "replay":
            return StepResult(self._game.game_seconds if self._game else 0, _NO_REPLAY)
        return await self._observe(pictures, *(["state"] if step.do == "state" else order_of(step)))

    async def replay(
        self, recording: Recording, seconds_before_end: float, pictures: Path
    ) -> StepResult:
        return await self.step(Step("replay"), pictures)

    async def _observe(self, pictures: Path, verb: str, *arguments: object) -> StepResult:
        """Give an order, and say how the game stands after it."""
        if (game := self._game) is None:
            return StepResult(0, GameError("The game is not running.", "", 0), is_over=True)
        answer = seen = None
        try:
            answer = await game.order(verb, *arguments)
            failure, seen = answer.failure, await game.survey()
        except GameOver as over:
            failure = GameError(over.message, "", 0)
            await self.aclose()
        if verb == "picture" and seen and not seen.can_draw:
            failure = NO_PICTURES
        found = StepResult(
            game_seconds=game.game_seconds,
            failure=failure,
            is_over=seen is None,
            value=answer.value if answer and verb == "evaluate" and not failure else None,
            state=seen.view.state if seen and seen.view.state != "null" else None,
            state_problem=seen.view.state_problem if seen else "",
            text="\n".join(seen.view.lines) if seen else "",
            scenes=tuple(seen.scenes) if seen else (),
            errors=tuple(game.errors),
            logged=tuple(game.logged),
            missing=tuple(game.missing),
        )
        game.errors, game.logged, game.missing = [], [], []
        shots = answer.pictures if answer else []
        paths = await keep_any_size([each.png for each in shots], pictures)
        labels = (one_line(each.label) for each in shots)
        return clean_step(found, tuple(map(LabelledPicture, labels, paths)))
