"""Turns the player's findings, which are untrusted, into a report."""

from pathlib import Path

from studio.base.records.play import SCREENS
from studio.base.records.playtest import PlayWarning, Report
from studio.base.text import one_line
from studio.runtimes.playing.answers import clean_error, keep_pictures
from studio.runtimes.web.player.protocol import SIZE, Findings


def make_report(found: Findings, pictures: Path, size: tuple[int, int] = SIZE) -> Report:
    on_phone = [found.phone_picture] if found.phone_picture else []
    paths = keep_pictures(
        [*found.pictures, *found.scene_pictures, *on_phone],
        pictures,
        [size, SCREENS["phone"], SCREENS["phone-wide"]],
    )
    played = len(found.pictures)
    return Report(
        ok=not (found.blank or found.frozen or found.errors),
        blank=found.blank,
        frozen=found.frozen,
        responds_to_input=found.responds_to_input,
        fps=round(found.fps, 1),
        errors=tuple(map(clean_error, found.errors)),
        missing=tuple(map(one_line, found.missing)),
        blocked=tuple(map(one_line, found.blocked)),
        screenshots=paths[:played],
        logged=tuple(map(clean_error, found.logged)),
        reached_play=found.reached_play,
        scenes=tuple(map(one_line, found.scenes)),
        warnings=tuple(PlayWarning(one_line(w.code), one_line(w.message)) for w in found.warnings),
        scene_pictures=paths[played : played + len(found.scene_pictures)],
        phone_picture=paths[-1] if on_phone else "",
    )
