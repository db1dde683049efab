"""What the reading of a piece of shell gives, and the limits on that work."""

from dataclasses import dataclass, field
from typing import NamedTuple

MAX_LENGTH = 128 * 1024  # Linux takes no longer argument, so `sh -c` could not run it.
MAX_DEPTH = 32  # Of substitutions and wrappers. Real commands stay under 6.
MAX_STEPS = 30_000  # About one for each word, quote or expansion. Keeps the worst case brief.


class LimitExceeded(Exception):
    """The command is past a limit."""


class UnreadableScript(Exception):
    """The text is not valid shell from here on."""


class DashStops(Exception):
    """Syntax that only bash has. Dash reports an error here, and runs nothing more."""


class Budget:
    """The steps and the depth left for all the readings of one command. `with` goes one deeper."""

    def __init__(self) -> None:
        self._steps, self._depth = MAX_STEPS, 0

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise LimitExceeded

    def __enter__(self) -> None:
        self.spend()
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise LimitExceeded

    def __exit__(self, *_: object) -> None:
        self._depth -= 1


@dataclass
class Redirect:
    descriptor: str
    operator: str
    target: str
    """For a here-document or a here-string, its text."""

    @property
    def is_text(self) -> bool:
        return self.operator.startswith("<<")

    @property
    def is_input(self) -> bool:
        return not self.descriptor.strip("0") if self.descriptor else self.operator[0] == "<"

    @property
    def opens_file(self) -> bool:
        copies = self.operator.endswith("&") and self.target in ("0", "1", "2", "-")
        return not (self.is_text or copies or self.target == "/dev/null")


@dataclass
class SimpleCommand:
    """One program call. It has no words if it only assigns or redirects."""

    words: list[str] = field(default_factory=list)
    assignments: list[str] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    spelling: list[str] = field(default_factory=list)
    """Its assignments and words, with the computed ones as they were typed."""
    piped_from: "SimpleCommand | None" = None

    @property
    def is_empty(self) -> bool:
        return not (self.spelling or self.redirects)


@dataclass
class ShellScript:
    commands: list[SimpleCommand] = field(default_factory=list)
    """Every command, also those inside substitutions, functions and loops."""
    loose_words: list[str] = field(default_factory=list)
    """The words of `for`, `case`, `[[` and arrays, which belong to no command."""
    substitutes: bool = False
    expands: bool = False
    defines: bool = False
    """It may set a variable or a function other than by an assignment."""
    needs_dash_reading: bool = False
    is_readable: bool = True
    is_grammatical: bool = True


class Finding(NamedTuple):
    decision: str
    reason: str
