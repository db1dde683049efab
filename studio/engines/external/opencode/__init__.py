"""The driver for OpenCode: ACP, with a plugin of the studio's for what ACP leaves out.

Over ACP alone it does not ask about every command (`> file` passes), names no file when it asks to
read, gives the model no reason for a refusal, and retries unseen. So the plugin puts each call to
the studio first. Its own permissions all ask too, and get a yes only for a call so permitted.
"""

import asyncio
import contextlib
import dataclasses
import functools
from typing import Annotated, Any

from msgspec import Meta, field

from studio.base.jsonrpc import RpcError
from studio.engines.external.acp import game_settings
from studio.engines.external.acp.call_tracker import Call
from studio.engines.external.acp.conversation import Conversation, usage_of
from studio.engines.external.acp.failures import failure_of
from studio.engines.external.acp.handshake import open_session
from studio.engines.external.acp.messages import AcpCapabilities, AcpTokens, Shape, ToolNews, read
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


class _Retry(Shape):
    attempt: int = 0
    message: str = ""
    seconds: _Amount = 0


class _Used(Shape):
    usage: AcpTokens = field(default_factory=AcpTokens)
    cost: _Amount = 0


async def run(host: AgentHost) -> None:
    config = host.config
    with prepared(config) as (folder, env):
        await sweep(host, folder, env)
        async with host.launch(["acp"], env, hide=game_settings(config), show=[folder]) as wire:
            await _OpenCode(host, wire).hold()


class _OpenCode(Conversation):
    def __init__(self, host: AgentHost, wire: JsonLines) -> None:
        super().__init__(host, wire, functools.partial(steps_of, game=host.config.game))
        self._has_plugin = False
        self._announced = asyncio.Event()
        self._steering: list[asyncio.Task[str]] = []

    async def open(self, able: AcpCapabilities) -> tuple[str, Prompt]:
        config = dataclasses.replace(self.host.config, instructions="")
        if config.gateway:  # Its config has said these.
            config = dataclasses.replace(config, effort="default", context_tokens=None)
        session = await open_session(self.peer, self.host, self.title, able, config)
        if not self._has_plugin:
            raise misbehaved(self.title, "did not load the plugin that checks its steps")
        return session, config.prompt

    async def say(self, prompt: Prompt) -> str:
        """A prompt sent while it works joins that work, or starts more if that has just ended."""
        try:
            stop = await super().say(prompt)
            while self._steering:
                stop = await self._steering.pop(0)
            return stop
        finally:
            for task in self._steering:
                task.cancel()
            await asyncio.gather(*self._steering, return_exceptions=True)

    def count(self, tokens: AcpTokens) -> None:
        """These are only of its last request. The plugin reports each one."""

    async def on_request(self, method: str, params: Any) -> object:
        if method != "_studio/permit":
            return await super().on_request(method, params)
        news = read(params, ToolNews)
        call = await self._call_for(news.tool_call_id)
        call.name, call.given = news.name, news.raw_input
        return {"refusal": await self.calls.permit(call)}

    async def allows(self, news: ToolNews) -> bool:
        call = self.calls.open.get(news.tool_call_id)
        if call is None or not call.is_permitted:
            return False
        self.calls.note(news)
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

    async def on_tool(self, news: ToolNews) -> None:
        call = self.calls.note(news)
        call.name = call.name or news.title  # The first title is the tool's name.
        self._announced.set()
        if news.status in ("completed", "failed"):
            has_failed = news.status == "failed" or _has_failed(call)
            await self.calls.end(news.tool_call_id, not has_failed)
            for prompt in await self.host.steering():
                self._steering.append(asyncio.create_task(super().say(prompt)))

    async def _call_for(self, call_id: str) -> Call:
        """The plugin is quicker than ACP, on which the words before this call may be under way."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CATCH_UP_SECONDS):
                while (call := self.calls.open.get(call_id)) is None or call.is_asked:
                    self._announced.clear()
                    await self._announced.wait()
        return self.calls.note(ToolNews(call_id))

    def _on_retry(self, retry: _Retry) -> None:
        failure = failure_of(RpcError(0, retry.message), self.title, self.host.config)
        is_hopeless = retry.attempt > _RETRIES or retry.seconds > _LONGEST_RETRY_SECONDS
        if is_hopeless or failure.code != "agent_failed":
            raise failure
        self.host.retrying(retry.message, retry.seconds)


def _has_failed(call: Call) -> bool:
    """To OpenCode a command has completed, whatever its exit status."""
    match call.output:
        case {"metadata": {"exit": status}}:
            return bool(status != 0)
        case _:
            return False
