"""The tool that play-tests the game."""

from typing import Annotated

from msgspec import Meta, field

from studio.base.records.play import MAX_PICTURES
from studio.base.records.playtest import MAX_MOVES, Move
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool, ToolOutput
from studio.engines.tools.result_text import fit, load_pictures, screenshots
from studio.runtimes.report_text import describe


class Playtest(Tool):
    """Play the game from its start, and get a report and screenshots. With no moves it plays by
    itself; with moves it does exactly those, so begin by getting past the title screen."""

    moves: Annotated[list[Move], Meta(max_length=MAX_MOVES)] = field(default_factory=list)

    words = ChatWords("Playing the game", "Played the game", Tally(70, "played the game"))

    async def run(self, call: AdmittedCall) -> ToolOutput:
        report = await call.turn.playtest(self.moves)
        text, pictures = describe(report), screenshots(report)
        if report.phone_picture:
            text += "\nThe last picture is of a phone."
            pictures = (*pictures[1 - MAX_PICTURES :], *load_pictures([report.phone_picture]))
        return ToolOutput(fit(text, call.turn.tool_guard.mask, call.room), pictures=pictures)


TOOL = Playtest
