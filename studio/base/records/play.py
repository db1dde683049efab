"""Steps of play, as the agent's tool gives them to any runtime, and what each one showed."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from studio.base.records.playtest import GameError

Device = Literal["desktop", "phone", "phone-wide", "tablet"]


class Screen(NamedTuple):
    width: int
    height: int
    touch: bool = False


SCREENS: dict[Device, Screen] = {
    "desktop": Screen(800, 600),
    "phone": Screen(390, 844, touch=True),
    "phone-wide": Screen(844, 390, touch=True),
    "tablet": Screen(820, 1180, touch=True),
}

MAX_STEP_SECONDS = 600
MAX_STEPS, MAX_PICTURES = 40, 4  # In one call of the tool.

Verb = Literal[
    "wait", "until", "press", "down", "up", "type", "click", "move", "drag", "wheel", "look",
    "touch", "gamepad", "scene", "state", "evaluate", "reload", "picture", "replay",
]  # fmt: skip
Place = Annotated[list[float], Meta(max_length=2)] | Annotated[str, Meta(max_length=200)]


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """One verb, with those of the fields that it takes."""

    do: Verb
    keys: Annotated[list[str], Meta(max_length=6)] | str = ""
    text: Annotated[str, Meta(max_length=4000, description="Up to 4000 characters.")] = ""
    at: Place = ""
    to: Place = ""
    via: Annotated[list[Annotated[list[float], Meta(max_length=2)]], Meta(max_length=40)] = []
    by: Annotated[list[float], Meta(max_length=4)] = []
    seconds: Annotated[float, Meta(ge=0, le=MAX_STEP_SECONDS)] = 0
    """0 stands for the verb's own default."""


class LabelledPicture(Struct, frozen=True):
    label: str
    path: str
    """Of a PNG file."""


class StepResult(Struct, frozen=True):
    """The game after a step. All text in it comes from the game, and is untrusted."""

    game_seconds: float
    failure: GameError | None = None
    """Why the step could not be done."""
    is_over: bool = False
    """Whether the game froze or crashed, so that it must be started again."""
    value: str | None = None
    """The JSON of what `evaluate` gave."""
    state: str | None = None
    """The JSON of the game's state, if it offers one."""
    state_problem: str = ""
    text: str = ""
    """What can be read on the screen."""
    scenes: tuple[str, ...] = ()
    errors: tuple[GameError, ...] = ()
    """Those that are new since the last step; so too the next three."""
    logged: tuple[GameError, ...] = ()
    missing: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    pictures: tuple[LabelledPicture, ...] = ()
    replay_matches: bool | None = None
    """Once a replay is over, whether it has ended as its recording did."""
