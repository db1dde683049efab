"""Describes to a model what a process or a play-test did."""

import signal
from collections.abc import Callable, Iterable
from pathlib import Path

from studio.base.records.conversation import Picture
from studio.base.records.play import MAX_PICTURES
from studio.base.records.playtest import Report
from studio.sandbox import RunResult


def fit(text: str, mask: Callable[[str], str], room: int) -> str:
    """Mask a text and then cut it, so that no secret is cut into parts that the mask misses."""
    return cut(mask(text), room)


def describe_run(run: RunResult, mask: Callable[[str], str], room: int) -> str:
    """Put a process's masked output, and how it ended, into about `room` characters."""
    stdout, stderr = mask(run.stdout).rstrip(), mask(run.stderr).rstrip()
    # Each stream is cut by itself, so that a flood on one cannot push out the other.
    errors = cut(stderr, max(room // 2, room - len(stdout)))
    output = cut(stdout, room - len(errors))
    parts = [output, errors and f"[stderr]\n{errors}", _ending(run)]
    if not output and not errors:
        parts.insert(0, "(The command printed nothing.)")
    return "\n".join(filter(None, parts))


def screenshots(report: Report) -> tuple[Picture, ...]:
    """Load a play-test's last few pictures. A model that cannot see gets the text alone."""
    return load_pictures(report.screenshots[-MAX_PICTURES:])


def load_pictures(paths: Iterable[str]) -> tuple[Picture, ...]:
    files = filter(Path.is_file, map(Path, paths))
    return tuple(Picture("image/png", path.read_bytes()) for path in files)


def cut(text: str, room: int) -> str:
    """Keep the head and the tail: a command says first what it does, and last how it failed."""
    if len(text) <= room:
        return text
    half = max(1, room // 2 - 30)
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters left out …]\n{text[-half:]}"


def prefix_lines(sign: str, text: str) -> str:
    """Mark each line as added or removed, for a card."""
    return "\n".join(f"{sign} {line}" for line in text.split("\n"))


def _ending(run: RunResult) -> str:
    if run.timed_out:
        return (
            "[Stopped at its time limit. A command must end by itself: do not start a server, "
            "as the studio already shows the game.]"
        )
    if run.signal is None:
        return f"[Exit status {run.exit_code}]" if run.exit_code else ""
    names = {each.value: each.name for each in signal.Signals}
    return f"[Killed by signal {run.signal} ({names.get(run.signal, 'no name')})]"
