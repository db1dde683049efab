"""Where a run of "Keep improving" stands. It is stored in the chat, so that a run can go on."""

from typing import Literal

from msgspec import Struct

from studio.base.records.conversation import Usage

Ending = Literal[
    "done", "rounds", "time", "money", "tokens", "stalled", "canceled", "interrupted", "failed"
]


class GameStatus(Struct, frozen=True, omit_defaults=True):
    """What is known of the game at one checkpoint."""

    checkpoint: str = ""
    content: str = ""
    has_game: bool = False
    has_plan: bool = False
    passing: tuple[str, ...] = ()
    """The names of the checks that pass."""
    proven: tuple[str, ...] = ()
    """Titles, as are the next three: of features, and of checks that no feature names."""
    seen: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    unproven: tuple[str, ...] = ()


class SetAside(Struct, frozen=True):
    """A round whose work was taken out of the game."""

    round: int
    checkpoint: str
    """It holds that work."""
    why: str


class TesterScore(Struct, frozen=True):
    """What the tester said of some files, in numbers."""

    checkpoint: str
    content: str
    score: int
    blockers: int
    nits: int


class RunState(Struct, frozen=True, omit_defaults=True):
    id: str
    """That of the run's first turn."""
    chat: str
    """In a cloned chat, it names the original."""
    began: int
    """The `seq` after which the run's events come."""
    usage_before: Usage
    goal: str = ""
    """As the guardrails let the model read it."""
    round: int = 0
    phase: Literal["ready", "building", "testing"] = "ready"
    seconds: float = 0
    """Of work. Waiting for a limit, sleep and a closed studio do not count."""
    first: GameStatus = GameStatus()
    good: GameStatus = GameStatus()
    """The last version that broke nothing."""
    draft: str = ""
    """The checkpoint of the present round's work, while that is out of the game."""
    first_versions: dict[str, str] = {}
    """For each passing check that the run has edited, a checkpoint with its earlier version."""
    reached: tuple[str, ...] = ()
    """All that has counted as progress, so that nothing counts twice."""
    idle_rounds: int = 0
    latest: TesterScore | None = None
    best: TesterScore | None = None
    set_aside: tuple[SetAside, ...] = ()
    changed_checks: tuple[str, ...] = ()
