"""Plays a game by itself or with given moves, and reports on it."""

import asyncio
import contextlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from studio.base.records.play import SCREENS
from studio.base.records.playtest import (
    MAX_SCENE_PICTURES,
    MAX_SCENES,
    GameError,
    Move,
    PlayWarning,
    Report,
)
from studio.base.text import one_line
from studio.runtimes.godot.playtest import autoplay
from studio.runtimes.godot.playtest.script import Script, take_picture
from studio.runtimes.godot.probed_game import GameOver, Picture, ProbedGame, probed
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.playing.answers import clean_error, keep_any_size
from studio.runtimes.playing.moves import check_moves
from studio.sandbox.host.cancellation import uninterrupted

_SPLASH_SECONDS = 8  # Of the game's time, for a flat screen to give way.
_SCENES_SECONDS = 40  # Of real time, for all scenes.
_NO_PICTURES = (
    "The game ran without a display, which this computer’s sandbox lacks, so nothing was seen: "
    "only its errors, state and text."
)


async def playtest(target: GodotTarget, pictures: Path, moves: Sequence[Move] = ()) -> Report:
    """Play the game, and save the pictures in `pictures`. Raises StudioError."""
    check_moves(moves)
    async with probed(target, "desktop", reseeds=True) as game:
        test = _Playtest(game)
        with test.until_it_ends():
            await test.play(moves)
        comparing = asyncio.create_task(test.compare(target))
        try:
            with test.until_it_ends():
                await test.look_further()
            await comparing
        finally:
            comparing.cancel()
            await uninterrupted(asyncio.wait([comparing]))
    return await test.report(pictures, is_exploring=not moves)


