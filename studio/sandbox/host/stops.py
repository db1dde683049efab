"""The violations that say why the sandbox ended a run."""

from collections.abc import Iterable

from ..results import Violation

LIMIT_KINDS = ("memory", "processes", "disk")


def why_stopped(violations: Iterable[Violation]) -> list[str]:
    """List the sentences on a limit that the run passed, or on a protection that ended it."""
    return [each.detail for each in violations if each.kind in (*LIMIT_KINDS, "protection")]
