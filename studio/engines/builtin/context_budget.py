"""Keeps each request of a turn within the model's context. Sizes are in estimated tokens.

What has been sent is changed only at a compaction: old pictures go, and if that frees too little,
older parts are summarised. Each is stored as an event, so that later turns send the same history.
"""

import logging
from collections.abc import Callable, Sequence

import msgspec

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import Message, ModelSaid
from studio.engines.builtin.instructions import ChatInstructions
from studio.engines.builtin.picture_limits import is_too_heavy, picture_cuts
from studio.engines.builtin.summary import summarise
from studio.engines.interface import TurnContext
from studio.engines.transcript import Transcript
from studio.models.errors import ModelError
from studio.models.interface import Busy, Limits, Progress, Reply, Request, Retrying
from studio.models.sizes import instructions_size, size_of, tokens_in

log = logging.getLogger(__name__)

# Shares of the budget. Compacting to well below it keeps the prompt cached for many steps.
_FULL = 0.85
_ROOMY = 0.6
_KEPT_WHOLE = 0.3
_WORTH_SUMMARISING = 0.15

_SUMMARY_TOKENS = (150, 2_000)  # The least and the most; between them, a quarter of the budget.
_WORKING_TOKENS = 600  # What a message must leave free, for a short summary and one step.
_NOTES_TOKENS = 130  # The studio's own words around a summary and in place of old steps.
_GIST_TOKENS = 100

_RETRIES = 3
_AFTER_REFUSAL = 0.6  # Of the size that the provider called too long.
_MOST_BUDGET = 1_000_000  # More text would leave pictures no room within the bytes of a request.
_LEAST_BUDGET = 1_000  # With less, no result is read whole and every step needs a summary.

# The provider's tokens for each estimated one. A token is at least a byte, and seldom over four.
_SCALES = (0.75, 3.0)
_PARTIAL_COUNT = 0.4  # Some servers count only what they had not cached.


