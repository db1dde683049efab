"""One turn of Claude Code.

Invariant: a step runs only after `AgentHost.permit`. Claude Code is made to ask by a rule for each
tool, and again by a hook, in case a company's policy sets those rules aside. The answer itself is
not given to the hook, as a hook that fails lets the step run. A step that succeeds unasked ends
the turn.
"""

import asyncio
import base64
import contextlib
import shutil
import time
import uuid
from typing import Any

from studio.engines.external.auth.login_commands import CLAUDE_LOGIN_FOLDER
from studio.engines.external.claude import failures
from studio.engines.external.claude.launch import plan_start
from studio.engines.external.claude.messages import (
    Body,
    ClaudeMessage,
    ContentBlock,
    ControlRequest,
    ControlResponse,
    Limit,
    McpServerStatus,
    Result,
    StreamEvent,
    System,
    blocks,
    read,
)
from studio.engines.external.claude.reply import ReplyStream
from studio.engines.external.claude.steps import (
    as_step,
    diff_of,
    is_studio_tool,
    with_absolute_paths,
)
from studio.engines.external.interface import (
    LONGEST_WAIT_MS,
    MCP_NAME,
    AgentHost,
    Prompt,
    SessionLost,
)
from studio.engines.external.json_lines import JsonLines

_BEFORE_STEP, _AFTER_STEPS = "PreToolUse", "PostToolBatch"
_MAX_OPEN = 256  # Requests, or calls with no result. Each holds its arguments.
_ASK = {"hookSpecificOutput": {"hookEventName": _BEFORE_STEP, "permissionDecision": "ask"}}


async def run(host: AgentHost) -> None:
    start = plan_start(host.config)
    login = [] if host.config.gateway else [host.config.home_on_host / CLAUDE_LOGIN_FOLDER]
    try:
        async with host.launch(
            start.arguments, start.env, freeze=login, through=start.through
        ) as wire:
            await _Turn(host, wire, start.session).run()
    finally:
        if start.temp_folder:
            folder = host.config.home_on_host / start.temp_folder
            with contextlib.suppress(RecursionError):  # A command can nest folders without end.
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


