"""How full a chat's context is, what the chat has spent, and its cap."""

import re

from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from studio.base.errors import StudioError
from studio.chat.chat import Chat
from studio.chat.turn.metering import Spending
from studio.ui.setup.prices import DollarField
from studio.ui.widgets.basic import STRETCH, Part, button, label, row, set_caption, set_tip
from studio.ui.widgets.sheet import Sheet

_CONTEXT = "Before the model’s memory fills, the studio sums up the earlier messages for it."
_TOKENS = "Services count text in tokens. A token is about three quarters of a word."
_CAP = "The agent stops once this chat has spent this much, repairs and improving included."
_NO_PRICE = "A cap in dollars needs the model’s price. Give it under Choose another model."


def show_spending(meter: QPushButton, spending: Spending) -> None:
    """Label the composer's usage button with what the chat has cost, if that is known."""
    cost = spending.usage.cost
    set_caption(meter, f"{_dollars(cost)} so far" if cost else "Usage")
    meter.setAccessibleName("Usage")
    meter.setAccessibleDescription(meter.text())
    set_tip(meter, "What this chat has used and cost. Click to see more, or to set a spending cap.")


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
            *(label(f"{_TOKENS} {_CONTEXT}", "small", wrap=True), 10),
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


def _dollars(cost: float) -> str:
    return "Under $0.01" if 0 < cost < 0.01 else f"${cost:,.2f}"


def _facts(spending: Spending) -> list[tuple[str, str]]:
    usage, used, size = spending.usage, spending.context_used, spending.context_size
    memory = f"{used:,} tokens"
    if size:
        memory = f"{min(100, round(100 * used / size))}% ({used:,} of {size:,} tokens)"
    cached = f" ({usage.cached_tokens:,} of them read before)" if usage.cached_tokens else ""
    return [
        ("Cost", "Not known" if usage.cost is None else _dollars(usage.cost)),
        ("Read by the model", f"{usage.input_tokens:,} tokens{cached}"),
        ("Written by the model", f"{usage.output_tokens:,} tokens"),
        ("The model’s memory in use", memory),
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
