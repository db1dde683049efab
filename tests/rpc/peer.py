"""A client of a real server in this process, over real pipes."""

import asyncio
import contextlib
import itertools
import json
import os

from studio.cli.arguments import parse_arguments
from studio.core import Studio
from studio.rpc.lines import MAX_LINE_BYTES
from studio.rpc.server import RpcServer
from studio.rpc.transport import Transport
from tests.support.turns import KEY


def flags_for(model):
    return ["--base-url", f"{model.url}/v1", "--model", "m"]


class Peer:
    """A client that reads only while a test waits for something."""

    def __init__(self, studio, flags, limit):
        source, self._requests = os.pipe()
        self._answers, sink = os.pipe()
        for ours in (self._requests, self._answers):
            os.set_blocking(ours, False)
        self.studio, self.wire = studio, Transport(source, sink, limit)
        self.serving = asyncio.create_task(
            RpcServer(studio, parse_arguments(["rpc", *flags]), self.wire).run()
        )
        self.events, self.gaps = [], []
        self._numbers, self._unread, self._early = itertools.count(1), b"", {}

    async def send(self, line):
        rest = line if isinstance(line, bytes) else json.dumps(line).encode() + b"\n"
        while rest:
            try:
                rest = rest[os.write(self._requests, rest) :]
            except BlockingIOError:
                await asyncio.sleep(0.001)

    async def read(self):
        """Return the next message, or None at the end."""
        async with asyncio.timeout(30):
            while b"\n" not in self._unread:
                try:
                    if not (chunk := os.read(self._answers, 65536)):
                        return None
                    self._unread += chunk
                except BlockingIOError:
                    await asyncio.sleep(0.001)
        line, self._unread = self._unread.split(b"\n", 1)
        [whole] = line.decode().splitlines()
        message = json.loads(whole)
        if isinstance(message, dict) and "method" in message:
            kept = {"turn/event": self.events, "turn/gap": self.gaps}[message["method"]]
            kept.append(message["params"])
        elif isinstance(message, dict):
            self._early[message["id"]] = message
        return message

    async def exchange(self, line):
        await self.send(line)
        return await self.read()

    async def ask(self, method, **params):
        number = next(self._numbers)
        await self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        return number

    async def answer(self, number):
        while number not in self._early:
            assert await self.read()
        return self._early.pop(number)

    async def call(self, method, **params):
        answer = await self.answer(await self.ask(method, **params))
        assert "error" not in answer, answer
        return answer["result"]

    async def error(self, method, **params):
        return (await self.answer(await self.ask(method, **params)))["error"]

    async def refusal(self, method, **params):
        error = await self.error(method, **params)
        assert error["code"] == -32000, error
        return error["data"]["code"]

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    async def event(self, kind, times=1):
        while len(self.of(kind)) < times:
            assert await self.read()
        return self.of(kind)[times - 1]

    async def turn(self, session, text="a game", **more):
        ended = len(self.of("turn_finished"))
        await self.call("turns/start", session=session, input=text, **more)
        return await self.event("turn_finished", ended + 1)

    def close_input(self):
        if self._requests:
            self._requests = os.close(self._requests)

    def close_output(self):
        if self._answers:
            self._answers = os.close(self._answers)


@contextlib.asynccontextmanager
async def connect(flags=(), *, services=(), limit=MAX_LINE_BYTES):
    async with Studio(key=KEY, services=services) as studio:
        peer = Peer(studio, flags, limit)
        try:
            yield peer
        finally:
            peer.close_input()
            peer.close_output()
            await peer.serving
