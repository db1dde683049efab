"""The built-in engine: starts the harness for a turn, and does for it all that it cannot."""

from typing import Any

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import ToolRequest, ToolSpec
from studio.engines.builtin import harness_rpc
from studio.engines.builtin.context_budget import ContextBudget
from studio.engines.builtin.harness_rpc import (
    CallTool,
    Complete,
    Listen,
    Nudge,
    Question,
    misbehaved,
)
from studio.engines.builtin.instructions import ChatInstructions
from studio.engines.builtin.mend_calls import mend_call
from studio.engines.interface import Servers, TurnContext
from studio.engines.mcp.user_servers import start_user_servers
from studio.engines.notices import report_violations
from studio.engines.system_prompt import fit_system_prompt
from studio.engines.tools.pipeline import ToolPipeline
from studio.engines.tools.sandboxed import HARNESS_FOLDER
from studio.engines.transcript import Transcript
from studio.engines.work_record import WorkRecord
from studio.harness.loop import Outcome
from studio.models.interface import Busy, Limits, Progress, Retrying, TextArrived
from studio.models.sizes import CHARACTERS_A_TOKEN
from studio.sandbox import Overlay
from studio.sandbox.host.guest_paths import python_command, python_paths

MAX_STEPS = 100  # Requests to the model in one turn. A whole game takes a few dozen.
_RESULT_CHARACTERS = (1_000, 48_000)  # The least and the most, whatever the context.


async def run_builtin(turn: TurnContext) -> None:
    # The harness gets no network, no key and no view of the game.
    confined = Overlay(
        readable_roots=python_paths(HARNESS_FOLDER), deny_read=[turn.game], offline=True
    )
    child = await turn.sandbox.spawn(
        python_command(HARNESS_FOLDER, "agent"),
        overlay=confined,
        label="harness",
        line_limit=harness_rpc.MAX_LINE_BYTES,
    )
    async with child, start_user_servers(turn) as servers:
        host = _Host(turn, await turn.model.limits(), servers)
        outcome = await harness_rpc.converse(child, host.start_params(), host.answer)
    host.conclude(outcome)


class _Host:
    """The answerer of the harness's questions. It refuses any that comes out of turn."""

    def __init__(self, turn: TurnContext, limits: Limits, servers: Servers | None) -> None:
        self._turn = turn
        history = turn.read_history()
        self._transcript = Transcript(history, sees_pictures=limits.sees_pictures)
        prompt = fit_system_prompt(turn, limits, servers)
        self._specs, self._work = prompt.tools, WorkRecord(turn)
        instructions = ChatInstructions(turn, self._transcript, prompt, limits)
        self._context = ContextBudget(turn, history, self._transcript, limits, instructions)
        least, most = _RESULT_CHARACTERS
        room = min(most, max(least, self._context.budget // 4 * CHARACTERS_A_TOKEN))
        self._pipeline = ToolPipeline(turn, room=room, servers=servers)
        self._steps = 0
        self._reply = events.AssistantMessage("")
        self._answered = 0
        self._may_nudge = False
        self._steered = False

    def start_params(self) -> dict[str, Any]:
        """Return the parameters that the harness starts its loop with."""
        tools = {spec.name: _argument_names(spec) for spec in self._specs}
        return {"tools": tools, "max_steps": MAX_STEPS}

    def conclude(self, outcome: Outcome) -> None:
        """Raise StudioError for a turn that got nowhere, or warn of work that is missing."""
        if outcome == "step_limit":
            raise StudioError(
                f"The agent was stopped after {MAX_STEPS} steps without finishing.",
                "Its work so far is kept. Say “carry on” if it was going well.",
                code=outcome,
            )
        self._work.conclude(outcome, self._latest_message(), self._reply.text)

    async def answer(self, question: Question) -> dict[str, Any]:
        self._turn.workspace.game.check_there()
        calls_left = self._answered < len(self._reply.calls)
        match question:
            case CallTool(index=index) if calls_left and index == self._answered:
                return await self._call_tool()
            case Complete() if not calls_left and self._steps < MAX_STEPS:
                return await self._complete()
            case Listen() if not calls_left and self._may_nudge:
                self._may_nudge = False
                if self._steps < MAX_STEPS:  # Otherwise the message waits for a turn of its own.
                    await self._listen()
                return {"steered": self._steered}
            case Nudge(text=text, unfounded=unfounded) if not calls_left and self._may_nudge:
                self._may_nudge = False
                self._record(events.Nudged(text, "unfounded" if unfounded else "habit"))
                return {}
        raise misbehaved("it asked for something out of turn")

    def _latest_message(self) -> str:
        return self._transcript.parts[self._transcript.last_user_message()].messages[0].text

    def _record(self, event: events.Event) -> None:
        self._transcript.add(self._turn.emit(event))

    async def _listen(self) -> None:
        for message in await self._turn.take_steering():
            self._transcript.add(message)
            self._steered = True

    async def _complete(self) -> dict[str, Any]:
        await self._listen()
        steered, self._steered = self._steered, False
        self._steps += 1
        reply = await self._context.complete(self._on_progress)
        said = reply.message
        calls = tuple(mend_call(call, self._specs) for call in said.calls)
        self._reply = events.AssistantMessage(
            said.text, calls, reply.stop, reply.usage, said.thinking
        )
        self._answered, self._may_nudge = 0, True
        self._record(self._reply)
        return {
            "text": said.text,
            "calls": calls,
            "stop": reply.stop,
            "steered": steered,
            "game_is_empty": not calls and self._work.game_is_empty(),
            "asked_about_game": self._work.may_tell_of_earlier_work(self._latest_message()),
        }

    def _on_progress(self, progress: Progress) -> None:
        if isinstance(progress, TextArrived):
            self._turn.emit(events.TextDelta(progress.text))
        elif isinstance(progress, Retrying):
            self._turn.emit(events.Retried(progress.reason, progress.seconds))
        elif isinstance(progress, Busy):
            self._turn.show_progress(progress)

    async def _call_tool(self) -> dict[str, Any]:
        call = self._reply.calls[self._answered]
        self._answered += 1
        cut_off = self._reply.stop == "length" and self._answered == len(self._reply.calls)
        earlier = [each for part in self._transcript.parts[:-1] for each in part.messages]
        result, violations = await self._pipeline.run(
            call, self._announce, seen=self._transcript.seen, earlier=earlier, cut_off=cut_off
        )
        self._record(result)
        report_violations(violations, self._turn.emit)
        return {"ok": result.status == "ok", "changed": self._work.note(result)}

    def _announce(self, call: ToolRequest) -> None:
        self._turn.emit(events.ToolCall(call.id, call.name, call.arguments))


def _argument_names(tool: ToolSpec) -> dict[str, list[str]]:
    """List a tool's arguments for the harness. The schema of a user's tool may hold anything."""
    given, needed = tool.parameters.get("properties"), tool.parameters.get("required")
    names = list(given) if isinstance(given, dict) else []
    required = [name for name in names if isinstance(needed, list) and name in needed]
    return {"arguments": names, "required": required}
