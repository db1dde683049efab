"""What the sandbox reports."""

from dataclasses import dataclass
from typing import Literal

ViolationKind = Literal[
    "network",
    "read",
    "write",
    "quarantine",
    "memory",
    "protection",
    "overruled",
    "processes",
    "disk",
]


@dataclass(frozen=True)
class Violation:
    """Something that the sandbox stopped or undid. `detail` is a sentence for a person or model."""

    kind: ViolationKind
    target: str
    detail: str
    quarantine_id: str | None = None


@dataclass(frozen=True)
class RunResult:
    exit_code: int
    """As a shell reports it: 127 for a program that cannot be started, 128 + n after signal n."""
    signal: int | None
    stdout: str
    stderr: str
    duration: float
    timed_out: bool
    truncated: bool
    sandboxed: bool
    violations: tuple[Violation, ...]
    label: str = ""


@dataclass(frozen=True)
class Capabilities:
    backend: str
    files: bool
    network: bool
    limits: bool
    why_not: tuple[str, ...]
    """One sentence for each thing that is not enforced, or only in part, on this machine."""
