"""The tester's loop: a bounded number of requests, of which the last must give the verdict.

A model that has no tools, such as a signed-in agent, writes each call's arguments out as JSON.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.records.conversation import (
    Message,
    ModelSaid,
    ToolRequest,
    ToolSaid,
    Usage,
    UserSaid,
)
from studio.base.text import json_object
from studio.chat.tester.tools import TesterTools
from studio.chat.tester.verdict import GivenVerdict
from studio.engines.builtin.picture_limits import MAX_REQUEST_BYTES
from studio.engines.tools.arguments import BadCall, check_arguments
from studio.engines.tools.result_text import cut
from studio.engines.tools.specs import spec_of, tool_specs
from studio.models.history import leave_out
from studio.models.interface import Model, Request
from studio.models.sizes import instructions_size, size_of

MAX_REQUESTS = 25  # With up to 40 steps of play in each call, that is enough for dozens of wishes.
MAX_TOKENS = 600_000  # Most are read again from the cache.

_MAX_CALLS = 6  # Of one reply.
_MAX_MISSES = 2
_WARN_AT = 3
_CUT_CHARACTERS = 300
_TOOL_BY_FIELD = {"score": "verdict", "steps": "play", "device": "play", "names": "run_checks"}
_AGAIN = "Go on with a call of play or run_checks, or end with one call of verdict."
_SEEN_BEFORE = "[Its pictures are no longer shown, to make room. Their numbers still count.]"
_LAST = "Your time is up. Call verdict now. What you have not seen is not_reached."


async def converse(
    model: Model, system: str, brief: UserSaid, tools: TesterTools, show: Callable[[str], None]
) -> tuple[GivenVerdict, Usage]:
    """Let the tester play until it gives a verdict. Raises `bad_review` if it gives none."""
    specs = [*tool_specs(("play", "run_checks")), spec_of("verdict", GivenVerdict)]
    limits = await model.limits()
    room = limits.context_tokens - limits.reply_tokens - instructions_size(system, specs)
    messages: list[Message] = [brief]
    usage, misses, requests = Usage(), 0, 0
    while misses < _MAX_MISSES:
        requests += 1
        if not limits.sees_pictures:
            messages = leave_out(messages, lambda _: True)
        messages = _fitted(messages, room)
        is_spent = usage.input_tokens + usage.output_tokens >= MAX_TOKENS
        if is_last := requests >= MAX_REQUESTS or is_spent or size_of(messages[1:]) > max(room, 0):
            messages.append(UserSaid(_LAST))
        elif requests == MAX_REQUESTS - _WARN_AT:
            messages.append(UserSaid(f"You have {_WARN_AT} more replies before the verdict."))
        show(f"The tester is playing… ({requests} of at most {MAX_REQUESTS})")
        reply = await model.complete(Request(system, list(messages), specs), lambda _: None)
        usage, said = usage.plus(reply.usage), reply.message
        messages.append(said if said.calls or said.text.strip() else ModelSaid("…"))
        has_played = False
        for number, call in enumerate(said.calls or _written_call(said.text)):
            try:
                if call.name == "verdict" and not has_played:
                    is_cut = reply.stop == "length"
                    return check_arguments(call, GivenVerdict, cut_off=is_cut), usage
                if is_last or call.name == "verdict" or number >= _MAX_CALLS:
                    raise BadCall(_LAST if is_last else "Not done. Look at the results first.")
                result, has_played = await tools.run(call), True
            except BadCall as error:
                result = ToolSaid(call.id, call.name, str(error), True)
            messages.append(result if said.calls else _as_text(call, result))
        misses = 0 if has_played else misses + 1
        if isinstance(messages[-1], ModelSaid):
            messages.append(UserSaid(_AGAIN))
    raise StudioError(
        "The model’s review could not be read.",
        "Try again, or choose a larger model.",
        code="bad_review",
    )


def _written_call(text: str) -> list[ToolRequest]:
    arguments = text[text.find("{") : text.rfind("}") + 1]
    fields = json_object(arguments)
    names = [name for field, name in _TOOL_BY_FIELD.items() if field in fields]
    return [ToolRequest("", name, arguments) for name in names[:1]]


def _as_text(call: ToolRequest, result: ToolSaid) -> UserSaid:
    """Word a result with its call, as a signed-in agent is not shown its earlier replies."""
    text = f"You called {call.name} with {cut(call.arguments, 1500)}\nIt answered:\n{result.text}"
    return UserSaid(text, result.pictures)


def _fitted(messages: Sequence[Message], room: int) -> list[Message]:
    """Leave out the oldest pictures, and then most of the oldest results, until the rest fits."""
    kept = list(messages)

    def fits() -> bool:
        pictures = (p for each in kept if not isinstance(each, ModelSaid) for p in each.pictures)
        weight = sum(len(each.data) for each in pictures) * 4 // 3  # As Base64.
        return size_of(kept) <= room and weight <= MAX_REQUEST_BYTES

    for place, message in enumerate(kept):
        if not isinstance(message, ModelSaid) and message.pictures and not fits():
            kept[place] = replace(message, text=f"{message.text}\n{_SEEN_BEFORE}", pictures=())
    for place, message in enumerate(kept[1:-1], 1):
        if not isinstance(message, ModelSaid) and not fits():
            kept[place] = replace(message, text=cut(message.text, _CUT_CHARACTERS))
    return kept
