"""Checks' results in plain words, for a model or a terminal."""

from collections.abc import Mapping, Sequence

from studio.base.records.checks import CHECKS_FOLDER, ChangedCheck, CheckResult, TurnChecks


def describe_checks(results: Sequence[CheckResult]) -> str:
    if not results:
        return f"The game has no checks. They belong in its “{CHECKS_FOLDER}” folder."
    lines = [f"{sum(each.ok for each in results)} of {len(results)} checks passed."]
    for each in results:
        lines.append(f"{'Passed' if each.ok else 'FAILED'} {each.name}: {each.title}")
        lines += [] if each.ok else [f"  {why_it_failed(each)}"]
    return "\n".join(lines)


def why_it_failed(result: CheckResult) -> str:
    place = f"{result.file}:{result.line}" if result.line else result.file
    where = f"{place}, after" if place else "After"
    return f"{where} {result.game_seconds:g} s of play: {result.message}"


def describe_changed(check: ChangedCheck) -> str:
    return (
        f"The check {check.name} was {'removed' if check.removed else 'edited'} in this turn, and "
        f"its earlier version {'still passes' if check.earlier_passes else 'fails now'}. "
        "The creator is shown that."
    )


def describe_doubts(doubts: Mapping[str, str]) -> list[str]:
    return [f"The check {name} may prove little: {why}." for name, why in doubts.items()]


def describe_for_creator(checks: TurnChecks) -> list[str]:
    """Give a line for each check of a turn, and for each that the turn changed."""
    lines = [
        f"Checked: {each.title}" if each.ok else f"Check failed: {each.title}. {each.message}"
        for each in checks.results
    ]
    return lines + [
        f"Check {'removed' if each.removed else 'edited'}: {each.title}. The earlier version "
        + ("still passes." if each.earlier_passes else "fails now.")
        for each in checks.changed
    ]
