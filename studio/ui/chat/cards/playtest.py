"""The card after the agent's work: how the play-test went, and what was checked."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QSizePolicy, QWidget

from studio.base.records import events
from studio.base.records.conversation import Picture
from studio.base.records.playtest import Report
from studio.ui.chat.cards import playtest_text
from studio.ui.chat.cards.plain import card
from studio.ui.chat.cards.playtest_text import NOT_CHECKED, STARTS, change_of, shortened
from studio.ui.widgets.basic import (
    STRETCH,
    Part,
    button,
    column,
    frame,
    label,
    restyle,
    row,
    set_caption,
    set_tip,
    small_button,
)
from studio.ui.widgets.glyph_widget import Glyph
from studio.ui.widgets.pictures import picture_label
from studio.ui.widgets.text_block import TextBlock

Watch = Callable[[str, str], object]
"""Gets the name and the title of a check that the creator wants to see."""
OpenLine = Callable[[str, int], object]
"""Gets a file and a line at which something went wrong."""

_VERDICT = "verdict"
_FAULTS_SHOWN = 3
_ROWS_SHOWN, _TROUBLED_SHOWN = 4, 3  # Of all rows; and of the failed, and of the changed ones.
_TITLE_CHARACTERS, _WHY_CHARACTERS = 120, 160


class _Row(NamedTuple):
    name: str
    """Empty for a check that is gone."""
    title: str
    state: str
    note: str = ""


_LOOKS = {
    "Failed": ("x-circle", "bad"),
    "Removed": ("minus-circle", "warning"),
    "Changed": ("warning-circle", "warning"),
    "Passed": ("check-circle", "good"),
}


def playtest_card(
    played: events.Playtested, actions: Sequence[QPushButton], watch: Watch, open_line: OpenLine
) -> QWidget:
    verdict = playtest_text.verdict_of(played)
    title = label(verdict.words, "strong", wrap=True)
    title.setObjectName(_VERDICT)
    title.setProperty("tone", verdict.tone)
    about = TextBlock("Result", _findings(played, verdict.words), "small")
    set_tip(about, f"Scenes: {shortened(', '.join(played.report.scenes) or 'none', 600)}")
    words = column(STRETCH, title, about, STRETCH, gap=3)
    parts: list[Part] = [row(*_last_picture(played.report), words, gap=12)]
    if warnings := [shortened(each.message, 300) for each in played.report.warnings]:
        parts.append(listed := TextBlock("Warnings", "\n".join(_first_few(warnings)), "small"))
        listed.setProperty("tone", "warning")
    if played.checks.results or played.checks.changed:
        parts.append(_CheckList(played, watch))
    if lines := _line_buttons(played, open_line):
        parts.append(column(*(row(each, STRETCH) for each in lines), gap=2))
    return card("", parts, actions)


def mark_fixed(made: QWidget) -> None:
    """Take the red off a card, once a later play-test has found nothing wrong."""
    if title := made.findChild(QLabel, _VERDICT):
        title.setText(f"{title.text()} (since fixed)")
        restyle(title, tone="", kind="muted")
    for glyph in made.findChildren(Glyph):
        glyph.set_token("muted")


def _line_buttons(played: events.Playtested, open_line: OpenLine) -> list[QPushButton]:
    """Make a button for each of the first few lines at which the game or a check failed."""
    faults = [(each.file, each.line) for each in played.report.errors]
    faults += [(each.file, each.line) for each in playtest_text.failed_checks(played)]
    places = dict.fromkeys(filter(all, faults))
    return [
        small_button(
            f"Open {shortened(file.rpartition('/')[2], 28)}, line {line}",
            partial(open_line, file, line),
            "code",
        )
        for file, line in list(places)[:_FAULTS_SHOWN]
    ]


def _findings(played: events.Playtested, headline: str) -> str:
    lines = _first_few([*played.new, *(f"From before: {each}" for each in played.older)])
    if not lines and played.report.ok:
        starts = [] if headline == STARTS else [STARTS]
        lines = [" · ".join([*starts, *playtest_text.what_was_seen(played.report)])]
    return "\n".join(lines if played.checks.results else [*lines, NOT_CHECKED])


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _FAULTS_SHOWN
    return [*lines[:_FAULTS_SHOWN], f"And {more} more."] if more > 0 else lines


def _last_picture(report: Report) -> list[QWidget]:
    """Return a label with the report's last screenshot, unless that has been cleared away."""
    paths = [path for path in map(Path, report.screenshots[-1:]) if path.is_file()]
    return [picture_label(Picture("image/png", path.read_bytes()), 96) for path in paths]


