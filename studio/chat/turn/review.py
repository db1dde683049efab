"""Has a model judge a game, in a fresh context that holds none of the agent's words."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta

from studio.base.conversation import Message, ModelSaid, Usage, UserSaid
from studio.base.errors import StudioError
from studio.base.events import Reviewed
from studio.base.playtest import Report
from studio.base.resources import resource
from studio.engines.tools.arguments import read_arguments
from studio.engines.tools.result_text import cut, screenshots
from studio.engines.tools.specs import spec_of
from studio.models.interface import Model, Request
from studio.runtimes.report_text import describe

_REQUEST_CHARACTERS = 4000
_MAX_POINTS = 10
_AGAIN = UserSaid("Answer with one call of the verdict tool: score, summary, blockers and nits.")


class ReviewVerdict(msgspec.Struct):
    """Give your judgement of the game."""

    score: Annotated[int, Meta(ge=1, le=10)]
    summary: Annotated[str, Meta(description="One or two sentences.")]
    blockers: Annotated[list[str], Meta(description="What must be mended.")] = []
    nits: Annotated[list[str], Meta(description="What would make it better.")] = []


async def review(model: Model, report: Report, requests: Sequence[str]) -> Reviewed:
    pages = [resource("prompts", "review.md"), *sorted(resource("rubrics").glob("*.md"))]
    system = "\n\n".join(page.read_text(encoding="utf-8") for page in pages)
    asked_for = cut("\n".join(requests), _REQUEST_CHARACTERS) or "Nothing is known."
    text = f"The creator asked for:\n{asked_for}\n\nThe play-test:\n{describe(report)}"
    messages: list[Message] = [UserSaid(text, screenshots(report))]
    usage = Usage()
    for attempt in (messages, [*messages, _AGAIN]):
        request = Request(system, attempt, [spec_of("verdict", ReviewVerdict)])
        reply = await model.complete(request, lambda _: None)
        usage = usage.plus(reply.usage)
        if verdict := _verdict_in(reply.message):
            blockers, nits = (
                tuple(each[:_MAX_POINTS]) for each in (verdict.blockers, verdict.nits)
            )
            return Reviewed(verdict.score, verdict.summary, blockers, nits, usage)
    raise StudioError(
        "The model’s review could not be read.",
        "Try again, or choose a larger model.",
        code="bad_review",
    )


def _verdict_in(said: ModelSaid) -> ReviewVerdict | None:
    """Read the verdict from a call or, as some models write it out, from the reply's text."""
    in_text = said.text[said.text.find("{") : said.text.rfind("}") + 1]
    for candidate in (*(call.arguments for call in said.calls), in_text):
        try:
            return read_arguments(candidate, ReviewVerdict)
        except (ValueError, RecursionError, msgspec.ValidationError):
            continue
    return None
