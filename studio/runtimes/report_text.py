"""A report in plain words, for a creator or a model."""

from collections.abc import Sequence

from studio.base.records.playtest import GameError, Report

MAX_LISTED = 10  # Of each kind; the first ones hold the cause.
MAX_ITEM = 400

_RESPONSE = {
    True: "Input changed what is on the screen.",
    False: "The keys and clicks that it tried changed nothing on the screen.",
    None: "It could not tell whether the game responds to input.",
}


def summarize(report: Report) -> str:
    """Say in one sentence how far the play-test got, and no more than it saw."""
    if not report.ok:
        return "The play-test found problems."
    if report.missing or report.blocked:
        return "It starts, but could not load all that it asked for."
    if report.reached_play:
        return "The play-test got into the game, and met no errors in a few seconds of play."
    if report.reached_play is False:
        return "It starts without errors, but the play-test found no way into play."
    return "It starts without errors."


def describe_briefly(report: Report, faults: Sequence[str]) -> str:
    """Say on one line what was wrong, or else how far the play-test got, and then its warnings."""
    parts = [*faults] or [summarize(report)]
    if not faults and report.responds_to_input is False:
        parts.append(_RESPONSE[False])
    return " ".join(" ".join([*parts, *(each.message for each in report.warnings)]).split())


def describe(report: Report) -> str:
    lines = [summarize(report)]
    if report.frozen:
        lines.append("The game froze: it stopped answering, as it does in an endless loop.")
    if report.blank:
        lines.append("The screen is blank: it shows nothing but a flat colour.")
    lines += _listed("Uncaught errors", [*map(_placed, report.errors)])
    lines += _listed("Files that the game asked for and does not have", report.missing)
    if any(path.startswith(("/", "../")) for path in report.missing):
        lines.append('A path that starts with "/" or "../" leads out of the game. Use "./".')
    lines += _listed(
        "Blocked addresses (a game can load only its own files and allowed sites)", report.blocked
    )
    lines += _listed("Logged in the console, and not fatal", [*map(_placed, report.logged)])
    lines += _listed("Warnings", [each.message for each in report.warnings])
    if report.reached_play is not False or report.responds_to_input is False:
        lines.append(_RESPONSE[report.responds_to_input])
    if report.ok and report.reached_play is None:
        lines.append("Only the pictures can show whether it got into play.")
    if report.scenes:
        lines.append(f"Scenes visited: {', '.join(name[:60] for name in report.scenes)}.")
    if report.fps and not report.frozen:
        lines.append(
            f"It ran at {report.fps:.0f} frames a second, without a graphics card. "
            "Other work on the computer lowers that."
        )
    return "\n".join(lines)


def _placed(error: GameError) -> str:
    place = f"{error.file}:{error.line}" if error.line else error.file
    return f"{place}: {error.message}" if error.file else error.message


def _listed(heading: str, items: Sequence[str]) -> list[str]:
    lines = [f"- {i if len(i) <= MAX_ITEM else i[:MAX_ITEM] + '…'}" for i in items[:MAX_LISTED]]
    if len(items) > MAX_LISTED:
        lines.append(f"- and {len(items) - MAX_LISTED} more")
    return [f"{heading}:", *lines] if lines else []
