"""What the real Claude Code cannot be made to say: the messages of other versions."""

import asyncio
import contextlib
from pathlib import Path
from unittest.mock import AsyncMock, Mock, call

import pytest

from studio.base.errors import StudioError
from studio.base.records.conversation import Usage
from studio.engines.external.claude import run
from studio.engines.external.interface import AgentConfig, AgentStep, Endpoint, Prompt, SessionLost

END = {"type": "result", "subtype": "success"}


def host_hearing(*messages, resume=None):
    waiting = list(messages)

    async def receive():
        await asyncio.sleep(0)
        return waiting.pop(0)

    @contextlib.asynccontextmanager
    async def launch(*_, **__):
        yield Mock(receive=receive, send=host.sent.append)

    host = Mock(launch=launch, sent=[], step_ended=AsyncMock())
    host.permit, host.steering = AsyncMock(return_value=None), AsyncMock(return_value=[])
    places = ("/game", "/home", Path("game"), Path("home"))
    model = (None, "anthropic", "", "default", None)
    tools = Endpoint("http://127.0.0.1:1/mcp", "token")
    host.config = AgentConfig(*places, *model, tools, frozenset(), "", resume, Prompt("a game"))
    return host


def asks(key, **request):
    return {"type": "control_request", "request_id": key, "request": request}


def may_use(key, tool, given):
    return asks(key, subtype="can_use_tool", tool_name=tool, tool_use_id=key, input=given)


def streamed(**event):
    return {"type": "stream_event", "event": event}


def answers(host):
    bodies = (each["response"] for each in host.sent if each["type"] == "control_response")
    return {body["request_id"]: body.get("response", body["subtype"]) for body in bodies}


async def test_what_is_unknown_is_skipped_and_every_request_is_answered():
    kinds = ["assistant", "user", "system", "stream_event", "rate_limit_event", "control_response"]
    fields = ["message", "event", "subtype", "rate_limit_info", "response", "uuid", "error"]
    odd = [None, 7, "x", [[]], {"content": [7, {"type": []}], "usage": "many", "type": {}}]
    host = host_hearing(
        {"type": ["new"]},
        *({"type": kind} | dict.fromkeys(fields, value) for kind in kinds for value in odd),
        asks("new", subtype="open_browser"),
        {"type": "control_request", "request_id": 5, "request": "?"},
        may_use("blind", "Bash", "ls"),
        streamed(type="message_start", message={"usage": {"input_tokens": 7, "new": 1}}),
        streamed(type="content_block_start", content_block={"type": "thinking"}),
        streamed(type="content_block_delta", delta={"type": "text_delta", "text": "Hi", "id": 1}),
        streamed(type="message_delta", usage={"input_tokens": None, "output_tokens": 3}),
        streamed(type="message_stop"),
        END | {"result": {"new": "shape"}},
    )

    await run(host)

    assert (answers(host)["new"], answers(host)[5]) == ("error", "error")
    assert answers(host)["blind"]["behavior"] == "deny"
    assert (host.text.mock_calls, host.used.mock_calls) == ([call("Hi")], [call(Usage(7, 3))])
    host.thinking.assert_called_once()
    host.permit.assert_not_called()


async def test_what_runs_is_what_the_guard_was_shown():
    host = host_hearing(
        may_use("a", "Read", {"file_path": " ~/x/../notes "}),
        may_use("b", "run_command", {"command": "ls"}),
        may_use("c", "mcp__studio__playtest", {}),
        END,
    )

    await run(host)

    assert [each.args[0] for each in host.permit.mock_calls] == [
        AgentStep("a", "read_file", {"path": "/game/~/notes"}),
        AgentStep("b", "claude_run_command", {"command": "ls"}),
    ]
    assert answers(host)["a"]["updatedInput"] == {"file_path": "/game/~/notes"}
    assert answers(host)["c"]["behavior"] == "allow"


async def test_a_withdrawn_request_withdraws_its_card():
    async def card(step):
        try:
            await asyncio.Future()
        finally:
            withdrawn.append(step.id)

    withdrawn, cancel = [], {"type": "control_cancel_request", "request_id": "b"}
    host = host_hearing(*(may_use(key, "Bash", {"command": "ls"}) for key in "ab"), cancel, END)
    host.permit = card

    await run(host)

    assert (withdrawn, answers(host)) == (["b", "a"], {})


async def test_a_guard_that_fails_ends_the_turn_with_the_step_unanswered():
    host = host_hearing(may_use("a", "Bash", {"command": "ls"}), {}, {}, END)
    host.permit.side_effect = StudioError("The rules changed.")

    with pytest.raises(StudioError, match="The rules changed"):
        await run(host)
    assert answers(host) == {}


async def test_the_turn_goes_on_until_a_steering_message_has_been_taken_up():
    late = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Faster."}]}}
    echo = {"type": "user"}
    hook = asks("h", subtype="hook_callback", callback_id="PostToolBatch")
    host = host_hearing(hook, END, late, echo, END)
    host.steering.return_value = [Prompt("faster")]
    host.text.side_effect = lambda _: echo.update(uuid=host.sent[2]["uuid"])

    await run(host)

    host.text.assert_called_once_with("Faster.")


UNASKED = {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "a"}]}}
REFUSAL = {"type": "control_response", "response": {"subtype": "error", "request_id": "start"}}
RETRY = {"type": "system", "subtype": "api_retry"}


@pytest.mark.parametrize(
    ("messages", "code"),
    [
        ([UNASKED], "agent_misbehaved"),
        ([REFUSAL], "agent_misbehaved"),
        ([RETRY | {"error": "authentication_failed", "attempt": 2}], "agent_signed_out"),
        ([RETRY | {"error": "rate_limit", "retry_delay_ms": 3_600_000}], "agent_failed"),
        (
            [{"type": "assistant", "error": "billing_error"}, END | {"is_error": True}],
            "agent_out_of_quota",
        ),
        ([END | {"subtype": "error_of_a_new_kind", "errors": 7}], "agent_failed"),
    ],
)
async def test_trouble_ends_the_turn_at_once(messages, code):
    with pytest.raises(StudioError) as caught:
        await run(host_hearing(*messages, END))
    assert caught.value.code == code
    assert caught.value.next_step


@pytest.mark.parametrize(("status", "resets_at"), [("rejected", 2000), ("allowed_warning", None)])
async def test_a_usage_limit_says_when_it_resets(status, resets_at):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": status, "resetsAt": 2000}}
    with pytest.raises(StudioError) as caught:
        await run(host_hearing(limit, END | {"is_error": True}))
    assert caught.value.resets_at == resets_at


async def test_a_session_name_cannot_lead_to_another_file():
    with pytest.raises(SessionLost):
        await run(host_hearing(END, resume="x/../../other"))
