"""An approval request in the chat: its buttons, the work that a yes began, and the outcome."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QWidget

from studio.base.records import events
from studio.base.records.questions import LASTING, Choice, Question
from studio.guard.wording import FOR_THIS_TURN
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    Part,
    busy_bar,
    button,
    code_box,
    column,
    frame,
    label,
    restyle,
    row,
    set_caption,
    small_button,
)
from studio.ui.widgets.text_block import TextBlock

_PACKAGES = (
    "Packages are ready-made code that the game is built with. They are downloaded once, for this "
    "game alone, and cannot touch your other files."
)
_EXTRAS = "The game’s packages also want these sites. Tick those that you trust:"
_ANSWERS = {
    "once": "Allowed once",
    "chat": "Allowed for this chat",
    "game": "Allowed for this game",
    "no": "Not allowed",
}
# While an install runs, after it has worked, and when it has not.
_INSTALLS = {
    "packages": ("Installing packages", "Packages installed", "Packages not installed"),
    "art": ("Getting the art library", "Art library installed", "Art library not installed"),
}
_LINES_SHOWN, _LINE_WIDTH = 12, 40


class ApprovalCard(QFrame):
    answered = Signal(str, object)
    """Gives the choice, and the ticked sites."""
    mind_changed = Signal(str)
    stop_wanted = Signal()

    def __init__(self, asked: events.ApprovalRequested, *, is_open: bool) -> None:
        """Build the card. One that is not open stays hidden until the creator's answer is shown."""
        super().__init__()
        self._question = question = asked.question
        self._is_past = not is_open
        self._otherwise: Choice = "no"
        self.setProperty("kind", "card")
        self.setProperty("tone", "bad" if question.kind == "outside" else "accent")
        self._title = label(question.title, "strong", wrap=True)
        self._undo = button("", lambda: self.mind_changed.emit(self._otherwise), "quiet")
        self._undo.setProperty("small", True)
        heading = row(self._title, self._undo)
        heading.setStretch(0, 1)

        self._ticks = {site: QCheckBox(site.replace("&", "&&")) for site in question.extras}
        for site, tick in self._ticks.items():
            tick.setAccessibleName(site)
        self._asking = frame("", column(*self._explanation(), *self._buttons()))
        self._progress = OneLine(kind="small")
        stop = button("Stop the install", self.stop_wanted.emit, "quiet")
        self._working = frame("", column(row(self._progress, STRETCH, stop), busy_bar(), gap=4))
        self._outcome = TextBlock("Outcome", kind="small")
        parts = (*_subject(question), self._asking, self._working, self._outcome)
        self.setLayout(column(heading, *parts, margins=(14, 12, 14, 12)))
        for part in (self._working, self._outcome, self._undo):
            part.hide()
        if not is_open:
            self.hide()

    def show_answer(self, answer: events.ApprovalAnswered) -> None:
        allowed, kind = answer.choice != "no", self._question.kind
        self.setHidden(answer.by == "studio")
        self._asking.hide()
        restyle(self, tone="")
        if kind in _INSTALLS:
            doing, _, not_done = _INSTALLS[kind]
            begun = "The install was interrupted" if self._is_past else doing
            self._title.setText(begun if allowed else not_done)
        elif answer.choice == "once" and FOR_THIS_TURN in self._question.options:
            self._title.setText("Allowed for that turn")
        else:
            self._title.setText(_ANSWERS[answer.choice])
        offered = [
            each.choice for each in self._question.options if each.choice in ("chat", "game")
        ]
        if kind in LASTING and offered and answer.choice != "once":
            self._otherwise = "no" if allowed else offered[0]
            set_caption(self._undo, "Block it again" if allowed else "Allow it after all")
            self._undo.show()

    def show_progress(self, text: str) -> None:
        self._title.setText(_INSTALLS[self._question.kind][0])
        self._progress.setText(text)
        self._working.show()

    def show_outcome(self, outcome: events.Installed) -> None:
        self._working.hide()
        self._title.setText(_INSTALLS[self._question.kind][1 if outcome.ok else 2])
        restyle(self._title, tone="good" if outcome.ok else "bad")
        self._outcome.setPlainText(outcome.text)
        self._outcome.show()

    def _explanation(self) -> list[Part]:
        why = TextBlock("Why", self._question.detail, "muted")
        parts: list[Part] = [why]
        if self._question.kind == "packages":
            more = small_button("Details", lambda: why.setVisible(why.isHidden()), "caret-right")
            parts = [TextBlock("What it is", _PACKAGES, "muted"), row(more, STRETCH), why]
            why.hide()
        if reason := self._question.reason:
            parts.append(TextBlock("The agent’s reason", f"The agent says: “{reason}”", "muted"))
        if self._ticks:
            parts += [label(_EXTRAS, "small", wrap=True), *self._ticks.values()]
        return parts

    def _buttons(self) -> list[Part]:
        buttons = [
            button(each.label, partial(self._answer, each.choice), "" if index else "primary")
            for index, each in enumerate(self._question.options)
        ]
        return [row(*buttons[start : start + 2], STRETCH) for start in range(0, len(buttons), 2)]

    def _answer(self, choice: Choice) -> None:
        self.answered.emit(choice, [site for site, tick in self._ticks.items() if tick.isChecked()])


def _subject(question: Question) -> list[QWidget]:
    """Build the widgets that show what is asked. No part of a command is hidden without a note."""
    lines = sum(len(line) // _LINE_WIDTH + 1 for line in question.shown.split("\n"))
    if lines <= _LINES_SHOWN:
        text = question.target or question.shown
        words = TextBlock("About", text, "command")
        return [frame("inset", row(words, margins=(10, 7, 10, 7)))] if text else []
    box = code_box("About", question.shown)
    box.ensurePolished()
    box.setFixedHeight(_LINES_SHOWN * box.fontMetrics().lineSpacing())
    return [box, label("It is long: scroll to read all of it.", "small")]