class _Playtest:
    def __init__(self, game: ProbedGame) -> None:
        self._game, self._script = game, Script(game)
        self._responds: bool | None = None
        self._has_played = self._is_frozen = self._is_over = False
        self._offered: list[str] | None = None
        """The game's scenes, once it has been explored."""
        self._in_play: bool | None = None
        self._shots: list[Picture] = []
        self._scene_shots: list[Picture] = []
        self._phone_shots: list[Picture] = []
        self._scenes: list[str] = []
        self._warnings: dict[str, str] = {}

    @property
    def is_blank(self) -> bool:
        """Whether all was one flat colour, or a title gave way to one."""
        played = self._shots[1:] or self._shots
        return len({each.digest for each in played}) == 1 and played[0].is_flat

    async def play(self, moves: Sequence[Move]) -> None:
        if await self._script.do("load_game"):
            await (self._play_moves(moves) if moves else self._explore())

    async def compare(self, target: GodotTarget) -> None:
        """Find out, in a second Godot, whether the input made a difference."""
        if self._has_played and self._shots and not self.is_blank:
            with contextlib.suppress(GameOver):
                self._responds = await self._script.responds(target)

    async def look_further(self) -> None:
        """Visit the scenes and try a phone, if it has explored. Then load every file."""
        if self._is_over:
            return
        if self._offered is not None:
            await self._game.order("wait", 3)
            await self._visit(self._offered)
            if self._shots and not self.is_blank:
                await self._game.order("resize", *SCREENS["phone"][:2])
                self._phone_shots += filter(None, [await take_picture(self._game)])
        await self._game.order("load_all")

    @contextlib.contextmanager
    def until_it_ends(self) -> Iterator[None]:
        """Note it for the report if the game freezes, crashes or quits in the block."""
        try:
            yield
        except GameOver as over:
            self._is_over = True
            if over.cause in ("frozen", "slow"):
                self._is_frozen = True
            elif over.cause == "quit" and self._shots:
                self._warnings["ends_by_itself"] = "The game closed itself while it was played."
            else:
                self._game.errors.append(GameError(over.message, "", 0))

    async def report(self, folder: Path, *, is_exploring: bool) -> Report:
        game, shots = self._game, [*self._shots, *self._scene_shots, *self._phone_shots]
        paths = await keep_any_size([each.png for each in shots], folder)
        if is_exploring and self._in_play is None and self._responds:
            self._in_play = True
        return Report(
            ok=not (self.is_blank or self._is_frozen or game.errors),
            blank=self.is_blank,
            frozen=self._is_frozen,
            responds_to_input=None if self._in_play is False and self._responds else self._responds,
            fps=0,  # Only pictures are drawn, so it was not measured.
            errors=tuple(map(clean_error, game.errors)),
            missing=tuple(map(one_line, game.missing)),
            blocked=(),
            screenshots=paths[: len(self._shots)],
            logged=tuple(map(clean_error, game.logged)),
            reached_play=self._in_play,
            scenes=tuple(map(one_line, self._scenes)),
            warnings=tuple(
                PlayWarning(code, one_line(text)) for code, text in self._warnings.items()
            ),
            scene_pictures=paths[len(self._shots) :][: len(self._scene_shots)],
            phone_picture=paths[-1] if self._phone_shots else "",
        )

    async def _look(self) -> None:
        if picture := await self._script.look():
            self._shots.append(picture)
        else:
            self._warnings["no_pictures"] = _NO_PICTURES

    async def _play_moves(self, moves: Sequence[Move]) -> None:
        await self._script.look()
        self._script.begin_play()
        for number, move in enumerate(moves, 1):
            if move.click:
                await self._script.do("move", move.click)
            held = [*move.keys, *["MouseLeft"] * bool(move.click)]
            await self._script.do("press", held, move.seconds)
            if move.picture or number == len(moves):
                await self._look()
        self._has_played = any(move.keys or move.click for move in moves)

    async def _explore(self) -> None:
        await self._script.do("wait", 0.25)
        await self._look()
        for _ in range(_SPLASH_SECONDS // 2):
            if self._shots and self._shots[-1].is_flat:
                self._shots.clear()
                await self._script.do("wait", 2)
                await self._look()
        title_at = self._game.frames
        entered = await autoplay.enter(self._script)
        if self._game.frames != title_at:
            await self._script.look()  # Two runs are compared from here on.
        self._script.begin_play()
        views = [entered.view]
        for number, orders in enumerate(autoplay.ROUNDS):
            pointing = autoplay.pointer_orders(views[-1]) if number else []
            for verb, *arguments in (*orders, *pointing):
                await self._script.do(str(verb), *arguments)
            await self._look()
            views.append((last := await self._game.survey()).view)
        self._has_played = True
        if any(view.phase == "play" or view.is_locked for view in views):
            self._in_play = True
        elif all(map(autoplay.is_menu, views)):
            self._in_play = False
        if problem := last.view.state_problem:
            self._warnings["bad_state"] = f"The game’s state cannot be read: {problem}"
        self._offered = list(dict.fromkeys([*entered.scenes, *last.scenes]))[:MAX_SCENES]

    async def _visit(self, scenes: list[str]) -> None:
        game, ends = self._game, time.monotonic() + _SCENES_SECONDS
        for name in scenes:
            if time.monotonic() > ends:
                break
            known = len(game.errors)
            if name not in (await game.survey()).scenes:  # The node that offered it has gone.
                await game.order("reload")
            if not (await game.order("scene", name)).failure:
                self._scenes.append(name)
                await game.order("press", ["ArrowRight", "KeyD"], 0.5)
                if len(self._scenes) <= MAX_SCENE_PICTURES:
                    await self._look_at_scene(name)
                await game.order("press", "Space", 0.5)
            game.errors[known:] = [
                replace(each, message=f"In the scene “{name[:60]}”: {each.message}")
                for each in game.errors[known:]
            ]

    async def _look_at_scene(self, name: str) -> None:
        picture = await take_picture(self._game)
        if picture and picture.is_flat:
            await self._game.order("wait", 2)
            picture = await take_picture(self._game)
        if picture and picture.is_flat:
            self._warnings["blank_scene"] = f"The scene “{name[:60]}” shows only a flat colour."
        self._scene_shots += filter(None, [picture])
