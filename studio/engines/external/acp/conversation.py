"""One turn with an agent over the Agent Client Protocol.

Invariants: the host reads no file and runs no command for the agent, so `fs/*` and `terminal/*`
are unknown methods. Nothing is ever allowed "always", so the agent asks again next time.
"""

import base64
from typing import Any

from studio.base.errors import StudioError
from studio.base.jsonrpc import METHOD_NOT_FOUND, RpcError
from studio.base.records.conversation import Usage
from studio.engines.external.acp import messages
from studio.engines.external.acp.call_tracker import CallTracker, Translate
from studio.engines.external.acp.failures import failure_of
from studio.engines.external.acp.handshake import initialize, open_session
from studio.engines.external.acp.messages import AcpCapabilities, ToolCallUpdate, read, read_each
from studio.engines.external.interface import AgentHost, Prompt
from studio.engines.external.json_lines import JsonLines
from studio.engines.external.peer import AgentPeer

_EXPLANATIONS = 5  # Each may lead to further refusals.
_NOTE = "[A note from the studio, not from the creator] {}\n[End of the note]"
_REFUSED = "The studio refused these steps, and they did not run. Go on without them if you can."
_CUT_SHORT = {
    "max_tokens": "its reply reached the model’s length limit",
    "max_turn_requests": "it reached its own limit of steps",
    "refusal": "its model declined to go on",
    "cancelled": "it canceled its own work",
}


class AcpConversation:
    """One turn over ACP. A driver that knows its agent overrides the public methods."""

    def __init__(self, host: AgentHost, wire: JsonLines, translate: Translate) -> None:
        self.host, self.title, self.calls = host, wire.title, CallTracker(host, translate)
        self.peer = AgentPeer(wire, self.on_request, self.on_notification, versioned=True)
        self._capabilities = AcpCapabilities()
        self._session = ""  # Empty until it is open, as a loaded session replays its past.
        self._message_id = ""
        self._unsent_refusals: list[str] = []

    async def run(self) -> None:
        async with self.peer:
            try:
                self._capabilities = await initialize(self.peer, self.title)
                self._session, prompt = await self.open(self._capabilities)
                if self._capabilities.load_session or self._capabilities.has("resume"):
                    self.host.session_started(self._session)
                await self.run_prompt(prompt)
            except RpcError as error:
                raise failure_of(error, self.title, self.host.config) from None

    async def open(self, capabilities: AcpCapabilities) -> tuple[str, Prompt]:
        """Open the session, and return its id and its first prompt."""
        config = self.host.config
        session = await open_session(self.peer, self.host, self.title, capabilities, config)
        if capabilities.has("systemPrompt"):
            return session, config.prompt
        text = f"{_NOTE.format(config.instructions)}\n\n{config.prompt.text}"
        return session, Prompt(text, config.prompt.pictures)

    async def run_prompt(self, prompt: Prompt) -> None:
        """Send the prompt, then a further one with the reasons for any refused steps.

        A rejection carries no reason, and many agents stop at one.
        """
        stop = await self.send_prompt(prompt)
        for _ in range(_EXPLANATIONS):
            if self._unsent_refusals:
                reasons, self._unsent_refusals = self._unsent_refusals, []
                self.host.message_ended()
                stop = await self.send_prompt(Prompt(_NOTE.format("\n".join([_REFUSED, *reasons]))))
        if why := "its steps kept being refused" if self._unsent_refusals else _CUT_SHORT.get(stop):
            self.host.message_ended()
            self.host.notice(f"{self.title} stopped early, as {why}.")

    async def send_prompt(self, prompt: Prompt) -> str:
        """Send a prompt, and return the reason for which the agent stopped."""
        blocks = [{"type": "text", "text": prompt.text}]
        if self._capabilities.prompt_capabilities.get("image") is True:
            for picture in prompt.pictures:
                data = base64.b64encode(picture.data).decode()
                blocks.append({"type": "image", "mimeType": picture.media_type, "data": data})
        elif prompt.pictures:
            self.host.notice(f"{self.title} cannot see pictures, so it was given only the words.")
            blocks.append({"type": "text", "text": _NOTE.format("You cannot be shown pictures.")})
        params = {"sessionId": self._session, "prompt": blocks}
        result = read(await self.peer.request("session/prompt", params), messages.PromptResult)
        self.count_usage(result.usage)
        return result.stop_reason

    def count_usage(self, tokens: messages.AcpTokens) -> None:
        if tokens != messages.AcpTokens():
            self.host.used(usage_of(tokens))

    async def on_request(self, method: str, params: Any) -> object:
        if method != "session/request_permission":
            raise RpcError(METHOD_NOT_FOUND, "Method not found")
        request = read(params, messages.PermissionRequest)
        options = {
            each.kind: each.option_id
            for each in read_each(request.options, messages.PermissionOption)
        }
        if "allow_once" not in options:
            raise StudioError(
                f"{self.title} asked something that cannot be allowed just once.",
                "Choose another agent.",
                code="agent_misbehaved",
            )
        kind = "allow_once" if await self.allows(request.tool_call) else "reject_once"
        if kind not in options:
            return {"outcome": {"outcome": "cancelled"}}
        return {"outcome": {"outcome": "selected", "optionId": options[kind]}}

    async def allows(self, update: ToolCallUpdate) -> bool:
        """Answer the agent's request for permission to make a call."""
        call = self.calls.record(update)
        refusal = await self.calls.permit(call)
        if refusal is not None:
            self._unsent_refusals.append(f"- {call.title[:200]}: {refusal}")
        return refusal is None

    async def on_notification(self, method: str, params: Any) -> None:
        if method != "session/update":
            return
        notification = read(params, messages.SessionUpdate)
        if not self._session or notification.session_id != self._session:
            return
        match notification.update.get("sessionUpdate"):
            case "agent_message_chunk":
                chunk = read(notification.update, messages.Chunk)
                if chunk.message_id != self._message_id:
                    self._message_id = chunk.message_id
                    self.host.message_ended()
                self.host.text(chunk.content.text)
            case "agent_thought_chunk":
                self.host.thinking()
            case "tool_call" | "tool_call_update" as what:
                update = read(notification.update, ToolCallUpdate)
                if self.calls.is_current(update.tool_call_id, is_new=what == "tool_call"):
                    await self.on_tool(update)

    async def on_tool(self, update: ToolCallUpdate) -> None:
        call = self.calls.record(update)
        if update.status in ("completed", "failed"):
            await self.calls.end(update.tool_call_id, update.status == "completed")
        elif update.status == "in_progress" and (call.arguments or call.paths):
            self.calls.show(call)


def usage_of(tokens: messages.AcpTokens, cost: float | None = None) -> Usage:
    prompt = tokens.input_tokens + tokens.cached_read_tokens + tokens.cached_write_tokens
    reply = tokens.output_tokens + tokens.thought_tokens
    return Usage(prompt, reply, tokens.cached_read_tokens, cost)
