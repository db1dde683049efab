"""The tool that creates or replaces one file."""

import contextlib
import json
from collections.abc import Sequence

from studio.base.records.conversation import Message, ModelSaid, ToolSaid
from studio.base.text import whole_text
from studio.engines.tools.arguments import GamePath
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally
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

    def harness_arguments(self, call: AdmittedCall) -> dict[str, object]:
        seen = call.seen.get(self.path)
        in_view = {} if seen and not seen.unread else _text_in_view(call.earlier)
        return super().harness_arguments(call) | in_view


def _text_in_view(messages: Sequence[Message]) -> dict[str, str]:
    """Gather what may hold the lines of a file, as the harness's `write_file` takes it."""
    printed, known = list[str](), list[str]()
    for message in messages:
        if isinstance(message, ToolSaid):
            is_known = message.name in ("read_file", "use_starter")
            (known if is_known else printed).append(message.text)
        elif isinstance(message, ModelSaid):
            for call in (each for each in message.calls if each.name == "run_command"):
                with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                    known.append(str(json.loads(call.arguments)["command"]))
        else:
            known.append(message.text)
    return {"printed": whole_text("\n".join(printed)), "known": whole_text("\n".join(known))}


TOOL = WriteFile
