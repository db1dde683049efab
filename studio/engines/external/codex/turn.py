"""One turn of Codex, over its app server's JSON-RPC."""

import asyncio
import contextlib
import hashlib
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import convert

from studio.base.errors import StudioError
from studio.base.jsonrpc import METHOD_NOT_FOUND, RpcError
from studio.base.records.conversation import Usage
from studio.engines.external import failures
from studio.engines.external.codex import messages
from studio.engines.external.codex.failures import TITLE, final_error, reason_of, reset_of
from studio.engines.external.codex.item_tracker import ItemTracker
from studio.engines.external.codex.launch import thread_settings
from studio.engines.external.interface import AgentHost, Prompt, SessionLost
from studio.engines.external.json_lines import JsonLines
from studio.engines.external.peer import AgentPeer
from studio.models.dialect import data_url
from studio.models.waits import asked_wait

_INITIALIZE = {
    "clientInfo": {"name": "playpen_studio", "title": "Playpen Studio", "version": "1"},
    "capabilities": {"optOutNotificationMethods": ["turn/diff/updated"]},
}
_STEPS = ("commandExecution", "fileChange", "mcpToolCall")
_REFUSED = "The studio refused a call of yours just now. It says: {}"
_REPLACED = "These instructions replace the studio's earlier ones.\n\n{}"


