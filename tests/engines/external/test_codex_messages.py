"""What the real Codex cannot be made to say: a newer version's messages, and rare timings."""

import asyncio
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import pytest

from studio.base.errors import StudioError
from studio.base.records.conversation import Usage
from studio.engines.external.codex.steps import command_step
from studio.engines.external.codex.turn import CodexTurn
from studio.engines.external.interface import AgentConfig, Endpoint, Prompt

CONFIG = AgentConfig(
    "/game", "/own", Path("game"), Path("own"), None, "openai", "", "default", None,
    Endpoint("", ""), frozenset(), "", None, Prompt("hello"),
)  # fmt: skip
ANSWERS = {
    "account/read": {"account": {}},
    "skills/list": {"data": []},
    "thread/start": {"thread": {"id": "t"}},
    "turn/start": {"turn": {"id": "u"}},
}


def notification(method, **params):
    return {"method": method, "params": {"threadId": "t", "turnId": "u", **params}}


def ending(status="completed", **more):
    return notification("turn/completed", turn={"status": status, **more})


class Codex:
    """A stand-in for Codex's JsonLines. It says each of `turns` in answer to a turn/start."""

    title = "Codex"

    def __init__(self, *turns):
        self.turns, self.sent, self.lines = list(turns), [], asyncio.Queue()
        self.host = Mock(config=CONFIG, step_ended=AsyncMock())
        self.host.permit = AsyncMock(return_value=None)
        self.host.steering = AsyncMock(return_value=[])

    def send(self, message):
        self.sent.append(message)
        method = message.get("method")
        if method == "turn/steer":
            self.lines.put_nowait({"id": message["id"], "error": {"message": "no active turn"}})
        elif method and "id" in message:
            self.lines.put_nowait({"id": message["id"], "result": ANSWERS.get(method, {})})
        for each in self.turns.pop(0) if method == "turn/start" else ():
            self.lines.put_nowait(each)

    async def receive(self):
        await asyncio.sleep(0)
        return await self.lines.get()

    async def run(self):
        async with asyncio.timeout(30):
            await CodexTurn(self.host, self).run()


async def test_what_is_unknown_is_skipped_and_no_request_is_left_waiting():
    asks = "item/commandExecution/requestApproval"
    codex = Codex(
        [
            notification("brand/new"),
            {"method": "item/started", "params": 7},
            notification("item/started", item={"type": "hologram", "id": "h"}),
            notification("item/agentMessage/delta", itemId="m", delta=5),
            notification(
                "item/agentMessage/delta", itemId="m", delta="Not ours.", threadId="other"
            ),
            {"id": "question", **notification("item/tool/requestUserInput")},
            {"id": "mistyped", **notification(asks, itemId="a", command=["ls"])},
            {"id": "typing", **notification(asks, itemId="b", command="ls", kind="writeStdin")},
            {"id": "unseen", **notification("item/fileChange/requestApproval", itemId="c")},
            {"id": "plain", **notification(asks, itemId="d", command="ls", colour="red")},
            notification("item/agentMessage/delta", itemId="m", delta="Hello.", colour="red"),
        ]
    )
    running = asyncio.create_task(codex.run())
    while len(answers := [each for each in codex.sent if "method" not in each]) < 5:
        assert not running.done()
        await asyncio.sleep(0)
    codex.lines.put_nowait(ending())
    await running
    assert {each["id"]: each.get("result", {}).get("decision") for each in answers} == {
        "question": None,
        "mistyped": None,
        "typing": "decline",
        "unseen": "decline",
        "plain": "accept",
    }
    codex.host.text.assert_called_once_with("Hello.")


async def test_steering_that_comes_too_late_starts_another_turn():
    call = notification("item/completed", item={"type": "mcpToolCall", "id": "c"})
    codex = Codex([call, ending()], [ending()])
    codex.host.steering.return_value = [Prompt("make it blue")]
    await codex.run()
    started = [each["params"] for each in codex.sent if each.get("method") == "turn/start"]
    assert [each["input"][0]["text"] for each in started] == ["hello", "make it blue"]


async def test_figures_that_are_repeated_count_once():
    def used(last, total, **more):
        figures = {"last": {"inputTokens": last}, "total": {"inputTokens": total}}
        return notification("thread/tokenUsage/updated", tokenUsage=figures, **more)

    codex = Codex([used(9, 9, turnId="earlier"), used(9, 9), used(5, 14), used(5, 14), ending()])
    await codex.run()
    codex.host.used.assert_called_once_with(Usage(5))


@pytest.mark.parametrize(
    ("kind", "resets_at"), [("usageLimitExceeded", 2000), ("projectSpendLimitExceeded", None)]
)
async def test_a_usage_limit_resets_with_the_window_that_is_full(kind, resets_at):
    windows = {
        "primary": {"usedPercent": 100, "resetsAt": 2000},
        "secondary": {"usedPercent": 40, "resetsAt": 9000},
    }
    limits = {"method": "account/rateLimits/updated", "params": {"rateLimits": windows}}
    with pytest.raises(StudioError) as caught:
        await Codex([limits, ending("failed", error={"codexErrorInfo": kind})]).run()
    assert caught.value.resets_at == resets_at


@pytest.mark.parametrize(
    ("error", "code"),
    [
        ({"codexErrorInfo": "usageLimitExceeded"}, "agent_out_of_quota"),
        ({"codexErrorInfo": "unauthorized"}, "agent_signed_out"),
        ({"codexErrorInfo": {"httpConnectionFailed": {"httpStatusCode": 401}}}, "agent_signed_out"),
        ({"codexErrorInfo": {"httpConnectionFailed": {"httpStatusCode": 404}}}, "unknown_model"),
        ({"codexErrorInfo": "contextWindowExceeded"}, "too_long"),
        ({"codexErrorInfo": [1], "message": "New."}, "agent_failed"),
        ("not an object", "agent_failed"),
    ],
)
async def test_a_failed_turn_names_its_cause(error, code):
    with pytest.raises(StudioError) as caught:
        await Codex([ending("failed", error=error)]).run()
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("line", "folder", "shown"),
    [
        ("/bin/bash -lc 'git push'", "/game", "git push"),
        ("/bin/zsh -c ls", "/game/my art", "cd 'my art' && ls"),
        ("/bin/sh -c ls", "/game/-", "cd ./- && ls"),
        ("/bin/sh -c ls", "/game2", "cd /game2 && ls"),
        ("/bin/bash -c 'ls $1' sh x", None, "/bin/bash -c 'ls $1' sh x"),
        ("/bin/../game/bash -c ls", None, "/bin/../game/bash -c ls"),
        ("./bash -c ls", None, "./bash -c ls"),
        ("/usr/bin/python3 -c 1", None, "/usr/bin/python3 -c 1"),
        ("/bin/bash -c 'open", None, "/bin/bash -c 'open"),
    ],
)
def test_only_the_systems_shell_is_taken_off_a_command(line, folder, shown):
    assert command_step("c", line, folder, CONFIG).arguments == {"command": shown}
