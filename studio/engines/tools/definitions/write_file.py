"""The tool that creates or replaces one file."""

from studio.engines.tools.arguments import GamePath
from studio.engines.tools.interface import ChatWords, Tally
from studio.engines.tools.result_text import prefix_lines
from studio.engines.tools.sandboxed import FileTool
from studio.guard.tool_guard import ToolIntent


class WriteFile(FileTool):
    """Create a file with its folders, or replace all of one: give every line. For a small change
    use edit_file."""

    path: GamePath
    content: str

    words = ChatWords(
        "Writing", "Wrote", Tally(40, "edited", "file"), subject="path", preparing="Writing code"
    )
    writes_files = True

    def intent(self, name: str) -> ToolIntent:
        return ToolIntent(name, path=self.path, change=prefix_lines("+", self.content))


TOOL = WriteFile
