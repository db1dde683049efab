"""What a game shows and says of itself at one moment, and what that means."""

import json
import re
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

Point = tuple[float, float]
"""Each from 0 to 1 across the screen."""
Phase = Literal["menu", "play", "ended"]

_PHASE_KEYS = ("screen", "phase", "mode", "state", "scene", "status")
_PHASES: dict[Phase, re.Pattern[str]] = {
    "menu": re.compile(r"title|(main|start)?menu|start|intro|loading|splash"),
    "play": re.compile(r"play(ing)?|(in)?game(play)?|running|level"),
    "ended": re.compile(r"lost|lose|(game)?over|dead|died|defeat|won|win|victory|end(ed)?"),
}
_ENDING = re.compile(
    r"\W*(game ?over|you (died|lose|lost|fell|crashed|won|win))\s*($|[^\w\s])", re.I
)
_PAUSED = re.compile(r"\W*(game )?paused\b", re.I)
_LIVES_KEYS = ("lives", "hearts", "health", "hp")
_LIVES = re.compile(r"\b(?:lives|hearts)\W{0,3}(\d{1,3})\b", re.I)


class Control(Struct, frozen=True):
    kind: Literal["button", "field", "piece", "drawn", "shape"]
    """A piece can be dragged. Drawn text and a shape in the picture may or may not be buttons."""
    label: str
    at: Point
    index: int | None = None
    """Its place among the page's controls."""


class View(Struct, frozen=True, rename="camel", dict=True):
    """The answer to the order `survey`."""

    lines: list[str]
    has_canvas: bool
    is_locked: bool
    """Whether the game has locked the pointer."""
    scroll: float | None
    """How far down the page is scrolled, if it scrolls."""
    controls: list[Control]
    state: str = "null"
    state_problem: str = ""

    @cached_property
    def values(self) -> dict[str, Any]:
        state = json.loads(self.state)
        return state if isinstance(state, dict) else {}

    @cached_property
    def screen_name(self) -> str:
        names = (self.values.get(key) for key in _PHASE_KEYS)
        return next((name for name in names if isinstance(name, str)), "")

    @cached_property
    def phase(self) -> Phase | None:
        """Tell where the game is by its state, or else by its text. None if neither says."""
        if any(self.values.get(key) is True for key in ("gameOver", "over", "dead")):
            return "ended"
        name = re.sub(r"[^a-z]|screen$|scene$", "", self.screen_name.lower())
        for phase, pattern in _PHASES.items():
            if pattern.fullmatch(name):
                return phase
        return "ended" if any(map(_ENDING.match, self.lines)) else None

    @property
    def is_paused(self) -> bool:
        return any(map(_PAUSED.match, (self.screen_name, *self.lines)))

    @cached_property
    def lives(self) -> float | None:
        for key in _LIVES_KEYS:
            if isinstance(count := self.values.get(key), int | float):
                return count
        text = "\n".join(self.lines)
        if found := _LIVES.search(text):
            return int(found[1])
        return text.count("♥") + text.count("❤") or None

    @cached_property
    def hero_y(self) -> float | None:
        for owner in (self.values.get("player"), self.values.get("hero"), self.values):
            if isinstance(owner, dict) and isinstance(y := owner.get("y"), int | float):
                return y
        return None

    @cached_property
    def words(self) -> frozenset[str]:
        """The lines' letters, which a changing score leaves alone."""
        return frozenset(filter(None, (re.sub(r"[\W\d]", "", line) for line in self.lines)))
