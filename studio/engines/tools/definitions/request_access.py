"""The tool by which an external agent asks for a site or a folder.

It is not in the registry: no profile lists it, the built-in agent asks through `run_command`, and
the guard itself answers it.
"""

from typing import Annotated

from msgspec import Meta, Struct

from studio.engines.tools.arguments import Targets
from studio.engines.tools.interface import ChatWords, Tally

NAME = "request_access"
WORDS = ChatWords("Asking for access", "Asked for access", Tally(90, "asked you"))


class RequestAccess(Struct):
    """Ask the creator to open what the sandbox blocks. A site opens at once, for your commands; a
    folder opens from the creator's next message. For packages use install_packages."""

    reason: Annotated[str, Meta(description="Why, in a sentence for the creator.")]
    sites: Annotated[Targets, Meta(description="Hosts.")] = []
    read: Annotated[Targets, Meta(description="Paths outside the game to read.")] = []
    write: Annotated[Targets, Meta(description="Paths outside the game to change.")] = []
