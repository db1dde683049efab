"""What a self-test found, as a tester can send it on.

Invariant: no text from here holds a key, a password or the path of the user's home folder.
"""

import platform
from collections.abc import Sequence
from typing import Literal

import msgspec

from studio import __version__
from studio.setup.report import bug_report

Status = Literal["running", "passed", "failed", "not_tried"]

STEPS = {
    "sandbox": "The sandbox",
    "browser": "The game’s browser",
    "turn": "A turn",
    "playtest": "A play-test",
    "rewind": "A rewind",
    "export": "An export",
    "claude": "Claude Code",
    "codex": "Codex",
    "opencode": "OpenCode",
}
STOP_FILE = "stop"
"""Making this in the throw-away folder stops the test."""

_WORDS: dict[Status, str] = {
    "running": "running…",
    "passed": "passed",
    "failed": "FAILED",
    "not_tried": "not tried",
}


class StepResult(msgspec.Struct, frozen=True):
    step: str
    status: Status
    detail: str = ""
    seconds: float = 0

    def __str__(self) -> str:
        took = f" in {self.seconds:.1f} s" if self.seconds else ""
        end = "" if self.status == "running" else f". {self.detail}"
        return f"{STEPS[self.step]}: {_WORDS[self.status]}{took}{end}"


def has_passed(results: Sequence[StepResult]) -> bool:
    return len(results) == len(STEPS) and all(each.status != "failed" for each in results)


def verdict(results: Sequence[StepResult]) -> str:
    return "The self-test passed." if has_passed(results) else "The self-test failed."


def as_text(results: Sequence[StepResult]) -> str:
    return bug_report([], "\n".join([*map(str, results), "", verdict(results)]))


def as_fields(results: Sequence[StepResult]) -> dict[str, object]:
    """Return what `studio doctor --self-test --json` prints."""
    return {
        "passed": has_passed(results),
        "version": __version__,
        "system": platform.platform(),
        "steps": msgspec.to_builtins(results),
    }
