"""A question of the agent's, with its choices as buttons."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from studio.base.records import events
from studio.base.records.questions import Question
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, restyle, row
from studio.ui.widgets.text_block import TextBlock


class ChoiceCard(QFrame):
    answered = Signal(str)
    """Gives the chosen text, which is empty if the creator leaves it to the agent."""

    def __init__(self, question: Question, *, is_open: bool) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.setProperty("tone", "accent" if is_open else "")
        choices = [_Choice(text) for text in question.choices]
        for text, choice in zip(question.choices, choices, strict=True):
            choice.clicked.connect(partial(self._answer, text))
        leave = button(question.options[-1].label, partial(self._answer, ""), "quiet")
        last = row(leave, STRETCH, label("Or type an answer below.", "small"))
        self._asking = frame("", column(*choices, last, gap=6))
        self._declined = question.options[-1].label
        self._outcome = TextBlock("Answer", "Not answered.", "muted")
        parts = (label(question.title, "small"), TextBlock("Question", question.detail))
        self.setLayout(column(*parts, self._asking, self._outcome, margins=(14, 12, 14, 12)))
        (self._outcome if is_open else self._asking).hide()

    def show_answer(self, answer: events.ApprovalAnswered) -> None:
        if answer.by == "creator":
            is_left = not answer.text and self._declined == "You choose"
            said = f"You said: {answer.text or self._declined}"
            self._outcome.setPlainText("You left it to the agent." if is_left else said)
        self._asking.hide()
        self._outcome.show()
        restyle(self, tone="")

    def _answer(self, text: str, *_: object) -> None:
        self.answered.emit(text)


class _Choice(QPushButton):
    """A button whose text wraps."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.setAccessibleName(text)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        words = TextBlock("", text)
        words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        words.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._inside = row(words, margins=(12, 8, 12, 8))
        self.setLayout(self._inside)

    def sizeHint(self) -> QSize:
        return self._inside.sizeHint()
