"""What the creator is asked on a card. Only the host words one, and only a person answers."""

from typing import Literal

from msgspec import Struct

Choice = Literal["once", "chat", "game", "no"]
"""For how long the answer is yes, or that it is no."""

LASTING = ("page_site", "site", "read", "write", "pictures")
"""The kinds of card whose answer can go on counting, and so can be changed later."""


class Option(Struct, frozen=True):
    choice: Choice
    label: str


class Question(Struct, frozen=True):
    """What a card asks. All of its text is shown as plain text."""

    kind: Literal[
        "packages",
        "art",
        "page_site",
        "site",
        "read",
        "write",
        "command",
        "change",
        "outside",
        "pictures",
        "choice",
    ]
    title: str
    detail: str
    options: tuple[Option, ...]
    """The first is the one that the card suggests."""
    target: str = ""
    """The one thing that a yes opens."""
    extras: tuple[str, ...] = ()
    """Further sites, each of which opens only if the creator ticks it."""
    shown: str = ""
    """The command or the change that is asked about, whole."""
    reason: str = ""
    """The agent's own words, which may be untrue."""
    choices: tuple[str, ...] = ()
    """For a "choice", whose `detail` is the agent's question. The answer may be any other text."""
