"""The user's rules, for all games and for the open one, and a line to try a command on them."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from studio.base.config import rules
from studio.base.config.config_files import ConfigError
from studio.base.config.rules import Decision
from studio.base.errors import StudioError
from studio.guard.gate import judge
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
from studio.ui.widgets.text_block import TextBlock

_ABOUT = (
    "What the agent may do without asking, what it must ask about, and what it may never do. "
    "Deny wins over Ask, and Ask over Allow. A change holds from the next command."
)
_KINDS = {
    # What a rule is made of, and an example.
    "Command starting": ("Bash({}:*)", "npm publish"),
    "Exact command": ("Bash({})", "rm -rf art"),
    "Reading": ("Read({})", "~/Pictures"),
    "Writing": ("Write({})", "art/originals"),
    "Site": ("Domain({})", "*.example.com"),
}
_WHOLE_RULE = re.compile(r"(?i)(bash|read|write|domain)\(.*\)")
_VERDICTS = {"allow": "Runs without asking.", "ask": "Asks you first.", "deny": "Refused."}


class RulesPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._folder = self.game.folder if self.game else Path.home()
        self._game_id = self.game.id if self.game else None
        self._path = rules.rules_path(None)
        self._lists = [_List(decision, self._add, self._remove) for decision in rules.DECISIONS]
        scopes = {"All games": None, **({"This game": self._game_id} if self.game else {})}
        self._scopes = {
            rules.rules_path(game_id): button(name, partial(self._choose, game_id), "chip")
            for name, game_id in scopes.items()
        }
        for chip in self._scopes.values():
            chip.setCheckable(True)
        self._trial = QLineEdit(placeholderText="git push")
        self._trial.setAccessibleName("Try a command")
        self._trial.textChanged.connect(self._try)
        self._verdict = TextBlock("Verdict", kind="small")
        trial = row(label("Try a command"), self._trial)
        scope = row(*self._scopes.values(), STRETCH)
        self.fill("Rules", _ABOUT, trial, self._verdict, scope, *self._lists)
        self._show()

    def leave(self) -> bool:
        added = [self._add(each) for each in self._lists if each.typed]
        return all(added)

    def _choose(self, game_id: str | None) -> None:
        self._path = rules.rules_path(game_id)
        self._show()

    def _show(self) -> None:
        for path, chip in self._scopes.items():
            chip.setChecked(path == self._path)
        written: dict[Decision, tuple[str, ...]] = {}
        is_readable = self.attempt(lambda: written.update(rules.written_in(self._path)))
        for each in self._lists:
            each.setVisible(is_readable)
            each.show_rules({text: self._fault(text) for text in written.get(each.decision, ())})
        self._try()

    def _fault(self, text: str) -> str:
        try:
            rules.parse_rule(text, self._folder)
        except ConfigError as error:
            return f"No command runs until this rule is removed: {error}."
        return ""

    def _add(self, where: "_List") -> bool:
        if not where.typed:
            where.complain("Type a command, a path or a site first.")
            return False
        is_added = self._change(
            where, lambda: rules.add_rule(self._path, where.decision, where.typed, self._folder)
        )
        if is_added:
            where.field.clear()
        return is_added

    def _remove(self, where: "_List", text: str) -> None:
        path = self._path

        def put_back() -> None:
            rules.restore_rule(path, where.decision, text)
            self._show()

        if self._change(where, lambda: rules.remove_rule(path, where.decision, text)):
            self.say(f"{text} is removed.", undo=put_back)

    def _change(self, where: "_List", change: Callable[[], None]) -> bool:
        try:
            change()
        except StudioError as error:
            where.complain(str(error))
            return False
        self._show()
        return True

    def _try(self) -> None:
        command, text, tone = self._trial.text().strip(), "", ""
        if command:
            try:
                verdict = judge(command, rules.load_rules(self._game_id, self._folder))
            except StudioError as error:
                text, tone = str(error), "bad"
            else:
                text = f"{_VERDICTS[verdict.decision]} {verdict.reason}"
                tone = "bad" if verdict.decision == "deny" else ""
        self._verdict.setPlainText(text)
        self._verdict.setVisible(bool(text))
        restyle(self._verdict, tone=tone)


class _List(QWidget):
    """The rules of one decision, and the form that adds one."""

    def __init__(
        self,
        decision: Decision,
        add: Callable[["_List"], object],
        remove: Callable[["_List", str], None],
    ) -> None:
        super().__init__()
        self.decision, self._remove = decision, remove
        title = decision.capitalize()
        self._kind = QComboBox()
        self._kind.setAccessibleName(f"Kind of rule to {decision}")
        self._kind.addItems(list(_KINDS))
        self._kind.currentTextChanged.connect(self._hint)
        self.field = QLineEdit()
        self.field.setAccessibleName(f"What to {decision}")
        adding = button("Add", lambda: add(self))
        adding.setAccessibleName(f"Add to {title}")
        self.field.returnPressed.connect(adding.click)
        self._rows = column(gap=4)
        self._error = TextBlock(f"Problem in {title}", kind="small")
        restyle(self._error, tone="bad")
        form = row(self._kind, self.field, adding)
        self.setLayout(column(label(title, "strong"), self._rows, form, self._error, gap=6))
        self._hint()

    @property
    def typed(self) -> str:
        """The rule that the form spells. One that is pasted whole is taken as it is."""
        text = self.field.text().strip()
        if not text or _WHOLE_RULE.fullmatch(text):
            return text
        shape = _KINDS[self._kind.currentText()][0]
        return shape.format(text.removesuffix(":*") if ":*" in shape else text)

    def show_rules(self, faults: dict[str, str]) -> None:
        """List the rules. `faults` maps each rule to what is wrong with it, if anything."""
        self.complain("")
        clear_layout(self._rows)
        for text, fault in faults.items():
            removing = button("Remove", partial(self._remove, self, text), "quiet")
            removing.setAccessibleName(f"Remove {text} from {self.decision.capitalize()}")
            words = column(TextBlock("Rule", text, "command"), gap=2)
            if fault:
                words.addWidget(complaint := TextBlock("Problem", fault, "small"))
                restyle(complaint, tone="bad")
            self._rows.addWidget(frame("inset", row(words, removing, margins=(12, 2, 6, 2))))

    def complain(self, text: str) -> None:
        self._error.setPlainText(text)
        self._error.setVisible(bool(text))

    def _hint(self) -> None:
        self.field.setPlaceholderText(_KINDS[self._kind.currentText()][1])
