import asyncio

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from studio.base.records.recording import BugReport
from studio.workspace.bug_reports.replaying import replay_report
from tests.runtimes.web.preview.stage import Stage


class Play:
    """A creator who plays the bench's game in a real view."""

    def __init__(self, bench):
        self.bench, self._stage = bench, Stage(bench.folder.parent)

    async def open(self, files, **options):
        (self._stage.folder / "a1").symlink_to(self.bench.folder)
        self.game = await self._stage.open(files, **options)
        self.view = self.game.view
        await self.takes_input()

    async def takes_input(self):
        """Wait until it does: Chromium drops input until it has drawn."""
        await self.game.evaluate("addEventListener('keyup', () => window.isHeard = true)")
        async with asyncio.timeout(20):
            while not await self.game.evaluate("window.isHeard"):
                QTest.keyRelease(self.view.input_target(), Qt.Key.Key_F7)

    async def hold(self, key, seconds=0.1):
        QTest.keyPress(self.view.input_target(), key)
        await asyncio.sleep(seconds)
        QTest.keyRelease(self.view.input_target(), key)
        await asyncio.sleep(0.05)

    async def drag(self, *places):
        target, left = self.view.input_target(), Qt.MouseButton.LeftButton
        QTest.mousePress(target, left, pos=QPoint(*places[0]))
        for place in places[1:]:
            await asyncio.sleep(0.03)
            QTest.mouseMove(target, QPoint(*place))
        QTest.mouseRelease(target, left, pos=QPoint(*places[-1]))
        await asyncio.sleep(0.05)

    async def recording(self):
        self.view.set_paused(True)
        return (await self.view.last_moments())[0]

    async def replayed(self, recording=None):
        report = BugReport(recording or await self.recording())
        return await replay_report(self.bench.chat.workspace, report)


@pytest.fixture
async def play(qtbot, bench):
    made = Play(bench)
    yield made
    await made._stage.close()
