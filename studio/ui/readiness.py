"""Gets the creator a model and a working sandbox, asking only for what is missing."""

import asyncio

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.base.conversation import ModelChoice
from studio.base.errors import StudioError
from studio.core import Studio
from studio.sandbox import SetupProblem
from studio.setup.sandbox_check import find_sandbox_problem
from studio.ui.connect_dialog import ConnectDialog
from studio.ui.operations import Operations
from studio.ui.setup_dialog import SetupDialog


class Readiness(QObject):
    model_changed = Signal()
    sandbox_checked = Signal(bool)

    def __init__(self, window: QWidget, studio: Studio, operations: Operations) -> None:
        super().__init__(window)
        self._window, self._studio, self._operations = window, studio, operations
        self._one_dialog = asyncio.Lock()
        self._sandbox_works = False
        self.model: ModelChoice | None = None
        """For new chats."""

    async def find_model(self) -> None:
        try:
            saved = self._studio.saved_models()
        except StudioError as error:
            self._operations.present(str(error))
            saved = ()
        found = saved[0] if saved else await self._studio.find_local_model()
        self.model = self.model or found
        self.model_changed.emit()

    def use_model(self, choice: ModelChoice) -> None:
        self.model = choice
        self.model_changed.emit()
        self._operations.attempt(lambda: self._studio.remember_model(choice))

    async def ask_for_model(self, current: ModelChoice | None) -> ModelChoice | None:
        """None if the creator cancels or disconnects."""
        async with self._one_dialog:
            dialog = ConnectDialog(self._window, self._studio, self._operations, current)
            if not await dialog.ask():
                return None
        if dialog.choice:
            self.use_model(dialog.choice)
        else:
            self.model = next(iter(self._studio.saved_models(or_none=True)), None)
            self.model_changed.emit()
        return dialog.choice

    async def ensure_sandbox(self) -> bool:
        """False if it does not work and the creator leaves it for later."""
        if self._sandbox_works or (problem := await self._check()) is None:
            return True
        async with self._one_dialog:
            if self._sandbox_works:
                return True
            return await SetupDialog(self._window, self._operations, problem, self._check).ask()

    async def model_for_turn(self, of_chat: ModelChoice | None) -> ModelChoice | None:
        """The model to send to once all is ready, or None if the creator backs out."""
        choice = of_chat or self.model or await self.ask_for_model(None)
        return choice if choice and await self.ensure_sandbox() else None

    async def recheck_sandbox(self) -> None:
        await self._check()

    async def _check(self) -> SetupProblem | None:
        problem = await find_sandbox_problem()
        self._sandbox_works = problem is None
        self.sandbox_checked.emit(self._sandbox_works)
        return problem
