"""What a runtime says about a game's assets: where they go, and which formats it can use."""

import posixpath
from collections.abc import Mapping
from typing import Literal, NamedTuple
from urllib.parse import quote

AssetKind = Literal["picture", "sound", "font", "video", "data"]


class AssetFormats(NamedTuple):
    instead: Mapping[AssetKind, str]
    """For each kind, the formats to suggest in place of one that cannot be used."""
    also_usable: frozenset[str] = frozenset()
    """The special formats that it can use, by their names in `workspace.assets.formats`."""
    ignores_endings: bool = False
    """Whether it tells a file's format by its content, so that a wrong ending does no harm."""


class AssetRoot(NamedTuple):
    """Where a game keeps its assets. Paths are relative to the game."""

    folder: str
    """Where new assets go."""
    served: str | None
    """The folder that addresses start from. None if a bundler takes only what is imported."""
    serves_all: bool = False
    scheme: str = ""
    """What stands before a path, where the game loads files by something other than a URL."""

    def address_of(self, path: str) -> str | None:
        """Return a file's address from the game's page, or None if it has to be imported."""
        if self.served is None:
            return None
        relative = posixpath.relpath(f"/{path}", f"/{self.served}")
        if relative.startswith("../") and not self.serves_all:
            return None
        if self.scheme:
            return self.scheme + relative
        return quote(relative, errors="surrogateescape")
