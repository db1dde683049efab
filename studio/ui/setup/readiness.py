"""Gets the creator what the next step needs, asking only for what is missing."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.base.concurrency import together
from studio.base.needs import Need
from studio.base.records.conversation import ModelChoice
from studio.core import Studio
from studio.sandbox.host.search_path import ask_login_shell
from studio.setup.checks import NEEDS, Checks, check_agent
from studio.setup.problems import TOLERABLE, Depth, Problem
from studio.setup.sandbox_check import forget_findings
from studio.ui.widgets.file_dialogs import choose_folder
from studio.ui.widgets.operations import Operations

if TYPE_CHECKING:
    from studio.ui.setup.setup_dialog import Check

# Once these pass, they are not probed again until something fails.
_LASTING: tuple[Need, ...] = ("sandbox", "preview", "node", "godot")
_FIRST_PAINT_SECONDS = 0.15  # Loading the sandbox sooner would hold up that, and the first keys.


class Readiness(QObject):
    """The window's set-up checks, their dialogs (one at a time), and the model for new chats."""

    model_changed = Signal()
    sandbox_checked = Signal(bool)

    def __init__(self, window: QWidget, studio: Studio, operations: Operations) -> None:
        super().__init__(window)
        self._window, self._studio, self._operations = window, studio, operations
        self._checks = Checks(studio.services)
        self._one_dialog = asyncio.Lock()
        self._passed: set[Need] = set()
        self._postponed: Counter[Need] = Counter()
        self._connected: ModelChoice | None = None
        self.model: ModelChoice | None = None
        """The model for new chats."""

    async def begin(self) -> None:
        """Run the first checks, once the window is up: the model, the sandbox and the settings."""

        async def probe() -> None:
            await asyncio.sleep(_FIRST_PAINT_SECONDS)
            await together(self.ensure("sandbox"), self.ensure("settings"))

        ask_login_shell()
        await together(self._find_model(), probe())
        if self.model is None and self._studio.saved_models(or_none=True):
            await self._find_model()  # The settings have been corrected.

    async def ensure(self, need: Need, *, unasked: bool = False) -> bool:
        """Check a need, and offer to fix it.

        Return False if the creator leaves that for later. From then on only a click of theirs
        brings the dialog back, and not a call that is `unasked`.
        """
        times_postponed = self._postponed[need]
        if need in self._passed or (problem := await self._check(need)) is None:
            return True
        is_stale = self._one_dialog.locked()
        async with self._one_dialog:
            if self._postponed[need] > (0 if unasked else times_postponed):
                return need in self._passed
            found = await self._check(need) if is_stale else problem
            if found is None or await self._show(found, partial(self._check, need)):
                return True
            self._postponed[need] += 1
            if found.code in TOLERABLE:
                self._passed.add(need)
        return need in self._passed

    async def find_and_fix(self, need: Need, *, unasked: bool = False) -> bool:
        """Probe a need anew, and say whether it had a problem that the creator has now fixed."""
        return await self._check(need) is not None and await self.ensure(need, unasked=unasked)

    async def is_met(self, need: Need) -> bool:
        """Check a need, and show nothing."""
        return need in self._passed or await self._check(need) is None

    async def recheck(self, need: Need) -> None:
        await self._check(need)

    async def check_everything(self) -> bool:
        """Check every need, and show each problem that an earlier fix has not mended.

        Return False if one is left.
        """
        forget_findings()
        needs = [need for need in NEEDS if need != "window"]
        problems = filter(None, await together(*map(self._check, needs)))
        fixed = [await self.ensure(problem.need) for problem in problems]
        await self._find_model()
        return all(fixed)

    async def fix_game_location(self, game: Path) -> bool:
        """Check that the sandbox works in this game's folder, and offer a fix if it does not."""
        check = partial(self._checks.find, "sandbox", game=game)
        return (problem := await check()) is None or await self._fix_problem(problem, check)

    def use_model(self, choice: ModelChoice) -> None:
        self.model = choice
        self.model_changed.emit()
        self._operations.attempt(lambda: self._studio.remember_model(choice))

    def choose_model(self, choice: ModelChoice, use: Callable[[ModelChoice], None]) -> None:
        """Call `use` with a choice from a menu, but for an agent only once that is set up."""

        async def set_up() -> None:
            async with self._one_dialog:
                ready = await self._set_up(choice, self._window)
            if ready:
                use(ready)

        if choice.engine == "builtin":
            use(choice)
        else:
            self._operations.start(set_up(), self)

    async def ask_for_model(self, current: ModelChoice | None) -> ModelChoice | None:
        """Open the connect dialog. Return None if the creator cancels or disconnects."""
        async with self._one_dialog:
            return await self.connect_over(self._window, current)

    async def model_for_turn(
        self, of_chat: ModelChoice | None, after_refusal: bool = False
    ) -> ModelChoice | None:
        """Get a model, the sandbox and the agent ready. Return None if the creator backs out.

        `after_refusal` is for a turn that has just failed with one of an agent's problems.
        """
        choice = of_chat or self.model
        if choice is None or choice.provider == "ollama":
            check = partial(self._checks.find, "model", model=choice)
            problem = await check()
            if problem and any(each.command or each.action for each in problem.remedies):
                self._connected = None
                if not await self._fix_problem(problem, check):
                    return None
                choice = self._connected or choice
            if choice is None and (choice := await self._studio.find_local_model()):
                self.use_model(choice)
        if choice is None:
            async with self._one_dialog:
                choice = await self.connect_over(self._window, None)
        if choice is None or not await self.ensure("sandbox"):
            return None
        return await self._with_agent_ready(
            choice, self._fix_problem, "last" if after_refusal else "quick"
        )

    async def _with_agent_ready(
        self, choice: ModelChoice, show: Callable[[Problem, Check], Awaitable[bool]], depth: Depth
    ) -> ModelChoice | None:
        """Show the agent's problems until it is ready, and return the choice to use.

        The creator may connect another instead.
        """
        if (problem := await check_agent(choice, depth)) is None:
            return choice
        self._connected = None
        is_ready = await show(problem, partial(check_agent, choice, "thorough"))
        return (self._connected or choice) if is_ready else None

    async def _set_up(self, choice: ModelChoice, over: QWidget) -> ModelChoice | None:
        """Get a new choice's agent ready, and the sandbox in which it is installed."""
        show, check_sandbox = partial(self._show, over=over), partial(self._check, "sandbox")
        if choice.engine != "builtin" and "sandbox" not in self._passed:
            problem = await check_sandbox()
            if problem and not await show(problem, check_sandbox):
                return None
        return await self._with_agent_ready(choice, show, "quick")

    async def _find_model(self) -> None:
        saved = self._studio.saved_models(or_none=True)
        found = saved[0] if saved else await self._studio.find_local_model()
        self.model = self.model or found
        self.model_changed.emit()

    async def _check(self, need: Need) -> Problem | None:
        problem = await self._checks.find(need, model=self.model)
        if problem:
            self._passed.discard(need)
        elif need in _LASTING:
            self._passed.add(need)
        if need == "sandbox":
            self._passed.discard("node")  # On Windows it lives in the sandbox's Linux.
            self.sandbox_checked.emit(problem is None)
        return problem

    async def _fix_problem(self, problem: Problem, check: Check) -> bool:
        async with self._one_dialog:
            return await self._show(problem, check)

    async def _show(self, problem: Problem, check: Check, over: QWidget | None = None) -> bool:
        from studio.ui.setup.setup_dialog import SetupDialog, Workaround

        workarounds = {
            "games": Workaround("Choose another folder", self._choose_games_folder),
            "model": Workaround("Connect a model", self._connect_instead),
            "agent": Workaround("Use another model", self._connect_instead),
        }
        workaround = workarounds.get(problem.need)
        return await SetupDialog(
            over or self._window, self._operations, problem, check, workaround
        ).ask()

    async def _choose_games_folder(self, over: QWidget) -> bool:
        folder = await choose_folder(over, "Choose a folder for your games")
        if folder:
            self._studio.library.set_games_root(folder)
        return folder is not None and await self._check("games") is None

    async def _connect_instead(self, over: QWidget) -> bool:
        self._connected = await self.connect_over(over, None)
        return self._connected is not None

    async def connect_over(self, over: QWidget, current: ModelChoice | None) -> ModelChoice | None:
        """Open the connect dialog over `over`, and set the chosen agent up at once.

        Nothing is chosen unless that succeeds.
        """
        from studio.ui.setup.connect_dialog import ConnectDialog

        dialog = ConnectDialog(over, self._studio, self._operations, current)
        if not await dialog.ask():
            return None
        if dialog.choice is None:
            self.model = next(iter(self._studio.saved_models(or_none=True)), None)
            self.model_changed.emit()
        elif ready := await self._set_up(dialog.choice, over):
            self.use_model(ready)
            return ready
        return None
