"""The tools that the studio lends to an agent, over MCP."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from studio.base import events
from studio.base.conversation import ToolRequest, ToolSpec
from studio.engines.builtin.engine import quarantine_notice
from studio.engines.external.catalogue import entry_of
from studio.engines.external.event_writer import EventWriter
from studio.engines.external.process import AgentProcess
from studio.engines.external.turn_host import AGENTS_OWN
from studio.engines.interface import TurnContext
from studio.engines.tools.pipeline import guarded_call
from studio.engines.tools.runner import Done, Tools
from studio.engines.tools.specs import BadCall, Few, checked, spec_of
from studio.guard.access_prompt import Refusal
from studio.guard.answers import AccessRequest
from studio.guard.external_agent_guard import ExternalAgentGuard

_RESULT_CHARACTERS = 24_000
_ACCESS = "request_access"


class RequestAccess(Struct):
    """Ask the creator to open what the sandbox blocks. A site opens at once, for your commands; a
    folder opens from the creator's next message. For packages use install_packages."""

    reason: Annotated[str, Meta(description="Why, in a sentence for the creator.")]
    sites: Annotated[Few, Meta(description="Hosts.")] = []
    read: Annotated[Few, Meta(description="Paths outside the game to read.")] = []
    write: Annotated[Few, Meta(description="Paths outside the game to change.")] = []


class McpToolBridge:
    def __init__(
        self,
        turn: TurnContext,
        process: AgentProcess,
        agent_guard: ExternalAgentGuard,
        writer: EventWriter,
        offered: Sequence[ToolSpec],
    ) -> None:
        self._turn, self._process, self._agent_guard, self._writer = (
            turn,
            process,
            agent_guard,
            writer,
        )
        self._tools, self._numbers = Tools(turn, _RESULT_CHARACTERS), itertools.count()
        entry = entry_of(turn.choice.engine)
        own = set(AGENTS_OWN).difference(entry.borrows)
        has_commands = any(spec.name == "run_command" for spec in offered)
        if entry.reads_by_command and not has_commands:
            own -= {"list_files", "search", "read_file"}
        self.specs = [spec for spec in offered if spec.name not in own]
        if turn.tool_guard.profile().approvals != "never":
            self.specs.append(spec_of(_ACCESS, RequestAccess))

    async def call(self, name: str, arguments: str) -> events.ToolResult:
        key = f"lent {next(self._numbers)}"
        if all(spec.name != name for spec in self.specs):
            return events.ToolResult(key, "", "error", "The studio has no such tool.")

        def show(event: events.Event) -> events.Event:
            assert isinstance(event, events.ToolCall)
            self._writer.start(key, event.name, event.arguments)
            return event

        result = events.ToolResult(key, name, "canceled", "This call was stopped while it ran.")
        with self._process.attending():
            try:
                turn = dataclasses.replace(self._turn, emit=show)
                asked = ToolRequest(key, name, arguments)
                result, violations = await guarded_call(turn, asked, self._run)
            finally:
                self._writer.end(key, result)
            for violation in violations:
                if violation.kind == "quarantine":
                    self._turn.emit(quarantine_notice(violation))
        return result

    async def _run(self, call: ToolRequest) -> Done:
        if call.name != _ACCESS:
            return await self._tools.run(call, {}, cut_off=False)
        try:
            asked = checked(call, RequestAccess, cut_off=False)
            needs = [
                *(AccessRequest("site", each) for each in asked.sites),
                *(AccessRequest("read", each) for each in asked.read),
                *(AccessRequest("write", each) for each in asked.write),
            ]
            text = await self._agent_guard.request(needs, asked.reason)
        except (BadCall, Refusal) as error:
            return Done(events.ToolResult(call.id, call.name, "error", str(error)))
        return Done(events.ToolResult(call.id, call.name, "ok", text))
