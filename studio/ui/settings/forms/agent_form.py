"""The form for an ACP agent that the creator names."""

import re
import shlex

import msgspec
from PySide6.QtWidgets import QLineEdit, QWidget

from studio.base.errors import StudioError
from studio.engines.external.catalogue import NamedAgent, save_named_agent
from studio.ui.widgets.basic import STRETCH, Part, button, column, label, row
from studio.ui.widgets.sheet import Sheet

_FIELDS = {
    "Name": "Gemini CLI",
    "Program": "gemini, or a full path",
    "Arguments": "--acp",
    "Its sites": "Optional. Open only while it uses its own sign-in",
    "Sign-in arguments": "Optional. With these, the program prints where to sign in",
}
_ABOUT = (
    "Any program on this computer that speaks the Agent Client Protocol. It runs in the sandbox, "
    "as the others do."
)
_PLAIN_QUOTES = str.maketrans("“”‘’\xa0", "\"\"'' ")


class AgentForm(Sheet):
    """A dialog that adds or changes a named agent, and saves it when accepted."""

    def __init__(self, window: QWidget, agent: NamedAgent | None) -> None:
        title = "Change this agent" if agent else "Add another agent"
        super().__init__(window, title)
        self._agent = agent
        self._fields = [QLineEdit(placeholderText=hint) for hint in _FIELDS.values()]
        parts: list[Part] = []
        for name, field in zip(_FIELDS, self._fields, strict=True):
            field.setAccessibleName(name)
            parts.append(column(label(name, "small"), field, gap=4))
        if agent:
            words = (shlex.join(agent.args), ", ".join(agent.sites), shlex.join(agent.sign_in))
            for field, text in zip(self._fields, (agent.name, agent.command, *words), strict=True):
                field.setText(text)
            self._fields[0].setEnabled(False)  # Chats and its sign-in know it by its name.
        self._complaint = label(wrap=True)
        self._complaint.setProperty("tone", "bad")
        self._complaint.hide()
        save = button("Save", self._save, "primary")
        save.setDefault(True)
        self.fill(
            *(label(title, "heading"), label(_ABOUT, "muted", wrap=True)),
            *parts,
            self._complaint,
            *(8, row(STRETCH, button("Cancel", self.reject), save)),
        )

    def _save(self) -> None:
        try:
            save_named_agent(self._typed(), self._agent.engine if self._agent else None)
        except StudioError as error:
            self._complaint.setText(str(error))
            self._complaint.show()
        else:
            self.accept()

    def _typed(self) -> NamedAgent:
        name, program, arguments, sites, sign_in = (each.text().strip() for each in self._fields)
        if not name or not program or len(name) > 40:
            raise StudioError("It needs a name of up to 40 characters, and a program.")
        try:
            fields = {
                "name": name,
                "command": program.translate(_PLAIN_QUOTES).strip('"'),
                "args": _split(arguments),
                "sites": re.findall(r"[^\s,;]+", sites.lower()),
                "sign_in": _split(sign_in),
            }
            return msgspec.convert(fields, NamedAgent)
        except ValueError as error:
            raise StudioError(f"That cannot be saved: {error}.") from None


def _split(text: str) -> list[str]:
    """Split typed arguments as a shell does, but keep backslashes, for paths on Windows."""
    reader = shlex.shlex(text.translate(_PLAIN_QUOTES), posix=True)
    reader.whitespace_split, reader.escape, reader.commenters = True, "", ""
    return list(reader)
