import asyncio
import contextlib
import json
import socket

import aiohttp
import pytest

from studio.base.errors import StudioError
from studio.base.records.conversation import Picture, ToolSpec
from studio.base.records.events import ToolResult
from studio.engines.mcp import http_server
from tests.support.waiting import until

SPECS = [ToolSpec("look", "Looks.", {"type": "object"})]


class Client:
    def __init__(self):
        self.waiting, self.tidied, self.go = 0, 0, asyncio.Event()

    async def tool(self, name, arguments):
        if name == "fail":
            raise StudioError("The turn is over.")
        if name == "wait":
            self.waiting += 1
            try:
                await self.go.wait()
            finally:
                await asyncio.sleep(0)
                self.tidied += 1
        return ToolResult("", name, "ok", arguments, pictures=(Picture("image/png", b"png"),))

    def send(self, method, params=None, number=1, **headers):
        message = {"jsonrpc": "2.0", "method": method, "params": params or {}}
        message |= {} if number is None else {"id": number}
        headers.setdefault("Authorization", f"Bearer {self.token}")
        return self.http.post(self.url, json=message, headers=headers)

    async def ask(self, method, params=None):
        text = await (await self.send(method, params)).text()
        return json.loads(text.rpartition("data: ")[2])


@contextlib.asynccontextmanager
async def served(http):
    client = Client()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client.http, client.url = http, f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        async with http_server.serve_tools(listener, SPECS, client.tool) as client.token:
            yield client


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as http:
        yield http


async def test_a_client_lists_tools_and_gets_text_and_pictures(http):
    async with served(http) as client:
        for wanted, given in (("2025-06-18", "2025-06-18"), ("2099-01-01", "2025-11-25")):
            answer = await client.ask("initialize", {"protocolVersion": wanted})
            assert answer["result"]["protocolVersion"] == given
        assert (await client.send("notifications/initialized", number=None)).status == 202
        assert (await client.ask("tools/list"))["result"]["tools"] == [
            {"name": "look", "description": "Looks.", "inputSchema": {"type": "object"}}
        ]
        answer = await client.ask("tools/call", {"name": "look", "arguments": {"at": "é"}})
        assert answer["result"] == {
            "content": [
                {"type": "text", "text": '{"at": "é"}'},
                {"type": "image", "mimeType": "image/png", "data": "cG5n"},
            ],
            "isError": False,
        }
        assert (await client.ask("tools/call", {"name": "fail"}))["result"]["isError"]


async def test_a_stranger_a_page_and_nonsense_are_refused(http):
    async with served(http) as client:
        assert (await client.send("ping")).status == 200
        assert (await client.send("ping", Authorization="Bearer guess")).status == 401
        assert (await client.send("ping", Origin="http://game.invalid")).status == 403
        assert (await client.send("ping", **{"MCP-Protocol-Version": "2099-01-01"})).status == 400
        assert (await client.ask("resources/list"))["error"]["code"] == -32601
        assert (await client.ask("tools/call", {"name": 5}))["error"]["code"] == -32602
        own = {"Authorization": f"Bearer {client.token}"}
        assert (await http.get(client.url, headers=own)).status == 405
        for data in (b"{", b"[]", b'{"id": {}}', b"\xff"):
            assert (await http.post(client.url, data=data, headers=own)).status == 400


async def test_a_long_call_is_kept_alive(http, monkeypatch):
    monkeypatch.setattr(http_server, "KEEP_ALIVE_SECONDS", 0.01)
    async with served(http) as client:
        quiet = await client.send("tools/call", {"name": "wait"})
        with_progress = await client.send(
            "tools/call", {"name": "wait", "_meta": {"progressToken": 0}}, 2
        )
        await quiet.content.readuntil(b": waiting\n\n")
        await with_progress.content.readuntil(b'{"progressToken": 0, "progress": 2}')
        client.go.set()
        assert all([b'"isError": false' in await each.read() for each in (quiet, with_progress)])


async def test_a_call_ends_when_canceled_or_hung_up_on_or_the_block_is_left(http):
    async with served(http) as client:
        sessions = [{"Mcp-Session-Id": name} for name in "abc"]
        replies = [await client.send("tools/call", {"name": "wait"}, **each) for each in sessions]
        await until(lambda: client.waiting == 3)
        await client.send("notifications/cancelled", {"requestId": 1}, None, **sessions[0])
        assert (await replies[0].read(), client.tidied) == (b"", 1)
        replies[1].close()
        await until(lambda: client.tidied == 2)
    assert client.tidied == 3
    with pytest.raises(aiohttp.ClientError):
        await replies[2].read()
    with pytest.raises(aiohttp.ClientConnectionError):
        await client.send("ping")
