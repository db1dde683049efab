"""The tool that puts a question to the creator."""

from typing import Annotated

from msgspec import Meta, field

from studio.engines.tools.arguments import ShortText
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool


class Ask(Tool):
    """Ask the creator to choose. Use it rarely: only when a wrong guess would waste much work."""

    question: Annotated[str, Meta(min_length=1, max_length=1000)]
    choices: Annotated[list[ShortText], Meta(max_length=6)] = field(default_factory=list)

    words = ChatWords("Asking you", "Asked you", Tally(90, "asked you"))

    async def run(self, call: AdmittedCall) -> str:
        answer = await call.turn.tool_guard.ask_choice(self.question, self.choices)
        if answer is None:
            return "The creator leaves it to you. Choose, and say what you chose."
        return f"The creator answers: {answer}"


TOOL = Ask
