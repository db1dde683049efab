"""The driver for OpenCode: ACP, with a plugin of the studio's for what ACP leaves out.

Over ACP alone it does not ask about every command (`> file` passes), names no file when it asks to
read, gives the model no reason for a refusal, and retries unseen. So the plugin puts each call to
the studio first. Its own permissions all ask too, and get a yes only for a call so permitted.
"""

import asyncio
import contextlib
import dataclasses
import functools
import time
from typing import Annotated, Any

from msgspec import Meta, field

from studio.base.jsonrpc import RpcError
from studio.engines.external.acp import game_settings
from studio.engines.external.acp.call_tracker import TrackedCall
from studio.engines.external.acp.conversation import AcpConversation, usage_of
from studio.engines.external.acp.failures import failure_of
from studio.engines.external.acp.handshake import open_session
from studio.engines.external.acp.messages import (
    AcpCapabilities,
    AcpStruct,
    AcpTokens,
    ToolCallUpdate,
    read,
)
from studio.engines.external.failures import misbehaved
from studio.engines.external.interface import AgentHost, Prompt
from studio.engines.external.json_lines import JsonLines
from studio.engines.external.opencode.launch import prepared, sweep
from studio.engines.external.opencode.steps import steps_of

UNASKED = ""

_RETRIES = 3  # It waits 2, 4 and 8 seconds.
_LONGEST_RETRY_SECONDS = 120
_CATCH_UP_SECONDS = 5

_Amount = Annotated[float, Meta(ge=0, le=1e9)]


class _Retry(AcpStruct):
    attempt: int = 0
    message: str = ""
    seconds: _Amount = 0


class _Used(AcpStruct):
    usage: AcpTokens = field(default_factory=AcpTokens)
    cost: _Amount = 0


async def run(host: AgentHost) -> None:
    config = host.config
    with prepared(config) as (folder, env):
        await sweep(host, folder, env)
        async with host.launch(["acp"], env, hide=game_settings(config), show=[folder]) as wire:
            await _OpenCode(host, wire).run()


class _OpenCode(AcpConversation):
    def __init__(self, host: AgentHost, wire: JsonLines) -> None:
        super().__init__(host, wire, functools.partial(steps_of, game=host.config.game))
        self._has_plugin = False
        self._announced = asyncio.Event()
        self._steering: list[asyncio.Task[str]] = []

    async def open(self, capabilities: AcpCapabilities) -> tuple[str, Prompt]:
        config = dataclasses.replace(self.host.config, instructions="")
        if config.gateway:  # Its config has said these.
            config = dataclasses.replace(config, effort="default", context_tokens=None)
        session = await open_session(self.peer, self.host, self.title, capabilities, config)
        if not self._has_plugin:
            raise misbehaved(self.title, "did not load the plugin that checks its steps")
        return session, config.prompt

    async def send_prompt(self, prompt: Prompt) -> str:
        """Send a prompt, and wait for those that steer it too.

        A prompt sent while it works joins that work, or starts more if that has just ended.
        """
        try:
            stop = await super().send_prompt(prompt)
            while self._steering:
                stop = await self._steering.pop(0)
            return stop
        finally:
            for task in self._steering:
                task.cancel()
            await asyncio.gather(*self._steering, return_exceptions=True)

    def count_usage(self, tokens: AcpTokens) -> None:
        """Ignore ACP's usage, which is only of the last request. The plugin reports each one."""

    async def on_request(self, method: str, params: Any) -> object:
        if method != "_studio/permit":
            return await super().on_request(method, params)
        update = read(params, ToolCallUpdate)
        call = await self._call_for(update.tool_call_id)
        call.name, call.arguments = update.name, update.raw_input
        return {"refusal": await self.calls.permit(call)}

    async def allows(self, update: ToolCallUpdate) -> bool:
        call = self.calls.open.get(update.tool_call_id)
        if call is None or not call.is_permitted:
            return False
        self.calls.record(update)
        return True

    async def on_notification(self, method: str, params: Any) -> None:
        match method:
            case "_studio/ready":
                self._has_plugin = True
            case "_studio/used":
                used = read(params, _Used)
                self.host.used(usage_of(used.usage, used.cost or None))
            case "_studio/retry":
                self._on_retry(read(params, _Retry))
            case _:
                await super().on_notification(method, params)

    async def on_tool(self, update: ToolCallUpdate) -> None:
        call = self.calls.record(update)
        call.name = call.name or update.title  # The first title is the tool's name.
        self._announced.set()
        if update.status in ("completed", "failed"):
            has_failed = update.status == "failed" or _has_failed(call)
            await self.calls.end(update.tool_call_id, not has_failed)
            for prompt in await self.host.steering():
                self._steering.append(asyncio.create_task(super().send_prompt(prompt)))

    async def _call_for(self, call_id: str) -> TrackedCall:
        """Return the call that the plugin asks about, once ACP has announced it.

        The plugin is quicker than ACP, on which the words before this call may be under way.
        """
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CATCH_UP_SECONDS):
                while (call := self.calls.open.get(call_id)) is None or call.is_asked:
                    self._announced.clear()
                    await self._announced.wait()
        return self.calls.record(ToolCallUpdate(call_id))

    def _on_retry(self, retry: _Retry) -> None:
        failure = failure_of(RpcError(0, retry.message), self.title, self.host.config)
        is_final = retry.attempt > _RETRIES or retry.seconds > _LONGEST_RETRY_SECONDS
        if is_final or failure.code != "agent_failed":
            is_limit = failure.resets_at is not None or retry.seconds > _LONGEST_RETRY_SECONDS
            raise failure.until(time.time() + retry.seconds) if is_limit else failure
        self.host.retrying(retry.message, retry.seconds)


def _has_failed(call: TrackedCall) -> bool:
    """Tell whether a command failed. To OpenCode it has completed, whatever its exit status."""
    match call.output:
        case {"metadata": {"exit": status}}:
            return bool(status != 0)
        case _:
            return False
