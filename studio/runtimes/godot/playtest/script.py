"""Plays a game while noting each order, so that the same can be played again without input."""

from typing import NamedTuple

from studio.runtimes.godot.probed_game import Picture, ProbedGame, probed
from studio.runtimes.godot.target import GodotTarget

_FAR_LARGER = 4  # Times the difference that two runs had before any input was kept back.
_LEAST_DIFFERENCE = 2.0  # The mean for each colour value, of 255.


class _Entry(NamedTuple):
    order: tuple[object, ...]
    frames: int
    picture: Picture | None = None


class Script:
    def __init__(self, game: ProbedGame) -> None:
        self.game = game
        self._entries: list[_Entry] = []
        self._play_begins = 0

    async def do(self, verb: str, *arguments: object) -> bool:
        """Give an order, and say whether it could be done."""
        before = self.game.frames
        answer = await self.game.order(verb, *arguments)
        self._entries.append(_Entry((verb, *arguments), self.game.frames - before))
        return answer.failure is None

    async def look(self) -> Picture | None:
        """Take a picture. There is none where the sandbox has no display."""
        picture = await take_picture(self.game)
        self._entries.append(_Entry(("picture",), 0, picture))
        return picture

    def begin_play(self) -> None:
        """Mark where the input begins that `responds` keeps from the game."""
        self._play_begins = len(self._entries)

    async def responds(self, target: GodotTarget) -> bool | None:
        """Play it again without that input, and say whether a picture differs. Raises GameOver."""
        before, played = self._entries[: self._play_begins], self._entries[self._play_begins :]
        is_exact, noise, has_compared = True, 0.0, False
        async with probed(target, "desktop", reseeds=True) as game:
            for entry in before:
                if not entry.picture:
                    await game.order(str(entry.order[0]), *entry.order[1:])
                elif again := await take_picture(game, is_kept=False):
                    is_exact = again.digest == entry.picture.digest
                    noise = _difference(again, entry.picture)
            for entry in played:
                if not entry.picture:
                    await game.order("wait", entry.frames / 60)
                elif again := await take_picture(game, is_kept=False):
                    has_compared = True
                    if is_exact and again.digest != entry.picture.digest:
                        return True
                    if _difference(again, entry.picture) > noise * _FAR_LARGER + _LEAST_DIFFERENCE:
                        return True
        return False if is_exact and has_compared else None


async def take_picture(game: ProbedGame, *, is_kept: bool = True) -> Picture | None:
    return next(iter((await game.order("picture", "", is_kept)).pictures), None)


def _difference(one: Picture, other: Picture) -> float:
    pairs = zip(one.small, other.small, strict=False)
    return sum(abs(a - b) for a, b in pairs) / max(1, len(one.small))
