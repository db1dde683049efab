"""What can be wrong with a machine, and what mends it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from studio.base.needs import Need
from studio.base.sign_in_prompt import SignInPrompt
from studio.sandbox import SetupProblem

STILL_WORKS = "You can still open, play, rewind and export games."
WEAK_SANDBOX, RESTART_PENDING = "preview_sandbox_weak", "preview_restart_pending"
TOLERABLE = ("node_too_old", WEAK_SANDBOX, RESTART_PENDING)
"""The problems that block nothing once the creator has answered Later."""

Depth = Literal["quick", "last", "thorough"]
"""How an agent is checked. `quick` is for before a turn, which itself tries the quota; `last` also
reports a quota that the last turn found used up; `thorough` trusts nothing that was learnt."""


class Progress(NamedTuple):
    text: str
    done: float | None = None
    """The share that is done, from 0 to 1, if that is known."""
    sign_in: SignInPrompt | None = None
    """What the creator has to do meanwhile."""


ReportProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Remedy:
    """One way to fix a problem. With neither `command` nor `action`, the label is advice."""

    label: str
    command: tuple[str, ...] = ()
    """A fixed argv. No game, model or typed text has a say in it."""
    administrator: bool = False
    action: Callable[[ReportProgress], Awaitable[None]] | None = None
    """What the studio does itself, in place of a command. Can be canceled; raises StudioError."""
    about: str = ""
    """What an action will do, shown before the click."""


@dataclass(frozen=True)
class Problem:
    need: Need
    code: str
    title: str
    """The problem in a few words, without a full stop."""
    detail: str
    """Why it matters, and what still works."""
    remedies: tuple[Remedy, ...] = ()
    evidence: str = ""


def from_sandbox(problem: SetupProblem) -> Problem:
    remedies = tuple(Remedy(fix.label, fix.command, fix.administrator) for fix in problem.fixes)
    return Problem(
        "sandbox", problem.code, problem.title, problem.detail, remedies, problem.evidence
    )
