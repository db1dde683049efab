"""A game's checks, and what running them found. Results are stored in chats."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

CHECKS_FOLDER = "checks"
MAX_CHECK_PICTURES = 8
FILM_PICTURES, FILM_RATE = 40, 10  # Of a check that is filmed: in all, and in a second.


class CheckRun(NamedTuple):
    """One check to run. It need not be of the same version as the game that it plays."""

    name: str
    files: Mapping[str, str]
    """The text of each file in the checks' folder, by its path there."""
    without_input: bool = False
    """Whether its keys and clicks are kept from the game."""
    blind: bool = False
    """Whether the game's state and text are kept from it."""
    film_from: float | None = None
    """The second of the game from which it is filmed. The film replaces its own pictures."""


class CheckResult(Struct, frozen=True):
    """How one check ended. All text in it comes from the game or the check, and is untrusted."""

    name: str
    title: str
    """In the creator's words. It is the name if the check gives none."""
    ok: bool
    message: str = ""
    """Why it failed."""
    file: str = ""
    """Where it failed, relative to the game; empty if unknown."""
    line: int = 0
    game_seconds: float = 0
    pictures: tuple[str, ...] = ()
    """Paths of PNG files: those that it took, and then the screen as it failed."""
    gave_input: bool = False


class CheckReport(Struct, frozen=True):
    ok: bool
    checks: tuple[CheckResult, ...]


class ChangedCheck(Struct, frozen=True):
    """A check that a turn edited or removed, itself or in a file beside it that it uses."""

    name: str
    title: str
    """That of the earlier version."""
    removed: bool
    earlier_passes: bool
    """Whether the earlier version passes on the game as it is now."""


class TurnChecks(Struct, frozen=True):
    """The checks after the agent's work, beside those of the turn's opening checkpoint."""

    results: tuple[CheckResult, ...] = ()
    broken: tuple[str, ...] = ()
    """The names of those that passed before the turn, and fail now."""
    changed: tuple[ChangedCheck, ...] = ()


class CheckNames(Struct, frozen=True):
    """How the checks stood when a turn ended."""

    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
