"""Takes content through the guardrails of one stage."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from studio.base.records.conversation import Picture, Usage
from studio.guard.guardrails.index import Guardrail, Stage
from studio.guard.guardrails.judge import Judge
from studio.guard.guardrails.question import JudgedContent
from studio.models.interface import Model

_MAX_TOOL_NAME = 200  # A model can make up a name of any length.


@dataclass(frozen=True)
class GuardrailOutcome:
    text: str
    """The text after the transforms. Empty when denied, so it cannot be passed on by mistake."""
    denied: bool = False
    reply: str = ""
    """Kind words for the creator or the agent, when denied."""
    feedback: str = ""
    """At the output stage: what the agent should do in one more pass."""
    by: str = ""
    """The guardrail that denied, or the first that gave feedback."""
    usage: Usage = field(default_factory=Usage)


class Guardrails:
    """The guardrails that are on, in their order."""

    def __init__(self, guardrails: Sequence[Guardrail] = ()) -> None:
        self._on = sorted((each for each in guardrails if each.on), key=lambda each: each.order)

    def at(self, stage: Stage) -> bool:
        """Whether any guardrail checks this stage."""
        return any(stage in each.stages for each in self._on)

    async def apply(
        self,
        stage: Stage,
        text: str,
        model: Model,
        *,
        tool: str = "",
        pictures: Sequence[Picture] = (),
        may_reflect: bool = True,
    ) -> GuardrailOutcome:
        """Take text through the stage's guardrails until one denies.

        Each sees the text as the earlier ones left it.

        Feedback does not stop the later ones, so the text has always passed them all. Without
        `may_reflect`, a reflect guardrail still makes one call, and can only allow or deny.
        A StudioError from the model denies; every other exception passes through.
        """
        judge = Judge(model)
        feedback: dict[str, str] = {}
        for guardrail in (each for each in self._on if stage in each.stages):
            shown = _unescaped(text) if stage == "pre_tool" else text
            content = JudgedContent(stage, shown, tool[:_MAX_TOOL_NAME], pictures)
            verdict = await judge.verdict(guardrail, content, may_reflect)
            if verdict.decision == "deny":
                return GuardrailOutcome(
                    "", True, verdict.text, by=guardrail.name, usage=judge.usage
                )
            if verdict.decision == "rewrite":
                text = verdict.text
            elif verdict.decision == "revise":
                feedback[guardrail.name] = verdict.text
        asked, by = "\n\n".join(feedback.values()), next(iter(feedback), "")
        return GuardrailOutcome(text, feedback=asked, by=by, usage=judge.usage)


def _unescaped(arguments: str) -> str:
    """Decode JSON's `\\u` escapes, so the judge reads the letters that the tool will get."""
    if "\\u" not in arguments:
        return arguments
    try:
        return json.dumps(json.loads(arguments, strict=False), ensure_ascii=False)
    except (ValueError, RecursionError):
        return arguments
