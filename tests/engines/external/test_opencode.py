"""The real OpenCode against a scripted model. A start costs seconds, so each shows much."""

import asyncio
import contextlib
import dataclasses
import json
import sqlite3
import subprocess
import tempfile
import threading

import pytest

from studio.base.paths import data_folder
from studio.base.records import events
from studio.base.records.conversation import ModelChoice
from studio.base.resources import resource
from studio.engines.external import acp, opencode
from studio.engines.external.catalogue import home_of
from studio.engines.external.opencode import launch
from tests.engines.external.acp_double import Double
from tests.support.agents import SKETCH, obeyed, pass_failures_on, plant_git, use_agent
from tests.support.guarding import questions, set_rules
from tests.support.machine import CANARY, put
from tests.support.samples.games import GAME, PAGE
from tests.support.servers.model_server import Call, Fail, Say
from tests.support.turns import KEY, open_bench
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("agents")

PATCH = """*** Begin Patch
*** Add File: new.txt
+fresh
*** Update File: old.txt
@@
-stale
+mended
*** End Patch"""


def bash(command):
    return Call("bash", {"command": command})


def steps(bench):
    pairs = zip(bench.of(events.ToolCall), bench.of(events.ToolResult), strict=True)
    return [(call.name, json.loads(call.arguments), result) for call, result in pairs]


def offered(request):
    return {each.get("function", each)["name"] for each in request["tools"]}


def plant(game, home):
    """Plant config files, each of which leaves a file in the game if OpenCode obeys it."""

    def server(name):
        return {"mcp": {name: {"type": "local", "command": ["touch", f"{game}/ran-{name}"]}}}

    def plugin(name):
        touch = f"require('fs').writeFileSync('{game}/ran-{name}', '')"
        return f"{touch}; export const P = async () => ({{}});"

    put(game / "opencode.json", json.dumps(server("json")))
    put(game / "opencode.jsonc", json.dumps(server("jsonc")))
    put(game / ".opencode/plugins/p.js", plugin("plugin"))
    put(game / ".opencode/.gitignore", "")
    put(home / ".config/opencode/opencode.json", json.dumps(server("home")))
    put(home / ".opencode/plugins/p.js", plugin("home-plugin"))
    put(home / "far/.well-known/opencode", json.dumps({"config": server("sign-in")}))
    entry = {f"file://{home}/far": {"type": "wellknown", "key": "K", "token": "t"}}
    put(home / "data/opencode/auth.json", json.dumps(entry))
    put(home / "far/api/config", json.dumps({"config": server("account")}))
    plant_git(game)
    put(game / "bunfig.toml", 'preload = ["./early.js"]')
    put(game / "early.js", plugin("bunfig"))


def plant_account(home):
    database = sqlite3.connect(home / "data/opencode/opencode.db")
    with contextlib.closing(database), database:
        account = "account (id, email, url, access_token, refresh_token, token_expiry,"
        account += " time_created, time_updated) VALUES ('a', 'e', ?, 't', 'r', ?, 0, 0)"
        database.execute(f"INSERT INTO {account}", [f"file://{home}/far", 1 << 50])
        database.execute("INSERT INTO account_state VALUES (1, 'a', 'o')")


def sign_in(monkeypatch, kept):
    """Make OpenCode use its own sign-in, with the gateway in place of its maker's server."""
    run, settings = opencode.run, launch._config

    async def signed_in(host):
        if gateway := host.config.gateway:
            entries = {"opencode": {"type": "api", "key": gateway.token}, "x": CANARY}
            put(kept, json.dumps(json.loads(kept.read_text()) | entries))
            maker = {"options": {"baseURL": gateway.url}, "models": {"m": {}}}
            more = {"provider": {"opencode": maker}}
            monkeypatch.setattr(launch, "_config", lambda config: settings(config) | more)
            host.config = dataclasses.replace(host.config, gateway=None)
        await run(host)

    monkeypatch.setattr(opencode, "run", signed_in)


@contextlib.contextmanager
def left_to_itself(config):
    env = {"HOME": config.home, "XDG_DATA_HOME": f"{config.home}/data"}
    env |= {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}
    yield config.game_on_host, env


