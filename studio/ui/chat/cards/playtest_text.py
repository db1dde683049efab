"""Words for a play-test and its checks. They never claim more than was seen."""

from typing import NamedTuple

from studio.base.records import events
from studio.base.records.checks import ChangedCheck, CheckResult
from studio.base.records.playtest import Report
from studio.base.text import one_line

STARTS = "It starts without errors"
NOT_CHECKED = "How it plays was not checked."
ASK_FOR_CHECKS = "Add a check for each thing that I have asked for, to prove that it works."

_REACHED = {True: "Got into play", False: "Found no way into play", None: ""}
_ANSWERS = {True: "Reacts to input", False: "No reaction to input", None: ""}


class Verdict(NamedTuple):
    words: str
    tone: str
    """Only passing checks earn "good"."""


def verdict_of(played: events.Playtested) -> Verdict:
    checks = played.checks
    total, failed = len(checks.results), sum(not each.ok for each in checks.results)
    if played.new:
        return Verdict("Play-test found a problem", "bad")
    if failed:
        words = "Its one check failed" if total == 1 else f"{failed} of {total} checks failed"
        return Verdict(words, "bad")
    if played.older or not played.report.ok:
        return Verdict("Play-test found a problem", "warning")
    has_doubts = played.report.warnings or not all(each.earlier_passes for each in checks.changed)
    if not total:
        return Verdict(STARTS, "warning" if has_doubts else "")
    words = f"{count(total, 'check')} passed"
    if checks.changed:
        words += f", {len(checks.changed)} changed"
    return Verdict(words, "warning" if has_doubts else "good")


def has_faults(played: events.Playtested) -> bool:
    return bool(played.new or played.older or not played.report.ok or failed_checks(played))


def what_was_seen(report: Report) -> list[str]:
    """List how far a play-test that met no fault got."""
    seen = [_REACHED[report.reached_play] or _ANSWERS[report.responds_to_input]]
    if report.scenes:
        seen.append(f"Opened {count(len(report.scenes), 'scene')}")
    if report.phone_picture:
        seen.append("Tried a phone")
    if report.fps:  # A Godot game's is not measured.
        seen.append(f"{report.fps:.0f} fps")
    return [*filter(None, seen)]


def summary_of(played: events.Playtested | None) -> Verdict:
    """Sum up a version of the game in one line."""
    if played is None:
        return Verdict("This version was not play-tested.", "")
    words, tone = verdict_of(played)
    return Verdict(f"{words}." if played.checks.results else f"{words}. {NOT_CHECKED}", tone)


def ending_of(turn: events.TurnFinished) -> str:
    """Say how a completed turn left the game, with no text from the game or the model."""
    checks = turn.checks
    if turn.playtest_ok is False:
        words = ", but the game has a fault."
    elif checks.failed:
        words = f", but {count(len(checks.failed), 'check')} failed."
    elif checks.passed:
        words = f". {count(len(checks.passed), 'check')} passed."
    else:
        words = f". {STARTS}. {NOT_CHECKED}" if turn.playtest_ok else "."
    changed = f" It changed {count(len(checks.changed), 'check')}." if checks.changed else ""
    return f"The agent has finished{words}{changed}"


def what_to_fix(played: events.Playtested) -> list[str]:
    """List the findings for the agent, the newest faults first."""
    failures = [fault_of(each) for each in failed_checks(played)]
    return [*played.new, *failures, *played.older, *(w.message for w in played.report.warnings)]


def failed_checks(played: events.Playtested) -> list[CheckResult]:
    """List the checks that failed, led by those that this turn broke."""
    failed = (each for each in played.checks.results if not each.ok)
    return sorted(failed, key=lambda each: each.name not in played.checks.broken)


def fault_of(result: CheckResult) -> str:
    place = f" ({result.file}, line {result.line})" if result.file else ""
    return f"The check “{result.title}” ({result.name}) fails: {result.message}{place}"


def change_of(check: ChangedCheck, title_now: str) -> str:
    """Say what the turn did to a check, and how its earlier version fares."""
    if check.removed:
        outcome = "still pass" if check.earlier_passes else "now fail"
        return f"The agent removed this check. It would {outcome}."
    title = "" if check.title == title_now else f", “{shortened(check.title, 80)}”,"
    outcome = "still passes" if check.earlier_passes else "now fails"
    return f"The agent edited this check. The earlier version{title} {outcome}."


def count(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"


def shortened(text: str, length: int) -> str:
    text = one_line(text)
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
