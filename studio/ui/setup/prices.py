"""What a model costs, for services that do not say."""

import re

from PySide6.QtWidgets import QLineEdit, QWidget

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice
from studio.ui.widgets.basic import STRETCH, column, label, row, set_tip

# Either sign may be the decimal one. "1,000" could be a thousand or one, and is refused.
_AMOUNT = re.compile(r"(?![1-9]\d{0,2},\d{3}$)(\d{1,7}([.,]\d*)?|[.,]\d+)", re.ASCII)


class DollarField(QLineEdit):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__(placeholderText=hint)
        self.setAccessibleName(name)

    def show_amount(self, dollars: float | None) -> None:
        self.setText("" if dollars is None else f"{dollars:.8f}".rstrip("0").rstrip("."))

    def amount(self) -> float | None:
        typed = self.text().strip().strip("$ ")
        if typed and not _AMOUNT.fullmatch(typed):
            raise StudioError(
                f"“{typed[:20]}” is not an amount of dollars.", "Type one such as 2.50, or nothing."
            )
        return float(typed.replace(",", ".")) if typed else None


class PriceFields(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._input = DollarField("Input price", "Unknown")
        self._output = DollarField("Output price", "Unknown")
        self._cached = DollarField("Cached input price", "A tenth")
        for field in (self._input, self._output, self._cached):
            field.setMaximumWidth(96)
        set_tip(self._cached, "For what the model has read before. Empty means a tenth of In.")
        fields = row(
            *(label("In", "muted"), self._input, 4, label("Out", "muted"), self._output, 4),
            *(label("Cached", "muted"), self._cached, STRETCH),
        )
        about = label(
            "Optional: US dollars for a million tokens, to see what a chat costs.", "small"
        )
        self.setLayout(column(fields, about, gap=4))

    def show_choice(self, choice: ModelChoice | None) -> None:
        self._input.show_amount(choice.input_price if choice else None)
        self._output.show_amount(choice.output_price if choice else None)
        self._cached.show_amount(choice.cached_price if choice else None)

    def values(self) -> dict[str, float | None]:
        """Return the prices, under the names of their fields in a ModelChoice."""
        prices, cached = (self._input.amount(), self._output.amount()), self._cached.amount()
        if None in prices and (*prices, cached) != (None, None, None):
            raise StudioError("One price is missing.", "Give both In and Out, or no price at all.")
        return {"input_price": prices[0], "output_price": prices[1], "cached_price": cached}
