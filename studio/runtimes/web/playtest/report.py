"""Turns the player's findings, which are untrusted, into a report."""

from pathlib import Path

from studio.base.playtest import Report
from studio.base.text import one_line
from studio.runtimes.web.player.answers import clean_error, keep_pictures
from studio.runtimes.web.player.protocol import SIZE, Findings


def make_report(found: Findings, pictures: Path, size: tuple[int, int] = SIZE) -> Report:
    return Report(
        ok=not (found.blank or found.frozen or found.errors),
        blank=found.blank,
        frozen=found.frozen,
        responds_to_input=found.responds_to_input,
        fps=round(found.fps, 1),
        errors=tuple(map(clean_error, found.errors)),
        missing=tuple(map(one_line, found.missing)),
        blocked=tuple(map(one_line, found.blocked)),
        screenshots=keep_pictures(found.pictures, pictures, [size]),
        logged=tuple(map(clean_error, found.logged)),
    )
