"""A small model behind another maker's agent is held to the built-in agent's rules."""

import dataclasses
import json
import re

import pytest

from studio.base.records import events
from studio.engines.external.claude import launch as claude
from studio.engines.external.codex import launch as codex
from studio.engines.external.interface import AgentStep, Endpoint
from studio.engines.external.opencode import launch as opencode
from studio.models.retrying_model import RetryPolicy
from tests.engines.external.puppet import Puppet
from tests.engines.external.test_codex_messages import CONFIG
from tests.support.agents import use_agent
from tests.support.machine import put
from tests.support.samples.games import PAGE
from tests.support.servers.model_server import Call, Wait
from tests.support.verdicts import add_guardrail, allow

CLAIM = "I have built your game."


@pytest.fixture
def puppet(bench, monkeypatch):
    return Puppet(bench, monkeypatch)


def saying(*replies):
    left = iter(replies)

    async def play(host):
        host.session_started("one")
        for letter in next(left):
            host.text(letter)

    return play


def replies(bench):
    return [each.text for each in bench.of(events.AssistantMessage)]


@pytest.mark.parametrize("opening", ["<think>\n", ""])
async def test_thinking_is_never_the_reply(puppet, bench, opening):
    await puppet.turn(saying(f"{opening}Hm.\n```js\nlet x;\n```\n</think>\n\nWhich kind?"))
    assert (replies(bench), bench.of(events.Nudged)) == (["Which kind?"], [])


async def test_a_claim_with_an_empty_folder_is_nudged_and_then_fails_the_turn(puppet, bench):
    ending = await puppet.start(saying(*[CLAIM] * 3))
    assert ending.error.code == "no_work"
    assert [each.reason for each in bench.of(events.Nudged)] == ["unfounded"] * 2
    assert puppet.config[1].resume == "one"
    assert "Nothing in the game has changed" in puppet.config[1].prompt.text


async def test_a_claim_that_a_guardrail_holds_back_is_never_shown(puppet, bench):
    add_guardrail("g", ["output"])
    turn = puppet.start(saying(CLAIM, "Sorry, there is no game yet."))
    bench.server.steps[:] = [allow()]
    await turn
    assert replies(bench) == ["Sorry, there is no game yet."]
    assert ["nothing has changed" in each.text for each in bench.of(events.Notice)] == [True]


async def test_a_claim_after_an_edit_stands(puppet, bench):
    put(bench.folder / "index.html", PAGE)

    async def play(host):
        step = AgentStep("1", "write_file", {"path": "a.js", "content": ""})
        assert await host.permit(step) is None
        await host.step_ended(step.id, True, "Written.")
        host.text(CLAIM)

    await puppet.turn(play)
    assert (bench.of(events.Nudged), bench.of(events.Notice)) == ([], [])


@pytest.mark.parametrize(
    "printed",
    [
        '{"name": "Write", "arguments": {"file_path": "a.js", "content": "x"}}',
        '{"cmd": "ls"}',
        "*** Begin Patch\n*** Add File: a.js\n+x\n*** End Patch",
    ],
)
async def test_a_printed_call_is_nudged(puppet, bench, printed):
    await puppet.turn(saying(printed, "Shall I read or write the story first?"))
    assert ["as a real tool call" in each.text for each in bench.of(events.Nudged)] == [True]


@pytest.mark.parametrize(
    ("engine", "provider"),
    [
        ("codex", "openai"),
        pytest.param("claude", "anthropic", marks=pytest.mark.full),
        pytest.param("opencode", "openai", marks=pytest.mark.full),
    ],
)
async def test_a_real_agent_outlasts_a_rate_limit_and_is_nudged(bench, agents, engine, provider):
    use_agent(bench, engine, provider)
    thought = "<think>Hm.</think>"
    ending = await bench.turn(Wait(0.5), thought + CLAIM, thought, "There is no game yet.")
    assert (ending.status, replies(bench)) == ("completed", [CLAIM, "There is no game yet."])
    assert ["rate limit" in each.reason for each in bench.of(events.Retried)] == [True]
    for nudge in ("only a tool call changes it", "Your reply was empty"):
        assert nudge in json.dumps(bench.server.requests[-1])


@pytest.mark.parametrize(
    ("engine", "provider", "tool", "field"),
    [
        ("codex", "openai", "exec_command", "cmd"),
        pytest.param("claude", "anthropic", "Bash", "command", marks=pytest.mark.full),
        pytest.param("opencode", "openai", "bash", "command", marks=pytest.mark.full),
    ],
)
async def test_a_step_that_keeps_ending_alike_ends_the_turn(
    bench, agents, engine, provider, tool, field
):
    use_agent(bench, engine, provider)
    counting = Call(tool, {field: 'echo >> "$TMPDIR/n"; wc -l < "$TMPDIR/n"'})
    ending = await bench.start(*[counting] * 6, *[Call(tool, {field: "cat missing"})] * 20)
    assert ending.error.code == "repeating"
    ends = [each.status for each in bench.of(events.ToolResult)]
    assert ends[:11] == ["ok"] * 6 + ["error"] * 5
    assert bench.server.steps


def test_no_agent_gives_up_on_a_slow_model_before_the_gateway_does():
    config = dataclasses.replace(CONFIG, gateway=Endpoint("http://127.0.0.1:1", "token"), model="m")
    env = claude.plan_start(config).env
    switches = ("API_FORCE_IDLE_TIMEOUT", "CLAUDE_ENABLE_STREAM_WATCHDOG")
    assert [env[name] for name in switches] == ["0", "0"]
    options = opencode._config(config)["provider"]["playpen"]["options"]
    idle = re.search(r'"stream_idle_timeout_ms"=(\d+)', " ".join(codex.arguments_for(config)))
    limits = (env["API_TIMEOUT_MS"], options["headerTimeout"], options["chunkTimeout"], idle[1])
    policy = RetryPolicy()
    assert min(map(int, limits)) > 1000 * (policy.nearby_silence + policy.longest_pause)
    # With its own sign-in there is no gateway to time the server.
    assert not claude.plan_start(CONFIG).env.keys() & {"API_TIMEOUT_MS", *switches}
