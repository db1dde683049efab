"""The controls for one profile's settings and variables."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from studio.base.errors import StudioError
from studio.base.tool_names import EVERY_SERVER, TOOL_NAMES, is_of_servers
from studio.guard.profiles.profile import SOURCES
from studio.guard.profiles.schema import ProfileForm
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, row
from studio.ui.widgets.fields import captioned, chooser, line, text_field

_APPROVALS = {
    "on-request": "Ask me when the agent requests it",
    "on-failure": "Ask me after a command has failed on it",
    "never": "Never ask me; keep it blocked",
}
_LISTS = {
    "allowed_domains": ("Allowed sites", "example.com"),
    "denied_domains": ("Denied sites", "*.example.com"),
    "readable": ("May also read", "~/Pictures/sprites"),
    "writable": ("May also change", "~/Shared"),
    "deny_read": ("May never read", "notes/private"),
    "deny_write": ("May never change", "art"),
}


class ProfileFields:
    """The controls for a profile's settings, in the panes `agent`, `knowledge` and `sandbox`."""

    def __init__(self, form: ProfileForm) -> None:
        self._description = line("Description", form.description)
        self._prompt = _field("Extra instructions", form.prompt)
        self._approvals = chooser("When a site or folder is blocked")
        for policy, words in _APPROVALS.items():
            self._approvals.addItem(words, policy)
        self._approvals.setCurrentIndex(self._approvals.findData(form.approvals))
        self._careful = _tick("Ask before each change", form.ask_before_changes)
        self._all_tools = _tick("All tools", form.tools == "all")
        titles = {name: name.replace("_", " ").capitalize() for name in TOOL_NAMES}
        titles |= {name: name for name in form.tools if is_of_servers(name)}
        titles[EVERY_SERVER] = "MCP servers"
        self._tools = {
            name: _tick(title, form.tools == "all" or name in form.tools)
            for name, title in titles.items()
        }
        tools = frame("", _grid(list(self._tools.values()), 4))
        tools.setHidden(form.tools == "all")
        self._all_tools.toggled.connect(tools.setHidden)
        self.agent = frame(
            "",
            column(
                *(captioned(self._description), captioned(self._approvals)),
                *(row(self._careful, 16, self._all_tools, STRETCH), tools, captioned(self._prompt)),
                gap=10,
            ),
        )

        self._memory = _tick("Keep notes on each game", form.memory)
        self._attachments = _field(
            "Text files to give it in every chat", "\n".join(form.attachments), "Such as ~/style.md"
        )
        self._sources = {
            "skills": _Sources("skills", form.skills),
            "commands": _Sources("commands", form.commands),
        }
        sources = _grid(list(self._sources.values()), 2)
        hint = label("One full path on each line.", "small")
        self.knowledge = frame(
            "", column(self._memory, captioned(self._attachments), sources, hint, gap=10)
        )

        self._network = _tick("Sites can be opened", form.sandbox.network)
        self._read_only = _tick("Read-only, the game too", form.sandbox.read_only)
        self._lists = {
            key: _field(name, "\n".join(getattr(form.sandbox, key)), f"Such as {example}")
            for key, (name, example) in _LISTS.items()
        }
        lists = _grid([frame("", captioned(field)) for field in self._lists.values()], 2)
        hint = label("One on each line. A relative path counts from the game.", "small")
        ticks = row(self._network, 16, self._read_only, STRETCH)
        self.sandbox = frame("", column(ticks, lists, hint))
        self.mark_saved()

    def mark_saved(self) -> None:
        self._saved = self._values()

    def changes(self) -> dict[str, Any]:
        """Return what has changed since `mark_saved`, shaped like the profile's file."""
        return _difference(self._saved, self._values())

    def reverse_changes(self) -> dict[str, Any]:
        """Return the changes that would take back those of `changes`."""
        return _difference(self._values(), self._saved)

    def _values(self) -> dict[str, Any]:
        ticked = [name for name, tick in self._tools.items() if tick.isChecked()]
        lists = {key: _lines(field) for key, field in self._lists.items()}
        return {
            "description": self._description.text().strip(),
            "tools": "all" if self._all_tools.isChecked() else ticked or "none",
            "approvals": self._approvals.currentData(),
            "ask_before_changes": self._careful.isChecked(),
            "prompt": self._prompt.toPlainText().strip(),
            "memory": self._memory.isChecked(),
            "attachments": _lines(self._attachments),
            **{key: sources.chosen() for key, sources in self._sources.items()},
            "sandbox": {
                "network": self._network.isChecked(),
                "read_only": self._read_only.isChecked(),
                **lists,
            },
        }