class ContextBudget:
    def __init__(
        self,
        turn: TurnContext,
        history: Sequence[events.Event],
        transcript: Transcript,
        limits: Limits,
        instructions: ChatInstructions,
    ) -> None:
        self._turn, self._transcript = turn, transcript
        self._instructions = instructions
        self._fixed = instructions_size(instructions.system, instructions.tools)
        self._room = limits.context_tokens - limits.reply_tokens
        self._scale = 1.0
        self._ceiling: int | None = None
        self._can_summarise = True
        if self._room <= self._fixed:
            raise StudioError(
                f"The instructions alone fill this model’s {limits.context_tokens:,} tokens.",
                "Choose a model with more memory (context), or shorten the profile’s instructions.",
                code="too_long",
            )
        self._recall_count(history)

    @property
    def budget(self) -> int:
        """What the conversation may take, beside the instructions, the tools and the reply."""
        stated = self._stated_budget()
        return min(stated, self._ceiling or stated)

    async def complete(self, on_progress: Callable[[Progress], None]) -> Reply:
        """Get the model's next reply. Summarise first if need be, and again if it asks for less."""
        self._admit_last_message()
        messages, retries = await self._fit(must=False), 0
        while True:
            try:
                request = Request(self._instructions.system, messages, self._instructions.tools)
                reply = await self._turn.model.complete(request, on_progress)
            except ModelError as error:
                if error.code != "too_long" or retries == _RETRIES:
                    raise
                retries += 1
                least = min(_LEAST_BUDGET, self._room - self._fixed)
                self._ceiling = max(least, int(size_of(messages) * _AFTER_REFUSAL))
                refused, messages = messages, await self._fit(must=True)
                if messages == refused:
                    is_the_message = self._last_message_tokens() > max(
                        self._fixed, size_of(messages) // 2
                    )
                    raise (self._too_large() if is_the_message else error) from None
                on_progress(Retrying(error.message, 0))
            else:
                self._learn(reply.usage.input_tokens, messages, size_of(messages) + self._thought())
                return reply

    def _stated_budget(self) -> int:
        """Work the budget out from the model's stated limits.

        The smallest contexts rely on the estimate's caution, until the provider objects.
        """
        return min(max(int(self._room / self._scale) - self._fixed, _LEAST_BUDGET), _MOST_BUDGET)

    def _thought(self) -> int:
        return sum(part.thinking_tokens for part in self._transcript.parts)

    def _learn(self, counted: int, messages: Sequence[Message], size: int) -> None:
        """Correct the estimate by the provider's count.

        What a picture costs varies too much to learn anything from a request that has one.
        """
        scale = counted / (self._fixed + size)
        has_pictures = any(not isinstance(each, ModelSaid) and each.pictures for each in messages)
        if scale >= _PARTIAL_COUNT and not has_pictures:
            self._scale = min(max(scale, _SCALES[0]), _SCALES[1])

    def _recall_count(self, history: Sequence[events.Event]) -> None:
        """Start from the last reply's count, if this model made it since the last summary."""
        models = set()
        since = history[0].seq if history and isinstance(history[0], events.Compacted) else 0
        last: events.AssistantMessage | None = None
        for event in reversed(history):
            if isinstance(event, events.TurnStarted):
                models.add(event.model)
                if last:
                    break
            elif not last and isinstance(event, events.AssistantMessage) and event.seq > since:
                last = event
        if last and len(models) <= 1:
            read = [part for part in self._transcript.parts if part.seq < last.seq]
            messages = self._preface() + [message for part in read for message in part.messages]
            size = size_of(messages) + sum(part.thinking_tokens for part in read)
            self._learn(last.usage.input_tokens, messages, size)
            self._scale = max(1.0, self._scale)  # That request may have left parts out.

    def _admit_last_message(self) -> None:
        """Refuse a new message that cannot fit. In later turns only its gist is read."""
        budget, parts = self._stated_budget(), self._transcript.parts
        room = budget - min(budget // 4, _WORKING_TOKENS)
        last = self._transcript.last_user_message()
        for place, part in enumerate(parts):
            if part.kind != "user" or part.tokens <= room:
                continue
            is_new = place == last == len(parts) - 1
            if tokens_in(part.messages[0].text) > room:
                if is_new:
                    raise self._too_large()
                if place != last and parts[place + 1].kind in ("user", "note"):  # Never answered.
                    self._trim([events.Cut(part.seq, tokens=_GIST_TOKENS)])
            self._trim([events.Cut(part.seq, pictures=part.pictures_within(room))])

    def _trim(self, cuts: Sequence[events.Cut]) -> None:
        """Make and store cuts. The creator is told if the latest message loses pictures."""
        latest = self._transcript.parts[self._transcript.last_user_message()]
        had = len(latest.pictures)
        if made := self._transcript.trim(cuts):
            self._turn.emit(events.Trimmed(tuple(made)))
        if dropped := had - len(latest.pictures):
            text = f"This model’s context has no room for {dropped} of your pictures."
            self._turn.emit(events.Notice(f"{text} The agent goes on without them."))

    def _too_large(self) -> StudioError:
        return StudioError(
            "That message is too long for this model to read.",
            "Send it in parts, put the text in a file in the game’s folder, or choose a model "
            "with a larger context. The chat can go on.",
            code="too_long",
        )

    async def _fit(self, *, must: bool) -> list[Message]:
        """Return the messages to send, compacted if they are too large or if they `must` be."""
        transcript, instructions = self._transcript, self._instructions
        other_bytes = len(
            msgspec.json.encode((instructions.system, instructions.tools, transcript.summary))
        )
        is_full = must or self._is_over(_FULL)
        if is_full or is_too_heavy(transcript.parts, other_bytes):
            latest = transcript.last_user_message()
            self._trim(list(picture_cuts(transcript.parts, latest, other_bytes)))
        if self._is_over(1) and transcript.last_user_message() < len(transcript.parts) - 1:
            room = self._spare() - self._summary_room()
            self._trim([events.Cut(transcript.parts[-1].seq, tokens=room)])
        if self._can_summarise and is_full and (must or self._is_over(_ROOMY)):
            await self._compact(must=must)
        preface = self._preface()
        return preface + transcript.messages(self.budget - size_of(preface))

    def _is_over(self, share: float) -> bool:
        size = size_of(self._preface()) + sum(part.tokens for part in self._transcript.parts)
        return size > self.budget * share

    def _last_message_tokens(self) -> int:
        return self._transcript.parts[self._transcript.last_user_message()].tokens

    def _spare(self) -> int:
        """Return what is left beside the creator's latest message."""
        return self.budget - self._last_message_tokens() - _NOTES_TOKENS

    def _summary_size(self) -> int:
        least, most = _SUMMARY_TOKENS
        return min(most, max(least, self.budget // 4))

    def _summary_room(self) -> int:
        """Size the summary. One written for a larger budget is read whole while there is room."""
        written = self._transcript.summary_tokens
        return min(max(written, self._summary_size()), self._spare() // 2)

    def _preface(self) -> list[Message]:
        return self._transcript.preface(self._summary_room())

    async def _compact(self, *, must: bool) -> None:
        transcript, keep = self._transcript, self._first_kept(must=must)
        older, last_message = transcript.parts[:keep], transcript.last_user_message()
        freed = sum(part.tokens for place, part in enumerate(older) if place != last_message)
        is_needed = must or self._is_over(1)
        if not freed or (freed < self.budget * _WORTH_SUMMARISING and not is_needed):
            return
        self._turn.show_progress(Busy(None, 0))
        try:
            summary = await summarise(
                self._turn.model.unscreened,
                transcript.summary,
                older,
                room=self._fixed + self.budget,
                size=self._summary_size(),
            )
        except ModelError as error:
            log.info("Summarising failed with %s, so old steps are left out", error.code)
            self._can_summarise = False
        else:
            transcript.add(self._turn.emit(transcript.compact(summary, keep)))
            self._instructions.renew()
            self._fixed = instructions_size(self._instructions.system, self._instructions.tools)

    def _first_kept(self, *, must: bool) -> int:
        """Find the first part that a summary does not replace.

        The newest part always stays, and what stays opens with a message of the creator's.
        """
        parts, last_message = self._transcript.parts, self._transcript.last_user_message()
        keep = len(parts) - 1
        room = min(self.budget * _KEPT_WHOLE, self._spare() - self._summary_room())
        room -= parts[keep].tokens
        while not must and keep > 0 and (room := room - parts[keep - 1].tokens) >= 0:
            keep -= 1
        while keep < last_message and parts[keep].kind != "user":
            keep += 1
        return keep
