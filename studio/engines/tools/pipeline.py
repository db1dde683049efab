"""Judges every tool call of every engine, and runs those that are the studio's to run.

A call goes through these steps in order, and any of the first three can refuse it:

1. The guardrails on calls, which may also rewrite it.
2. The user's tool-start hooks.
3. The guard: the profile, the command gate, the rules, and a card if one is needed.
4. The tool, with the game recorded before and after if it writes. If the sandbox blocks it, the
   guard may allow another attempt: see sandboxed.py.
5. The guardrails on results.
6. The user's tool-end hooks.

`run` takes a call through all six. An external agent runs its own tools itself, so such a call
gets steps 1 to 3 from `permit` and step 6 from `finish`. It can be neither rewritten nor have its
result screened, so external/compatibility.py refuses a turn that would need step 5.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import NamedTuple

from msgspec.structs import replace

from studio.base.config.config_files import ConfigError
from studio.base.errors import StudioError
from studio.base.records.conversation import Message, ToolRequest
from studio.base.records.events import FileSeen, ToolResult, ToolStatus
from studio.base.tool_names import SERVER_PREFIX
from studio.engines.interface import Servers, TurnContext
from studio.engines.tools.arguments import BadCall, any_object, check_arguments
from studio.engines.tools.definitions import request_access
from studio.engines.tools.definitions.run_command import parse_own_call
from studio.engines.tools.interface import AdmittedCall, Tool, ToolOutput
from studio.engines.tools.registry import TOOLS
from studio.engines.tools.result_text import cut, fit
from studio.engines.tools.sandboxed import FileTool
from studio.games.access.unsaved_paths import relative_path
from studio.games.checkpoints import Scope
from studio.guard.access_prompt import Refusal
from studio.guard.answers import access_requests
from studio.guard.external_agent_guard import ExternalAgentGuard
from studio.guard.tool_guard import ToolIntent
from studio.sandbox import Refused, Violation

_REWRITE_CHARACTERS = 1000


class CallOutcome(NamedTuple):
    result: ToolResult
    violations: tuple[Violation, ...] = ()


class ToolPipeline:
    def __init__(
        self,
        turn: TurnContext,
        *,
        room: int,
        servers: Servers | None,
        agent_guard: ExternalAgentGuard | None = None,
    ) -> None:
        """A result holds up to `room` characters. Only an external agent has an `agent_guard`."""
        self._turn, self._room = turn, room
        self._servers, self._agent_guard = servers, agent_guard

    async def run(
        self,
        asked: ToolRequest,
        announce: Callable[[ToolRequest], object],
        *,
        seen: Mapping[str, FileSeen],
        earlier: Sequence[Message] = (),
        cut_off: bool = False,
    ) -> CallOutcome:
        """Judge and run a call. The caller records the result.

        `announce` is given the call once, as the chat may show it. `cut_off` says that the reply
        which holds the call ended at the length limit. A refusal or a tool's failure is a result;
        only a failure of the sandbox or of its rules is raised.
        """
        try:
            call = await self._screen(asked, announce, may_rewrite=True)
        except Refusal as refusal:
            return CallOutcome(ToolResult(asked.id, asked.name, "error", str(refusal)))
        try:
            output = await self._admit_and_run(call, seen, earlier, cut_off)
        except (BadCall, ConfigError, Refusal, Refused) as error:
            output = ToolOutput(self._fit(str(error)), ok=False)
        status: ToolStatus = "ok" if output.ok else "error"
        result = await self._turn.model.screen_result(
            ToolResult(
                call.id, call.name, status, output.text, output.file, pictures=output.pictures
            )
        )
        await self.finish(call, result.status, result.text)
        if call != asked:
            note = f"A guardrail changed this call to: {cut(call.arguments, _REWRITE_CHARACTERS)}"
            result = replace(result, text=f"{result.text}\n{note}")
        return CallOutcome(result, output.violations)

    async def permit(self, call: ToolRequest, intent: ToolIntent) -> None:
        """Judge a call that an external agent has announced and will run itself. Raise Refusal."""
        assert self._agent_guard is not None
        await self._screen(call, lambda _: None, may_rewrite=False)
        await self._agent_guard.admit(intent)

    async def finish(self, call: ToolRequest, status: ToolStatus, text: str) -> None:
        """Run the tool-end hooks."""
        await self._turn.hooks.tool_finished(call.name, call.arguments, status, text)

    async def _screen(
        self, asked: ToolRequest, announce: Callable[[ToolRequest], object], *, may_rewrite: bool
    ) -> ToolRequest:
        """Take steps 1 and 2, and return the call that goes on to the guard. Raise Refusal."""
        try:
            call = await self._turn.model.screen_call(asked)
        except Refusal:
            announce(replace(asked, arguments="{}"))
            raise
        if call != asked and not may_rewrite:
            raise Refusal(
                "A guardrail stopped this call, and nothing ran. It would allow this in "
                f"its place: {cut(call.arguments, _REWRITE_CHARACTERS)}"
            )
        announce(call)
        await self._turn.hooks.tool_started(call.name, call.arguments)
        return call

    async def _admit_and_run(
        self,
        call: ToolRequest,
        seen: Mapping[str, FileSeen],
        earlier: Sequence[Message],
        cut_off: bool,
    ) -> ToolOutput:
        """Take steps 3 and 4."""
        if call.name.startswith(SERVER_PREFIX):
            return await self._call_server(call, cut_off)
        if call.name == request_access.NAME and self._agent_guard:
            return await _request_access(call, self._agent_guard)
        tool = self._parse(call, cut_off)
        if tool.writes_files and (hold := self._turn.tool_guard.hold):
            raise Refusal(f"Nothing was done. {hold}")
        intent = tool.intent(call.name)
        permission = await self._turn.tool_guard.admit(intent)
        admitted = AdmittedCall(
            turn=self._turn,
            name=call.name,
            intent=intent,
            permission=permission,
            room=self._room,
            seen=seen,
            earlier=earlier,
        )
        try:
            async with self._recorded(tool, intent):
                output = await tool.run(admitted)
        except StudioError as error:
            if tool.errors_end_turn:
                raise
            return ToolOutput(self._fit(str(error)), ok=False)
        return ToolOutput(self._fit(output)) if isinstance(output, str) else output

    def _recorded(self, tool: Tool, intent: ToolIntent) -> AbstractAsyncContextManager[object]:
        """Save the game before a tool that writes, and record its changes as the agent's."""
        if not tool.writes_files or tool.records_itself:
            return nullcontext()
        only = relative_path(self._turn.game, intent.path) if isinstance(tool, FileTool) else None
        return self._turn.workspace.sandboxes.steps.agents(Scope(only) if only else None)

    def _parse(self, call: ToolRequest, cut_off: bool) -> Tool:
        if call.name in TOOLS:
            return check_arguments(call, TOOLS[call.name], cut_off=cut_off)
        if own := parse_own_call(self._turn, call, cut_off=cut_off):
            return own
        raise BadCall(f"There is no tool {call.name[:80]!r}. The tools are {', '.join(TOOLS)}.")

    async def _call_server(self, call: ToolRequest, cut_off: bool) -> ToolOutput:
        servers = self._servers
        if servers is None or all(spec.name != call.name for spec in servers.specs):
            raise BadCall(f"There is no tool {call.name[:80]!r} in this chat.")
        arguments = any_object(call, cut_off=cut_off)
        shown = json.dumps(arguments, indent=1, ensure_ascii=False)
        await self._turn.tool_guard.admit_to_server(call.name, shown)
        text, ok, pictures = await servers.call(call.name, arguments)
        return ToolOutput(self._fit(text), ok, pictures=pictures)

    def _fit(self, text: str) -> str:
        return fit(text, self._turn.tool_guard.mask, self._room)


async def _request_access(call: ToolRequest, guard: ExternalAgentGuard) -> ToolOutput:
    try:
        asked = check_arguments(call, request_access.RequestAccess, cut_off=False)
        needs = access_requests(asked.sites, asked.read, asked.write)
        return ToolOutput(await guard.request(needs, asked.reason))
    except (BadCall, Refusal) as error:
        return ToolOutput(str(error), ok=False)
