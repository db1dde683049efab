"""The tool that creates or replaces one file."""

from studio.engines.tools.arguments import GamePath
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally
from studio.engines.tools.result_text import prefix_lines
from studio.engines.tools.sandboxed import FileTool
from studio.engines.tools.text_in_view import text_in_view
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

    def harness_arguments(self, call: AdmittedCall) -> dict[str, object]:
        seen = call.seen.get(self.path)
        printed, known, _ = text_in_view(() if seen and not seen.unread else call.earlier)
        return super().harness_arguments(call) | {"printed": printed, "known": known}


TOOL = WriteFile