class _Sources(QWidget):
    def __init__(self, kind: str, given: Sequence[str]) -> None:
        super().__init__()
        words = (f"Built-in {kind}", f"Shared {kind}", f"This profile’s {kind}")
        self._ticks = {
            source: _tick(name, source in map(str.lower, given))
            for source, name in zip(SOURCES, words, strict=True)
        }
        folders = "\n".join(each for each in given if each.lower() not in SOURCES)
        self._folders = _field(f"More folders of {kind}", folders, f"Such as ~/my-{kind}")
        self.setLayout(column(*self._ticks.values(), captioned(self._folders)))

    def chosen(self) -> list[str]:
        ticked = [source for source, tick in self._ticks.items() if tick.isChecked()]
        return ticked + _lines(self._folders)


class VariableFields(QWidget):
    def __init__(self, variables: Mapping[str, str]) -> None:
        super().__init__()
        self._rows: dict[QWidget, tuple[QLineEdit, QLineEdit]] = {}
        self._list = column()
        for name, value in variables.items():
            self._add(name, value)
        about = "Commands see these. They are saved as plain text, so put secrets under Grants."
        add = button("Add a variable", lambda: self._add("", "").setFocus(), icon="plus")
        self.setLayout(column(label(about, "muted", wrap=True), self._list, row(add, STRETCH)))
        self.mark_saved()

    def mark_saved(self) -> None:
        self._saved = self._values()

    def changes(self) -> dict[str, str | None]:
        """Return the changed variables, with None for a removed one. Raises StudioError."""
        now = self._values()
        return dict.fromkeys(self._saved.keys() - now.keys()) | _difference(self._saved, now)

    def reverse_changes(self) -> dict[str, str | None]:
        """Return the changes that would take back those of `changes`."""
        return {name: self._saved.get(name) for name in self.changes()}

    def _values(self) -> dict[str, str]:
        values: dict[str, str] = {}
        for name_field, value_field in self._rows.values():
            name, value = name_field.text().strip(), value_field.text()
            if name in values:
                raise StudioError("Two variables have the same name.", "Remove one of them.")
            if name or value:
                values[name] = value
        return values

    def _add(self, name: str, value: str) -> QLineEdit:
        name_field, value_field = line("Variable name", name), line("Variable value", value)
        name_field.setPlaceholderText("NAME")
        name_field.setFixedWidth(200)
        remove = button("Remove", lambda: self._remove(entry), "quiet")
        remove.setAccessibleName(f"Remove {name or 'variable'}")
        entry = frame("", row(name_field, value_field, remove))
        self._rows[entry] = (name_field, value_field)
        self._list.addWidget(entry)
        entry.show()
        return name_field

    def _remove(self, entry: QWidget) -> None:
        del self._rows[entry]
        entry.hide()
        entry.deleteLater()


def _field(name: str, text: str, example: str = "") -> QPlainTextEdit:
    return text_field(name, text, 60 if example else 96, example)


def _lines(field: QPlainTextEdit) -> list[str]:
    return list(filter(None, map(str.strip, field.toPlainText().splitlines())))


def _tick(name: str, is_on: bool) -> QCheckBox:
    made = QCheckBox(name)
    made.setAccessibleName(name)
    made.setChecked(is_on)
    return made


def _grid(cells: Sequence[QWidget], columns: int) -> QLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    for at, cell in enumerate(cells):
        grid.addWidget(cell, *divmod(at, columns))
    return grid


def _difference(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _difference(old[key], value) if isinstance(value, dict) else value
        for key, value in new.items()
        if value != old.get(key)
    }
