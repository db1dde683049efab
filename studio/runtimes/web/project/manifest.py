"""A package.json."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from studio.base.errors import StudioError
from studio.files.game_files import GameFiles, decode, join

NAME = "package.json"
MAX_BYTES = 1 << 20  # Those of the largest projects are a twentieth of this.


@dataclass(frozen=True)
class PackageManifest:
    fields: Mapping[str, Any]

    def table(self, name: str) -> dict[str, str]:
        """Return those entries of a field that are text."""
        found = self.fields.get(name)
        entries = found.items() if isinstance(found, dict) else ()
        return {key: value for key, value in entries if isinstance(value, str)}

    def word(self, name: str) -> str:
        """Return a field if it is text, and otherwise ""."""
        found = self.fields.get(name)
        return found if isinstance(found, str) else ""

    @property
    def required(self) -> dict[str, str]:
        """The packages that an install always brings. One with two different ranges has none."""
        optional = self.table("optionalDependencies")
        main = self.table("dependencies")
        return {
            name: spec if main.get(name, spec) == spec else ""
            for name, spec in (main | self.table("devDependencies")).items()
            if name not in optional
        }

    @property
    def packages(self) -> dict[str, str]:
        return self.required | self.table("optionalDependencies")


def read_manifest(files: GameFiles, folder: str) -> PackageManifest | None:
    """Read a folder's package.json, if it has one. Raises StudioError if it makes no sense."""
    path = join(folder, NAME)
    data = files.read(path, MAX_BYTES + 1)
    if data is None:
        return None
    if len(data) > MAX_BYTES:
        raise _bad(f"{path} is larger than 1 MiB, which is too large to be read.")
    try:
        fields = json.loads(decode(data))
    except json.JSONDecodeError as error:
        why = error.msg.removesuffix(" at").removesuffix(" starting")
        raise _bad(f"{path} has a mistake on line {error.lineno}: {why}.") from None
    except (RecursionError, ValueError):
        raise _bad(f"{path} holds a value that is too deep or too long to be read.") from None
    if not isinstance(fields, dict):
        raise _bad(f"{path} has a mistake on line 1: it must begin with “{{”.")
    return PackageManifest(fields)


def readable_manifest(files: GameFiles, folder: str) -> PackageManifest | None:
    """Read a folder's package.json, taking a broken one for missing."""
    try:
        return read_manifest(files, folder)
    except StudioError:
        return None


def _bad(message: str) -> StudioError:
    return StudioError(message, "Ask the agent to fix it, or rewind.", code="bad_manifest")
