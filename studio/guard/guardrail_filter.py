"""Applies the guardrails to one turn: to what goes in, to each tool call and to each reply."""

import dataclasses
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from studio.base.records import events
from studio.base.records.conversation import ModelSaid, ToolRequest, UserSaid
from studio.guard.access_prompt import Refusal
from studio.guard.guardrails import Guardrails
from studio.models.interface import Busy, Limits, Model, Progress, Reply, Request, TextArrived

_WITHHELD = "[The creator wrote something here that a guardrail withheld.]"
_DRAFT_CHARACTERS = 900  # The request was fitted to the context without it.
_ONE_MORE_PASS = (
    "[A note from the studio, not from the creator] The creator has not seen that reply. "
    "Take one more pass, with this in mind:\n{}"
)


class GuardrailFilter:
    """A turn's guardrails. It is also the model that the agent talks to, so it sees each reply."""

    def __init__(self, guardrails: Guardrails, model: Model) -> None:
        self.guardrails, self._model = guardrails, model
        self._has_reflected = False
        self.unscreened = model
        """The bare model, for a summary, which only the agent reads."""

    async def screen_message(self, message: events.UserMessage) -> events.Screened:
        outcome = await self.guardrails.apply(
            "input", whole_message(message), self._model, pictures=message.pictures
        )
        if outcome.denied:
            return events.Screened(None, outcome.reply)
        return events.Screened(outcome.text)

    async def screen_call(self, call: ToolRequest) -> ToolRequest:
        """Screen a tool call, and return it as it may run. Raise Refusal."""
        outcome = await self.guardrails.apply(
            "pre_tool", call.arguments, self._model, tool=call.name
        )
        if outcome.denied:
            raise Refusal(f"A guardrail stopped this call, and nothing ran: {outcome.reply}")
        return replace(call, arguments=outcome.text)

    async def screen_result(self, result: events.ToolResult) -> events.ToolResult:
        outcome = await self.guardrails.apply(
            "post_tool", result.text, self._model, tool=result.name, pictures=result.pictures
        )
        if result.file and result.file.diff and (outcome.denied or outcome.text != result.text):
            result = replace(result, file=replace(result.file, diff="(A guardrail withheld this.)"))
        if outcome.denied:
            text = f"The call ran, but a guardrail withheld its result: {outcome.reply}"
            return replace(result, status="error", text=text, pictures=())
        return replace(result, text=outcome.text)

    async def screen_reply(self, text: str) -> str:
        """Screen the reply of an external agent, which cannot be made to take one more pass."""
        outcome = await self.guardrails.apply("output", text, self._model, may_reflect=False)
        return outcome.reply if outcome.denied else outcome.text

    async def screen_review(self, review: events.Reviewed, in_words: str) -> events.Reviewed:
        outcome = await self.guardrails.apply("output", in_words, self._model, may_reflect=False)
        if not outcome.denied and outcome.text == in_words:
            return review
        summary = outcome.reply if outcome.denied else outcome.text
        wishes = tuple(replace(each, note="") for each in review.wishes if each.feature)
        return replace(review, summary=summary, blockers=(), nits=(), wishes=wishes, aspects=())

    async def complete(self, request: Request, on_progress: Callable[[Progress], None]) -> Reply:
        if not self.guardrails.at("output"):
            return await self._model.complete(request, on_progress)

        def hold_back(progress: Progress) -> None:
            on_progress(Busy(None, 0) if isinstance(progress, TextArrived) else progress)

        reply = await self._model.complete(request, hold_back)
        said = reply.message
        if not said.text.strip():
            return reply
        may_reflect = not said.calls and not self._has_reflected
        outcome = await self.guardrails.apply(
            "output", said.text, self._model, may_reflect=may_reflect
        )
        if outcome.feedback and not outcome.denied:
            self._has_reflected = True
            draft = ModelSaid(said.text[:_DRAFT_CHARACTERS])
            again = [*request.messages, draft, UserSaid(_ONE_MORE_PASS.format(outcome.feedback))]
            return await self.complete(dataclasses.replace(request, messages=again), on_progress)
        if outcome.denied:
            reply = Reply(ModelSaid(outcome.reply), "end", reply.usage)
        elif outcome.text != said.text:
            reply = dataclasses.replace(reply, message=replace(said, text=outcome.text))
        on_progress(TextArrived(reply.message.text))
        return reply

    async def limits(self) -> Limits:
        return await self._model.limits()

    async def close(self) -> None:
        await self._model.close()


def whole_message(message: events.UserMessage) -> str:
    """Put a message into one text, with its attachments and the notes on new assets."""
    parts = [message.expanded or message.text]
    for file in message.files:
        parts.append(f"[Attached, in the game as {file.path}: {file.size:,} bytes]\n{file.text}")
    if message.assets:
        parts.append("\n- ".join(("[Assets from the creator, in the game now]", *message.assets)))
    return "\n\n".join(parts).strip()


def as_model_sees(history: Sequence[events.Event]) -> list[events.Event]:
    """Return the chat as a model may read it. A message that never got its verdict is withheld."""
    visible_events, verdict = list(history), None
    for index in reversed(range(len(visible_events))):
        event = visible_events[index]
        if isinstance(event, events.Screened):
            verdict = event.text
        elif isinstance(event, events.UserMessage):
            text, verdict = verdict if event.screened else whole_message(event), None
            pictures = () if text is None else event.pictures
            text = _WITHHELD if text is None else text
            visible_events[index] = replace(
                event, text=text, pictures=pictures, files=(), expanded="", assets=()
            )
    return visible_events