class CodexTurn:
    def __init__(self, host: AgentHost, wire: JsonLines) -> None:
        self._host, self._items = host, ItemTracker(host)
        self._peer = AgentPeer(wire, self._on_request, self._on_notification, versioned=False)
        self._signed_in = host.config.gateway is None
        self._thread = self._turn = ""
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._streamed: set[str] = set()
        self._total: messages.CodexTokens | None = None
        self._failure: messages.CodexFailure | None = None
        self._resets_at = 0.0
        self._steering = asyncio.Lock()
        self._undelivered: list[Prompt] = []

    async def run(self) -> None:
        try:
            async with self._peer:
                await self._open()
                prompts = [self._host.config.prompt]
                while prompts:
                    await self._run_turn(prompts)
                    async with self._steering:
                        prompts, self._undelivered = self._undelivered, []
        except RpcError as error:
            raise failures.failed(TITLE, error.message) from None
        except msgspec.ValidationError:
            raise failures.misbehaved(TITLE, "gave an unreadable answer") from None

    async def _open(self) -> None:
        """Do the handshake, and start or resume the thread.

        A session is a thread and a digest of the instructions that it has been given.
        """
        config, request = self._host.config, self._peer.request
        await request("initialize", _INITIALIZE)
        self._peer.notify("initialized")
        if self._signed_in:
            found = convert(await request("account/read", {}), messages.Account)
            if found.account is None:
                raise failures.signed_out(TITLE)
        groups = convert(
            await request("skills/list", {"cwds": [config.game]}), messages.Skills
        ).data
        settings = thread_settings(config, (each.path for group in groups for each in group.skills))
        digest = hashlib.sha256(config.instructions.encode(errors="replace")).hexdigest()[:16]
        if config.resume:
            thread, _, given = config.resume.partition(":")
            wanted = {"threadId": thread, "excludeTurns": True}
            try:
                opened = await request("thread/resume", settings | wanted)
            except RpcError:
                raise SessionLost from None
        else:
            opened, given = await request("thread/start", settings), digest
        self._thread = convert(opened, messages.ThreadOpened).thread.id
        if given != digest:  # A resumed thread keeps its first ones until it is summarised.
            await self._inject("developer", _REPLACED.format(config.instructions))
        self._host.session_started(f"{self._thread}:{digest}")

    async def _run_turn(self, prompts: Sequence[Prompt]) -> None:
        self._ended, self._failure = asyncio.get_running_loop().create_future(), None
        params = {"threadId": self._thread, "input": _input(prompts)}
        self._turn = convert(
            await self._peer.request("turn/start", params), messages.TurnStartResult
        ).turn.id
        await self._peer.until(self._ended)

    async def _inject(self, role: str, text: str) -> None:
        """Add a message to the thread, without starting a turn."""
        item = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
        await self._peer.request("thread/inject_items", {"threadId": self._thread, "items": [item]})

    async def _steer(self) -> None:
        """Pass on the creator's new messages. What comes too late for this turn starts another."""
        async with self._steering:
            if self._ended.done() or not (prompts := await self._host.steering()):
                return
            target = {"threadId": self._thread, "expectedTurnId": self._turn}
            try:
                await self._peer.request("turn/steer", target | {"input": _input(prompts)})
            except RpcError:
                self._undelivered += prompts

    async def _on_request(self, method: str, params: Any) -> object:
        match method:
            case "item/commandExecution/requestApproval":
                refusal = await self._items.permit_command(convert(params, messages.Approval))
            case "item/fileChange/requestApproval":
                refusal = await self._items.permit_patch(convert(params, messages.Approval))
            case _:
                raise RpcError(METHOD_NOT_FOUND, "The studio does not offer that.")
        if refusal is None:
            return {"decision": "accept"}
        with contextlib.suppress(RpcError):  # A decision has no room for its reason.
            await self._inject("user", _REFUSED.format(refusal))
        return {"decision": "decline"}

    async def _on_notification(self, method: str, params: Any) -> None:
        if method == "account/rateLimits/updated":  # Of the account, so it names no thread.
            limits = convert(params, messages.RateLimitsUpdate).rate_limits
            self._resets_at = reset_of(limits) or self._resets_at
        if not isinstance(params, dict) or params.get("threadId") != self._thread:
            return
        match method:
            case "item/started":
                await self._item_started(convert(params, messages.ItemUpdate).item)
            case "item/completed":
                await self._item_completed(convert(params, messages.ItemUpdate).item)
            case "item/agentMessage/delta":
                piece = convert(params, messages.Delta)
                self._streamed.add(piece.item_id)
                self._host.text(piece.delta)
            case "item/commandExecution/outputDelta":
                piece = convert(params, messages.Delta)
                self._items.on_output(piece.item_id, piece.delta)
            case "thread/tokenUsage/updated":
                self._items.round_ended()
                self._on_usage(convert(params, messages.UsageUpdate))
            case "error":
                self._on_error(convert(params, messages.ErrorUpdate))
            case "turn/completed":
                await self._on_turn_completed(params.get("turn"))

    async def _item_started(self, item: messages.ThreadItem) -> None:
        if item.type == "reasoning":
            self._host.thinking()
        elif item.type in (*_STEPS, "agentMessage"):
            await self._items.end_background_steps()
        if item.type == "agentMessage":
            self._host.message_ended()  # Steering may have cut the last one short.
        elif item.type == "fileChange":
            self._items.patch_proposed(item)

    async def _item_completed(self, item: messages.ThreadItem) -> None:
        match item.type:
            case "agentMessage":
                if item.id not in self._streamed:
                    self._host.text(item.text)
                self._streamed.discard(item.id)
                self._host.message_ended()
            case "commandExecution":
                await self._items.command_ended(item)
            case "fileChange":
                await self._items.patch_ended(item)
            case "contextCompaction":
                self._host.notice("Codex has summarised the earlier chat, to make room.")
        if item.type in _STEPS:
            self._peer.spawn(self._steer())

    def _on_usage(self, update: messages.UsageUpdate) -> None:
        """Report usage once: Codex repeats it on resuming, and when its rate limits change."""
        usage, before = update.token_usage, self._total
        self._total, last = usage.total, usage.last
        if update.turn_id == self._turn and usage.total != before:
            self._host.used(Usage(last.input_tokens, last.output_tokens, last.cached_input_tokens))

    def _on_error(self, update: messages.ErrorUpdate) -> None:
        if not update.will_retry:
            self._failure = update.error
        elif error := self._final_error(update.error, is_last=False):
            raise error
        else:
            reason = reason_of(update.error)
            self._host.retrying(reason, asked_wait({}, reason.lower()) or 0)

    def _final_error(self, failure: messages.CodexFailure, *, is_last: bool) -> StudioError | None:
        return final_error(
            failure, signed_in=self._signed_in, is_last=is_last, resets_at=self._resets_at
        )

    async def _on_turn_completed(self, turn: object) -> None:
        """End the turn, reading leniently: were this message skipped, the turn would hang."""
        fields = turn if isinstance(turn, dict) else {}
        if fields.get("status") != "completed":
            failure = self._failure or messages.CodexFailure()
            with contextlib.suppress(msgspec.ValidationError):
                failure = convert(fields.get("error"), messages.CodexFailure)
            error = self._final_error(failure, is_last=True)
            raise error or failures.failed(TITLE, reason_of(failure))
        self._items.round_ended()
        await self._items.end_background_steps()
        if not self._ended.done():
            self._ended.set_result(None)


def _input(prompts: Sequence[Prompt]) -> list[dict[str, str]]:
    parts = []
    for prompt in prompts:
        parts.append({"type": "text", "text": prompt.text})
        parts += [{"type": "image", "url": data_url(picture)} for picture in prompt.pictures]
    return parts
