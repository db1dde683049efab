"""The chat's boxes for a run of "Keep improving": a round, one set aside, and the summary."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from studio.base.records import events
from studio.base.records.conversation import Picture
from studio.base.text import one_line
from studio.chat.improve.summary import sections_of, what_it_cost, why_it_stopped
from studio.ui.chat.cards.plain import card
from studio.ui.widgets.basic import STRETCH, Part, column, frame, label, row, small_button
from studio.ui.widgets.pictures import picture_label
from studio.ui.widgets.text_block import TextBlock

_PICTURE_SIDE = 140
_LINES_SHOWN = 5


def round_line(started: events.RoundStarted) -> QWidget:
    words = f"Round {started.round}" + f" of {started.rounds}" * bool(started.rounds)
    line = row(frame("rule", row()), label(words, "small"), frame("rule", row()))
    line.setStretch(0, 1)
    line.setStretch(2, 1)
    return frame("", line)


def set_aside_card(aside: events.RoundSetAside, bring_back: Callable[[], object]) -> QWidget:
    parts = [
        label(f"Round {aside.round} was set aside", "strong"),
        TextBlock("Why", f"{aside.why} The game is back at the last good round."),
    ]
    return card("warning", parts, [small_button("Bring that round back", bring_back)])


def summary_card(summary: events.RunSummary) -> QWidget:
    parts: list[Part] = [
        label("While you were away", "strong"),
        TextBlock("Why it stopped", why_it_stopped(summary)),
        TextBlock("What it cost", what_it_cost(summary), "small"),
    ]
    pictures = [*_picture("Before", summary.before), *_picture("After", summary.after)]
    if pictures:
        parts.append(row(*pictures, STRETCH))
    if not summary.new:
        parts.append(TextBlock("New", "Nothing new is proven or seen to work.", "muted"))
    parts += [_section(heading, lines) for heading, lines in sections_of(summary)]
    return card("", parts)


def _picture(name: str, path: str) -> list[Part]:
    with contextlib.suppress(OSError):  # The creator can delete a game's checkpoints.
        shown = picture_label(Picture("image/png", Path(path).read_bytes()), _PICTURE_SIDE)
        shown.setAccessibleName(name)
        return [column(shown, label(name, "small"), STRETCH, gap=3)]
    return []


def _section(heading: str, lines: list[str]) -> Part:
    bullets = [f"• {one_line(each)}" for each in lines]
    listed = TextBlock(heading, "\n".join(bullets[:_LINES_SHOWN]))
    section = column(label(heading, "small"), listed, gap=2)

    def show_all() -> None:
        listed.setPlainText("\n".join(bullets))
        more.hide()

    if len(lines) > _LINES_SHOWN:
        more = small_button(f"Show all {len(lines)}", show_all)
        section.addLayout(row(more, STRETCH))
    return section
