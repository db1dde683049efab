"""Drafts a skill from a chat, and saves it once the creator has reviewed it."""

from functools import partial

from PySide6.QtWidgets import QWidget

from studio.base.errors import StudioError
from studio.chat.chat import Chat
from studio.core import Studio
from studio.skills.skills import SkillDraft, save_skill
from studio.ui.widgets.basic import STRETCH, busy_bar, button, column, frame, label, restyle, row
from studio.ui.widgets.confirm import WritingSheet
from studio.ui.widgets.fields import captioned, chooser, line, text_field
from studio.ui.widgets.operations import Operations
from studio.ui.widgets.text_block import TextBlock

_ABOUT = "A skill teaches the agent to do this again, in any game. Read it before you save it."


class DraftFields(QWidget):
    """The form for one skill or slash command."""

    def __init__(self, profile: str) -> None:
        super().__init__()
        self.name, self.place = line("Name"), chooser("Who gets it")
        self.place.addItem("Every profile", None)
        self.place.addItem(f"Only “{profile}”", profile)
        self._description = text_field("What it is for", "", 56)
        self._body = text_field("Instructions", "", 220)
        top = row(*(frame("", captioned(each)) for each in (self.name, self.place)))
        self.setLayout(column(top, captioned(self._description), captioned(self._body)))

    def show_draft(self, draft: SkillDraft) -> None:
        self.name.setText(draft.name)
        self._description.setPlainText(draft.description)
        self._body.setPlainText(draft.body)

    def make_read_only(self) -> None:
        for field in (self.name, self._description, self._body):
            field.setReadOnly(True)
        if captioned_place := self.place.parentWidget():
            captioned_place.hide()

    def draft(self) -> SkillDraft:
        return SkillDraft(
            self.name.text(), self._description.toPlainText(), self._body.toPlainText()
        )

    def profile(self) -> str | None:
        chosen: str | None = self.place.currentData()
        return chosen


async def save_as_skill(
    window: QWidget, operations: Operations, studio: Studio, chat: Chat
) -> None:
    dialog = _SaveSkillDialog(window, operations, studio, chat)
    dialog.start_drafting()
    await dialog.ask()


class _SaveSkillDialog(WritingSheet):
    def __init__(self, window: QWidget, operations: Operations, studio: Studio, chat: Chat) -> None:
        super().__init__(window, "Save as skill")
        self._operations, self._mask, self._chat = operations, studio.secrets.mask, chat
        self._busy = frame("", column(label("Writing a draft from this chat…"), busy_bar()))
        self._fields = DraftFields(chat.profile)
        self._problem = TextBlock("Problem", kind="small")
        restyle(self._problem, tone="bad")
        self._again = button("Try again", self.start_drafting, "primary")
        self._replace = button("Replace it", partial(self._save, overwrite=True))
        self._keep = button("Save", self._save, "primary")
        # Leave to replace one skill is not leave to replace another.
        self._fields.name.textChanged.connect(self._withdraw)
        self._fields.place.currentIndexChanged.connect(self._withdraw)
        self.fill(
            *(label("Save as skill", "heading"), label(_ABOUT, "muted", wrap=True)),
            *(self._busy, self._fields, self._problem),
            row(STRETCH, button("Cancel", self.reject), self._again, self._replace, self._keep),
        )

    def start_drafting(self) -> None:
        self._show_only(self._busy)
        task = self._operations.start(self._draft(), self)
        self.finished.connect(lambda _: task.cancel())

    async def _draft(self) -> None:
        try:
            draft = await self._chat.draft_skill()
        except StudioError as error:
            self._problem.setPlainText(str(error))
            self._show_only(self._problem, self._again)
        else:
            self._fields.show_draft(draft)
            self._withdraw()

    def _withdraw(self) -> None:
        self._show_only(self._fields, self._keep)

    def _save(self, *, overwrite: bool = False) -> None:
        draft = SkillDraft(*map(self._mask, self._fields.draft()))
        try:
            save_skill(draft, profile=self._fields.profile(), overwrite=overwrite)
        except StudioError as error:
            self._problem.setPlainText(str(error))
            self._problem.show()
            self._replace.setVisible(error.code == "skill_exists")
        else:
            self.accept()

    def _show_only(self, *shown: QWidget) -> None:
        parts = (self._busy, self._fields, self._problem, self._again, self._replace, self._keep)
        for part in parts:
            part.setVisible(part in shown)
