"""Shows which secrets each profile's commands get. It never shows a value."""

from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from studio.base.errors import StudioError
from studio.guard.grants import Grant
from studio.guard.profiles import DEFAULT, editing, load_profile, profile_names
from studio.models.keys import KEYRING_ERRORS
from studio.ui.settings.forms.profile_chooser import add_profiles, chosen_profile
from studio.ui.settings.page import SettingsContext, SettingsPage, row_button
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    clear_layout,
    column,
    frame,
    label,
    restyle,
    row,
)
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.fields import captioned, chooser, line


class GrantsPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._profile, self._source = chooser("Profile"), chooser("Comes from")
        self._source.addItems(["The keyring", "A variable, read at launch"])
        self._name, self._variable = line("Name"), line("Variable")
        self._name.setPlaceholderText("Such as SCORES_TOKEN")
        self._variable.setPlaceholderText("The same as the name")
        self._value = line("Secret")
        self._value.setEchoMode(QLineEdit.EchoMode.Password)
        self._by_source = [frame("", captioned(each)) for each in (self._value, self._variable)]
        self._keep = button("Keep it until I quit", lambda: self._add(in_memory=True))
        self._list = column()
        names = [frame("", captioned(each)) for each in (self._name, self._source)]
        for each in names:
            each.setMinimumWidth(260)
        self._adding = frame(
            "",
            column(
                *(label("Add a grant", "strong"), row(*names)),
                *self._by_source,
                row(button("Add", self._add, "primary"), self._keep, STRETCH),
            ),
        )
        self.fill(
            "Grants",
            "A grant gives a secret to a profile’s commands, as a variable. It is hidden in what "
            "they print, but the agent can use it and send it to any open site.",
            *(captioned(self._profile), self._list, 4, self._adding),
        )
        add_profiles(self._profile, [DEFAULT])
        self.attempt(lambda: add_profiles(self._profile, profile_names()[1:]))
        self._profile.currentIndexChanged.connect(lambda: self._show())
        self._source.currentIndexChanged.connect(lambda: self._show_source())
        self._show_source()
        self._show()

    def leave(self) -> bool:
        if self._value.text():
            self.say("The secret that you typed is not saved. Click Add, or leave again.", "bad")
        return not self._value.text()

    def _show_source(self) -> None:
        self._keep.hide()
        self._value.clear()
        for at, field in enumerate(self._by_source):
            field.setVisible(at == self._source.currentIndex())

    def _show(self, done: str = "") -> None:
        def show() -> None:
            profile = load_profile(chosen_profile(self._profile))
            for grant in profile.grants:
                self._list.addWidget(self._entry(profile.name, grant))
            if not profile.grants:
                self._list.addWidget(label("This profile has no grants.", "muted"))

        clear_layout(self._list)
        self._keep.hide()
        self._adding.setVisible(self.attempt(show, done))

    def _entry(self, profile: str, grant: Grant) -> QWidget:
        state = label("Looking…", "muted")
        self.operations.start(self._look(profile, grant, state), state)
        about = column(
            OneLine(grant.name, "strong"), OneLine(f"From {grant.source}", "small"), gap=0
        )
        parts = row(about, STRETCH, state, 8, margins=(12, 8, 12, 8))
        for verb, action in (
            ("Change", lambda: self._offer_change(grant)),
            ("Remove", lambda: self.begin(self._remove(profile, grant))),
        ):
            parts.addWidget(row_button(verb, f"{verb} {grant.name}", action))
        return frame("inset", parts)

    async def _look(self, profile: str, grant: Grant, state: QLabel) -> None:
        try:
            words = "Set" if await self.studio.secrets.has(profile, grant) else "Not set"
        except StudioError:
            words = "Keyring locked"
        state.setText(words)
        restyle(state, tone="good" if words == "Set" else "bad")

    def _offer_change(self, grant: Grant) -> None:
        self._source.setCurrentIndex(0 if grant.variable is None else 1)
        self._name.setText(grant.name)
        self._variable.setText(grant.variable or "")
        (self._value if grant.variable is None else self._variable).setFocus()

    def _add(self, in_memory: bool = False) -> None:
        name = self._name.text().strip()
        variable = (self._variable.text().strip() or name) if self._source.currentIndex() else None
        profile, value = chosen_profile(self._profile), self._value.text()
        self.begin(self._store(profile, Grant(name, variable), value, in_memory))

    async def _store(self, profile: str, grant: Grant, value: str, in_memory: bool) -> None:
        secrets = self.studio.secrets
        editing.check_grant(profile, grant)
        had_secret = Grant(grant.name) in load_profile(profile).grants
        if had_secret and await self._is_set(profile, Grant(grant.name)):
            about = f"The secret that is stored for {grant.name} cannot be brought back."
            if not await confirm(self.window(), "Replace this secret?", about, "Replace it"):
                return
        if grant.variable is not None:
            if had_secret:
                await secrets.forget(profile, grant.name)
        elif in_memory:
            secrets.keep_until_quit(profile, grant.name, value)
        else:
            try:
                await secrets.put(profile, grant.name, value)
            except StudioError as error:
                self._keep.setVisible(error.code in KEYRING_ERRORS)
                raise
        editing.add_grant(profile, grant)
        for field in (self._name, self._value, self._variable):
            field.clear()
        self._show(f"{grant.name} is granted{' until you quit' if in_memory else ''}.")

    async def _is_set(self, profile: str, grant: Grant) -> bool:
        try:
            return await self.studio.secrets.has(profile, grant)
        except StudioError:  # A locked keyring refuses to replace it too.
            return False

    async def _remove(self, profile: str, grant: Grant) -> None:
        """Remove a grant, then its secret, so that a locked keyring cannot keep it in force."""
        lost = "" if grant.variable else " Its secret is deleted, and cannot be brought back."
        about = f"Commands will no longer get {grant.name}.{lost}"
        if not await confirm(self.window(), "Remove this grant?", about, "Remove it"):
            return
        editing.remove_grant(profile, grant)
        self._show(f"{grant.name} is removed.")
        if grant.variable is None:
            try:
                await self.studio.secrets.forget(profile, grant.name)
            except StudioError as error:
                self.say(f"{grant.name} is removed, but its value is still stored. {error.message}")
