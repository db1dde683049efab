"""Gets one guardrail's verdict from a model. Whatever goes wrong is a denial."""

import asyncio
from dataclasses import replace

import msgspec

from studio.base.errors import StudioError
from studio.base.records.conversation import Usage
from studio.guard.guardrails.chunking import divide, room_beside
from studio.guard.guardrails.index import Guardrail, Stage
from studio.guard.guardrails.leak_detection import reveals
from studio.guard.guardrails.question import (
    GuardrailQuestion,
    GuardrailVerdict,
    JudgedContent,
    Task,
)
from studio.models.interface import Model

_MAX_WORDS_CHARACTERS = 2000  # Of a reply or of feedback, which should be a few sentences.
_QUOTABLE = 8  # Fewer characters than this turn up in any reply by chance.
_FALLBACK_REPLIES: dict[Stage, str] = {
    "input": "That is not something we can make here. Shall we try another idea?",
    "pre_tool": "This step is not allowed here, so nothing was done. Find another way.",
    "post_tool": "This result cannot be shown here. Go on without it.",
    "output": "That answer cannot be shown here. Please try asking in another way.",
}
_FALLBACK_FEEDBACK = "Look over your answer once more, and make it fit for the person who reads it."
_TOO_LONG = "There is too much here for this model to check. Try less, or a larger model."
_STOPS = {
    "length": "The model’s answer was cut off.",
    "refusal": "The model declined to answer.",
}


class _Unchecked(Exception):
    """The check could not be made. The message says why, in whole sentences."""


class Judge:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.usage = Usage()

    async def verdict(
        self, guardrail: Guardrail, content: JudgedContent, may_reflect: bool
    ) -> GuardrailVerdict:
        """Judge content by one guardrail.

        The verdict's text is safe to pass on. Only the output stage can get `revise`.
        """
        try:
            verdict = await self._by_mode(guardrail, content, may_reflect)
            if verdict.decision == "rewrite" and content.stage == "pre_tool":
                _require_object(verdict.text)
        except (_Unchecked, StudioError) as error:
            # A server's error may quote the request.
            why = "" if reveals(str(error), guardrail.instructions) else str(error)
            return GuardrailVerdict(
                "deny", f"The check could not be made, so this was held back. {why}".strip()
            )
        return await asyncio.to_thread(_without_leaks, verdict, guardrail.instructions, content)

    async def _by_mode(
        self, guardrail: Guardrail, content: JudgedContent, may_reflect: bool
    ) -> GuardrailVerdict:
        task: Task = "transform" if guardrail.mode == "transform" else "evaluate"
        if guardrail.mode == "reflect":
            task = "criticise" if may_reflect else "recheck"
        parts = await self._parts(guardrail, task, content)
        rewrites = task == "transform" or (task == "criticise" and content.stage != "output")
        if rewrites and parts != [content]:
            # Rewritten parts cannot be joined again, so it passes only if it needs no change.
            task = "screen"
            parts = await self._parts(guardrail, task, content)
        verdict = GuardrailVerdict("allow")
        for part in parts:
            found = await self._ask(guardrail, task, part)
            if found.decision == "deny":
                return found
            verdict = found if verdict.decision == "allow" else verdict
        if verdict.decision != "revise" or content.stage == "output":
            return verdict
        criticised = replace(content, criticism=verdict.text[:_MAX_WORDS_CHARACTERS])
        if await self._parts(guardrail, "mend", criticised) != [criticised]:
            raise _Unchecked(_TOO_LONG)
        return await self._ask(guardrail, "mend", criticised)

    async def _parts(
        self, guardrail: Guardrail, task: Task, content: JudgedContent
    ) -> list[JudgedContent]:
        bare = replace(content, text="", pictures=(), is_part=True)
        request = GuardrailQuestion(guardrail.instructions, task, bare).request
        parts = divide(content, room_beside(request, await self._model.limits()))
        if parts is None:
            raise _Unchecked(_TOO_LONG)
        return parts

    async def _ask(
        self, guardrail: Guardrail, task: Task, content: JudgedContent
    ) -> GuardrailVerdict:
        question = await asyncio.to_thread(GuardrailQuestion, guardrail.instructions, task, content)
        reply = await self._model.complete(question.request, lambda _: None)
        self.usage = self.usage.plus(reply.usage)
        if reply.stop in _STOPS:
            raise _Unchecked(_STOPS[reply.stop])
        if verdict := question.verdict_in(reply):
            return verdict
        raise _Unchecked("The model’s answer could not be read. Try again, or a larger model.")


def _require_object(text: str) -> None:
    try:
        msgspec.json.decode(text, type=dict)
    except (msgspec.DecodeError, RecursionError):
        raise _Unchecked("The model’s new arguments for the tool could not be read.") from None


def _without_leaks(
    verdict: GuardrailVerdict, instructions: str, content: JudgedContent
) -> GuardrailVerdict:
    """Replace a verdict's text if it would reveal the instructions or the withheld content."""
    fallback = GuardrailVerdict("deny", _FALLBACK_REPLIES[content.stage])
    if verdict.decision == "allow":
        return verdict
    if verdict.decision == "rewrite":
        return fallback if reveals(verdict.text, instructions, content.text) else verdict
    words = verdict.text.strip()[:_MAX_WORDS_CHARACTERS]
    is_safe = bool(words) and not reveals(words, instructions)
    if verdict.decision == "revise":
        return GuardrailVerdict("revise", words if is_safe else _FALLBACK_FEEDBACK)
    # At these stages the reply goes to the very reader from whom the content is withheld.
    is_withheld = content.stage in ("post_tool", "output") and len(content.text) >= _QUOTABLE
    if not is_safe or (is_withheld and reveals(words, content.text)):
        return fallback
    return GuardrailVerdict("deny", words)
