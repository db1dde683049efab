import asyncio
import json
import socket
import urllib.request

import pytest
from msgspec.structs import astuple

from studio.base.config.settings import Settings, load_settings, save_settings
from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice
from studio.engines.external.auth import sign_in as sign_in_module
from studio.engines.external.auth.login_commands import login_of
from studio.engines.external.auth.login_output import LoginNeeds, LoginOutput
from studio.engines.external.auth.sign_in import is_signed_in, sign_in, sign_out
from studio.engines.external.catalogue import NamedAgent, home_of, save_named_agent, sites_of
from studio.sandbox import ProcessSandbox
from studio.setup.checks import check_agent
from tests.support.agents import put_on_path
from tests.support.machine import CANARY, put
from tests.support.servers.sites import Site
from tests.support.stand_in_agent import put_installed, token_file
from tests.support.waiting import until

CLAUDE_TOKEN = {"accessToken": CANARY, "expiresAt": 4 * 10**12, "scopes": ["user:inference"]}
SIGNED_IN = ModelChoice("openai", "", "", engine="claude", signed_in=True)


class Signing:
    def __init__(self, engine, method=0):
        self.words, self.prompt = "", None
        self.task = asyncio.create_task(
            sign_in(engine, self._show, login_of(engine).methods[method])
        )

    def _show(self, words, prompt):
        self.words, self.prompt = words, prompt

    async def shown(self, has=lambda prompt: True):
        await until(lambda: (self.prompt and has(self.prompt)) or self.task.done(), 90)
        assert not self.task.done(), self.task.result()
        return self.prompt

    async def stop(self):
        self.task.cancel()
        await asyncio.wait([self.task])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize(
    "address",
    [
        *("http://claude.ai/a", "https://claude.ai.evil.test/a", "https://evilclaude.ai/"),
        *("https://claude.ai@evil.test/", "https://claude.ai\\@evil.test/", "https://clаude.ai/"),
        *("https://claude.ai:8443/", "https://evil.test/?https://claude.ai/", "file://claude.ai/"),
        "https://claude.ai/" + "a" * 9000,
    ],
    ids=lambda address: ascii(address[:40]),
)
def test_only_a_plain_https_address_of_the_vendor_is_offered(address):
    output = LoginOutput(sites_of("claude", True))
    output.feed("stdout", f"Visit {address}\n")
    assert output.needs.address == ""
    output.feed("stdout", "Or visit https://claude.ai/a?b=1.\n")
    assert output.needs.address == "https://claude.ai/a?b=1"


def test_a_device_code_is_read_however_the_output_is_split():
    output = LoginOutput(sites_of("codex", True))
    for character in (
        "1. Open this link\r\n   \x1b[94mhttps://auth.openai.com/codex/device\x1b[0m\r\n"
        "2. Enter this one-time code (expires in 15 minutes)\r\n   \x1b[94mABCD-12345\x1b[0m\r\n"
    ):
        output.feed("stdout", character)
    assert output.needs == LoginNeeds("https://auth.openai.com/codex/device", "ABCD-12345")


async def test_a_login_reaches_only_its_own_sites_and_its_home_is_its_alone(home, tmp_path):
    own = [put(home / name) for name in (".claude/.credentials.json", ".codex/auth.json")]
    port = free_port()
    with Site() as vendor, Site() as other:
        page = f"https://vendor.test/in?redirect_uri=http%3A%2F%2Flocalhost%3A{port}%2Fback"
        waits = (
            "require('http').createServer((q, a) => a.end('welcome', () => process.exit()))"
            f".listen({port}, '127.0.0.1', () => console.log('Go to {page}'))"
        )
        script = f"""#!/bin/sh
            node -e "{waits}"
            curl -s {other.url}; curl -s {vendor.url} > ~/token; cat {own[0]} {own[1]} >> ~/token
            exit 0"""
        sites = ("vendor.test", vendor.url.split("/")[2])
        program = str(put(tmp_path / "helper", script, 0o755))
        save_named_agent(NamedAgent("Helper", program, sites=sites, sign_in=("login",)))
        with (
            socket.create_server(("127.0.0.1", port)),
            pytest.raises(StudioError, match="uses port"),
        ):
            await sign_in("acp:helper", print)

        signing = Signing("acp:helper")
        assert await signing.shown() == (page, "", None)
        reply = await asyncio.to_thread(urllib.request.urlopen, f"http://127.0.0.1:{port}/back")
        with reply:
            assert reply.read() == b"welcome"
        await signing.task
    assert other.requests == []
    token = home_of("acp:helper") / "token"
    assert token.read_text() == "hello"
    socket.create_server(("127.0.0.1", port)).close()

    for own_home, is_seen in ((None, False), (home_of("claude"), False), (token.parent, True)):
        async with await ProcessSandbox.create(readable_roots=[home], own_home=own_home) as sandbox:
            assert ("hello" in (await sandbox.run(["cat", str(token)], cwd=home)).stdout) == is_seen
    await sign_out("acp:helper")
    assert not token.exists()


