"""Runs the checks of saved levels in the background, and says how they went."""

import asyncio

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from studio.base.errors import StudioError
from studio.base.records.checks import CheckResult
from studio.sandbox import SandboxError
from studio.ui.chat.cards.playtest_text import fault_of, shortened
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, button, column, icon_button, label, row
from studio.workspace.levels.checking import check_levels
from studio.workspace.levels.format import Level

_TITLE_CHARACTERS = 80
_FAILED = "The check “{}” failed. A check can miss a way to win, so try it yourself too."
_ASK = (
    "I changed levels.json myself, and now a check fails. Find out whether my level can be won. If "
    "it can, mend the check. If not, change the level as little as you can, and tell me what you "
    "changed.\n> {}"
)


class VerdictCard(QFrame):
    """Shows while the check of a saved level has failed."""

    progressed = Signal()

    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context = context
        self.words = ""
        """How the checks stand, in one line."""
        self._work: asyncio.Task[object] | None = None
        self._unproven: dict[str, Level] = {}
        """By their checks, the saved levels whose check has yet to pass."""
        self._failed = CheckResult("", "", ok=True)
        self._why = label(kind="small", wrap=True)
        self._why.setMinimumWidth(1)
        ask = button("Ask the agent", self._ask, "chip")
        heading = label("This level may no longer be winnable", "strong")
        top = row(heading, STRETCH, icon_button("Hide this warning", self.hide, "x"))
        choices = row(button("Watch the check", self._watch, "chip"), ask, STRETCH, gap=4)
        self.setLayout(column(top, self._why, choices, gap=4, margins=(12, 8, 8, 10)))
        self.setProperty("kind", "card")
        self.setProperty("tone", "warning")
        self.hide()

    def check(self, levels: list[Level]) -> None:
        """Check these levels after a save, in place of any checks that still run."""
        self._unproven |= {each.check: each for each in levels}
        self.clear()
        if self._unproven:
            self._say("Saved. Checking that it can be won…")
            self._work = self._context.operations.start(self._run(self._work), self)
        else:
            self._say("Saved.")

    def clear(self) -> None:
        if self._work and not self._work.cancelling():
            self._work.cancel()
        self.hide()
        self._say("")

    async def release(self) -> None:
        self.clear()
        if self._work:
            await asyncio.wait([self._work])

    async def _run(self, last: "asyncio.Task[object] | None") -> None:
        if last:
            await asyncio.wait([last])
        try:
            results = await check_levels(self._context.workspace, list(self._unproven.values()))
        except (StudioError, SandboxError) as error:
            self._say(f"Saved, but not checked. {error}")
            return
        if failed := next((each for each in results if not each.ok), None):
            self._failed = failed
            self._why.setText(_FAILED.format(shortened(failed.title, _TITLE_CHARACTERS)))
            self.show()
            self._context.notice_given.emit("Your level may no longer be winnable. See Levels.")
            self._say("Saved.")
        else:
            self._unproven = {}
            self._say(
                "Saved. Its check passed." if results else "Saved. No check plays this level."
            )

    def _say(self, words: str) -> None:
        self.words = words
        self.progressed.emit()

    def _watch(self) -> None:
        self._context.pane.check_wanted.emit(self._failed.name, self._failed.title)

    def _ask(self) -> None:
        self._context.pane.chat_actions.ask(_ASK.format(" ".join(fault_of(self._failed).split())))
