"""Asks for a changed text, and stays open with it if the change is refused."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from studio.base.errors import StudioError
from studio.ui.widgets.basic import STRETCH, button, label, row
from studio.ui.widgets.confirm import WritingSheet


class TextDialog(WritingSheet):
    def __init__(
        self,
        window: QWidget,
        title: str,
        text: str,
        keep: Callable[[str], object],
        *,
        one_line: bool = False,
    ) -> None:
        super().__init__(window, title)
        self._keep = keep
        self._field: QLineEdit | QPlainTextEdit
        if one_line:
            self._field = QLineEdit(text)
            self._field.selectAll()
        else:
            self._field = QPlainTextEdit(plainText=text, tabChangesFocus=True)
            self._field.setProperty("kind", "field")
            self._field.moveCursor(self._field.textCursor().MoveOperation.End)
        self._field.setAccessibleName(title)
        self._trouble = label(wrap=True)
        self._trouble.setProperty("tone", "bad")
        save = button("Save", self._save, "primary")
        save.setDefault(True)
        actions = row(STRETCH, button("Cancel", self.reject), save)
        self.fill(label(title, "heading"), self._field, self._trouble, 8, actions)
        self._trouble.hide()
        self._field.setFocus()

    def _save(self) -> None:
        field = self._field
        try:
            self._keep(field.text() if isinstance(field, QLineEdit) else field.toPlainText())
        except StudioError as error:
            self._trouble.setText(str(error))
            self._trouble.show()
        else:
            self.accept()
