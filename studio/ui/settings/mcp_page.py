"""The user's MCP servers: add, edit, test, switch off and remove."""

import asyncio
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QWidget

from studio.base.errors import StudioError
from studio.engines.mcp import config, server_settings
from studio.engines.mcp.config import McpServerConfig
from studio.models.keys import KEYRING_ERRORS
from studio.ui.settings.forms.mcp_form import ServerForm
from studio.ui.settings.page import SettingsContext, SettingsPage, row_button
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    clear_layout,
    column,
    frame,
    label,
    row,
)
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.text_block import TextBlock

_ABOUT = (
    "An MCP server is a program that gives the agent more tools. Each runs in a sandbox of its "
    "own, with only the sites and folders that you list. A change counts from your next message."
)
_TOOLS_SHOWN = 12


class McpPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._form: ServerForm | None = None
        self._body = column()
        self._busy = asyncio.Lock()
        self._keep = button("Keep secrets until I quit", lambda: self._save(in_memory=True))
        cancel = button("Cancel", self._cancel_form)
        save = button("Save", self._save, "primary")
        self._actions = frame("", row(STRETCH, self._keep, cancel, save))
        self.fill("MCP servers", _ABOUT, self._body, self._actions)
        self._show_list()

    def leave(self) -> bool:
        if self._form and self._form.has_changes():
            self.say("What you typed is not saved. Click Save, or leave again.", "bad")
            return False
        return True

    def _show(self, *parts: QWidget) -> None:
        clear_layout(self._body)
        for part in parts:
            self._body.addWidget(part)
            part.show()
        self._actions.setVisible(self._form is not None)
        self._keep.hide()

    def _show_list(self) -> None:
        self._form = None
        try:
            cards = [self._card(each) for each in config.load_servers()]
        except StudioError as error:
            self.say(error.message, "bad")
            show = partial(self.open_folder, config.servers_path().parent)
            ways = (button("Open the folder", show), button("Try again", self._cancel))
            self._show(frame("", row(*ways, STRETCH)))
            return
        add = button("Add a server", partial(self._edit, McpServerConfig("", "")))
        empty = [] if cards else [label("There are no MCP servers.", "muted")]
        self._show(*cards, *empty, frame("", row(add, STRETCH)))

    def _card(self, entry: McpServerConfig) -> QWidget:
        switch = QCheckBox("On")
        switch.setChecked(entry.enabled)
        switch.setAccessibleName(f"{entry.name} is on")

        def now() -> McpServerConfig:
            return replace(entry, enabled=switch.isChecked())

        def flip() -> None:
            if not self.attempt(lambda: config.save_server(now())):
                switch.toggle()

        switch.clicked.connect(flip)
        top = row(OneLine(entry.name, "strong"), STRETCH, switch, 4, gap=6)
        for verb, action in (
            ("Test", lambda: self.begin(self._test(entry))),
            ("Edit", lambda: self._edit(now())),
            ("Remove", lambda: self._ask_to_remove(entry)),
        ):
            top.addWidget(row_button(verb, f"{verb} {entry.name}", action))
        sites = f"Can reach {', '.join(entry.hosts)}" if entry.hosts else "No sites"
        facts = (" ".join([entry.command, *entry.args]), sites)
        lines = (OneLine(each, "small") for each in facts)
        return frame("inset", column(top, *lines, gap=4, margins=(12, 8, 12, 10)))

    def _cancel_form(self) -> None:
        self.discard(bool(self._form and self._form.has_changes()), self._cancel)

    def _cancel(self) -> None:
        self.say("")
        self._show_list()

    def _edit(self, entry: McpServerConfig) -> None:
        self.say("")
        self._form = ServerForm(entry)
        self._show(self._form)
        self._form.setFocus()

    def _save(self, in_memory: bool = False) -> None:
        if self._form:
            self.begin(self._store(self._form, in_memory))

    async def _store(self, form: ServerForm, in_memory: bool) -> None:
        if self._busy.locked():  # A second click, while the keyring asks for its password.
            return
        entry, secrets = form.entry(), self.studio.secrets
        values = form.values()
        lost = [name for name in form.saved.secrets if name in values or name not in entry.secrets]
        if lost and not in_memory:  # Keeping them in memory is offered only after this question.
            about = f"The stored value of {', '.join(lost)} cannot be brought back."
            if not await confirm(self.window(), "Replace or remove a secret?", about, "Go on"):
                return
        try:
            async with self._busy:
                await server_settings.store(
                    entry, values, secrets, is_new=form.is_new, in_memory=in_memory
                )
        except StudioError as error:
            self._keep.setVisible(error.code in KEYRING_ERRORS)
            if error.code == "secret_left":
                self._show_list()
            raise
        can_undo = not (form.is_new or lost) and entry != form.saved
        undo = partial(self._put_back, form.saved) if can_undo else None
        self.say(f"“{entry.name}” is saved. Click Test to try it.", undo=undo)
        self._show_list()

    def _put_back(self, entry: McpServerConfig) -> None:
        """Store a server as it was. A secret added since stays listed, so that it is not lost."""
        now = next((each for each in config.load_servers() if each.name == entry.name), entry)
        config.save_server(replace(entry, secrets=now.secrets))
        self._show_list()

    async def _test(self, entry: McpServerConfig) -> None:
        self.say(f"Starting “{entry.name}”…")
        tools = await server_settings.check_starts(entry, self.studio.secrets, self.game)
        more = f", and {len(tools) - _TOOLS_SHOWN} more" if len(tools) > _TOOLS_SHOWN else ""
        if tools:
            names = ", ".join(tools[:_TOOLS_SHOWN])
            self.say(f"“{entry.name}” works. Its tools: {names}{more}.", "good")
        else:
            self.say(f"“{entry.name}” starts, but has no tool that the agent can use.", "bad")

    def _ask_to_remove(self, entry: McpServerConfig) -> None:
        text = f"Remove “{entry.name}”, with its secrets and the files that it has saved?"
        yes = button("Remove it", lambda: self.begin(self._remove(entry)))
        answers = row(STRETCH, keep := button("Keep it", self._cancel), yes)
        self._show(frame("inset", column(TextBlock("Question", text), answers, margins=(12,) * 4)))
        keep.setFocus()

    async def _remove(self, entry: McpServerConfig) -> None:
        try:
            await server_settings.remove(entry, self.studio.secrets)
            self.say(f"“{entry.name}” is removed.")
        finally:
            self._show_list()
