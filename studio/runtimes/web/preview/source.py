"""What a preview or a play-test shows, and what that may load."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct


class PageSource(Struct, frozen=True):
    page: str = ""
    """The entry page, with "/" between names and no percent-encoding; empty for the top index.html.

    It is relative to the game or, with `ports`, to the dev server's own "/".
    """
    ports: tuple[int, ...] = ()
    """The dev server's ports on the sandbox's localhost, the page's first. Empty to serve files."""
    root: str = ""
    """The folder of the game that the dev server runs in. Errors name files relative to it."""
    sites: tuple[str, ...] = ()
    """The outside sites that the creator has allowed for this game, each as `host[:port]`."""
    hosted: bool = False
    """As a games site serves an upload: in an iframe, under a subpath, with exact letter case."""
    isolated: bool = False
    """Whether it is served with the headers that give a page SharedArrayBuffer."""
    on_disk: str = ""
    """The `file:` URL of `page`, to open it as by double click. `EMPTY_FILE` lies beside it."""


EMPTY_FILE = "empty.html"
"""An empty page, which the driver opens before a page on disk."""


PLAIN = PageSource()
"""The folder's top index.html, with no outside site."""


class WebTarget(NamedTuple):
    """What the browser's view or a play-test is pointed at."""

    folder: Path
    source: PageSource
    reach: Mapping[int, int] | None = None
    """For each of the dev server's ports, the host's port that leads to it."""

    @property
    def runtime(self) -> str:
        return "web"

    @property
    def sites(self) -> tuple[str, ...]:
        return self.source.sites

    @property
    def server(self) -> object:
        return self.reach
