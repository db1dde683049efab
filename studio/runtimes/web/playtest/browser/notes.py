"""Gathers what all the runs of one play-test found, each thing once."""

import contextlib
from collections.abc import AsyncIterator, Iterable

from PySide6.QtGui import QImage

from studio.base.records.playtest import GameError, PlayWarning
from studio.runtimes.playing.view import View
from studio.runtimes.web.driver.findings import DistinctItems
from studio.runtimes.web.driver.tab import Crashed, Frozen, StepFailed, Tab


class Notes:
    def __init__(self) -> None:
        self.errors, self.logged = DistinctItems[GameError](), DistinctItems[GameError]()
        self.missing, self.blocked = DistinctItems[str](), DistinctItems[str]()
        self.warnings = DistinctItems[PlayWarning]()
        self.frozen = False
        self.scenes: list[str] = []
        self.scene_pictures: list[QImage] = []
        self.phone_picture: QImage | None = None
        self._known_errors: set[GameError] = set()

    def warn(self, code: str, message: str) -> None:
        self.warnings.add(PlayWarning(code, message))

    def note_state_problems(self, views: Iterable[View]) -> None:
        if problem := next((view.state_problem for view in views if view.state_problem), ""):
            self.warn("bad_state", problem)

    @contextlib.asynccontextmanager
    async def watching(self, tab: Tab, where: str = "") -> AsyncIterator[None]:
        """Note what goes wrong in a tab. A freeze, a crash or a failed step only ends the block.

        `where`, such as "on a phone", is added to each error that was not met before.
        """
        failures = []
        try:
            yield
        except Frozen:
            self.frozen = True
            if where:
                failures.append(GameError("The game froze.", "", 0))
        except Crashed as crash:
            failures.append(GameError(f"The page crashed: {crash}.", "", 0))
        except StepFailed as failed:
            failures.append(failed.error)
        for error in (*await tab.findings.errors(), *failures):
            if error not in self._known_errors:
                self._known_errors.add(error)
                is_placed = not where or error.message.startswith("The scene ")
                message = error.message if is_placed else f"{error.message} ({where})"
                self.errors.add(GameError(message, error.file, error.line))
        for error in await tab.findings.logged():
            self.logged.add(error)
        for path in tab.findings.missing.items:
            self.missing.add(path)
        for address in tab.findings.blocked.items:
            self.blocked.add(address)
