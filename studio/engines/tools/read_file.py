"""The tool that reads one file."""

from studio.engines.tools.arguments import GamePath, Position
from studio.engines.tools.interface import ChatWords, Tally
from studio.engines.tools.sandboxed import FileTool


class ReadFile(FileTool):
    """Read a text file. A long one comes in parts; `line` and `column` say where to start."""

    path: GamePath
    line: Position = 1
    column: Position = 1

    words = ChatWords("Reading", "Read", Tally(30, "read", "file"), subject="path")


TOOL = ReadFile
