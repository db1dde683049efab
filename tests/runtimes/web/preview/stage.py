"""Puts small games into real views, and records what the views report."""

import asyncio
import json
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWebEngineCore import QWebEnginePage
from PySide6.QtWebEngineWidgets import QWebEngineView

from studio.runtimes.web.preview.qt.web_game_view import WebGameView
from studio.runtimes.web.preview.server import PreviewServer
from tests.support.waiting import until


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


class Game:
    def __init__(self, server: PreviewServer, storage: Path | None) -> None:
        self.server = server
        self.loads: list[bool] = []
        self.blocked: list[str] = []
        self.missing: list[str] = []
        self.messages: list[str] = []
        self.problems: list[tuple[str, str, int]] = []
        self.crashes: list[None] = []
        self.failures: list[tuple[str, str]] = []
        server.on_missing = self.missing.append
        server.on_error = lambda *failure: self.failures.append(failure)
        self.view = WebGameView(storage)
        self.view.loaded.connect(self.loads.append)
        self.view.blocked.connect(self.blocked.append)
        self.view.link_refused.connect(self.blocked.append)
        self.view.message.connect(self.messages.append)
        self.view.problem.connect(lambda *problem: self.problems.append(problem))
        self.view.crashed.connect(lambda: self.crashes.append(None))
        self.view.resize(320, 240)
        self.view.show()
        self.view.show_game(server)

    @property
    def page(self) -> QWebEnginePage:
        return self.view.findChild(QWebEngineView).page()

    async def evaluate(self, expression: str) -> Any:
        """The value of a JavaScript expression, awaited; "threw <Name>" if it throws."""
        await self._run(
            f"window.answer = ''; (async () => ({expression}))()"
            ".catch(error => 'threw ' + error.name)"
            ".then(value => answer = JSON.stringify(value ?? null)); 0"
        )
        return json.loads(await self.comes_true("answer"))

    async def comes_true(self, expression: str) -> Any:
        async with asyncio.timeout(20):
            while not (value := await self._run(expression)):
                await asyncio.sleep(0.01)
        return value

    async def _run(self, script: str) -> Any:
        results: list[Any] = []
        self.page.runJavaScript(script, 0, results.append)
        return (await until(lambda: results))[0]

    async def on_click(self, expression: str) -> Any:
        """Like `evaluate`, inside a real click, which unlocks pop-ups, pickers and the like."""
        await self._run(
            "window.clicked = null; document.addEventListener('click', "
            f"() => clicked = (async () => ({expression}))(), {{once: true}})"
        )
        async with asyncio.timeout(20):
            while not await self._run("!!clicked"):  # Chromium drops input until it has drawn.
                self.click()
                await asyncio.sleep(0.03)
        return await self.evaluate("clicked")

    def click(self, button: Qt.MouseButton = Qt.MouseButton.LeftButton) -> None:
        QTest.mouseClick(self.view.input_target(), button, pos=QPoint(100, 100))

    def colour(self) -> str:
        return self.view.picture().pixelColor(100, 100).name()

    async def shows(self, colour: str) -> None:
        await until(lambda: self.colour() == colour)

    async def close(self) -> None:
        self.view.release()
        self.view.close()
        await self.server.close()


class Stage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._games: list[Game] = []

    async def open(
        self, files: dict[str, str], game_id: str = "a1", storage: Path | None = None, **options
    ) -> Game:
        """Writes the files, shows the game and waits until its page has loaded or failed to."""
        (self.folder / game_id).mkdir(exist_ok=True)
        write(self.folder / game_id, files)
        server = await PreviewServer.start(self.folder / game_id, game_id, **options)
        game = Game(server, storage)
        self._games.append(game)
        await until(lambda: game.loads)
        return game

    async def close(self) -> None:
        for game in self._games:
            await game.close()
