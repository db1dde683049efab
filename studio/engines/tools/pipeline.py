"""Takes one tool call past the guardrails and the hooks, before and after it runs."""

from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from studio.base.conversation import ToolRequest
from studio.base.events import ToolCall, ToolResult
from studio.engines.interface import TurnContext
from studio.engines.tools.result_text import cut
from studio.engines.tools.runner import Done
from studio.guard.access_prompt import Refusal

_CHANGE_CHARACTERS = 1000


async def guarded_call(
    turn: TurnContext, asked: ToolRequest, run: Callable[[ToolRequest], Awaitable[Done]]
) -> Done:
    """Emits the call, and leaves the result to the caller. A rewritten call meets the gate too."""
    try:
        call = await turn.model.of_call(asked)
    except Refusal as refusal:
        turn.emit(ToolCall(asked.id, asked.name, "{}"))
        return Done(ToolResult(asked.id, asked.name, "error", str(refusal)))
    turn.emit(ToolCall(call.id, call.name, call.arguments))
    try:
        await turn.hooks.tool_started(call.name, call.arguments)
    except Refusal as refusal:
        return Done(ToolResult(call.id, call.name, "error", str(refusal)))
    result, violations = await run(call)
    result = await turn.model.of_result(result)
    await turn.hooks.tool_finished(call.name, call.arguments, result.status, result.text)
    if call != asked:
        note = f"A guardrail changed this call to: {cut(call.arguments, _CHANGE_CHARACTERS)}"
        result = replace(result, text=f"{result.text}\n{note}")
    return Done(result, violations)
