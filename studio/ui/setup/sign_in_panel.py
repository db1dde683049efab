"""The creator's part of a sign-in: a page to open, a code to type there, or one to paste here."""

from urllib.parse import urlsplit

from PySide6.QtWidgets import QFrame, QLineEdit

from studio.base.errors import StudioError
from studio.base.sign_in_prompt import SignInPrompt
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, row
from studio.ui.widgets.desktop import copy_text, open_in_browser


class SignInPanel(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "inset")
        self._prompt = SignInPrompt("", "", None)
        self._where, self._code = label(wrap=True), label(kind="title")
        self._complaint = label(wrap=True)
        self._complaint.setProperty("tone", "bad")
        self._field = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._field.setPlaceholderText("Then paste here what the page gives you")
        self._field.setAccessibleName("Code from the page")
        self._field.returnPressed.connect(self._answer)
        go = button("Open the sign-in page", self._open, "primary")
        copy = button("Copy its address", lambda: copy_text(self._prompt.address), "quiet")
        copy_code = button("Copy the code", lambda: copy_text(self._prompt.code), "quiet")
        typing = row(label("Type this code there:"), self._code, STRETCH, copy_code)
        self._typing = frame("", typing)
        self._pasting = frame("", row(self._field, button("Continue", self._answer)))
        parts = (self._where, row(go, copy, STRETCH), self._typing, self._pasting, self._complaint)
        self.setLayout(column(*parts, gap=10, margins=(14, 12, 14, 14)))
        self.show_prompt(None)

    def show_prompt(self, prompt: SignInPrompt | None) -> None:
        self.setVisible(prompt is not None)
        self._complaint.hide()
        if prompt is None:
            self._field.clear()
            return
        self._prompt = prompt
        self._where.setText(f"Sign in at {urlsplit(prompt.address).hostname}, in your browser.")
        self._code.setText(prompt.code)
        self._typing.setVisible(bool(prompt.code))
        self._pasting.setVisible(prompt.answer is not None)

    def _open(self) -> None:
        try:
            open_in_browser(self._prompt.address)
        except StudioError:
            self._complain("No browser opened. Copy the address, and paste it into one.")

    def _answer(self) -> None:
        try:
            if self._prompt.answer:
                self._prompt.answer(self._field.text())
        except StudioError as error:
            self._complain(str(error))
        else:
            self._complaint.hide()
            self._field.clear()

    def _complain(self, words: str) -> None:
        self._complaint.setText(words)
        self._complaint.show()
