"""A game's plan as it is shown, and what the tester says of each wish."""

from typing import Literal

from msgspec import Struct

MAX_FEATURES = 60  # The agent and the tester read them all, in every request.
MAX_TITLE = 200

Status = Literal["todo", "unchecked", "proven", "broken", "seen"]
Verdict = Literal["seen", "broken", "not_reached"]
Aspect = Literal["difficulty", "looks", "phone"]
ASPECTS: tuple[Aspect, ...] = ("difficulty", "looks", "phone")


class FeatureState(Struct, frozen=True):
    """A feature of the plan, with its status on the game's present files."""

    id: str
    title: str
    check: str | None
    status: Status
    note: str = ""
    """Why it has that status, for the creator."""
    by_creator: bool = False
    """Whether the creator added or reworded it."""
    struck: bool = False
    is_weak: bool = False
    """Whether its check passes too easily to prove anything."""
    is_disputed: bool = False
    """Whether the tester found it broken, and nobody has seen it work since."""


class WishVerdict(Struct, frozen=True):
    """What the tester found of one wish. Its text comes from a model, and is untrusted."""

    wish: str
    verdict: Verdict
    note: str = ""
    picture: str = ""
    """The path of a PNG file that the tester took. Empty if the wish was not reached."""
    feature: str = ""
    """The id of the plan's feature, if the wish is one."""

    @property
    def as_blocker(self) -> str:
        return f"{self.wish}: {self.note or 'It is broken.'}"


class AspectVerdict(Struct, frozen=True):
    """What the tester thinks of the game as a whole, in one respect."""

    aspect: Aspect
    note: str
    picture: str
