"""Lock files: whose they are, in which format, and which versions they ask for."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from studio.base.errors import StudioError
from studio.base.text import json_object
from studio.files.game_files import GameFiles, decode, join
from studio.runtimes.web.project.yaml_values import yaml_value, yaml_values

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
_YARN_1_ENTRY = re.compile(r'(?m)^([^\s#].*):\n(?:  (?!version).*\n){0,3}  version "?([^\s"]+)')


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
        if self.owner == "npm":
            version = str(self.fields.get("lockfileVersion"))
        elif self.owner == "pnpm":
            version = yaml_value(self.text, "lockfileVersion")
        else:
            version = yaml_value(self.text, "__metadata", "version")
        found = re.match(r"\d{1,3}", version)
        return int(found[0]) if found else 0

    @property
    def is_yaml(self) -> bool:
        """Whether it is YAML. Yarn 1's lock only looks so."""
        return self.owner == "pnpm" or (self.owner == "yarn" and self.format > 0)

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
        if self.is_yaml:
            values = yaml_values(self.text)
            entries = [(keys[0], value) for keys, value in values if keys[1:] == ("version",)]
        else:
            entries = _YARN_1_ENTRY.findall(self.text)
        return {key.strip(' "'): version for keys, version in entries for key in keys.split(",")}

    @functools.cached_property
    def _pnpm(self) -> dict[tuple[str, str], str]:
        found: dict[tuple[str, str], str] = {}
        for keys, value in yaml_values(self.text):
            match keys[1:] if keys[:1] == ("importers",) else (".", *keys):
                case [member, kind, name] | [member, kind, name, "version"]:
                    if kind.endswith("ependencies"):
                        found[member, name] = re.split(r"[(_]", value)[0]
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
