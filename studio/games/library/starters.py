"""The games that ship with the studio, to start from."""

import contextlib
import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from studio.base.errors import StudioError
from studio.base.resources import resource
from studio.games.library.starter_packages import package_files, pinned_version

VENDOR = "vendor/"


class Starter(NamedTuple):
    name: str
    title: str
    blurb: str
    game_name: str
    common: Sequence[str]  # Patterns for the shared files that it takes.
    aliases: Sequence[str] = ()
    package: str = ""  # The npm package that it is built on.
    on_home: bool = True
    runtime: str = "web"

    @property
    def thumbnail(self) -> Path:
        return resource("starters", "thumbnails", f"{self.name}.png")

    @property
    def needs_packages(self) -> bool:
        """Whether a game from it must install its package, as the studio lacks those files."""
        return bool(self.package) and not package_files(self.package)

    def contents(self) -> dict[str, bytes]:
        """Read all the files of a new game. Blocks."""
        files = {path.as_posix(): source.read_bytes() for path, source in self.files().items()}
        if not self.package:
            return files
        if found := package_files(self.package):
            folder = f"{VENDOR}{self.package}/"
            return files | {folder + path: source.read_bytes() for path, source in found.items()}
        manifest = {"private": True, "dependencies": {self.package: pinned_version(self.package)}}
        return files | {
            "index.html": files["index.html"].replace(VENDOR.encode(), b"node_modules/"),
            "package.json": f"{json.dumps(manifest, indent=2)}\n".encode(),
            ".gitignore": b"node_modules/\n",
        }

    def files(self) -> dict[Path, Path]:
        """Map each path in a new game to the shipped file that it is a copy of."""
        layers = {"common": self.common, self.name: ["**/*"]}
        return {
            path.relative_to(resource("starters", layer)): path
            for layer, patterns in layers.items()
            for pattern in patterns
            for path in sorted(resource("starters", layer).glob(pattern))
            if path.is_file()
        }


class _Call(msgspec.Struct):
    name: str


def starters() -> list[Starter]:
    catalog = tomllib.loads(resource("starters", "catalog.toml").read_text(encoding="utf-8"))
    return [Starter(**entry) for entry in catalog["starter"]]


def find_starter(name: str) -> Starter:
    """Find a starter by its name or an alias, however that is spelt. Raises StudioError."""

    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    known = starters()
    for starter in known:
        if plain(name) in map(plain, (starter.name, *starter.aliases)):
            return starter
    names = ", ".join(starter.name for starter in known)
    raise StudioError(
        f"There is no starter {name!r}.", f"Choose one of: {names}.", code="no_starter"
    )


def starter_of_call(arguments: str) -> Starter | None:
    """Find the starter that the JSON arguments of a `use_starter` call name, if they name one."""
    with contextlib.suppress(msgspec.DecodeError, RecursionError, StudioError):
        return find_starter(msgspec.json.decode(arguments, type=_Call).name)
    return None
