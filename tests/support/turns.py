"""A real Studio, one game and a scripted model."""

import asyncio
import contextlib

from studio.base.records import events
from studio.base.records.conversation import ModelChoice
from studio.core import Studio
from tests.support.servers.model_server import Call, ModelServer

KEY = "made-up-key-4d5e6f70"


def write(path, content="x"):
    return Call("write_file", {"path": path, "content": content})


def read(path, **more):
    return Call("read_file", {"path": path, **more})


def edit(path, old, new, **more):
    return Call("edit_file", {"path": path, "old": old, "new": new, **more})


def run(command, **more):
    return Call("run_command", {"command": command, **more})


def choice_for(server, provider="openai", **more):
    return ModelChoice(provider, server.url + ("/v1" if provider == "openai" else ""), "m", **more)


class Bench:
    """A studio with one game and its chat. `seen` holds the events of the latest turn."""

    def __init__(self, studio, server, folder):
        self.studio, self.server, self.folder = studio, server, folder
        self.game = studio.open_game(folder)
        self.choice = choice_for(server)
        self.seen, self._answer = [], None
        self._follow(studio.chat_for(self.game))

    def new_chat(self):
        self._follow(self.studio.chats.create(self.game))

    def _follow(self, chat):
        self.chat = chat
        chat.subscribe(self.seen.append)
        chat.subscribe(self._on_card)

    def answer_with(self, choice, *ticked):
        """Give this answer to every card from now on."""
        self._answer = (choice, ticked)

    def _on_card(self, event):
        if isinstance(event, events.ApprovalRequested) and self._answer:
            asyncio.get_running_loop().call_soon(
                self.chat.approvals.answer, event.id, *self._answer
            )

    def start(self, *steps, text="a game"):
        self.server.steps[:] = steps
        self.seen.clear()
        return self.chat.send(text, model=self.choice)

    async def turn(self, *steps, text="a game"):
        ending = await self.start(*steps, text=text)
        assert self.server.rejected == []
        return ending

    async def results(self, *steps):
        ending = await self.turn(*steps)
        assert ending.status == "completed", ending
        return self.of(events.ToolResult)

    def of(self, kind):
        return [event for event in self.seen if isinstance(event, kind)]


@contextlib.asynccontextmanager
async def open_bench(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with ModelServer(key=KEY) as server:
        async with Studio(key=KEY, services=(), attended=True) as studio:
            yield Bench(studio, server, folder)
