"""The tool that lists a game's files."""

from typing import Annotated

from msgspec import Meta

from studio.engines.tools.interface import ChatWords, Tally
from studio.engines.tools.sandboxed import FileTool


class ListFiles(FileTool):
    """List the files of the game, or of one of its folders."""

    path: Annotated[str, Meta(max_length=4096)] = "."

    words = ChatWords("Looking at the files", "Looked at the files", Tally(10, "looked around"))


TOOL = ListFiles
