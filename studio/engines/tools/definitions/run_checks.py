"""The tool that runs the game's checks."""

from typing import Annotated

from msgspec import Meta, field

from studio.base.records.play import MAX_PICTURES
from studio.engines.interface import TurnContext
from studio.engines.tools.arguments import ShortText
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool, ToolOutput
from studio.engines.tools.playing import with_packages
from studio.engines.tools.result_text import fit, load_pictures
from studio.runtimes.check_text import describe_changed, describe_checks, describe_doubts
from studio.workspace.checks.comparison import Compared
from studio.workspace.checks.files import MAX_CHECKS
from studio.workspace.play_pictures import new_picture_folder


class RunChecks(Tool):
    """Run the game's checks: those named, or all. Shows the screen of each that fails, and the
    pictures that each named one takes."""

    names: Annotated[list[ShortText], Meta(max_length=MAX_CHECKS)] = field(default_factory=list)

    words = ChatWords("Running the checks", "Ran the checks", Tally(75, "ran the checks"))

    async def run(self, call: AdmittedCall) -> ToolOutput:
        checks, _, doubts = await with_packages(call.turn, lambda: compare(call.turn, self.names))
        lines = [describe_checks(checks.results), *map(describe_changed, checks.changed)]
        lines += describe_doubts(doubts)
        found = [
            (result.name, path)
            for result in sorted(checks.results, key=lambda each: each.ok)
            for path in (result.pictures if self.names else result.pictures[-1:] * (not result.ok))
        ]
        shown, unshown = found[:MAX_PICTURES], len(found[MAX_PICTURES:])
        if shown:
            lines.append(f"The pictures are of: {', '.join(name for name, _ in shown)}.")
        if unshown:
            lines.append(f"{unshown} more did not fit. Name fewer checks to see them.")
        text = fit("\n".join(lines), call.turn.tool_guard.mask, call.room)
        return ToolOutput(text, pictures=load_pictures([path for _, path in shown]))


async def compare(turn: TurnContext, names: list[str]) -> Compared:
    """Run checks beside those of the turn's opening checkpoint, and show which is running."""
    return await turn.checks.run(
        names,
        new_picture_folder(turn.game_id, "chat-checks"),
        lambda check: turn.show_progress(f"Checking {check.name}…"),
    )


TOOL = RunChecks
