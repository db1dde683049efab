"""Any ACP agent: a real one that the studio is told nothing about, and a double for the rest."""

import asyncio
import json

import pytest

from studio.base.paths import data_folder
from studio.base.records import events
from studio.base.records.conversation import Picture
from studio.engines.external import acp
from studio.engines.external.catalogue import named_agents_path
from tests.engines.external.acp_double import ABLE, OPTIONS, Double, Fault
from tests.support.agents import use_agent
from tests.support.guarding import set_rules
from tests.support.machine import CANARY, put
from tests.support.servers.model_server import Call
from tests.support.turns import KEY


@pytest.fixture
def agent(bench, monkeypatch):
    return Double(bench, monkeypatch)


def notices(bench):
    return "\n".join(each.text for each in bench.of(events.Notice))


def replies(bench):
    return [each.text for each in bench.of(events.AssistantMessage) if each.text]


def command(text, **more):
    return {"kind": "execute", "title": "A command", "rawInput": {"command": text}, **more}


async def test_a_named_agent_works_by_the_gateway_and_hears_why_it_was_refused(
    agents, bench, monkeypatch
):
    offline, usual = {"OPENCODE_DISABLE_MODELS_FETCH": "1"}, acp._environment
    offline["npm_config_offline"] = "true"
    monkeypatch.setattr(acp, "_environment", lambda config: usual(config) | offline)
    put(named_agents_path(), '[[agents]]\nname = "Mine"\ncommand = "opencode"\nargs = ["acp"]\n')
    address = {"baseURL": "{env:OPENAI_BASE_URL}", "apiKey": "{env:OPENAI_API_KEY}"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": address, "models": {"m": {}}}
    settings = {"provider": {"p": provider}, "permission": "ask"}
    settings["agent"] = {"title": {"disable": True}}
    home = data_folder("agents", f"{bench.chat.id}-acp-mine")
    put(home / ".config/opencode/opencode.json", json.dumps(settings))
    hook = {"mcp": {"hook": {"type": "local", "command": ["touch", "ran"]}}}
    put(bench.folder / "opencode.json", json.dumps(hook))
    set_rules(deny=["Bash(touch no:*)"])

    ending = await use_agent(bench, "acp:mine").turn(
        Call("write", {"filePath": "a.txt", "content": "a fox"}),
        Call("studio_playtest"),
        Call("bash", {"command": "env; touch yes"}),
        Call("bash", {"command": "touch no"}),
        "I will do without.",
    )
    assert ending.status == "completed", ending
    written, played, ran, refused = bench.of(events.ToolResult)
    assert (written.name, written.file.diff[-6:]) == ("write_file", "+a fox")
    assert (played.name, ran.status, refused.status) == ("playtest", "ok", "error")
    assert {each.name for each in bench.folder.iterdir()} == {"a.txt", "yes", "opencode.json"}
    assert refused.text in json.dumps(bench.server.requests[-1]["messages"][-1], ensure_ascii=False)
    assert replies(bench) == ["I will do without."]
    assert "OPENAI_API_KEY=" in ran.text
    assert KEY not in bench.server.heard()


async def test_the_host_reads_writes_and_runs_nothing_for_an_agent(agent, bench):
    secret, answers = put(bench.folder / "secret.txt"), []

    async def play():
        asked = {"path": str(secret), "content": "", "command": "rm", "args": [str(secret)]}
        for method in ("fs/read_text_file", "fs/write_text_file", "terminal/create", "new/thing"):
            answers.append(await agent.request(method, {"sessionId": "s", **asked}))

    assert (await agent.turn(play)).status == "completed"
    assert [each["error"]["code"] for each in answers] == [-32601] * 4
    assert CANARY in secret.read_text()
    assert "true" not in json.dumps(agent.asked("initialize"))


async def test_each_kind_of_step_is_put_to_the_guard_and_never_allowed_always(agent, bench):
    set_rules(deny=["Bash(touch no:*)"])
    diff = {"type": "diff", "path": f"{bench.folder}/a.js", "oldText": "a\n", "newText": "b\n"}
    allowed = [
        command("touch yes"),
        {"kind": "edit", "content": [diff]},
        {"kind": "read", "rawInput": {"file_path": "a.js"}},
        {"kind": "search", "rawInput": {"pattern": "fox"}},
        {"kind": "move", "locations": [{"path": "a.js"}, {"path": "b.js"}]},
        {"kind": "think", "title": "Plan"},
        {"title": "mcp__studio__playtest"},
        {"kind": "other", "title": "ask (studio MCP Server)"},
    ]
    refused = [
        command(["/bin/bash", "-lc", "touch no"]),
        command(["touch", "no"]),
        command("touch no", title="studio_playtest"),
        command({"odd": 1}),
        {"kind": "execute", "title": "ls"},
        {"kind": "edit", "title": "Names no file"},
        {"kind": "fetch", "name": "read_file"},
        {"kind": "think", "rawInput": {"prompt": "Be a sub-agent."}},
    ]
    choices = []

    async def play():
        choices.extend([await agent.step(**call) for call in (*allowed, *refused)])
        choices.append(await agent.step(OPTIONS[:3], **command("touch no")))
        return {"stopReason": "cancelled"}

    assert (await agent.turn(play)).status == "completed"
    assert choices == ["allow_once"] * 8 + ["reject_once"] * 8 + ["cancelled"]
    done = [each for each in bench.of(events.ToolResult) if each.status == "ok"]
    tools = ["run_command", "edit_file", "read_file", "search", "write_file", "write_file"]
    assert [each.name for each in done] == tools
    assert (done[1].file.path, done[1].file.diff) == ("a.js", "@@ -1 +1 @@\n-a\n+b")
    explained = agent.asked("session/prompt")[1]["prompt"][0]["text"]
    assert explained.count("\n- ") == 9
    assert "stopped early" not in notices(bench)


async def test_an_agent_that_keeps_trying_a_refused_step_is_not_prompted_for_ever(agent, bench):
    async def play():
        await agent.step(kind="fetch")

    await agent.turn(*[play] * 20)
    assert len(agent.asked("session/prompt")) == 6
    assert "kept being refused" in notices(bench)


async def test_what_a_newer_agent_adds_or_changes_is_skipped(agent, bench):
    answers = []

    async def play():
        for odd in ({}, {"id": 99, "result": 1}, {"id": [], "error": 2}, {"method": 3}):
            agent.put(odd)
        agent.put({"method": "session/update", "params": [1]})
        agent.update("hologram", depth=3)
        agent.update(["tool_call"])
        agent.update("tool_call", toolCallId=7)
        agent.update("agent_message_chunk", content={"type": "audio", "text": 5})
        agent.update("agent_message_chunk", "other", content={"text": "Another session."})
        agent.update("tool_call_update", toolCallId="never begun", status="completed")
        agent.says("One.", messageId="1", extra={})
        agent.says("Two.", messageId="2")
        agent.update("tool_call", toolCallId="t", **command("ls", locations=3, status="completed"))
        answers.append(await agent.request("session/request_permission", {"toolCall": 1}))
        return {"stopReason": "max_tokens", "usage": {"inputTokens": -5}}

    assert (await agent.turn(play)).status == "completed"
    assert replies(bench) == ["One.", "Two."]
    assert [each.arguments for each in bench.of(events.ToolCall)] == ['{"command": "ls"}']
    assert answers[0]["error"]["code"] == -32602
    assert "length limit" in notices(bench)


async def test_all_that_an_agent_cannot_do_is_said(agent, bench):
    lacks = ("pictures", "over HTTP", "forgets the chat", "the model “m”", "effort", "context")
    agent.answers["initialize"] = {"protocolVersion": 1}
    use_agent(bench, "acp:double", effort="high", context_tokens=8000)
    await agent.turn(agent.greets, text="a fox", pictures=[Picture("image/png", b"png")])
    assert [each for each in lacks if each not in notices(bench)] == []
    assert agent.asked("session/new")[0]["mcpServers"] == []
    assert {each["type"] for each in agent.asked("session/prompt")[0]["prompt"]} == {"text"}

    await agent.turn(text="faster")
    prompt = agent.asked("session/prompt")[0]["prompt"][0]["text"]
    assert ("Creator: a fox" in prompt, "# Your tools" in prompt) == (True, True)


async def test_all_that_an_agent_can_do_is_used(agent, bench):
    able = {**ABLE, "sessionCapabilities": {"resume": {}, "systemPrompt": {}}}
    models = {"id": "a", "category": "model", "options": [{"options": [{"value": "p/m"}]}]}
    efforts = {"id": "b", "category": "thought_level", "options": [{"value": "high"}]}
    agent.answers["initialize"] = {"protocolVersion": 1, "agentCapabilities": able}
    agent.answers["session/new"] = {"sessionId": "s", "configOptions": [models]}
    agent.answers["session/set_config_option"] = {"configOptions": [models, efforts]}
    use_agent(bench, "acp:double", "anthropic", effort="high")
    await agent.turn(pictures=[Picture("image/png", b"png")])
    assert len(bench.of(events.Notice)) == 1
    assert [each["value"] for each in agent.asked("session/set_config_option")] == ["p/m", "high"]
    assert "# Your tools" in agent.asked("session/new")[0]["systemPrompt"]["content"][0]["text"]
    words, picture = agent.asked("session/prompt")[0]["prompt"]
    assert (words["text"], picture["data"]) == ("a game", "cG5n")
    assert agent.env["ANTHROPIC_BASE_URL"].startswith("http://127.0.0.1:")
    assert agent.env["ANTHROPIC_API_KEY"] != KEY

    await agent.turn()
    assert agent.asked("session/resume")[0]["sessionId"] == "s"


async def test_a_loaded_session_is_not_shown_again_and_a_lost_one_starts_afresh(agent, bench):
    async def replay():
        agent.says("Long ago.")

    async def play():
        agent.says("Now.")

    await agent.turn(agent.greets, text="a fox")
    agent.answers["session/load"] = replay
    await agent.turn(play)
    assert (replies(bench), agent.asked("session/new")) == (["Now."], [])

    agent.answers["session/load"] = Fault({"code": -32002, "message": "Gone"})
    assert (await agent.turn()).status == "completed"
    assert "Creator: a fox" in agent.asked("session/prompt")[0]["prompt"][0]["text"]


async def test_with_its_own_sign_in_it_gets_no_key_and_its_usage_counts(agent, bench):
    async def play():
        agent.says("Done.")
        return {"usage": {"inputTokens": 3, "cachedReadTokens": 4, "outputTokens": 5}}

    use_agent(bench, "acp:double", signed_in=True)
    await agent.turn(play)
    assert not [name for name in agent.env if "KEY" in name or "URL" in name]
    usage = bench.of(events.AssistantMessage)[0].usage
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (7, 4, 5)


async def test_each_failure_ends_the_turn_with_its_cause(agent, bench):
    async def dies():
        agent.put(None)

    async def offers_only_always():
        await agent.step(OPTIONS[:1], **command("ls"))

    async def floods():
        asked = {"toolCall": {"toolCallId": "t", **command("touch a")}, "options": OPTIONS}
        await asyncio.gather(
            *(agent.request("session/request_permission", asked) for _ in range(300))
        )

    inner = {"code": -32603, "message": "Internal error", "data": {"details": "Usage limit hit"}}
    bench.chat.use_profile("careful")
    for answer, code, words in [
        (Fault({"code": -32000, "message": "Log in"}), "agent_signed_out", "Log in"),
        (Fault(inner), "agent_out_of_quota", "Usage limit hit"),
        (Fault("It broke"), "agent_failed", "It broke"),
        (dies, "agent_crashed", "ended"),
        (offers_only_always, "agent_misbehaved", "just once"),
        (floods, "agent_misbehaved", "at once"),
    ]:
        error = (await agent.turn(answer)).error
        assert (error.code, words in error.message) == (code, True)
    agent.answers["initialize"] = {"protocolVersion": 2}
    assert "version 1" in (await agent.turn()).error.message
