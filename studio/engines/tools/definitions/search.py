"""The tool that searches a game's files."""

from typing import Annotated

from msgspec import Meta

from studio.engines.tools.interface import ChatWords, Tally
from studio.engines.tools.sandboxed import FileTool


class Search(FileTool):
    """Find the lines that hold a text or match a regular expression, in any letter case."""

    pattern: Annotated[str, Meta(min_length=1, max_length=2000)]
    path: Annotated[str, Meta(max_length=4096)] = "."

    words = ChatWords(
        "Searching for", "Searched for", Tally(10, "looked around"), subject="pattern"
    )


TOOL = Search
