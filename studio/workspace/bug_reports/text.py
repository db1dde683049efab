"""A bug report in words. The verdict is also for the creator; the rest is for the agent."""

import json
from collections.abc import Sequence

from studio.base.records.recording import MAX_MINUTES, BugReport, Gap, Recording
from studio.base.text import one_line

MAX_CONSOLE_LINES = 15

_MAX_STATE, _MAX_LINE = 1500, 200
_GAPS: dict[Gap, str] = {
    "storage": "its saved game was too large to keep",
    "database": "it saves in a database",
    "worker": "it does work in the background",
    "network": "it talks to a server",
    "frames": "part of it runs in a frame",
    "password": "what was typed as a password is not kept",
}
_TOO_LONG = (
    f"There is no replay, as the game had run too long since it loaded: at most {MAX_MINUTES} "
    "minutes are kept. To get one, reload it and play up to the bug again."
)
FILES_CHANGED = "The game’s files have changed since it was played."


def headline(report: BugReport) -> str:
    """Name the report in a few words."""
    if not report.recording.play:
        return "Bug report, no replay"
    return {
        "untried": "Bug report",
        "same": "Bug report, with replay",
        "different": "Bug report, replay differs",
        "failed": "Bug report, replay untested",
    }[report.verdict]


def verdict_of(report: BugReport, *, files_changed: bool) -> str:
    """Say on one line how far the replay can be trusted."""
    recording = report.recording
    if not recording.play:
        return _TOO_LONG if recording.is_too_long else "There is no replay: the game never began."
    if report.verdict == "untried":
        said = "The replay has not been tried yet."
    elif report.verdict == "failed":
        said = f"The replay could not be tried: {_cut(report.failure, _MAX_LINE)}"
    else:
        said = comparison(recording, matches=report.verdict == "same")
    return f"{said} {FILES_CHANGED}" if files_changed else said


def comparison(recording: Recording, *, matches: bool) -> str:
    if recording.ending != "running":
        does, do = ("freezes", "freeze") if recording.ending == "frozen" else ("crashes", "crash")
        said = f"{does} too" if matches else f"does not {do} there"
    else:
        what = "picture" if recording.state is None else "state"
        said = f"{'reaches' if matches else 'does not reach'} the same {what}"
    if matches or not recording.gaps:
        return f"The replay {said}."
    return f"The replay {said}, perhaps because {_GAPS[recording.gaps[0]]}."


def for_the_agent(
    report: BugReport, name: str, pictures: Sequence[tuple[int, float]], *, files_changed: bool
) -> str:
    """Describe a report whose recording has this name. The first line is the verdict.

    `pictures` has the number in the message of each picture, and its seconds before the end.
    """
    recording = report.recording
    ended = "" if recording.ending == "running" else f" The game had {recording.ending}."
    lines = [
        verdict_of(report, files_changed=files_changed),
        f"The creator pressed “That was a bug” after {recording.seconds:.1f} s of play.{ended}",
    ]
    if pictures:
        named = (f"{n}: {f'{s:g} s before' if s else 'that moment'}" for n, s in pictures)
        lines.append(f"Picture {'; '.join(named)}.")
    if recording.state is not None:
        lines.append(f"State: {_cut(recording.state, _MAX_STATE)}")
    if report.replayed_state not in (None, recording.state):
        lines.append(f"Last state in the replay: {_cut(report.replayed_state or '', _MAX_STATE)}")
    if report.console:
        shown = report.console[-MAX_CONSOLE_LINES:]
        lines += ["The game’s console:", *(f"> {_cut(line, _MAX_LINE)}" for line in shown)]
    if recording.play:
        step = json.dumps({"do": "replay", "text": name, "seconds": 2})
        lines += [
            f"To look, give the play tool the step {step}: it stops that long before the end.",
            f"For a check: await play.replay({json.dumps(name)}), then expect what should be true. "
            "See it fail, then fix the game.",
        ]
    return "\n".join(lines)


def _cut(text: str, room: int) -> str:
    line = one_line(text)
    return line if len(line) <= room else f"{line[: room - 1]}…"
