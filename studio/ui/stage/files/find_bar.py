"""The bars above the editor that find and replace text, and go to a line."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QLineEdit, QWidget

from studio.ui.stage.files.editor import CodeEditor, to_box
from studio.ui.widgets.basic import button, column, icon_button, label, restyle, row, set_tip


def small_field(name: str) -> QLineEdit:
    field = QLineEdit(placeholderText=name)
    field.setAccessibleName(name)
    restyle(field, small=True)
    return field


def _units(text: str) -> int:
    """Measure a text as Qt does, in UTF-16 units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class _Bar(QWidget):
    def __init__(self, editor: CodeEditor, name: str) -> None:
        super().__init__()
        self._editor, self._field = editor, small_field(name)

    def open(self) -> None:
        self.show()
        self._field.setFocus()
        self._field.selectAll()

    def leave(self) -> None:
        self._editor.setFocus()
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.leave()
        else:
            event.ignore()


class LineBar(_Bar):
    def __init__(self, editor: CodeEditor) -> None:
        super().__init__(editor, "Go to line")
        self._field.setMaxLength(9)
        self._field.returnPressed.connect(self._go)
        self.setLayout(row(self._field, button("Go", self._go, "chip"), gap=4))

    def _go(self) -> None:
        if (typed := self._field.text().strip()).isdecimal():
            self._editor.go_to(int(typed))
            self.leave()
        else:
            self._field.selectAll()


class FindBar(_Bar):
    def __init__(self, editor: CodeEditor) -> None:
        super().__init__(editor, "Find")
        self._new, self._count = small_field("Replace with"), label(kind="small")
        self._case = button("Aa", self._find_here, "chip")
        self._case.setCheckable(True)
        self._case.setAccessibleName("Match capitals")
        set_tip(self._case, "Match capitals")
        finding = (
            icon_button("Previous match", lambda: self._find(-1), "caret-up"),
            icon_button("Next match", lambda: self._find(1), "caret-down"),
            icon_button("Close the search", self.leave, "x"),
        )
        one, every = (
            button("Replace", self._replace, "chip"),
            button("All", self._replace_all, "chip"),
        )
        every.setAccessibleName("Replace all")
        first = row(self._field, self._count, self._case, *finding, gap=4)
        self.setLayout(column(first, row(self._new, one, every, gap=4), gap=4))
        self.setTabOrder(self._field, self._new)
        self._field.textEdited.connect(self._find_here)
        self._field.returnPressed.connect(self._on_return)
        self._new.returnPressed.connect(self._replace)

    def open(self) -> None:
        if (selected := self._editor.textCursor().selectedText()) and "\u2029" not in selected:
            self._field.setText(selected)
        self._count.clear()
        super().open()

    def _pattern(self) -> re.Pattern[str]:
        words = re.escape(self._field.text()) or "(?!)"
        return re.compile(words, 0 if self._case.isChecked() else re.IGNORECASE)

    def _on_return(self) -> None:
        is_back = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier
        self._find(-1 if is_back else 1)

    def _find_here(self) -> None:
        self._find(0)

    def _find(self, step: int) -> None:
        """Select the match at the cursor, or with a `step` the next or the previous one."""
        text, cursor = self._editor.document().toRawText(), self._editor.textCursor()
        starts = [each.start() for each in self._pattern().finditer(text)]
        if not starts:
            self._count.setText("No match" if self._field.text() else "")
            return
        place = cursor.selectionEnd() if step > 0 else cursor.selectionStart()
        before = text.encode("utf-16-le", "surrogatepass")[: place * 2]
        place = len(before.decode("utf-16-le", "surrogatepass"))
        index = (sum(each < place for each in starts) + min(step, 0)) % len(starts)
        cursor.setPosition(start := _units(text[: starts[index]]))
        cursor.setPosition(start + _units(self._field.text()), QTextCursor.MoveMode.KeepAnchor)
        self._editor.setTextCursor(cursor)
        self._count.setText(f"{index + 1} of {len(starts)}")

    def _replace(self) -> None:
        selected = self._editor.textCursor().selectedText()
        if self._pattern().fullmatch(selected) and not self._editor.isReadOnly():
            self._editor.insertPlainText(to_box(self._new.text()))
        self._find(1)

    def _replace_all(self) -> None:
        if not self._editor.isReadOnly():
            text, count = self._pattern().subn(lambda _: self._new.text(), self._editor.text())
            if count:
                self._editor.replace(text)
            self._count.setText(f"{count} replaced")
