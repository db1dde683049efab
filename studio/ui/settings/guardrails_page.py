"""The guardrails in their order, and the form for one of them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QAbstractButton, QCheckBox, QWidget

from studio.base.errors import StudioError
from studio.guard.guardrails import editing
from studio.guard.guardrails.index import (
    Guardrail,
    folded,
    own_folder,
    read_guardrails,
    shipped_guardrails,
)
from studio.ui.settings.forms.guardrail_form import MODES, STAGES, GuardrailForm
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

_ABOUT = (
    "A guardrail is a set of instructions by which your model checks a chat, from the top of this "
    "list down. Each one that is on costs extra model calls, at least one for everything it "
    "checks, so turns take longer and cost more. A model can misjudge."
)
_BLANK = Guardrail("", 0, True, ("input", "output"), "evaluate", "")


class GuardrailsPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._edited = _BLANK
        self._to_delete = ""
        self._rows = column()
        self._listing = frame("", self._rows)
        self._form = GuardrailForm()
        actions = row(
            STRETCH, button("Cancel", self._cancel_form), button("Save", self._save, "primary")
        )
        self._editor = frame("", column(self._form, actions))
        self.fill("Guardrails", _ABOUT, self._listing, self._editor)
        self._show_list()

    def leave(self) -> bool:
        return self._editor.isHidden() or not self._form.changes() or self._save()

    def _show_list(self) -> None:
        focus = self.focusWidget()
        focused = focus.accessibleName() if focus else ""
        self._editor.hide()
        clear_layout(self._rows)
        try:
            parts = self._parts(read_guardrails())
        except StudioError as error:
            self.say(str(error), "bad")
            folder_button = button("Open the folder", self._open_folder)
            parts = [frame("", row(folder_button, button("Try again", self._cancel), STRETCH))]
        for part in parts:
            self._rows.addWidget(part)
            part.show()
        self._listing.show()
        for part in parts:  # So that a keyboard can go on from where it was.
            for control in part.findChildren(QAbstractButton):
                if control.accessibleName() == focused:
                    control.setFocus()

    def _parts(self, guardrails: tuple[Guardrail, ...]) -> list[QWidget]:
        cards = [self._card(each, guardrails) for each in guardrails]
        names = {folded(each.name) for each in guardrails}
        restorers = [
            button(f"Bring back “{each.name}”", partial(self._do, partial(editing.add, each)))
            for each in shipped_guardrails()
            if folded(each.name) not in names
        ]
        adder = button("Add a guardrail", partial(self._edit, _BLANK))
        last = frame("", row(adder, *restorers, STRETCH))
        return [*(cards or [label("There are no guardrails.", "muted")]), last]

    def _card(self, guardrail: Guardrail, among: tuple[Guardrail, ...]) -> QWidget:
        name = guardrail.name
        if name == self._to_delete:
            question = label(f"Delete “{name}” and its instructions?", wrap=True)
            yes = button("Delete it", partial(self._do, partial(editing.delete, name)))
            answers = row(STRETCH, button("Keep it", self._cancel), yes)
            return frame("inset", column(question, answers, margins=(12, 10, 12, 10)))
        switch = QCheckBox("On")
        switch.setChecked(guardrail.on)
        switch.setAccessibleName(f"{name} is on")
        switch.clicked.connect(lambda on: self._do(partial(editing.change, name, on=on)))
        up, down = (
            row_button(way.title(), f"Move {name} {way}", partial(self._move, name, step))
            for way, step in (("up", -1), ("down", 1))
        )
        up.setEnabled(guardrail is not among[0])
        down.setEnabled(guardrail is not among[-1])
        edit = row_button("Edit", f"Edit {name}", partial(self._edit, guardrail))
        delete = row_button("Delete", f"Delete {name}", partial(self._ask_to_delete, name))
        top = row(OneLine(name, "strong"), STRETCH, switch, 4, up, down, edit, delete, gap=6)
        checked = ", ".join(STAGES[stage].lower() for stage in guardrail.stages)
        summary = label(f"{MODES[guardrail.mode]}: {checked}", "small", wrap=True)
        return frame("inset", column(top, summary, gap=2, margins=(12, 8, 12, 10)))

    def _do(self, action: Callable[[], object]) -> None:
        self._to_delete = ""
        self.attempt(action)
        self._show_list()

    def _cancel(self) -> None:
        self._do(lambda: None)

    def _cancel_form(self) -> None:
        self.discard(bool(self._form.changes()), self._cancel)

    def _move(self, name: str, step: int) -> None:
        self._do(partial(editing.move, name, step))

    def _ask_to_delete(self, name: str) -> None:
        self._to_delete = name
        self._show_list()

    def _edit(self, guardrail: Guardrail) -> None:
        self.say("")
        self._edited = guardrail
        self._listing.hide()
        self._editor.show()
        self._form.show_guardrail(guardrail)

    def _save(self) -> bool:
        old, changes = self._edited, self._form.changes()

        def undo() -> None:
            name = str(changes.get("name", old.name))
            editing.change(name, **{key: getattr(old, key) for key in changes})
            self._show_list()

        def store() -> None:
            filled = self._form.filled()
            if self._edited is _BLANK:
                editing.add(filled)
            elif changes:
                editing.change(self._edited.name, **changes)

        if is_saved := self.attempt(store):
            self._cancel()
            if changes and old is not _BLANK:
                self.say("Saved.", undo=undo)
        return is_saved

    def _open_folder(self) -> None:
        self.open_folder(own_folder())
