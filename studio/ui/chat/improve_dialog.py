"""Asks what the agent should work towards by itself, and for how long."""

from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QRadioButton, QSpinBox, QWidget

from studio.base.errors import StudioError
from studio.base.records.events import Task
from studio.chat.improve.budget import DEFAULT_ROUNDS, MAX_ROUNDS, improve_task, time_in_words
from studio.chat.improve.run import CARD_SECONDS
from studio.ui.setup.prices import DollarField
from studio.ui.widgets.basic import STRETCH, Part, button, label, restyle, row
from studio.ui.widgets.confirm import WritingSheet

_ABOUT = (
    "The agent works through the plan while you are away, and a tester plays each round. "
    "A round that breaks something proven is set aside."
)
_CARDS = "A question that you do not answer within {} counts as “not now”."
_NO_PRICE = (
    "This model’s price is not known, so the studio cannot count what it costs. You can enter a "
    "price under Choose another model."
)
_MINUTES = (15, 30, 60, 120, 240, 480)


class ImproveDialog(WritingSheet):
    text: str
    task: Task
    """The run's message and its task, once the dialog is accepted."""

    def __init__(self, window: QWidget, *, knows_price: bool) -> None:
        super().__init__(window, "Keep improving")
        self._goal = QPlainTextEdit(tabChangesFocus=True)
        self._goal.setAccessibleName("Goal")
        self._goal.setProperty("kind", "field")
        self._goal.setPlaceholderText("Say it in your own words, or leave it to the plan.")
        self._goal.setFixedHeight(72)
        self._rounds = QSpinBox(minimum=1, maximum=MAX_ROUNDS, value=DEFAULT_ROUNDS)
        self._rounds.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self._rounds.setAccessibleName("Rounds")
        self._minutes = QComboBox()
        self._minutes.setAccessibleName("Time")
        for minutes in _MINUTES:
            self._minutes.addItem(time_in_words(minutes * 60), minutes)
        self._minutes.setCurrentIndex(_MINUTES.index(60))
        self._dollars = DollarField("US dollars", "US dollars")
        budgets = {
            "After some rounds": self._rounds,
            "After working for": self._minutes,
            "After spending": self._dollars,
        }
        rows: list[Part] = []
        options = []
        for words, field in budgets.items():
            options.append(option := QRadioButton(words, self))
            option.setAccessibleName(words)
            option.toggled.connect(field.setEnabled)
            field.setEnabled(False)
            field.setFixedWidth(160)
            rows.append(row(option, STRETCH, field))
        options[0].setChecked(True)
        options[-1].setEnabled(knows_price)
        self._trouble = label(wrap=True)
        restyle(self._trouble, tone="bad")
        self._dollars.textEdited.connect(self._trouble.hide)
        notes = [_NO_PRICE] * (not knows_price) + [_CARDS.format(time_in_words(CARD_SECONDS))]
        go = button("Start", self._start, "primary")
        go.setDefault(True)
        self.fill(
            *(label("Keep improving", "heading"), label(_ABOUT, "muted", wrap=True), 4),
            *(label("What should it work towards?", "strong"), self._goal, 4),
            *(label("When should it stop?", "strong"), *rows),
            *(label(" ".join(notes), "small", wrap=True), self._trouble, 4),
            row(STRETCH, button("Cancel", self.reject), go),
        )
        self._trouble.hide()
        self._goal.setFocus()

    def _start(self) -> None:
        try:
            dollars = self._dollars.amount() if self._dollars.isEnabled() else None
            if self._dollars.isEnabled() and not dollars:
                raise StudioError("Say how much it may spend.", "Type an amount such as 5.")
            self.text, self.task = improve_task(
                self._rounds.value() if self._rounds.isEnabled() else None,
                minutes=self._minutes.currentData() if self._minutes.isEnabled() else None,
                dollars=dollars,
                goal=self._goal.toPlainText(),
            )
        except StudioError as error:
            self._trouble.setText(str(error))
            self._trouble.show()
        else:
            self.accept()
