"""Lock files: whose they are, in which format, and which versions they ask for."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from studio.base.errors import StudioError
from studio.base.text import json_object
from studio.files.game_files import GameFiles, decode, join

MAX_BYTES = 32 << 20  # A lock of 5,000 packages takes a tenth of this.

# Among locks that fit package.json equally well the first wins, as npm needs no fetching.
OWNERS = {
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
}
USUAL_NAMES = {owner: name for name, owner in OWNERS.items()}
BUN_NAMES = ("bun.lock", "bun.lockb")


@dataclass(frozen=True)
class Lock:
    """A package manager's lock file."""

    name: str
    text: str

    @property
    def owner(self) -> str:
        return OWNERS[self.name]

    @functools.cached_property
    def format(self) -> int:
        """The major number of its format. Yarn 1's is 0, as is any that cannot be told."""
        mark = r"^__metadata:\n +version: " if self.owner == "yarn" else r"lockfileVersion\W+"
        found = re.search(mark + r"(\d{1,3})", self.text, re.MULTILINE)
        return int(found[1]) if found else 0

    @functools.cached_property
    def fields(self) -> dict[str, Any]:
        """The parsed JSON of an npm lock."""
        return json_object(self.text)

    def version_of(self, member: str, name: str, spec: str) -> str | None:
        """Return the locked version of a workspace member's direct package, if it has one."""
        if self.owner == "yarn":
            return self._yarn.get(f"{name}@{spec}") or self._yarn.get(f"{name}@npm:{spec}")
        if self.owner == "pnpm":
            return self._pnpm.get((member or ".", name))
        paths = (join(folder, "node_modules", name) for folder in (member, ""))
        entries = [table(self.fields, "packages").get(path) for path in paths]
        entries.append(table(self.fields, "dependencies").get(name))
        return next((str(e.get("version", "")) for e in entries if isinstance(e, dict)), None)

    @functools.cached_property
    def _yarn(self) -> dict[str, str]:
        entries = re.findall(
            r'(?m)^([^\s#].*):\n(?:  (?!version).*\n){0,3}  version:? "?([^\s"]+)', self.text
        )
        return {key.strip(' "'): version for keys, version in entries for key in keys.split(",")}

    @functools.cached_property
    def _pnpm(self) -> dict[tuple[str, str], str]:
        found: dict[tuple[str, str], str] = {}
        trail: list[str] = []
        head = re.sub(r"(?m)^(packages|snapshots):\n(?:(?: .*)?\n)*", "", self.text)
        for indent, key, value in re.findall(r"(?m)^( *)(\S.*?):(?: (.*))?$", head):
            trail[len(indent) // 2 :] = [key.strip("'\"")]
            member, *path = trail[1:] if trail[0] == "importers" and trail[1:] else [".", *trail]
            if value and path[1:] and path[0].endswith("ependencies") and path[2:] != ["specifier"]:
                found[member, path[1]] = re.split(r"[(_]", value.strip("'\""))[0]
        return found


def read_locks(files: GameFiles, folder: str) -> list[Lock]:
    found = ((name, read_whole(files, join(folder, name))) for name in OWNERS)
    return [Lock(name, decode(data)) for name, data in found if data is not None]


def read_whole(files: GameFiles, path: str) -> bytes | None:
    """Read a file of up to `MAX_BYTES`, or return None if it is missing. Raises StudioError."""
    data = files.read(path, MAX_BYTES + 1)
    if data and len(data) > MAX_BYTES:
        raise StudioError(
            f"{path} is larger than 32 MiB, which is too large to be read.",
            "Ask the agent to remove it, and install again.",
            code="bad_lock",
        )
    return data


def table(fields: Mapping[str, Any], name: str) -> dict[str, Any]:
    found = fields.get(name)
    return found if isinstance(found, dict) else {}
