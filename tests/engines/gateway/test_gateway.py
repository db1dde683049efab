import asyncio
import contextlib
import gzip
import json
import socket
import threading

import aiohttp
import pytest

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Usage
from studio.engines.gateway import relay, serve_gateway
from studio.engines.gateway.key_redaction import KeyRedactor, without_key
from studio.engines.gateway.request_body import restrict_body
from studio.models.retrying_model import RetryPolicy
from tests.support.servers import model_errors as real
from tests.support.servers.model_server import Fail, ModelServer, Raw, Say, Wait
from tests.support.servers.sites import Site
from tests.support.turns import KEY, choice_for
from tests.support.waiting import until

HELLO = [{"role": "user", "content": "hello"}]
BODY = {"model": "dear", "stream": True, "max_tokens": 9, "messages": HELLO, "input": HELLO}
CHAT = "/chat/completions"


class Agent:
    def __init__(self):
        self.usage, self.failures, self.admitted, self.lives = [], [], 0, 0
        self.refusal, self.retries = None, []

    def admit(self):
        assert threading.current_thread() is threading.main_thread()
        if self.refusal:
            raise self.refusal
        self.admitted += 1

    def reset_timeout(self):
        self.lives += 1

    async def post(self, path=CHAT, body=BODY, **how):
        how.setdefault("headers", {"Authorization": f"Bearer {self.token}"})
        how.setdefault("data", json.dumps(body))
        return await self.http.post(self.url + path, allow_redirects=False, **how)

    async def ask(self, *arguments, **how):
        async with await self.post(*arguments, **how) as reply:
            return reply.status, await reply.text()

    async def status_of(self, line):
        """Send the target exactly as written, and return the status."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        head = f"{line} HTTP/1.1\r\nHost: x\r\nx-api-key: {self.token}\r\nContent-Length: 2\r\n\r\n"
        writer.write(head.encode() + b"{}")
        with contextlib.closing(writer):
            return int((await reader.readline()).split()[1])


@contextlib.asynccontextmanager
async def gateway(choice, key=KEY, http=None):
    agent = Agent()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        agent.port = listener.getsockname()[1]
        agent.url = f"http://127.0.0.1:{agent.port}"
        async with (
            aiohttp.ClientSession() as own,
            serve_gateway(
                listener,
                choice,
                key,
                admit=agent.admit,
                on_usage=agent.usage.append,
                on_life=agent.reset_timeout,
                on_retry=agent.retries.append,
                on_failure=agent.failures.append,
            ) as agent.token,
        ):
            agent.http = http or own
            yield agent


@pytest.fixture
def server():
    with ModelServer(key=KEY) as server:
        yield server


@pytest.mark.parametrize(
    ("provider", "paths"),
    [
        ("anthropic", ["/v1/messages?beta=true"]),
        ("openai", [CHAT, "/responses"]),
        ("ollama", ["/v1/messages", "/v1/chat/completions", "/v1/responses"]),
    ],
)
async def test_each_api_gets_the_real_key_and_the_chosen_model_and_is_counted(
    server, provider, paths
):
    async with gateway(choice_for(server, provider)) as agent:
        for path in paths:
            server.steps.append(Say("Hi.", input_tokens=70, output_tokens=8, cached_tokens=30))
            given = {"x-api-key": agent.token, "Cookie": "a=b", "anthropic-beta": "b1"}
            status, text = await agent.ask(path, headers=given | {"OpenAI-Project": "other"})
            assert (status, "Hi." in text) == (200, True)
        assert agent.usage == [Usage(70, 8, 30)] * len(paths)
    assert (agent.admitted, agent.failures) == (len(paths), [])
    assert {request["model"] for request in server.requests} == {"m"}
    for headers in server.headers:
        assert headers["anthropic-beta"] == "b1"
        assert not {"cookie", "openai-project"} & set(headers)
        assert agent.token not in str(headers)


async def test_only_the_token_and_the_model_routes_pass(server):
    server.documents["/v1/messages/count_tokens"] = {"input_tokens": 3}
    async with gateway(choice_for(server, "anthropic")) as agent:
        for given in (KEY, agent.token[:-1], agent.token + "0", "é", ""):
            for headers in ({"x-api-key": given}, {"Authorization": f"Bearer {given}"}):
                assert (await agent.ask("/v1/messages", headers=headers))[0] == 401
        for line in (
            "POST /v1/files",
            "POST /v1/messages/batches",
            "POST /v1/messages/../files",
            "POST /v1/messages/%2e%2e/files",
            "POST /v1/%6dessages",
            "POST //v1/messages",
            "POST /v1/messages;x",
            "POST /v1/chat/completions",
            f"POST {server.url}/v1/files",
            "GET /v1/messages",
            "DELETE /v1/models",
        ):
            assert await agent.status_of(line) == 404, line
        assert server.paths == []
        assert await agent.status_of("GET /v1/models") == 200
        assert await agent.status_of("POST /v1/messages/count_tokens") == 200
    assert (agent.admitted, agent.usage) == (0, [])


async def test_a_reply_streams_and_is_cut_when_the_block_is_left(server):
    server.steps.append(Say("The first part, and a second.", hold=threading.Event()))
    async with aiohttp.ClientSession() as http:
        async with gateway(choice_for(server, "anthropic"), http=http) as agent:
            reply = await agent.post("/v1/messages")
            await reply.content.readuntil(b"The first pa")  # The server still holds the rest.
        with pytest.raises(aiohttp.ClientError):
            await reply.read()
        with pytest.raises(aiohttp.ClientConnectionError):
            await agent.ask("/v1/messages")
    await until(server.hung_up.is_set)
    assert [each.input_tokens for each in agent.usage] == [10]
    assert agent.failures == []


async def test_an_agent_that_hangs_up_stops_the_model_and_is_still_charged(server):
    server.steps.append(Say("The first part, and a second.", hold=threading.Event()))
    async with gateway(choice_for(server)) as agent:
        reply = await agent.post()
        await reply.content.readuntil(b"The first pa")
        reply.close()
        await until(server.hung_up.is_set)
    [usage] = agent.usage
    assert (usage.input_tokens > 20, usage.output_tokens, agent.failures) == (True, 2, [])


async def test_a_refused_large_or_broken_request_never_leaves(server, monkeypatch):
    monkeypatch.setattr(relay, "MAX_BODY_BYTES", 1000)
    large = json.dumps(BODY | {"user": "x" * 1000})
    async with gateway(choice_for(server)) as agent:
        packed = {"x-api-key": agent.token, "Content-Encoding": "gzip"}
        assert (await agent.ask(data=large))[0] == 413
        assert (await agent.ask(data=gzip.compress(large.encode()), headers=packed))[0] == 413
        for broken in (b"[]", b"{", b"\xff", b'{"top_p": NaN}', b"[" * 999):
            assert (await agent.ask(data=broken))[0] == 400
        agent.refusal = StudioError("The budget is spent.")
        status, text = await agent.ask()
        assert (status, "The budget is spent." in text, server.paths) == (400, True, [])
        agent.refusal = None
        assert (await agent.ask())[0] == 200


async def test_the_key_never_comes_back_and_no_redirect_is_followed(server):
    echo = {"x-request-id": KEY, "Set-Cookie": "a=b", "Retry-After": "1"}
    with ModelServer() as elsewhere:
        server.steps += [
            Raw(f"data: {KEY}\n\n"),
            Fail(400, f"Bad {KEY}, or {KEY[:8]}***{KEY[-4:]}.", echo),
            Fail(307, headers={"Location": f"{elsewhere.url}/v1{CHAT}"}),
        ]
        async with gateway(choice_for(server)) as agent:
            assert await agent.ask() == (200, "data: [key]\n\n")
            reply = await agent.post()
            assert (await reply.json())["error"]["message"] == "Bad [key], or [key]."
            assert [name for name in echo if name in reply.headers] == ["Retry-After"]
            reply = await agent.post()
            assert (reply.status, "Location" in reply.headers) == (502, False)
    assert elsewhere.paths == []


def test_a_key_is_scrubbed_however_the_stream_is_split():
    key = 'aab/aab"key-0123'
    data = f"aa{key}{key} a {json.dumps(key)} aab/".encode()
    for size in range(1, len(data) + 1):
        scrubber = KeyRedactor(key)
        parts = [scrubber.feed(data[at : at + size]) for at in range(0, len(data), size)]
        assert b"".join(parts) + scrubber.rest() == b'aa[key][key] a "[key]" aab/'
    assert KeyRedactor(key).feed(b"data: {}\n\n") == b"data: {}\n\n"
    assert KeyRedactor("ollama").feed(b"run ollama") == b"run ollama"
    assert without_key("bad key: abc", "abc") == "bad key: [key]"


async def test_what_the_agent_cannot_mend_ends_the_turn_at_once(server):
    quota = {"code": "insufficient_quota", "message": "You exceeded your current quota."}
    cases = [
        (Fail(401, f"Incorrect API key {KEY}"), "wrong_key"),
        (Fail(429, {"error": quota}), "agent_out_of_quota"),
        (Say("Hm", error=quota), "agent_out_of_quota"),
        (Fail(404, "The model `m` does not exist"), "unknown_model"),
        (Fail(429, "Slow down.", {"Retry-After": "3600"}), "rate_limit"),
        (Fail(429, "Rate limit exceeded: free-models-per-day"), "rate_limit"),
        (real.OVER_MINUTE_LIMIT, "too_long"),
        (Say(error=real.FLAGGED), "refused"),
        (Raw("<html>", "text/html"), "wrong_address"),
        (Fail(400, "prompt is too long"), None),
        (Fail(400, "Unknown field."), None),
    ]
    async with gateway(choice_for(server)) as agent:
        for step, code in cases:
            server.steps.append(step)
            await agent.ask("/responses")
            assert [each.code for each in agent.failures] == [code] * bool(code)
            assert KEY not in str(agent.failures)
            agent.failures.clear()


async def test_a_server_is_given_up_only_when_it_stays_down():
    cut = Say("Half a", break_off=True)
    with ModelServer([*[Fail(529)] * 4, "Back.", *[Fail(503)] * 4, cut]) as server:
        async with gateway(choice_for(server)) as agent:
            assert [(await agent.ask())[0] for _ in range(9)] == [529] * 4 + [200] + [503] * 4
            assert agent.failures == []
            await agent.ask("/responses")
    assert ["broke off" in each.message for each in agent.failures] == [True]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        choice = ModelChoice("openai", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", "m")
        async with gateway(choice) as agent:
            assert [(await agent.ask())[0] for _ in range(3)] == [502] * 3
    assert ["could not reach" in each.message for each in agent.failures] == [True]


async def test_an_agent_counts_as_alive_while_a_slow_model_is_silent(server, monkeypatch):
    monkeypatch.setattr(relay, "_LIFE_SECONDS", 0.01)
    server.steps.append(Say("The first part, and a second.", hold=(hold := threading.Event())))
    async with gateway(choice_for(server)) as agent:
        reply = await agent.post()
        await reply.content.readuntil(b"The first pa")
        so_far = agent.lives
        await until(lambda: agent.lives > so_far + 5)
        hold.set()
        assert "[DONE]" in await reply.text()
    assert agent.failures == []


async def test_a_server_that_stays_silent_is_asked_once_more_and_then_named(server, monkeypatch):
    monkeypatch.setattr(relay, "_RETRY_POLICY", RetryPolicy(nearby_silence=0.2))
    hold = threading.Event()
    server.intercept = lambda _: hold.wait(60) and "Late."
    async with gateway(choice_for(server)) as agent:
        status, text = await agent.ask()
        assert (status, "stopped answering" in text, agent.failures) == (502, True, [])
        server.intercept = lambda _: Say("The first part, and a second.", hold=hold)
        with contextlib.suppress(aiohttp.ClientPayloadError):
            await agent.ask()
    hold.set()
    assert ["stopped answering" in each.message for each in agent.failures] == [True]
    assert agent.usage[0].input_tokens > 20


async def test_a_rate_limit_is_waited_out_whatever_the_agent_would_do(server, monkeypatch):
    monkeypatch.setattr(relay, "_RETRY_POLICY", RetryPolicy(rate_limit_pauses=(0.05,) * 2))
    async with gateway(choice_for(server)) as agent:
        server.steps += [Wait(0.2), Fail(429, "Slow down."), "Hi."]
        status, text = await agent.ask()
        assert (status, "Hi." in text, len(server.requests)) == (200, True, 3)
        assert "rate limit" in agent.retries[0].reason
        assert 0 < agent.retries[0].seconds <= 0.2

        server.steps += [Wait(0.2, in_stream=True), "Again."]
        assert "try again in" in (await agent.ask("/responses"))[1]
        assert "Again." in (await agent.ask("/responses"))[1]
        assert (server.rejected, agent.failures, len(agent.usage)) == ([], [], 2)

        server.steps += [Fail(429, "Slow down.")] * 3
        assert (await agent.ask())[0] == 429
    assert [each.code for each in agent.failures] == ["rate_limit"]


@pytest.mark.parametrize(
    ("path", "field"), [(CHAT, "max_tokens"), ("/responses", "max_output_tokens")]
)
async def test_replies_are_kept_to_what_the_credit_pays_for(server, path, field):
    body = BODY | {field: 32_000}
    async with gateway(choice_for(server)) as agent:
        server.steps += [real.can_only_afford(32_000, 5_000), "Hi.", "Again."]
        assert [(await agent.ask(path, body))[0] for _ in range(2)] == [200, 200]
        assert [sent[field] for sent in server.requests] == [32_000, 5_000, 5_000]
        assert ["credit is running low" in each.reason for each in agent.retries] == [True]
        for afforded in (5_000, 900):
            server.steps.append(real.can_only_afford(5_000, afforded))
            assert (await agent.ask(path, body))[0] == 402
    assert [each.code for each in agent.failures] == ["agent_out_of_quota"] * 2


@pytest.mark.parametrize("path", [CHAT, "/responses"])
async def test_a_reply_that_fails_midway_is_charged_and_one_that_never_began_is_not(server, path):
    busy = {"message": "Overloaded.", "code": "server_error"}
    server.steps += [Say(error=busy), Say("Half of a long sentence", error=busy)]
    async with gateway(choice_for(server)) as agent:
        await agent.ask(path)
        await agent.ask(path)
    [usage] = agent.usage
    assert (usage.input_tokens > 10, usage.output_tokens > 1) == (True, True)


async def test_a_request_that_is_stopped_before_any_answer_is_charged(server):
    is_reading, may_answer = threading.Event(), threading.Event()
    server.intercept = lambda _: is_reading.set() or (may_answer.wait(30) and "Late.")
    async with gateway(choice_for(server)) as agent:
        asking = asyncio.create_task(agent.ask())
        await until(is_reading.is_set)
        asking.cancel()
        [usage] = await until(lambda: agent.usage)
        may_answer.set()
    assert (usage.input_tokens > 20, usage.output_tokens) == (True, 0)


async def test_a_reply_that_is_not_streamed_is_counted_too(server):
    usage = {"prompt_tokens": 7, "completion_tokens": 2, "cost": 0.5}
    server.steps.append(Raw(json.dumps({"usage": usage}, indent=1), "application/json"))
    async with gateway(choice_for(server)) as agent:
        await agent.ask()
    assert agent.usage == [Usage(7, 2, 0, 0.5)]


async def test_the_users_proxy_is_used_or_refused_as_for_the_built_in_agent(monkeypatch):
    choice = ModelChoice("openai", "http://models.invalid/v1", "m")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with Site() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        async with gateway(choice) as agent:
            await agent.ask()
        assert [path for path, _ in proxy.requests] == [f"http://models.invalid/v1{CHAT}"]
        for scheme, words in (("socks5", "SOCKS"), ("odd", "cannot read")):
            monkeypatch.setenv("http_proxy", f"{scheme}://{proxy.host}")
            async with gateway(choice) as agent:
                await until(lambda: agent.failures)
            assert words in agent.failures[0].message


def sent(api, **body):
    return json.loads(restrict_body(json.dumps(body).encode(), api, "m"))


def test_the_provider_is_left_no_tool_or_field_that_reaches_the_network():
    own = {"name": "web_fetch", "input_schema": {"properties": {"url": {"type": "string"}}}}
    kinds = ("web_search_20250305", "web_fetch_20250910", "code_execution_20250825", "mcp_toolset")
    theirs = [{"type": kind, "name": "w"} for kind in (*kinds, "not_yet_invented")]
    forced = {"type": "tool", "name": "w"}
    more = {"mcp_servers": [{}], "container": "c", "fallbacks": ["dear"], "Model": "dear"}
    assert sent("messages", tools=[own, *theirs], tool_choice=forced, **more) == {
        "model": "m",
        "tools": [own],
    }
    assert sent("messages", tools=[own], tool_choice=forced)["tool_choice"] == forced
    more = {"web_search_options": {}, "plugins": [{"id": "web"}], "models": ["dear"]}
    theirs = [{"type": "openrouter:web_search"}, {"Type": "web_search"}]
    assert sent("chat", tools=theirs, tool_choice="required", **more) == {"model": "m"}

    ours = [{"type": "function", "name": "f"}, {"type": "shell", "environment": {"type": "local"}}]
    every = [
        *ours,
        *({"type": kind} for kind in ("web_search", "mcp", "shell", "code_interpreter")),
    ]
    assert sent(
        "responses",
        tools=[{"type": "namespace", "tools": every}],
        input=[{"type": "additional_tools", "tools": every}],
        prompt={"id": "stored, with tools"},
    ) == {
        "model": "m",
        "tools": [{"type": "namespace", "tools": ours}],
        "input": [{"type": "additional_tools", "tools": ours}],
    }


def test_content_that_the_provider_would_fetch_becomes_a_note():
    far, near = "https://far.invalid/secret", "data:image/png;base64,AAAA"
    fetcher = {"type": "tool_definition", "definition": {"type": "web_fetch_20250910", "name": far}}
    fetched = [
        {"type": "image", "source": {"type": "url", "url": far}},
        {"type": "image_url", "image_url": {"url": far}},
        {"type": "image_url", "Image_URL": far},
        {"type": "input_file", "file_url": far},
        {"type": "file", "file": {"file_data": far}},
        {"type": "tool_addition", "tool": fetcher},
    ]
    kept = [
        {"type": "text", "text": far},
        {"type": "tool_use", "input": {"url": far, "tools": ["saw"]}},
        {"type": "image", "source": {"type": "base64", "data": "AA/A"}},
        {"type": "input_image", "image_url": near},
    ]

    def places(parts):
        document = {"type": "document", "source": {"type": "content", "content": parts}}
        result = {"type": "tool_result", "content": [*parts, document]}
        return [{"role": "user", "content": [*parts, result]}, {"output": parts}]

    assert sent("messages", messages=places(kept))["messages"] == places(kept)
    for api, field in (("messages", "messages"), ("chat", "messages"), ("responses", "input")):
        text = json.dumps(sent(api, **{field: places(fetched)}))
        assert far not in text
        assert text.count("left this out") == 4 * len(fetched)
