"""Lists the skills and slash commands that a profile gets, and changes the creator's own."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.guard.profiles import DEFAULT, load_profile, profile_names
from studio.skills import editing
from studio.skills.documents import Document, find, in_force
from studio.skills.editing import SkillDraft
from studio.skills.locations import Kind, SkillProblem, places
from studio.ui.chat.save_skill_dialog import DraftFields
from studio.ui.settings.forms.profile_chooser import add_profiles, chosen_profile, select_profile
from studio.ui.settings.page import SettingsContext, SettingsPage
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
from studio.ui.widgets.fields import chooser
from studio.ui.widgets.text_block import TextBlock

_KINDS: dict[Kind, str] = {"skills": "Skills", "commands": "Slash commands"}
_SOURCES = {
    "shipped": "Built in",
    "shared": "Shared",
    "profile": "This profile’s",
    "folder": "From a folder",
}
_ABOUT = "The agent loads a skill when it needs one. Type / in the chat to call either kind."
_PADDING = (12, 8, 12, 8)


def _folder_button(page: SettingsPage, file: Path) -> QWidget:
    return button("Open its folder", lambda: page.open_folder(file.parent), "quiet")


class SkillsPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._kind: Kind = "skills"
        self._fields: DraftFields | None = None
        self._opened: Document | None = None
        self._as_shown = SkillDraft("", "", "")
        self._profile = chooser("Profile")
        self._profile.textActivated.connect(lambda _: self._list(self._kind))
        self._tabs = {
            kind: button(name, partial(self._list, kind), "chip") for kind, name in _KINDS.items()
        }
        for tab in self._tabs.values():
            tab.setCheckable(True)
        new = button("New", partial(self._open, None), icon="plus")
        self._bar = frame(
            "", row(*self._tabs.values(), 8, label("Profile", "small"), self._profile, new)
        )
        self._body = column(gap=6)
        self.fill("Skills", _ABOUT, self._bar, self._body)
        if self.attempt(lambda: add_profiles(self._profile, profile_names())):
            select_profile(self._profile, DEFAULT)
            self._list("skills")

    def leave(self) -> bool:
        return not self._is_changed() or self._save()

    def _is_changed(self) -> bool:
        return self._fields is not None and self._fields.draft() != self._as_shown

    def _back(self) -> None:
        self.discard(self._is_changed(), lambda: self._list(self._kind))

    def _list(self, kind: Kind) -> None:
        self._kind, self._fields = kind, None
        self._bar.show()
        for each, tab in self._tabs.items():
            tab.setChecked(each == kind)
        clear_layout(self._body)
        self.attempt(self._add_rows)

    def _add_rows(self) -> None:
        profile = load_profile(chosen_profile(self._profile))
        found, problems = find(self._kind, places(self._kind, profile))
        used = in_force(found)
        for problem in problems:
            self._body.addWidget(self._problem_row(problem))
        for document in sorted(found, key=lambda each: each.name):
            self._body.addWidget(self._row(document, used[document.name] is document))
        if not found:
            self._body.addWidget(label("This profile has none.", "muted"))

    def _row(self, document: Document, is_used: bool) -> QWidget:
        verb = "Edit" if editing.is_editable(document) else "View"
        show = button(verb, partial(self._open, document))
        show.setProperty("compact", True)
        show.setAccessibleName(f"{verb} {document.name}")
        source = _SOURCES[document.source] + ("" if is_used else ", replaced")
        title = row(OneLine(f"/{document.name}"), label(source, "small"), STRETCH)
        words = column(title, OneLine(document.description, "muted"), gap=2)
        return frame("inset", row(words, show, margins=_PADDING))

    def _problem_row(self, problem: SkillProblem) -> QWidget:
        words = TextBlock("Problem", str(problem), kind="small")
        restyle(words, tone="bad")
        return frame("inset", row(words, _folder_button(self, problem.path), margins=_PADDING))

    def _open(self, document: Document | None) -> None:
        self.say("")
        self._bar.hide()
        clear_layout(self._body)
        self._opened, self._fields = document, DraftFields(chosen_profile(self._profile))
        fields, back = self._fields, button("Back", self._back, "quiet")
        actions: list[QWidget] = [button("Save", self._save, "primary")]
        if document:
            fields.show_draft(SkillDraft(document.name, document.description, document.body))
            fields.place.setCurrentIndex(int(document.source == "profile"))
        if document and editing.is_editable(document):
            fields.name.setEnabled(False)
            fields.place.setEnabled(False)
            actions.insert(0, button("Delete", partial(self._offer_delete, document)))
        elif document and document.source == "folder":
            fields.make_read_only()
            actions = [_folder_button(self, document.path)]
        elif document:
            actions = [button("Save as my own", self._save, "primary")]
        self._as_shown = fields.draft()
        self._body.addWidget(fields)
        self._body.addWidget(frame("", row(back, STRETCH, *actions)))
        if self._kind == "commands":
            hint = "$ARGUMENTS stands for what you type after the command’s name."
            self._body.insertWidget(1, label(hint, "small"))

    def _save(self) -> bool:
        assert self._fields
        draft = SkillDraft(*map(self.studio.secrets.mask, self._fields.draft()))
        is_own = self._opened is not None and editing.is_editable(self._opened)
        save = partial(editing.save, self._kind, profile=self._fields.profile(), overwrite=is_own)
        before = self._as_shown

        def undo() -> None:
            save(before)
            self._list(self._kind)

        try:
            name = save(draft)
        except StudioError as error:
            is_taken = error.code.endswith("_exists")
            self.say(f"{error.message} Choose another name." if is_taken else str(error), "bad")
            return False
        self._list(self._kind)
        self.say(f"“{name}” is saved.", undo=undo if is_own else None)
        return True

    def _offer_delete(self, document: Document) -> None:
        def delete() -> None:
            if self.attempt(lambda: editing.delete(self._kind, document)):
                self._list(self._kind)
                self.say(f"“{document.name}” is deleted.")

        def keep() -> None:
            self._open(document)
            assert self._fields
            self._fields.show_draft(typed)

        assert self._fields
        typed, self._fields = self._fields.draft(), None
        clear_layout(self._body)
        with_files = ", with all the files in its folder" if self._kind == "skills" else ""
        words = label(f"Delete “{document.name}”{with_files}? This cannot be undone.", wrap=True)
        cancel = button("Cancel", keep)
        answers = row(button("Delete it", delete), cancel, STRETCH)
        self._body.addWidget(frame("inset", column(words, answers, margins=_PADDING)))
