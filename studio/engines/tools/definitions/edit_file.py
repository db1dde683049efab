"""The tool that replaces text in one file."""

from studio.engines.tools.arguments import GamePath
from studio.engines.tools.interface import ChatWords, Tally
from studio.engines.tools.result_text import prefix_lines
from studio.engines.tools.sandboxed import FileTool
from studio.guard.tool_guard import ToolIntent


class EditFile(FileTool):
    """Replace the exact text `old` with `new`. `old` must occur once, unless `every` is true."""

    path: GamePath
    old: str
    new: str
    every: bool = False

    words = ChatWords(
        "Editing", "Edited", Tally(40, "edited", "file"), subject="path", preparing="Writing code"
    )
    writes_files = True

    def intent(self, name: str) -> ToolIntent:
        change = f"{prefix_lines('-', self.old)}\n{prefix_lines('+', self.new)}"
        return ToolIntent(name, path=self.path, change=change)


TOOL = EditFile
