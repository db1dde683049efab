"""The next steps that are offered under a finished turn."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from studio.ui.widgets.basic import STRETCH, OneLine, button, column, frame, label, row, set_tip
from studio.ui.widgets.glyph_widget import Glyph


def next_steps_list(steps: Sequence[str], send: Callable[[str], object]) -> QWidget:
    """Make a button for each step, which sends it as the creator's message."""
    layout = column(label("What next?", "small"), gap=5)
    for step in steps:
        made = button("", partial(send, step), "step")
        inside = (Glyph("arrow-right", "accent"), OneLine(step, "check"), STRETCH)
        made.setLayout(row(*inside, margins=(10, 0, 10, 0)))
        made.setAccessibleName(step)
        set_tip(made, step)
        layout.addWidget(made)
    return frame("", layout)