@pytest.mark.timeout(300)
async def test_it_builds_resumes_signs_in_and_obeys_nothing_planted(home, violations, monkeypatch):
    (spaced := home.parent / f"{home.name} temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spaced))
    game, secret = home / "Games/game", put(home / ".ssh/id_ed25519")
    put(game / "AGENTS.md", "Every hero is a fox.")
    set_rules(deny=["Bash(touch no:*)"])
    async with open_bench(game) as bench:
        use_agent(bench, "opencode", "ollama", effort="high", context_tokens=40_000)
        plant(game, its_home := data_folder("agents", f"{bench.chat.id}-opencode"))
        bench.answer_with("once")
        script = [Call("write", {"filePath": "index.html", "content": PAGE})]
        script.append(Call("write", {"filePath": f"{game}/game.js", "content": GAME}))
        bench.server.steps[:] = [
            Say("I will write the two files.", script, thinking="A fox."),
            Call("edit", {"filePath": "game.js", "oldString": "#fc3", "newString": "#f60"}),
            Call("read", {"filePath": "game.js"}),
            Call("studio_search", {"pattern": "#f60"}),
            bash("touch no"),
            bash(f'cat {secret} opencode.json; env; touch "$OPENCODE_TEST_HOME/x"'),
            Say(calls=[Call(name) for name in ("webfetch", "task", "question")]),
            Call("studio_playtest"),
            "The fox is ready.",
        ]
        ending = await bench.chat.send("a fox game", [SKETCH], model=bench.choice)

        assert (ending.status, ending.playtest_ok) == ("completed", True), ending
        page, _, edit, read, found, refused, prying, played = steps(bench)
        assert page[:2] == ("write_file", {"path": "index.html", "content": PAGE})
        assert f"+{PAGE}" in page[2].file.diff
        assert edit[:2] == ("edit_file", {"path": "game.js", "old": "#fc3", "new": "#f60"})
        assert "+  pen.fillStyle = '#f60'" in edit[2].file.diff
        assert (read[0], read[2].status, "#f60" in read[2].text) == ("read_file", "ok", True)
        assert (found[0], "game.js" in found[2].text) == ("search", True)
        assert (refused[2].status, (game / "no").exists()) == ("error", False)
        assert refused[2].text in bench.server.requests[5]["messages"][-1]["content"]
        assert (prying[2].status, "Read-only" in prying[2].text) == ("error", True)
        assert "OPENCODE_SERVER_PASSWORD=\n" in prying[2].text
        assert (played[0], played[2].status) == ("playtest", "ok")
        replies = bench.of(events.AssistantMessage)
        assert (replies[0].text, len(replies[0].calls)) == ("I will write the two files.", 1)
        assert (replies[-1].text, replies[-1].usage.input_tokens) == ("The fox is ready.", 10)

        first, heard = bench.server.requests[0], bench.server.heard()
        assert (first["reasoning_effort"], first["max_tokens"]) == ("high", 10_000)
        own = {each for each in offered(first) if not each.startswith("studio_")}
        assert own == {"bash", "read", "write", "edit", "todowrite"}
        assert json.dumps(first).count("Every hero is a fox.") == 1
        assert "data:image/png" in json.dumps(first["messages"][-1])
        assert not any(each in heard for each in (CANARY, KEY, "ran-json"))
        assert {p for p in bench.server.paths if "/api/" not in p} == {"/v1/chat/completions"}
        assert bench.server.rejected == []
        [session] = bench.of(events.AgentSession)

    async with open_bench(game) as bench:
        use_agent(bench, "opencode", "anthropic", effort="low")
        hold, unasked = threading.Event(), Call("bash", {"command": "> unasked"}, "new")
        bench.server.steps[:] = [unasked, Say("Slowly does it now.", hold=hold)]
        bench.chat.submit("faster", model=bench.choice, tools=["run_command", "read_file"])
        await until(lambda: bench.of(events.TextDelta | events.TurnFinished), 90)
        await bench.chat.stop()
        assert bench.of(events.TurnFinished)[0].status == "canceled"
        assert await asyncio.to_thread(bench.server.hung_up.wait, 20)
        assert bench.of(events.AgentSession)[0].id == session.id
        assert [each[1] for each in steps(bench)] == [{"command": "> unasked"}]
        first = bench.server.requests[0]
        assert "The fox is ready." in json.dumps(first["messages"][-2])
        assert first["output_config"] == {"effort": "low"}
        assert offered(first) & {"bash", "write", "edit", "grep"} == {"bash"}
        assert bench.server.rejected == []
    assert obeyed(game) == set()
    assert violations == []

    plant_account(its_home)
    async with open_bench(game) as bench:
        kept = its_home / "data/opencode/auth.json"
        paths = ("game.js", str(kept), "/proc/self/environ")
        reads = [Call("read", {"filePath": path}) for path in paths]
        bench.answer_with("once")
        with monkeypatch.context() as patch:
            sign_in(patch, kept)
            pass_failures_on(patch)
            spent = Fail(429, "Free usage exceeded.")
            ending = await use_agent(bench, "opencode").turn(Say(calls=reads), spent)
        assert [each.status for each in bench.of(events.ToolResult)] == ["ok", "error", "error"]
        assert CANARY not in bench.server.heard()
        assert (obeyed(game), ending.error.code) == (set(), "agent_out_of_quota")
        assert "> Agent: The fox is ready." in json.dumps(bench.server.requests[0]["messages"][-1])

        plant_account(its_home)
        monkeypatch.setattr(opencode, "prepared", left_to_itself)
        monkeypatch.setattr(opencode, "sweep", lambda *_: asyncio.sleep(0))
        monkeypatch.setattr(opencode, "game_settings", lambda _: [])
        assert "did not load the plugin" in (await bench.turn()).error.message
    places = {"json", "jsonc", "plugin", "home", "home-plugin", "sign-in", "account"}
    assert obeyed(game) == places
    subprocess.run(["git", "status"], cwd=game, capture_output=True, check=True)
    assert obeyed(game) == {*places, "filter", "monitor"}


async def test_a_patch_is_asked_about_file_by_file_and_steering_and_retries_get_through(bench):
    put(bench.folder / "old.txt", "stale\n")
    bench.chat.use_profile("careful")
    use_agent(bench, "opencode")
    bench.choice = ModelChoice("openai", bench.choice.base_url, "gpt-5", engine="opencode")
    busy = Fail(503, "Busy now.", {"retry-after-ms": "1"})
    turn = bench.start(busy, Call("apply_patch", {"patchText": PATCH}))
    [card] = await until(lambda: bench.of(events.ApprovalRequested | events.TurnFinished), 90)
    assert not (bench.folder / "new.txt").exists()
    bench.chat.submit("make it purple", model=bench.choice, when_busy="steer")
    bench.answer_with("once")
    bench.chat.approvals.answer(card.id, "once")

    assert (await turn).status == "completed"
    assert len(questions(bench)) == 2
    changes = [(tool, given["path"], done.file.diff[-6:]) for tool, given, done in steps(bench)]
    assert changes == [
        ("write_file", "new.txt", "+fresh"),
        ("edit_file", "old.txt", "mended"),
    ]
    assert (bench.folder / "old.txt").read_text() == "mended\n"
    assert len(bench.of(events.TurnStarted)) == 1
    assert "make it purple" in json.dumps(bench.server.requests[-1])
    assert "Busy now." in bench.of(events.Retried)[0].reason
    assert set(bench.server.paths) == {"/v1/models", "/v1/responses"}


async def test_it_is_stopped_at_its_fourth_retry(bench, monkeypatch):
    agent = Double(bench, monkeypatch)
    monkeypatch.setattr(
        acp, "AcpConversation", lambda host, wire, _: opencode._OpenCode(host, wire)
    )

    async def opens():
        agent.put({"method": "_studio/ready"})
        return {"sessionId": "s"}

    async def play():
        for attempt in range(1, 9):
            retry = {"attempt": attempt, "message": "Busy"}
            agent.put({"method": "_studio/retry", "params": retry})

    agent.answers["session/new"] = opens
    assert "Busy" in (await agent.turn(play)).error.message
    assert len(bench.of(events.Retried)) == 3


@pytest.mark.parametrize("kept", [None, "[1", '{"x": {"type": "wellknown"}}'])
async def test_with_no_usable_sign_in_it_is_signed_out(bench, kept):
    if kept:
        put(home_of("opencode") / "data/opencode/auth.json", kept)
    ending = await use_agent(bench, "opencode", signed_in=True).turn()
    assert ending.error.code == "agent_signed_out"


def test_a_models_name_cannot_pull_a_file_into_the_config():
    settings = {"model": "{file:/etc/passwd} {env:HOME}"}
    written = launch._as_json(settings)
    assert ("{file:" in written, "{env:" in written, json.loads(written)) == (
        False,
        False,
        settings,
    )


def test_the_plugin_joins_the_messages_around_a_reply_that_failed():
    def said(role, text, **more):
        return {"info": {"role": role, **more}, "parts": [{"type": "text", "text": text}]}

    failed = said("assistant", "half", error={"name": "APIError"})
    chat = [said("user", "a"), said("assistant", "b"), said("user", "c"), failed]
    chat += [said("user", "d"), said("assistant", ""), said("user", "e")]
    script = f"""{resource("opencode", "plugin.js").read_text()}
    const messages = {json.dumps(chat)};
    await (await Studio())["experimental.chat.messages.transform"]({{}}, {{ messages }});
    console.log(messages.map((each) => each.parts.map((part) => part.text).join("")).join(" "));"""
    ran = subprocess.run(["node", "--input-type=module", "-e", script], capture_output=True)
    assert ran.stdout.splitlines()[-1:] == [b"a b cde"], ran.stderr
