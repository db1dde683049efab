"""The self-test's steps. Each returns what it saw, or raises."""

import asyncio
import zipfile
from collections.abc import Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import ModelChoice, Provider
from studio.chat.store.sessions import remove_folder
from studio.core import Studio
from studio.engines.external.programs import find_agent, is_installed
from studio.runtimes.report_text import describe
from studio.sandbox.host.agent_homes import agent_homes
from studio.self_test import scripted_model as model
from studio.self_test.sandbox_trials import try_sandbox
from studio.setup.preview_check import find_preview_problem
from studio.setup.problems import Problem
from studio.setup.report import describe_problem
from studio.setup.sandbox_check import probe_sandbox
from studio.workspace.export.preparation import prepare
from studio.workspace.export.writer import write

_PAGE = """<!doctype html><title>Self-test</title><canvas width="640" height="480"></canvas>
<script>
const pen = document.querySelector("canvas").getContext("2d");
let x = 100;
addEventListener("keydown", () => { x = (x + 40) % 560; });
addEventListener("pointerdown", () => { x = (x + 40) % 560; });
(function draw() {
  pen.fillStyle = "#123"; pen.fillRect(0, 0, 640, 480);
  pen.fillStyle = "#fc3"; pen.fillRect(x, 200, 80, 80);
  requestAnimationFrame(draw);
})();
</script>
"""
_COMMAND, _ITS_OUTPUT = "echo sum-$((6 * 7)) > sum.txt && cat sum.txt && rm sum.txt", "sum-42"
# The API that each agent is given, and how it is told to run a command.
_AGENTS: dict[str, tuple[Provider, tuple[str, model.Json]]] = {
    "claude": ("anthropic", ("Bash", {"command": _COMMAND})),
    "codex": ("openai", ("exec_command", {"cmd": _COMMAND})),
    "opencode": ("anthropic", ("bash", {"command": _COMMAND, "description": "Adds up"})),
}


class NotTried(Exception):
    """A step does not apply on this computer. The argument says why."""


class Steps:
    def __init__(self, studio: Studio, folder: Path) -> None:
        self._studio, self._folder = studio, folder
        studio.library.set_games_root(_made(folder / "games"))
        self._game = studio.open_game(_made(folder / "games/Self test"))
        self._chat = studio.chat_for(self._game)
        self._page = self._game.folder / "index.html"

    async def sandbox(self) -> str:
        if isinstance(found := await probe_sandbox(self._game.folder), Problem):
            raise StudioError(f"[{found.code}] {describe_problem(found)}")
        sandbox = await self._chat.workspace.sandboxes.main()
        return await try_sandbox(sandbox, self._game.folder, _made(self._folder / "outside"))

    async def browser(self) -> str:
        if problem := await find_preview_problem(thorough=True):
            raise StudioError(f"[{problem.code}] {describe_problem(problem)}")
        return "It loaded a page."

    async def turn(self) -> str:
        calls = [
            ("write_file", {"path": "index.html", "content": _PAGE}),
            ("run_command", {"command": _COMMAND}),
        ]
        await self._send("builtin", "anthropic", calls)
        _expect(self._has_page(), "The game’s page was not written.")
        return "The agent wrote a game and ran a command."

    async def playtest(self) -> str:
        report = await self._chat.workspace.live.play(self._folder / "pictures")
        has_played = report.ok and report.responds_to_input and report.screenshots
        _expect(has_played, describe(report))
        return "The game drew, and answered the keys."

    async def rewind(self) -> str:
        saved = (each for each in self._chat.history() if isinstance(each, events.Checkpointed))
        rewound = await self._chat.rewind(next(saved).id)
        _expect(not self._page.exists(), "The page was still there after the rewind.")
        await self._chat.rewind(rewound.undo)
        _expect(self._has_page(), "Undoing the rewind did not bring the page back.")
        return "The game went away, and came back."

    async def export(self) -> str:
        out = self._folder / "game.zip"
        async with prepare(self._chat.workspace, out) as prepared:
            _expect(not prepared.warnings, " ".join(each.message for each in prepared.warnings))
            written = await write(prepared, out, pictures=False)
        with zipfile.ZipFile(written.path) as packed:
            _expect(b"<canvas" in packed.read("index.html"), "The zip lacks the game.")
        return "The zip holds the game, which passed its checks."

    async def agent(self, engine: str) -> str:
        if not await asyncio.to_thread(is_installed, engine):
            raise NotTried("It is not installed.")
        version = (await find_agent(engine)).version
        provider, call = _AGENTS[engine]
        self._chat = chat = self._studio.chats.create(self._game)
        try:
            await self._send(engine, provider, [call])
        finally:  # On Windows its home is in WSL, and not in the throw-away folder.
            for home in await asyncio.to_thread(agent_homes):
                if home.name.startswith(chat.id):
                    await asyncio.to_thread(remove_folder, home)
        return f"Version {version} ran a command."

    async def _send(
        self, engine: str, provider: Provider, calls: Sequence[tuple[str, model.Json]]
    ) -> None:
        """Run one turn, in which the model makes these calls."""
        async with model.scripted_model(calls) as url:
            choice = ModelChoice(
                provider, url, model.NAME, context_tokens=model.CONTEXT_TOKENS, engine=engine
            )
            ending = await self._chat.send("Run the self-test.", model=choice)
        _expect(ending.status == "completed", ending.error.message if ending.error else "Stopped.")
        said = [each.text for each in self._chat.history() if isinstance(each, events.ToolResult)]
        _expect(any(_ITS_OUTPUT in each for each in said), f"The command did not run. {said}")

    def _has_page(self) -> bool:
        return self._page.is_file() and self._page.read_text() == _PAGE


def _made(folder: Path) -> Path:
    folder.mkdir()
    return folder


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise StudioError(otherwise)
