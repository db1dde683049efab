"""One feature in the Plan tab: its mark, its words, its status and its menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QSizePolicy

from studio.base.records.plan import FeatureState
from studio.ui.chat.cards.playtest_text import shortened
from studio.ui.widgets.basic import button, column, frame, icon_button, label, row, set_tip
from studio.ui.widgets.fields import line
from studio.ui.widgets.glyph_widget import Glyph
from studio.ui.widgets.theme import set_icon
from studio.workspace.plan import edits

_NOTE_CHARACTERS = 220
_LOOKS = {  # Each status in a creator's words, with its icon and its colour.
    "todo": ("To do", "circle", "muted"),
    "unchecked": ("Not checked yet", "circle-dashed", "warning"),
    "proven": ("Proven", "check-circle-fill", "good"),
    "broken": ("Broken", "x-circle", "bad"),
    "seen": ("Seen", "eye", "good"),
}


def _looks(feature: FeatureState) -> tuple[str, str, str]:
    words, glyph, tone = _LOOKS[feature.status]
    if feature.struck:
        return "Struck out", "minus-circle", "muted"
    if feature.is_disputed and feature.status == "unchecked":
        return "Look again", "warning-circle", tone
    return "Not proven" if feature.is_weak and feature.status == "todo" else words, glyph, tone


class FeatureRow(QFrame):
    edited = Signal(object)
    """Gives a function that makes the new plan from the old."""
    watch_wanted = Signal()
    ask_wanted = Signal(str)
    editing_ended = Signal()

    def __init__(self, feature: FeatureState, place: int, count: int) -> None:
        super().__init__()
        self.feature, self._place, self._count = feature, place, count
        status, glyph, tone = _looks(feature)
        self._can_watch = not feature.struck and bool(
            feature.check and (feature.is_weak or feature.status not in ("todo", "seen"))
        )
        self._can_tick = not feature.struck and (
            feature.status in ("todo", "seen") or feature.is_disputed
        )
        self._tick_words = "Take the tick away" if feature.status == "seen" else "I saw it work"
        mark = icon_button(f"{self._tick_words}: {feature.title}", self._tick, glyph)
        set_icon(mark, glyph, tone)
        set_tip(mark, self._tick_words)
        mark.setFixedWidth(24)
        fixed = frame("", row(Glyph(glyph, tone), margins=(3, 0, 5, 0)))

        title = label(feature.title, "muted" if feature.struck else "", wrap=True)
        font = title.font()
        font.setStrikeOut(feature.struck)
        title.setFont(font)
        texts = [title]
        if feature.note and not feature.struck:
            texts.append(label(shortened(feature.note, _NOTE_CHARACTERS), "small", wrap=True))
        for text in texts:  # One long word must not widen the stage.
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        state = label(status, "small")
        state.setProperty("tone", tone)
        inside = row(margins=(6, 7, 6, 7))
        inside.addLayout(column(*texts, gap=2), 1)
        inside.addWidget(state)
        self._words: QFrame | QPushButton
        if self._can_watch:
            inside.addWidget(Glyph("play", "muted"))
            self._words = button("", self.watch_wanted.emit, "check")
            self._words.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
            self._words.setLayout(inside)
            set_tip(self._words, "Watch its check being played")
        else:
            inside.addSpacing(24)
            self._words = frame("", inside)
        self._words.setAccessibleName(f"{status}: {feature.title}")
        self._words.setAccessibleDescription(feature.note)

        self._field = line("New words", feature.title)
        self._field.editingFinished.connect(self._reword)
        self.more = icon_button(f"Change: {feature.title}", self._open_menu, "dots-three-bold")
        set_tip(self.more, "Reword, move or strike out")
        layout = row(mark if self._can_tick else fixed, self._words, self._field, self.more, gap=4)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._field.hide()
        self.controls = [*[mark] * self._can_tick, *[self._words] * self._can_watch, self.more]

    @property
    def is_editing(self) -> bool:
        return not self._field.isHidden() or any(e.isVisible() for e in self.findChildren(QMenu))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and not self._field.isHidden():
            self._field.setText(self.feature.title)
            self._reword()
        else:
            super().keyPressEvent(event)

    def _edit(self, edit: Callable[..., object], **arguments: object) -> None:
        self.edited.emit(partial(edit, id=self.feature.id, **arguments))

    def _tick(self) -> None:
        self._edit(edits.tick, ticked=self.feature.status != "seen")

    def _open_menu(self) -> None:
        feature, place = self.feature, self._place
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.aboutToHide.connect(self.editing_ended)
        ask = f"{'Fix' if feature.status == 'broken' else 'Work on'} this: {feature.title}"
        is_open = not feature.struck and feature.status in ("todo", "broken")
        move, strike = partial(self._edit, edits.move), partial(self._edit, edits.strike)
        entries: list[tuple[str, bool, Callable[[], object]]] = [
            ("Have the agent do this now", is_open, partial(self.ask_wanted.emit, ask)),
            (self._tick_words, self._can_tick, self._tick),
            ("Reword", not feature.struck, self._begin_editing),
            ("Move to the top", place > 1, partial(move, place=0)),
            ("Move up", place > 0, partial(move, place=place - 1)),
            ("Move down", place < self._count - 1, partial(move, place=place + 1)),
            ("Strike out", not feature.struck, partial(strike, struck=True)),
            ("Bring back", feature.struck, partial(strike, struck=False)),
        ]
        for words, is_offered, act in entries:
            if is_offered:
                menu.addAction(words).triggered.connect(lambda _=False, act=act: act())
        corner = QPoint(self.more.width() - menu.sizeHint().width(), self.more.height())
        menu.popup(self.more.mapToGlobal(corner))

    def _begin_editing(self) -> None:
        self._words.hide()
        self._field.show()
        self._field.selectAll()
        self._field.setFocus()

    def _reword(self) -> None:
        if self._field.isHidden():  # Hiding it takes its focus, which ends the editing again.
            return
        had_focus = self._field.hasFocus()
        self._field.hide()
        self._words.show()
        if had_focus:
            self.more.setFocus()
        if self._field.text().strip() not in ("", self.feature.title):
            self._edit(edits.reword, title=self._field.text())
        self.editing_ended.emit()
