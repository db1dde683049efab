"""The fields that forms are made of. Each has a name, for its caption and for a screen reader."""

from PySide6.QtWidgets import QComboBox, QLayout, QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from studio.ui.widgets.basic import column, label


def line(name: str, text: str = "") -> QLineEdit:
    made = QLineEdit(maxLength=1 << 20)  # By default, Qt drops what is past 32,767 characters.
    made.setText(text)
    made.setCursorPosition(0)
    made.setAccessibleName(name)
    return made


def chooser(name: str) -> QComboBox:
    made = QComboBox()
    made.setAccessibleName(name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return made


def captioned(control: QWidget) -> QLayout:
    return column(label(control.accessibleName(), "small"), control, gap=4)


def text_field(name: str, text: str, height: int, example: str = "") -> QPlainTextEdit:
    made = QPlainTextEdit(tabChangesFocus=True, placeholderText=example)
    made.setProperty("kind", "field")
    made.setAccessibleName(name)
    made.setPlainText(text)
    made.setFixedHeight(height)
    return made
