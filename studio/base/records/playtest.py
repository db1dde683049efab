"""What a play-test is told to do, and what it found. Reports are stored in chats."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_MOVES = 40
MAX_SCENES = 40
MAX_SCENE_PICTURES = 8


class Move(Struct, frozen=True):
    """Hold keys, click, or only wait. A picture is taken after the last move."""

    keys: Annotated[
        list[str],
        Meta(max_length=6, description='Held together, by KeyboardEvent.code: "Space", "KeyA".'),
    ] = []
    click: Annotated[
        list[Annotated[float, Meta(ge=0, le=1)]],
        Meta(max_length=2, description="[x, y], each from 0 to 1 across the screen."),
    ] = []
    seconds: Annotated[float, Meta(ge=0, le=10, description="How long to hold or wait.")] = 0.3
    picture: Annotated[bool, Meta(description="Also take a picture after this move.")] = False


class GameError(Struct, frozen=True):
    message: str
    file: str
    """Relative to the game; empty if unknown."""
    line: int


class PlayWarning(Struct, frozen=True):
    """Something that is probably wrong, though the game runs. It does not count against `ok`."""

    code: str
    """Such as `off_screen`; docs/reference/playtest.md lists them."""
    message: str


class Report(Struct, frozen=True):
    """What a play-test found. All text in it comes from the game, and is untrusted."""

    ok: bool
    """Not blank, not frozen, and no uncaught error."""
    blank: bool
    frozen: bool
    responds_to_input: bool | None
    """None when it could not tell."""
    fps: float
    errors: tuple[GameError, ...]
    missing: tuple[str, ...]
    blocked: tuple[str, ...]
    screenshots: tuple[str, ...]
    """Paths of PNG files, in the order taken."""
    logged: tuple[GameError, ...] = ()
    """From `console.error` and the browser's own complaints. These do not count against `ok`."""
    reached_play: bool | None = None
    """Whether it got past the titles and menus, to something that answers to input.

    None when it could not tell, or played given moves.
    """
    scenes: tuple[str, ...] = ()
    """The names of the game's scenes that it visited."""
    warnings: tuple[PlayWarning, ...] = ()
    scene_pictures: tuple[str, ...] = ()
    """Paths of PNG files of the first few `scenes`, in their order."""
    phone_picture: str = ""
    """The path of a PNG file, or empty if no phone was tried."""
