"""The games that ship with the studio, to start from."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.resources import resource


class Starter(NamedTuple):
    name: str
    title: str
    blurb: str
    game_name: str

    @property
    def thumbnail(self) -> Path:
        return resource("starters", "thumbnails", f"{self.name}.png")

    def files(self) -> dict[Path, Path]:
        """Each path in a new game, and the shipped file that it is a copy of."""
        layers = (resource("starters", "common"), resource("starters", self.name))
        return {
            path.relative_to(layer): path
            for layer in layers
            for path in sorted(layer.rglob("*"))
            if path.is_file()
        }


def starters() -> list[Starter]:
    catalog = tomllib.loads(resource("starters", "catalog.toml").read_text(encoding="utf-8"))
    return [Starter(**entry) for entry in catalog["starter"]]


def find_starter(name: str) -> Starter:
    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    known = starters()
    for starter in known:
        if plain(starter.name) == plain(name):
            return starter
    names = ", ".join(starter.name for starter in known)
    raise StudioError(
        f"There is no starter {name!r}.", f"Choose one of: {names}.", code="no_starter"
    )
