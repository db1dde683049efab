"""An ACP agent that the test plays, in place of the process. The driver and the host are real."""

import asyncio
import contextlib
import itertools
import json

from studio.base.errors import StudioError
from studio.engines.external.catalogue import named_agents_path
from studio.engines.external.process import AgentProcess
from tests.support.agents import use_agent
from tests.support.machine import put

ABLE = {
    "loadSession": True,
    "promptCapabilities": {"image": True},
    "mcpCapabilities": {"http": True},
}
OPTIONS = [
    {"optionId": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_always", "reject_once")
]


class Fault(Exception):
    """An answer that is an error, with these fields."""


class Double:
    title = "Double"

    def __init__(self, bench, monkeypatch):
        self.bench, self.heard, self.plays = bench, [], []
        self.answers = {
            "initialize": {"protocolVersion": 1, "agentCapabilities": ABLE},
            "session/new": {"sessionId": "s"},
        }
        """A result, a Fault or an async function, for each method but session/prompt."""
        self._numbers, self._waiting, self._tasks = itertools.count(), {}, []
        put(named_agents_path(), '[[agents]]\nname = "Double"\ncommand = "sh"\n')
        monkeypatch.setattr(AgentProcess, "launch", self._launch)
        use_agent(bench, "acp:double")

    @contextlib.asynccontextmanager
    async def _launch(self, arguments, env, **paths):
        self.env, self._lines = env, asyncio.Queue()
        yield self

    async def turn(self, *plays, text="a game", pictures=()):
        """Run a turn in which each play answers one prompt."""
        self.plays[:], self.heard[:], self.bench.seen[:] = plays, [], []
        ending = await self.bench.chat.send(text, pictures, model=self.bench.choice)
        for task in self._tasks:
            if not task.cancel() and not task.cancelled():
                task.result()
        return ending

    def asked(self, method):
        return [each["params"] for each in self.heard if each.get("method") == method]

    def put(self, message):
        self._lines.put_nowait(message)

    def update(self, what, session="s", **fields):
        params = {"sessionId": session, "update": {"sessionUpdate": what, **fields}}
        self.put({"method": "session/update", "params": params})

    def says(self, text, **more):
        self.update("agent_message_chunk", content={"type": "text", "text": text}, **more)

    async def greets(self):
        self.says("Hello.")

    async def request(self, method, params):
        number = f"n{next(self._numbers)}"
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self.put({"id": number, "method": method, "params": params})
        return await self._waiting[number]

    async def step(self, options=OPTIONS, **call):
        """Announce a call, ask, and complete it if allowed. Return the choice."""
        self.update("tool_call", toolCallId="same", **call)
        asked = {"sessionId": "s", "toolCall": {"toolCallId": "same"}, "options": options}
        outcome = (await self.request("session/request_permission", asked))["result"]["outcome"]
        if outcome.get("optionId") == "allow_once":
            self.update("tool_call_update", toolCallId="same", status="completed", rawOutput="ran")
        return outcome.get("optionId", outcome["outcome"])

    async def receive(self):
        await asyncio.sleep(0)
        if (message := await self._lines.get()) is None:
            raise StudioError("It ended unexpectedly.", code="agent_crashed")
        return message

    def send(self, message):
        self.heard.append(message := json.loads(json.dumps(message)))
        assert message["jsonrpc"] == "2.0"
        if "method" in message:
            self._tasks.append(asyncio.create_task(self._answer(message)))
        else:
            self._waiting[message["id"]].set_result(message)

    async def _answer(self, message):
        answer = self.answers.get(message["method"], {})
        if message["method"] == "session/prompt":
            answer = self.plays.pop(0) if self.plays else {"stopReason": "end_turn"}
        try:
            answer = await answer() if callable(answer) else answer
        except Exception:
            self.put(None)
            raise
        part = {"error": answer.args[0]} if isinstance(answer, Fault) else {"result": answer}
        self.put({"id": message["id"], **part})
