"""Keeps a chat's system prompt as it was first sent, and tells the model of changes in a note.

A changed prompt misses the provider's cache, and voids the thinking of newer Claude models. So it
is written anew only after a summary, or when it can no longer stand: the model, the profile or the
tools are others, or it holds something that the model may no longer read.
"""

import hashlib

import msgspec

from studio.base.records import events
from studio.engines.interface import TurnContext
from studio.engines.system_prompt import SystemPrompt
from studio.engines.transcript import Transcript
from studio.models.interface import Limits


class ChatInstructions:
    def __init__(
        self, turn: TurnContext, transcript: Transcript, current: SystemPrompt, limits: Limits
    ) -> None:
        """Record whatever the model has yet to be told of the `current` prompt."""
        self._turn, self._transcript, self._current = turn, transcript, current
        self.tools = current.tools
        model = (turn.choice.base_url, turn.choice.model, limits.context_tokens)
        basis = msgspec.json.encode((model, current.core, current.tools))
        self._basis = hashlib.sha256(basis).hexdigest()[:16]
        told, now = transcript.sections, current.sections
        if not self._can_stand():
            self.renew()
        elif changed := {name: text for name, text in now.items() if told.get(name) != text}:
            transcript.add(turn.emit(events.Instructed(self._basis, changed, is_update=True)))

    @property
    def system(self) -> str:
        assert self._transcript.instructions
        return self._current._replace(sections=self._transcript.instructions.sections).system

    def renew(self) -> None:
        """Start again from the current prompt."""
        event = events.Instructed(self._basis, self._current.sections)
        self._transcript.add(self._turn.emit(event))

    def _can_stand(self) -> bool:
        first, told = self._transcript.instructions, self._transcript.sections
        if not first or first.basis != self._basis or told.keys() - self._current.sections.keys():
            return False
        texts = (*first.sections.values(), *told.values())
        return all(self._turn.tool_guard.mask(text) == text for text in texts)
