"""How full a chat's context is, what the chat has spent, and its cap."""

import re

from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from studio.base.errors import StudioError
from studio.chat.chat import Chat
from studio.chat.turn.metering import Spending
from studio.ui.setup.prices import DollarField
from studio.ui.widgets.basic import STRETCH, Part, button, label, restyle, row, set_caption, set_tip
from studio.ui.widgets.sheet import Sheet

_NEARLY_FULL = 80
_CONTEXT = "Before the context fills, the studio summarises the earlier messages."
_CAP = "The agent stops once this chat has spent this much, repairs and improving included."
_NO_PRICE = "A cap in dollars needs the model’s price. Give it under Choose another model."


def show_spending(meter: QPushButton, spending: Spending) -> None:
    """Label the composer's usage button with how full the context is."""
    percent = _percent(spending)
    set_caption(meter, "Usage" if percent is None else f"{percent}% full")
    meter.setAccessibleName("Usage")
    meter.setAccessibleDescription(meter.text())
    set_tip(meter, "How full the model’s context is. Click for tokens, money and a spending cap.")
    restyle(meter, tone="warning" if (percent or 0) >= _NEARLY_FULL else "")


class SpendingDialog(Sheet):
    def __init__(self, window: QWidget, chat: Chat, trouble: str = "") -> None:
        super().__init__(window, "Usage")
        self._chat, spending = chat, chat.spending()
        self._tokens = QLineEdit(placeholderText="No cap")
        self._tokens.setAccessibleName("Cap in tokens")
        self._tokens.setText(f"{spending.cap_tokens:,}" if spending.cap_tokens else "")
        self._dollars = DollarField("Cap in US dollars", "No cap")
        self._dollars.show_amount(spending.cap_dollars)
        caps: list[Part] = []
        for field in (self._tokens, self._dollars):
            field.setFixedWidth(160)
            caps.append(row(label(field.accessibleName()), STRETCH, field))
        if spending.usage.cost is None and not (chat.model and chat.model.input_price is not None):
            caps.append(label(_NO_PRICE, "small", wrap=True))
        self._trouble = label(trouble, wrap=True)
        self._trouble.setProperty("tone", "bad")
        save = button("Save", self._save, "primary")
        save.setDefault(True)
        self.fill(
            label("This chat’s usage", "heading"),
            *(row(label(name, "muted"), STRETCH, label(value)) for name, value in _facts(spending)),
            *(label(_CONTEXT, "small", wrap=True), 10),
            *(label("Spending cap", "strong"), label(_CAP, "small", wrap=True), *caps),
            *(self._trouble, 8, row(STRETCH, button("Cancel", self.reject), save)),
        )
        self._trouble.setVisible(bool(trouble))

    def _save(self) -> None:
        try:
            self._chat.set_cap(tokens=_count(self._tokens.text()), dollars=self._dollars.amount())
        except StudioError as error:
            self._trouble.setText(str(error))
            self._trouble.show()
        else:
            self.accept()


def _percent(spending: Spending) -> int | None:
    if not spending.context_size:
        return None
    return min(100, round(100 * spending.context_used / spending.context_size))


def _facts(spending: Spending) -> list[tuple[str, str]]:
    usage = spending.usage
    size = f" of {spending.context_size:,}" if spending.context_size else ""
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    if usage.cost is None:
        cost = "Not known"
    else:
        cost = "Under $0.01" if 0 < usage.cost < 0.01 else f"${usage.cost:,.2f}"
    return [
        ("Context in use", f"{spending.context_used:,}{size} tokens"),
        ("Read by the model", f"{usage.input_tokens:,} tokens{cached}"),
        ("Written by the model", f"{usage.output_tokens:,} tokens"),
        ("Cost", cost),
    ]


def _count(typed: str) -> int | None:
    """Parse a typed number of tokens, which may have group separators. Blank gives None."""
    if not (typed := typed.strip()):
        return None
    if not re.fullmatch(r"\d{1,12}|\d{1,3}([,. ]\d{3}){1,3}", typed, re.ASCII):
        raise StudioError(
            f"“{typed[:20]}” is not a number of tokens.", "Type one such as 500,000, or nothing."
        )
    return int(re.sub(r"\D", "", typed))
