"""The tool that reads the class reference of the game's engine."""

from studio.engines.tools.arguments import BadCall, ShortText
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool
from studio.engines.tools.result_text import fit


class LookUp(Tool):
    """Read the installed engine's class reference: a class such as "Timer" for its members, or
    "Timer.start" or a global such as "lerp" for the details. Use it before a name you doubt."""

    name: ShortText

    words = ChatWords(
        "Looking up", "Looked up", Tally(21, "looked up", "name"), subject="name", no_subject=""
    )

    async def run(self, call: AdmittedCall) -> str:
        workspace = call.turn.workspace
        if (reference := workspace.runtime.reference) is None:
            raise BadCall("This kind of game has no class reference.")
        sandbox = await workspace.sandboxes.main()
        text = await reference.look_up(sandbox, workspace.game.folder, self.name)
        return fit(text, call.turn.tool_guard.mask, call.room)


TOOL = LookUp
