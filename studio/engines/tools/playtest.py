"""The tool that play-tests the game."""

from typing import Annotated

from msgspec import Meta, field

from studio.base.playtest import MAX_MOVES, Move
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool, ToolOutput
from studio.engines.tools.result_text import fit, screenshots
from studio.runtimes.report_text import describe


class Playtest(Tool):
    """Play the game from its start, and get a report and screenshots. With no moves it plays by
    itself; with moves it does exactly those, so begin by getting past the title screen."""

    moves: Annotated[list[Move], Meta(max_length=MAX_MOVES)] = field(default_factory=list)

    words = ChatWords("Playing the game", "Played the game", Tally(70, "played the game"))

    async def run(self, call: AdmittedCall) -> ToolOutput:
        report = await call.turn.playtest(self.moves)
        text = fit(describe(report), call.turn.tool_guard.mask, call.room)
        return ToolOutput(text, pictures=screenshots(report))


TOOL = Playtest
