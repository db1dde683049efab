"""The fields of one MCP server. It never shows a secret's value."""

from PySide6.QtWidgets import QLineEdit, QWidget

from studio.base.errors import StudioError
from studio.engines.mcp.config import McpServerConfig
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, row
from studio.ui.widgets.fields import captioned, line, text_field

_LISTS = {
    "args": ("Arguments", "Such as ~/servers/sounds.js"),
    "hosts": ("Sites that it may reach", "Such as api.example.com"),
    "env": ("Variables", "Such as LANGUAGE=en"),
    "folders": ("Folders that it may read", "Such as ~/servers"),
}
_HINT = "One on each line, with no quotes. With npx, list your package registry among the sites."


class ServerForm(QWidget):
    def __init__(self, entry: McpServerConfig) -> None:
        super().__init__()
        self.saved, self.is_new = entry, not entry.name
        self._name, self._command = line("Name", entry.name), line("Command", entry.command)
        self._name.setPlaceholderText("Such as sounds")
        self._name.setEnabled(self.is_new)  # Its secrets, its files and profiles go by it.
        self._command.setPlaceholderText("The program alone, such as node")
        self._lists = {
            key: text_field(title, "\n".join(getattr(entry, key)), 60, example)
            for key, (title, example) in _LISTS.items()
        }
        self._secrets: list[tuple[QLineEdit, QLineEdit]] = []
        self._secret_rows = column(gap=4)
        for name in entry.secrets:
            self._add_secret(name)
        cells = [self._name, self._command, *self._lists.values()]
        pairs = [row(*map(captioned, cells[at : at + 2])) for at in range(0, len(cells), 2)]
        adder = row(button("Add a secret", lambda: self._add_secret().setFocus(), "chip"), STRETCH)
        self.setLayout(column(*pairs, label(_HINT, "small", wrap=True), self._secret_rows, adder))
        self.setFocusProxy(self._name if self.is_new else self._command)
        self._shown = {key: field.toPlainText() for key, field in self._lists.items()}

    def entry(self) -> McpServerConfig:
        """Return the server as typed.

        A list that was not touched stays, with any empty argument.
        """
        lists = {
            key: getattr(self.saved, key)
            if (text := field.toPlainText()) == self._shown[key]
            else tuple(filter(None, map(str.strip, text.splitlines())))
            for key, field in self._lists.items()
        }
        names = (name.text().strip() for name, _ in self._secrets)
        return McpServerConfig(
            self._name.text().strip().lower(),
            self._command.text().strip(),
            secrets=tuple(filter(None, names)),
            enabled=self.saved.enabled,
            **lists,
        )

    def values(self) -> dict[str, str]:
        """Return the secrets that were typed.

        Raises StudioError if a name or a value is missing.
        """
        typed = [(name.text().strip(), value.text()) for name, value in self._secrets]
        for name, value in typed:
            if bool(name) != bool(value) and name not in self.saved.secrets:
                raise StudioError("A secret needs both a name and a value.", code="bad_secret")
        return {name: value for name, value in typed if value}

    def has_changes(self) -> bool:
        return self.entry() != self.saved or any(value.text() for _, value in self._secrets)

    def _add_secret(self, known: str = "") -> QLineEdit:
        name, value = fields = line("Secret’s name", known), line("Secret")
        name.setPlaceholderText("Such as SOUNDS_TOKEN")
        value.setPlaceholderText("Unchanged" if known else "Kept in the keyring")
        value.setEchoMode(QLineEdit.EchoMode.Password)

        def remove() -> None:
            self._secrets.remove(fields)
            whole.hide()
            whole.deleteLater()

        remover = button("Remove", remove, "quiet")
        remover.setAccessibleName(f"Remove the secret {known}".strip())
        whole = frame("", row(name, value, remover))
        self._secrets.append(fields)
        self._secret_rows.addWidget(whole)
        whole.show()
        return name