async def test_the_real_programs_say_where_to_sign_in_with_no_site_open(home, monkeypatch):
    put_on_path(monkeypatch)
    real = sign_in_module._LoginSandbox.command
    monkeypatch.setattr(
        sign_in_module._LoginSandbox, "command", lambda *a, online: real(*a, online=False)
    )
    monkeypatch.setattr(ProcessSandbox, "expose", lambda _, port, host_port: ports.append(port))
    ports = []
    tokens = {
        "claude": (".credentials.json", {"claudeAiOauth": CLAUDE_TOKEN}),
        "codex": ("auth.json", {"OPENAI_API_KEY": CANARY}),
    }
    for engine, host in (("claude", "claude"), ("codex", "auth.openai.com")):
        name, content = tokens[engine]
        put(home / f".{engine}" / name, json.dumps(content))
        signing = Signing(engine)
        prompt = await signing.shown(lambda prompt: prompt.answer or engine == "codex")  # noqa: B023
        assert prompt.address.startswith(f"https://{host}")
        await signing.stop()
        put(home_of(engine) / "config.toml", "not even TOML")
        assert await is_signed_in(engine) is False
        put(home_of(engine) / name, json.dumps(content))
        assert await is_signed_in(engine) is True
    assert ports[-1] == 1455

    for method, part in ((1, "https://platform.claude.com/"), (2, "login_method=sso")):
        signing = Signing("claude", method)
        assert part in (await signing.shown()).address
        await signing.stop()
    (home_of("claude") / ".credentials.json").unlink()
    put(home_of("claude") / "login/.claude.json", json.dumps({"primaryApiKey": CANARY}))
    assert await is_signed_in("claude") is True

    (home_of("codex") / "auth.json").unlink()
    signing = Signing("codex", 2)
    (await signing.shown()).answer(CANARY)
    await signing.task
    assert CANARY in (home_of("codex") / "auth.json").read_text()

    signing = Signing("opencode")
    (await signing.shown(lambda prompt: prompt.answer)).answer(f" {CANARY}\r\n")
    await signing.task
    assert CANARY in (home_of("opencode") / "data/opencode/auth.json").read_text()


async def test_only_the_chosen_agents_problem_is_found():
    async def code(choice=SIGNED_IN, depth="thorough"):
        return (problem := await check_agent(choice, depth)) and problem.code

    keyed = ModelChoice("anthropic", "https://a.test", "m", engine="claude")
    put_installed("1.0.0")
    assert await code(ModelChoice("anthropic", "https://a.test", "m")) is None
    assert await code(keyed) == "agent_too_old"
    put_installed()
    assert await code(keyed) is None
    assert await code(depth="quick") == "agent_signed_out"
    put(token_file(), "good")
    assert await code() is None
    assert await code(ModelChoice("openai", "", "", engine="acp:gone")) == "unknown_agent"


def test_settings_keep_each_sign_in_apart_from_a_key_for_the_same_server():
    keyed = ModelChoice("openai", "https://a.test", "m", engine="codex")
    own = [ModelChoice(*astuple(keyed)[:3], engine=e, signed_in=True) for e in ("codex", "claude")]
    save_settings(Settings().with_model(keyed).with_model(own[0]).with_model(own[1]))
    assert load_settings().models == (own[1], own[0], keyed)
    assert load_settings().without_server(own[0]).models == (own[1], keyed)