class _Turn:
    def __init__(self, host: AgentHost, wire: JsonLines, session: str) -> None:
        self._host, self._wire, self._session = host, wire, session
        self._reply, self._group = ReplyStream(host), asyncio.TaskGroup()
        self._requests: dict[str, asyncio.Task[None]] = {}
        self._calls: dict[str, ContentBlock] = {}
        self._permitted: set[str] = set()
        self._unread: set[str] = set()
        """Ids of the creator's mid-turn messages that it has not taken up yet."""
        self._has_begun = self._is_over_quota = False
        self._error, self._resets_at = "", 0.0

    async def run(self) -> None:
        hooks = {
            name: [{"hookCallbackIds": [name], "timeout": LONGEST_WAIT_MS // 1000}]
            for name in (_BEFORE_STEP, _AFTER_STEPS)
        }
        config = self._host.config
        request = {
            "subtype": "initialize",
            "hooks": hooks,
            "appendSystemPrompt": config.instructions,
        }
        self._wire.send({"type": "control_request", "request_id": "start", "request": request})
        self._send_prompt(config.prompt)
        try:
            async with self._group:
                while not await self._handle(await self._wire.receive()):
                    pass
                for task in self._requests.values():
                    task.cancel()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None

    def _send_prompt(self, prompt: Prompt) -> str:
        """Send a user message, and return its id."""
        content: list[object] = []
        for picture in prompt.pictures:
            data = base64.b64encode(picture.data).decode()
            source = {"type": "base64", "media_type": picture.media_type, "data": data}
            content.append({"type": "image", "source": source})
        message = {"role": "user", "content": [*content, {"type": "text", "text": prompt.text}]}
        # `client_composed` has it taken as written, with no "/command" and no "@file".
        key = str(uuid.uuid4())
        self._wire.send({"type": "user", "uuid": key, "message": message, "client_composed": True})
        return key

    async def _handle(self, message: dict[str, Any]) -> bool:
        """Handle one message, and return whether it ends the turn."""
        key = message.get("request_id")
        match message.get("type"):
            case "stream_event":
                self._reply.on_event(read(StreamEvent, message.get("event")))
            case "assistant":
                self._on_assistant(read(ClaudeMessage, message))
            case "user":
                await self._on_user(read(ClaudeMessage, message))
            case "system":
                self._on_system(read(System, message))
            case "rate_limit_event":
                limit = read(Limit, message.get("rate_limit_info"))
                self._is_over_quota = limit.status == "rejected" and not limit.is_using_overage
                self._resets_at = limit.resets_at if self._is_over_quota else 0
            case "control_request":
                self._on_request(key, read(ControlRequest, message.get("request")))
            case "control_cancel_request" if task := self._requests.pop(str(key), None):
                task.cancel()
            case "control_response":
                answer = read(ControlResponse, message.get("response"))
                if (answer.request_id, answer.subtype) == ("start", "error"):
                    raise failures.misbehaved(f"refused the studio's terms ({answer.error[:200]})")
            case "result":
                self._on_result(read(Result, message))
                return not self._unread
        if max(len(self._requests), len(self._calls)) > _MAX_OPEN:
            raise failures.misbehaved(f"began over {_MAX_OPEN} things at once")
        return False

    def _on_assistant(self, received: ClaudeMessage) -> None:
        body = read(Body, received.message)
        self._error = received.error
        if not received.error and body.model != "<synthetic>":  # Those are not the model's words.
            self._reply.on_message(body)
        self._calls |= {each.id: each for each in blocks(body.content) if each.type == "tool_use"}

    async def _on_user(self, received: ClaudeMessage) -> None:
        self._unread.discard(received.uuid)
        for block in blocks(read(Body, received.message).content):
            if block.type != "tool_result":
                continue
            key, content = block.tool_use_id, block.content
            call = self._calls.pop(key, None)
            if call and is_studio_tool(call.name):
                continue
            if key not in self._permitted and not block.is_error:
                raise failures.misbehaved("took a step without asking the studio")
            self._permitted.discard(key)
            if call:  # One that it turned down by itself has not been shown yet.
                self._host.step_started(as_step(key, call.name, call.input))
            if not isinstance(content, str):
                content = "\n".join(each.text or f"[{each.type}]" for each in blocks(content))
            text = content.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
            diff = diff_of(received.tool_use_result)
            await self._host.step_ended(key, not block.is_error, text, diff)

    def _on_system(self, system: System) -> None:
        if system.subtype == "init":
            self._has_begun = True
            self._host.session_started(self._session)
            servers = (read(McpServerStatus, each) for each in system.mcp_servers)
            if McpServerStatus(MCP_NAME, "failed") in servers:
                self._host.notice("Claude Code could not reach the studio's tools in this turn.")
        elif system.subtype == "compact_boundary":
            self._host.notice("Claude Code summarised the earlier part of this chat, to make room.")
        elif system.subtype == "api_retry":
            reason, self._error = failures.retry_reason(system), system.error
            if failures.is_final(system):
                self._resets_at = self._resets_at or time.time() + system.retry_delay_ms / 1000
                self._on_result(Result(is_error=True, result=reason))
            self._reply.retrying(reason, max(0, system.retry_delay_ms) / 1000)

    def _on_result(self, result: Result) -> None:
        if result.is_error or result.subtype.startswith("error"):
            config = self._host.config
            if config.resume and not self._has_begun:
                raise SessionLost
            kind = "quota" if self._is_over_quota else self._error
            error = failures.failure(result, kind, signed_in=config.gateway is None)
            raise error.until(self._resets_at) if kind in ("quota", "rate_limit") else error

    def _on_request(self, key: object, request: ControlRequest) -> None:
        async def answer() -> None:
            response = await self._decide(request)
            body: dict[str, object] = {"subtype": "success", "response": response}
            if response is None:
                body = {"subtype": "error", "error": "The studio does not answer that request."}
            self._wire.send({"type": "control_response", "response": body | {"request_id": key}})
            del self._requests[str(key)]

        if str(key) not in self._requests:
            self._requests[str(key)] = self._group.create_task(answer())

    async def _decide(self, request: ControlRequest) -> object:
        """Return the answer to a control request, or None for one that the studio does not know."""
        if request.subtype == "can_use_tool":
            return await self._permission(request)
        if (request.subtype, request.callback_id) == ("hook_callback", _BEFORE_STEP):
            return _ASK
        if (request.subtype, request.callback_id) == ("hook_callback", _AFTER_STEPS):
            # It waits for this answer, so these go into its very next request.
            self._unread.update(map(self._send_prompt, await self._host.steering()))
            return {}
        return None

    async def _permission(self, request: ControlRequest) -> object:
        key, tool = request.tool_use_id, request.tool_name
        if request.input is None or not key:
            return {"behavior": "deny", "message": "The studio was not shown this step."}
        given = with_absolute_paths(tool, request.input, self._host.config.game)
        refusal = (
            None if is_studio_tool(tool) else await self._host.permit(as_step(key, tool, given))
        )
        if refusal is not None:
            return {"behavior": "deny", "message": refusal}
        self._permitted.add(key)
        return {"behavior": "allow", "updatedInput": given}
