"""The hooks and handlers in their order, and an editor for one of them."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QComboBox,
    QLineEdit,
    QWidget,
)

from studio.base.config.config_files import ConfigError, read_text
from studio.base.errors import StudioError
from studio.hooks import editing, failures
from studio.hooks.index import (
    ANYONE,
    HANDLER_KINDS,
    MAX_SECONDS,
    TOOL_KINDS,
    HookScript,
    Kind,
    every_owner,
    index_path,
    scripts_of,
    unusable,
)
from studio.hooks.source import read_source
from studio.ui.settings.page import SettingsContext, SettingsPage, row_button
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    clear_layout,
    code_box,
    column,
    frame,
    label,
    restyle,
    row,
)
from studio.ui.widgets.fields import captioned
from studio.ui.widgets.text_block import TextBlock

_ABOUT = (
    "Hooks are your own scripts, which run during a turn and can block a step. Handlers take in "
    "messages from outside, such as a player’s report. All run in the game’s sandbox."
)
_KINDS: dict[Kind, str] = {
    "turn-start": "When a turn starts",
    "turn-end": "When a turn ends",
    "tool-start": "Before a step",
    "tool-end": "After a step",
    "transform": "Rewrite a message",
    "inbound": "Route a message",
    "outbound": "Shape a reply",
}
_SHARED = "Every profile"
_TIME_LIMITS = (2, 10, 30, 120, MAX_SECONDS)
_SCRIPT_HEIGHT = 280


class HooksPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._to_delete: HookScript | None = None
        self._form: _Form | None = None
        self._rows, self._editor = column(), column()
        self._kind, self._owner = QComboBox(), QComboBox(minimumContentsLength=10)
        self._owner.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._name = QLineEdit(maxLength=editing.MAX_NAME, placeholderText="Optional")
        self._kind.addItems(list(_KINDS.values()))
        self._owners: list[str | None] = [None]
        self.attempt(lambda: self._owners.extend(every_owner()[1:]))
        self._owner.addItems([each or _SHARED for each in self._owners])
        fields = {"Kind": self._kind, "For": self._owner, "Name": self._name}
        maker = row(*(_titled(title, field) for title, field in fields.items()))
        adder = row(button("Add from a template", self._add), STRETCH)
        self._listing = frame("", column(self._rows, 4, maker, adder))
        self.fill("Hooks", _ABOUT, self._listing, self._editor)
        self._show_list()

    def leave(self) -> bool:
        return self._save()

    def _show_list(self) -> None:
        focus = self.focusWidget()
        focused = focus.accessibleName() if focus else ""
        self._form = None
        clear_layout(self._editor)
        clear_layout(self._rows)
        parts = [part for owner in self._owners for part in self._parts(owner)]
        self._listing.show()
        for part in parts or [
            label("There are no hooks or handlers. Start one from a template.", "muted")
        ]:
            self._rows.addWidget(part)
            part.show()
            for control in part.findChildren(QAbstractButton):
                if control.accessibleName() == focused:  # So that a keyboard can go on from there.
                    control.setFocus()

    def _parts(self, owner: str | None) -> list[QWidget]:
        try:
            scripts = scripts_of(owner)
        except StudioError as error:
            folder_button = button(
                "Open the folder", lambda: self.open_folder(index_path(owner).parent)
            )
            ways = row(folder_button, button("Try again", self._cancel), STRETCH)
            return [_inset(_complaint(error.message), frame("", ways))]
        ordered = [[each for each in scripts if each.entry.kind == kind] for kind in _KINDS]
        return [self._card(each, alike) for alike in ordered for each in alike]

    def _card(self, script: HookScript, alike: list[HookScript]) -> QWidget:
        entry, at = script.entry, alike.index(script)
        name = entry.file + (f" of {script.profile}" if script.profile else "")
        if script == self._to_delete:
            yes = button("Delete it", partial(self._do, partial(editing.delete, script)))
            answers = row(STRETCH, button("Keep it", self._cancel), yes)
            return _inset(TextBlock("Question", f"Delete “{name}”?"), frame("", answers))
        switch = QCheckBox("On")
        switch.setChecked(entry.on)
        switch.setAccessibleName(f"{name} is on")
        switch.clicked.connect(lambda on: self._do(partial(editing.change, script, on=on)))
        move = partial(self._do, partial(editing.swap, script, alike[at - 1]))
        up = row_button("Up", f"Move {name} up", move)
        up.setEnabled(at > 0)
        edit = row_button("Edit", f"Edit {name}", partial(self._edit, script))
        delete = row_button("Delete", f"Delete {name}", partial(self._ask_to_delete, script))
        top = row(OneLine(entry.file, "strong"), STRETCH, switch, 4, up, edit, delete, gap=6)
        sender = "" if entry.identity == ANYONE else f"from {entry.identity}"
        facts = (_KINDS[entry.kind], script.profile or _SHARED, ", ".join(entry.tools), sender)
        summary = OneLine(" · ".join(filter(None, facts)), "small")
        trouble = _trouble(script)
        return _inset(frame("", top), summary, *([_complaint(trouble)] if trouble else []))

    def _do(self, action: Callable[[], object]) -> None:
        self._to_delete = None
        self.attempt(action)
        self._show_list()

    def _cancel(self) -> None:
        self._do(lambda: None)

    def _cancel_form(self) -> None:
        self.discard(bool(self._form and self._form.changes()), self._cancel)

    def _ask_to_delete(self, script: HookScript) -> None:
        self._to_delete = script
        self._show_list()

    def _add(self) -> None:
        def add() -> None:
            kind = list(_KINDS)[self._kind.currentIndex()]
            owner = self._owners[self._owner.currentIndex()]
            self._edit(editing.create(kind, self._name.text().strip() or None, owner))
            self._name.clear()

        self.attempt(add)

    def _edit(self, script: HookScript) -> None:
        text = ""
        try:
            with contextlib.suppress(FileNotFoundError):
                text = read_text(script.path)
        except (OSError, ConfigError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            self.say(unusable(script.path, why).message, "bad")
            return
        self.say("")
        self._form = _Form(script, text)
        save = button("Save", self._save, "primary")
        actions = row(STRETCH, button("Cancel", self._cancel_form), save)
        self._listing.hide()
        self._editor.addWidget(frame("", column(self._form, actions)))
        self._form.setFocus()

    def _save(self) -> bool:
        if (form := self._form) is None:
            return True
        script, changes = form.script, form.changes()
        before = {key: form.as_opened[key] for key in changes}

        def undo() -> None:
            now = (each for each in scripts_of(script.profile) if each.path == script.path)
            editing.change(next(now, script), **before)
            self._show_list()

        if changes and not self.attempt(partial(editing.change, script, **changes)):
            return False
        self._cancel()
        if changes:
            self.say("Saved.", undo=undo)
        return True


class _Form(QWidget):
    def __init__(self, script: HookScript, text: str) -> None:
        super().__init__()
        self.script, entry = script, script.entry
        self._text = code_box("Script", text)
        self._text.setReadOnly(False)
        self._text.setFixedHeight(_SCRIPT_HEIGHT)
        self._tools = QLineEdit(", ".join(entry.tools), placeholderText="Every tool")
        self._identity = QLineEdit(entry.identity, placeholderText="Anyone")
        self._seconds = QComboBox()
        for seconds in sorted({*_TIME_LIMITS, entry.timeout}):
            self._seconds.addItem(f"{seconds:g} s", seconds)
        self._seconds.setCurrentText(f"{entry.timeout:g} s")
        fields = row(_titled("Time limit", self._seconds))
        if entry.kind in TOOL_KINDS:
            fields.addWidget(_titled("Only these tools", self._tools), 1)
        elif entry.kind in HANDLER_KINDS:
            fields.addWidget(_titled("Only this sender", self._identity), 1)
        else:
            fields.addStretch(1)
        self.setLayout(column(OneLine(entry.file, "strong"), self._text, fields))
        self.setFocusProxy(self._text)
        self.as_opened = self._typed()

    def changes(self) -> dict[str, Any]:
        return {key: value for key, value in self._typed().items() if value != self.as_opened[key]}

    def _typed(self) -> dict[str, Any]:
        return {
            # toPlainText would turn each no-break space of the script into a plain one.
            "text": self._text.document().toRawText().replace("\u2029", "\n"),
            "tools": tuple(self._tools.text().lower().replace(",", " ").split()),
            "identity": self._identity.text().strip() or ANYONE,
            "timeout": self._seconds.currentData(),
        }


def _trouble(script: HookScript) -> str:
    """Say why a script cannot be read or why its last run failed. Empty if all is well."""
    try:
        read_source(script.path)
    except StudioError as error:
        return error.message
    why = failures.last(script)
    return why and f"Its last run failed. {why}"


def _titled(title: str, field: QWidget) -> QWidget:
    field.setAccessibleName(title)
    return frame("", captioned(field))


def _inset(*parts: QWidget) -> QWidget:
    return frame("inset", column(*parts, gap=4, margins=(12, 8, 12, 10)))


def _complaint(text: str) -> QWidget:
    block = TextBlock("Problem", text, "small")
    restyle(block, tone="bad")
    return block
