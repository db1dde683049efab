"""Asks for a level's new name or size."""

from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QWidget

from studio.base.text import whole_text
from studio.ui.widgets.basic import STRETCH, Part, button, label, row
from studio.ui.widgets.sheet import Sheet
from studio.workspace.levels.format import MAX_HEIGHT, MAX_NAME, MAX_WIDTH
from studio.workspace.levels.grid import Rows, resized


async def ask_name(over: QWidget, name: str) -> str:
    """Return the new name, or an empty one if the creator cancels."""
    field = QLineEdit(name, maxLength=MAX_NAME)
    field.setAccessibleName("Name of the level")
    field.selectAll()
    is_taken = await _ask(over, "Rename this level", "Rename", field, field)
    return whole_text(field.text().strip()) if is_taken else ""


async def ask_size(over: QWidget, rows: Rows, empty: str) -> Rows | None:
    """Return the rows at their new size, or None if the creator cancels."""
    lines, numbers, sides = [], [], []
    for name, now, most, ends in (
        ("Width", len(rows[0]), MAX_WIDTH, ("right", "left")),
        ("Height", len(rows), MAX_HEIGHT, ("bottom", "top")),
    ):
        numbers.append(number := QSpinBox(minimum=1, maximum=most, value=now))
        number.setAccessibleName(name)
        number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        number.setFixedWidth(90)
        sides.append(side := QComboBox())
        side.addItems([f"Add or cut at the {each}" for each in ends])
        side.setAccessibleName(f"Where the {name.lower()} changes")
        side.setFixedWidth(240)
        lines.append(row(label(f"{name} in tiles"), STRETCH, number, side))
    numbers[0].selectAll()
    if not await _ask(over, "Resize this level", "Resize", numbers[0], *lines):
        return None
    at_left, at_top = (each.currentIndex() == 1 for each in sides)
    size = numbers[0].value(), numbers[1].value()
    return resized(rows, size, empty, at_left=at_left, at_top=at_top)


async def _ask(over: QWidget, title: str, verb: str, first: QWidget, *parts: Part) -> bool:
    sheet = Sheet(over, title)
    take = button(verb, sheet.accept, "primary")
    sheet.fill(
        label(title, "heading"), *parts, 8, row(STRETCH, button("Cancel", sheet.reject), take)
    )
    take.setDefault(True)
    first.setFocus()
    return await sheet.ask()
