"""Which package manager reads which lock. Does no I/O.

Invariant: the name and version of a manager to fetch come from the tables here. A game has a say
in three numbers only.
"""

import re
from typing import Literal, NamedTuple

from studio.npm.versions import Version, release
from studio.runtimes.web.npm.lock_files import Lock
from studio.runtimes.web.project.yaml_values import yaml_value

Family = Literal["npm", "yarn", "berry", "pnpm"]

_PACKAGES: dict[Family, str] = {"yarn": "yarn", "berry": "@yarnpkg/cli-dist", "pnpm": "pnpm"}

# Yarn 2 and later ("Berry") refuse to keep a lock of any format but their own.
_BERRY_FOR_FORMAT = {4: "3.0.2", 5: "3.1.1", 6: "3.8.7", 7: "4.13.0", 8: "4.13.0", 9: "4.14.1"}
_BERRY_2, _NEWEST_BERRY = "2.4.2", "4"
_PNPM_FOR_FORMAT = {3: "7", 4: "7", 5: "7", 6: "8", 7: "9"}
_NEWEST_PNPM = "10"  # Later ones write the same format, and need Node 22.
_OLDEST_PNPM = (8, 4, 0)  # Earlier ones, but for the last of 7, cannot download on Node 20.
_NODE_NEEDED: dict[tuple[Family, int], Version] = {
    ("pnpm", 7): (14, 6),
    ("pnpm", 8): (16, 14),
    ("pnpm", 9): (18, 12),
    ("pnpm", 10): (18, 12),
    ("berry", 4): (18, 12),
}


class Manager(NamedTuple):
    """A package manager, and the version of it that a game needs."""

    family: Family
    version: str = ""
    """One number, for the latest of that line, or three."""
    fallback: str = ""
    """What to fetch if the registry does not have the version that the game names."""

    @property
    def command(self) -> str:
        return "yarn" if self.family == "berry" else self.family

    @property
    def package(self) -> str:
        return _PACKAGES[self.family]

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0] or 0)

    @property
    def title(self) -> str:
        return f"{self.command} {self.major}" if self.version else self.command

    @property
    def node_needed(self) -> Version:
        return _NODE_NEEDED.get((self.family, self.major), (14,))

    def is_met_by(self, version: str) -> bool:
        return f"{version}.".startswith(f"{self.version}.")


NPM = Manager("npm")


def declared(field: str) -> tuple[str, Version | None]:
    """Parse the manager and version in a `packageManager` field."""
    name, _, version = field.partition("@")
    return name, release(version.partition("+")[0])


def manager_for(command: str, lock: Lock | None, asked: Version | None) -> Manager:
    """Choose a version: the one asked for, unless it cannot read the lock or cannot be run."""
    exact = ".".join(map(str, asked or ()))
    has_entries = lock is not None and re.search(r"(?m)^[^#\s]", lock.text) is not None
    if command == "pnpm":
        line = _PNPM_FOR_FORMAT.get(lock.format if lock else 0, _NEWEST_PNPM)
        lines = ("8", "9", "10") if not has_entries else ("9", "10") if line == "10" else (line,)
        if asked and str(asked[0]) in lines:
            line = str(asked[0])
            if asked >= _OLDEST_PNPM:
                return Manager("pnpm", exact, line)
        return Manager("pnpm", line)
    if command != "yarn":
        return NPM
    wants_berry = asked is not None and 2 <= asked[0] <= 4
    if lock and lock.format:
        usual = _BERRY_FOR_FORMAT.get(max(lock.format, 4), _NEWEST_BERRY)
        if lock.format <= 4 and not yaml_value(lock.text, "__metadata", "cacheKey").startswith("8"):
            usual = _BERRY_2
        return Manager("berry", exact, usual) if wants_berry else Manager("berry", usual)
    if wants_berry and not has_entries:
        return Manager("berry", exact, _NEWEST_BERRY)
    return Manager("yarn", "1")
