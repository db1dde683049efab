"""Shows and changes the profiles."""

import contextlib
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.guard.profiles import DEFAULT, editing, load_profile, profile_environment, profile_names
from studio.guard.profiles.folders import BUILT_IN, folder_of
from studio.guard.profiles.reading import read
from studio.ui.settings.forms.profile_chooser import add_profiles, chosen_profile, select_profile
from studio.ui.settings.forms.profile_fields import ProfileFields, VariableFields
from studio.ui.settings.page import SettingsContext, SettingsPage
from studio.ui.widgets.basic import (
    STRETCH,
    button,
    clear_layout,
    column,
    frame,
    label,
    restyle,
    row,
)
from studio.ui.widgets.desktop import show_folder
from studio.ui.widgets.fields import chooser, line
from studio.ui.widgets.text_block import TextBlock

_PANES = ("Agent", "Knowledge", "Sandbox", "Variables")
_PADDING = (12, 10, 12, 10)


class ProfilesPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._name, self._pane = DEFAULT, _PANES[0]
        self._fields: ProfileFields | None = None
        self._variables: VariableFields | None = None
        self._panes: dict[str, QWidget] = {}
        self._chooser = chooser("Profile")
        self._chooser.activated.connect(lambda: self._choose(chosen_profile(self._chooser)))
        self._delete = button("Delete", self._offer_delete)
        self._restore = button("Restore", self._offer_restore)
        self._question, self._body = column(), column()
        self._tabs = {pane: button(pane, partial(self._show_pane, pane), "chip") for pane in _PANES}
        for tab in self._tabs.values():
            tab.setCheckable(True)
        undo = button("Undo changes", self._undo_typing, "quiet")
        self._bar = frame(
            "", row(*self._tabs.values(), STRETCH, undo, button("Save", self._save, "primary"))
        )
        self.fill(
            "Profiles",
            "A profile says what the agent may do. Each chat has one.",
            row(
                self._chooser, button("Make a copy", self._offer_copy), self._delete, self._restore
            ),
            *(self._question, self._bar, self._body),
        )
        self._show(DEFAULT)

    def leave(self) -> bool:
        return self._save()

    def _choose(self, name: str) -> None:
        if self._save():
            self._show(name)
        else:
            select_profile(self._chooser, self._name)

    def _show(self, name: str) -> None:
        self._name, self._fields, self._variables, self._panes = name, None, None, {}
        self.say("")
        clear_layout(self._question)
        clear_layout(self._body)
        self._chooser.clear()
        try:
            add_profiles(self._chooser, profile_names())
            profile, form, _ = read(name)
            self._fields = ProfileFields(form)
            self._panes = {"Agent": self._fields.agent, "Sandbox": self._fields.sandbox}
            self._panes["Knowledge"] = self._fields.knowledge
            self._panes["Variables"] = self._variables = VariableFields(
                profile_environment(profile)
            )
        except StudioError as error:
            self._panes["Variables" if self._fields else self._pane] = self._problem(error)
            if self._fields:
                self.say("Its variables cannot be read, so no chat can use this profile.", "bad")
        for pane in self._panes.values():
            self._body.addWidget(pane)
        select_profile(self._chooser, name)
        self._bar.setVisible(self._fields is not None)
        self._show_pane(self._pane)
        self._show_actions()

    def _show_pane(self, chosen: str) -> None:
        self._pane = chosen
        for name, tab in self._tabs.items():
            tab.setChecked(name == chosen)
        for name, pane in self._panes.items():
            pane.setVisible(name == chosen)

    def _show_actions(self) -> None:
        self._delete.setVisible(self._name not in BUILT_IN)
        self._restore.setVisible(self._name in BUILT_IN and editing.is_edited(self._name))

    def _problem(self, error: StudioError) -> QWidget:
        words = TextBlock("Problem", str(error))
        restyle(words, tone="bad")
        again = button("Read it again", lambda: self._choose(self._name))
        folder = button("Open its folder", lambda: self.attempt(self._open_folder))
        return frame("", column(words, row(folder, again, STRETCH)))

    def _open_folder(self) -> None:
        show_folder(folder_of(self._name))

    def _undo_typing(self) -> None:
        try:
            is_changed = any(form and form.changes() for form in (self._fields, self._variables))
        except StudioError:  # What is typed has a mistake, which the stored values had not.
            is_changed = True
        self.discard(is_changed, lambda: self._show(self._name))

    def _save(self) -> bool:
        name, reversals = self._name, list[Callable[[], None]]()

        def undo() -> None:
            for reverse in reversed(reversals):
                reverse()
            self._show(name)

        def save() -> None:
            if self._fields and (changes := self._fields.changes()):
                editing.change_profile(self._name, changes)
                reversals.append(
                    partial(editing.change_profile, name, self._fields.reverse_changes())
                )
                self._fields.mark_saved()
            if self._variables and (variables := self._variables.changes()):
                editing.change_variables(self._name, variables)
                before = self._variables.reverse_changes()
                reversals.append(partial(editing.change_variables, name, before))
                self._variables.mark_saved()

        is_saved = self.attempt(save, "Saved." if self._fields else "")
        if is_saved and reversals:
            self.say("Saved.", undo=undo)
        self._show_actions()
        return is_saved

    def _ask(self, words: str, *controls: QWidget) -> None:
        clear_layout(self._question)
        cancel = button("Cancel", lambda: clear_layout(self._question))
        answers = row(*controls, cancel) if len(controls) > 1 else row(*controls, cancel, STRETCH)
        card = frame("card", column(label(words, wrap=True), answers, margins=_PADDING))
        self._question.addWidget(card)
        card.show()

    def _offer_copy(self) -> None:
        name = line("Name of the copy")
        name.setPlaceholderText("Name")

        def create() -> None:
            try:
                if self._save():
                    self._show(editing.copy_profile(self._name, name.text()))
            except StudioError as error:
                self.say(str(error), "bad")

        words = "The copy gets these settings, but not the variables or the values of grants."
        self._ask(words, name, button("Create", create, "primary"))
        name.setFocus()

    def _offer_delete(self) -> None:
        words = (
            "Delete this profile, with its variables, secrets, skills and commands? "
            "Its chats will need another."
        )
        self._ask(words, button("Delete it", lambda: self.begin(self._discard(self._name))))

    def _offer_restore(self) -> None:
        words = "Put back the settings that came with the studio? Its grants are removed."
        self._ask(words, button("Restore it", lambda: self.begin(self._discard(self._name))))

    async def _discard(self, name: str) -> None:
        profile = None
        with contextlib.suppress(StudioError):  # One that cannot be read can still be discarded.
            profile = load_profile(name)
        if profile:
            await self.studio.secrets.forget_all(profile)
        if name in BUILT_IN:
            editing.restore_profile(name)
        else:
            editing.delete_profile(name)
        if name == self._name:
            self._show(name if name in BUILT_IN else DEFAULT)
        self.say(f"“{name}” is {'restored' if name in BUILT_IN else 'deleted'}.")