def _rows(played: events.Playtested) -> tuple[list[_Row], list[_Row], list[_Row]]:
    """Make the rows of the checks that failed, that were changed, and that passed."""
    checks = played.checks
    titles = {each.name: each.title for each in checks.results}
    changes = {each.name: change_of(each, titles.get(each.name, "")) for each in checks.changed}
    failed = []
    for each in playtest_text.failed_checks(played):
        why = "It passed before. " * (each.name in checks.broken) + each.message
        notes = (shortened(why, _WHY_CHARACTERS), changes.pop(each.name, ""))
        failed.append(_Row(each.name, each.title, "Failed", "\n".join(filter(None, notes))))
    changed = [
        _Row("", each.title, "Removed", changes[each.name])
        if each.name not in titles
        else _Row(
            each.name,
            titles[each.name],
            "Passed" if each.earlier_passes else "Changed",
            changes[each.name],
        )
        for each in sorted(checks.changed, key=lambda each: each.earlier_passes)
        if each.name in changes
    ]
    plain = (each for each in checks.results if each.ok and each.name not in changes)
    return failed, changed, [_Row(each.name, each.title, "Passed") for each in plain]


class _CheckList(QWidget):
    """Shows the first few rows. The others are built when they are asked for."""

    def __init__(self, played: events.Playtested, watch: Watch) -> None:
        super().__init__()
        failed, changed, passed = _rows(played)
        self._all, self._watch = [*failed, *changed, *passed], watch
        troubled = [*failed[:_TROUBLED_SHOWN], *changed[:_TROUBLED_SHOWN]]
        self._few = [*troubled, *passed[: max(_ROWS_SHOWN - len(troubled), 0)]]
        if len(self._all) == len(self._few) + 1:  # That row takes no more room than the button.
            self._few = self._all
        self._built: dict[_Row, QWidget] = {}
        self._is_open = True
        self._list = column(gap=0)
        self._more = small_button("", self._toggle)
        self.setLayout(column(frame("rule", row()), self._list, row(self._more, STRETCH), gap=4))
        self._more.setVisible(self._few != self._all)
        self._toggle()

    def _toggle(self) -> None:
        self._is_open = not self._is_open
        shown = self._all if self._is_open else self._few
        for widget in self._built.values():
            widget.hide()
            self._list.removeWidget(widget)
        before: QWidget | None = None
        for each in shown:
            if each not in self._built:
                self._built[each] = _row_widget(each, self._watch)
            self._list.addWidget(widget := self._built[each])
            widget.show()
            if before and self._is_open:
                self.setTabOrder(before, widget)
            before = widget
        if before and self._is_open:
            self.setTabOrder(before, self._more)
        hidden = len(self._all) - len(self._few)
        set_caption(self._more, "Show fewer" if self._is_open else f"Show {hidden} more")


def _row_widget(check: _Row, watch: Watch) -> QWidget:
    title = shortened(check.title, _TITLE_CHARACTERS)
    texts = [label(title, "check", wrap=True)]
    texts += [label(check.note, "small", wrap=True)] if check.note else []
    for text in texts:  # One long word must not widen the chat.
        text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    layout = row(margins=(4, 4, 4, 4))
    layout.addWidget(Glyph(*_LOOKS[check.state]), 0, Qt.AlignmentFlag.AlignTop)
    layout.addLayout(column(*texts, gap=1), 1)
    if not check.name:
        return frame("", layout)
    layout.addWidget(Glyph("play", "muted"), 0, Qt.AlignmentFlag.AlignTop)
    made = button("", partial(watch, check.name, check.title), "check")
    made.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
    made.setLayout(layout)
    made.setAccessibleName(f"{check.state}: {title}")
    made.setAccessibleDescription(check.note)
    set_tip(made, "Watch this check being played")
    return made
