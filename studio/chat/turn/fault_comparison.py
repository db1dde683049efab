"""What a play-test found wrong, in a form in which two versions of a game can be compared."""

from collections.abc import Hashable
from typing import NamedTuple

from studio.base.records.playtest import Report

_NO_RESPONSE = "Keys and clicks no longer change anything."


class FaultComparison(NamedTuple):
    new: tuple[str, ...]
    older: tuple[str, ...]


def needs_comparing(report: Report) -> bool:
    return bool(_listed(report)) or report.responds_to_input is False


def compare(now: Report, before: Report | None) -> FaultComparison:
    """Split a report's faults into new and older. With no game `before`, all are new."""
    found, known = _listed(now), _listed(before) if before else {}
    new = [words for key, words in found.items() if key not in known]
    if before and before.responds_to_input and now.responds_to_input is False and not new:
        new.append(_NO_RESPONSE)
    return FaultComparison(tuple(new), tuple(words for key, words in found.items() if key in known))


def _listed(report: Report) -> dict[Hashable, str]:
    """Describe each fault, under a key that stays the same when an edit only moves its line."""
    found: dict[Hashable, str] = {}
    for error in report.errors:
        place = f" ({error.file}, line {error.line})" if error.file else ""
        found.setdefault((error.message, error.file), error.message + place)
    found |= {("missing", path): f"The file {path} is missing." for path in report.missing}
    for url in report.blocked:
        address = url.partition("?")[0]  # A query often holds a time or a random number.
        found["blocked", address] = f"{address} is blocked: that site is not allowed."
    if report.frozen:
        found["frozen"] = "The game freezes."
    elif report.blank:
        found["blank"] = "The screen is blank."
    return found
