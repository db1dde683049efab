"""The game that the agent plays step by step, in the player's own process."""

import asyncio
import json
from collections.abc import Awaitable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.play import SCREENS, Device, Step, StepResult
from studio.base.records.playtest import GameError
from studio.base.records.recording import Recording
from studio.runtimes.playing.steps import STEP_SECONDS, order_of
from studio.runtimes.web.driver.pictures import as_png, looks_like
from studio.runtimes.web.driver.tab import Crashed, Frozen, StepFailed, Tab, TabSettings
from studio.runtimes.web.player.protocol import ReplayOrder, StepAnswer
from studio.runtimes.web.preview.server import PreviewServer
from studio.runtimes.web.recorded_play import unpack

_TAKE_NO_TIME = ("state", "picture", "evaluate")
_UNTOLD_SECONDS = 3  # A tab whose page has frozen knows the game's time to within this.

_T = TypeVar("_T")


class SteppedGame:
    def __init__(self, server: PreviewServer) -> None:
        self._server = server
        self._tab: Tab | None = None
        self._told: set[object] = set()
        self._replayed: ReplayOrder | None = None

    def close(self) -> None:
        if self._tab:
            self._tab.close()
        self._tab, self._told, self._replayed = None, set(), None

    async def start(self, device: Device) -> StepAnswer:
        self.close()
        self._tab = tab = Tab(self._server, TabSettings())
        answer = await self._observe(tab, tab.load(SCREENS[device]))
        self._server.live_updates = False  # The game stays as it was loaded.
        return answer

    async def step(self, step: Step) -> StepAnswer:
        if (tab := self._tab) is None:
            failure = GameError("The game is not running.", "", 0)
            return StepAnswer(StepResult(0, failure, is_over=True), ())
        if step.do not in _TAKE_NO_TIME:
            self._replayed = None
        return await self._observe(tab, tab.order(*order_of(step)), step.do == "evaluate")

    def is_on_the_way_to(self, order: ReplayOrder) -> bool:
        """Whether the game is in this order's recording, and has not passed its moment."""
        last = self._replayed
        if last is None or last.recording != order.recording:
            return False
        return 0 < last.seconds_before_end >= order.seconds_before_end

    async def start_replay(self, order: ReplayOrder) -> StepAnswer:
        self.close()
        try:
            unpack(order.recording)
        except StudioError as error:
            return StepAnswer(StepResult(0, GameError(error.message, "", 0), is_over=True), ())
        self._tab = Tab(self._server, TabSettings())
        self._tab.find_recording = lambda name: order.recording
        answer = await self.replay_further(order)
        self._server.live_updates = False
        return answer

    async def replay_further(self, order: ReplayOrder) -> StepAnswer:
        """Play up to the order's moment. At the end, say whether that is the recorded one."""
        tab, recording, matches = self._tab, order.recording, None
        assert tab is not None

        async def play() -> None:
            nonlocal matches
            try:
                await tab.order("replay", "", order.seconds_before_end)
            except (Frozen, Crashed):
                is_there = tab.game_seconds > recording.seconds - _UNTOLD_SECONDS
                matches = recording.ending != "running" and is_there
                raise
            if not order.seconds_before_end:
                matches = await _ends_alike(tab, recording)

        self._replayed = order
        answer = await self._observe(tab, play())
        return replace(answer, result=replace(answer.result, replay_matches=matches))

    async def _observe(
        self, tab: Tab, work: Awaitable[object], has_value: bool = False
    ) -> StepAnswer:
        """Wait for the work, and say how the game stands after it."""
        failure, value, seen = None, None, None
        try:
            async with asyncio.timeout(STEP_SECONDS):
                try:
                    given = await work
                    value = json.dumps(given, ensure_ascii=False) if has_value else None
                except StepFailed as failed:
                    failure = failed.error
                seen = await tab.order("observe")
        except StepFailed as failed:
            failure = failed.error
        except Frozen:
            failure = GameError("The game froze, as it does in an endless loop.", "", 0)
        except Crashed as crash:
            failure = GameError(f"The page crashed: {crash}.", "", 0)
        except TimeoutError:
            failure = GameError(f"The step took over {STEP_SECONDS} s of real time.", "", 0)
        about, found = seen or {}, tab.findings
        result = StepResult(
            game_seconds=tab.game_seconds,
            failure=failure,
            is_over=seen is None,
            value=value,
            state=about.get("state"),
            state_problem=about.get("stateProblem", ""),
            text=about.get("text", ""),
            scenes=tuple(about.get("scenes", ())),
            errors=self._new(await found.errors()),
            logged=self._new(await found.logged()),
            missing=self._new(found.missing.items),
            blocked=self._new(found.blocked.items),
        )
        pictures = tuple((each.label, as_png(each.picture)) for each in tab.screenshots)
        tab.screenshots.clear()
        if result.is_over:
            self.close()
        return StepAnswer(result, pictures)

    def _new(self, items: Sequence[_T]) -> tuple[_T, ...]:
        new = tuple(item for item in items if item not in self._told)
        self._told.update(new)
        return new


async def _ends_alike(tab: Tab, recording: Recording) -> bool:
    """Compare a game that still runs with a recording's end: by state, or else by picture."""
    if recording.ending != "running":
        return False
    if recording.state is not None:
        return bool(await tab.order("replayedState") == recording.state)
    return looks_like((await tab.look()).picture, recording.small_picture)
