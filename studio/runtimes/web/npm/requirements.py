"""What a game's files say about its packages."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from studio.files.game_files import GameFiles, join
from studio.npm.versions import is_outside, release
from studio.runtimes.web.npm.lock_files import USUAL_NAMES, Lock, read_locks, table
from studio.runtimes.web.npm.managers import Manager, declared, manager_for
from studio.runtimes.web.project import Project
from studio.runtimes.web.project.manifest import PackageManifest, read_manifest
from studio.runtimes.web.project.workspaces import PNPM_FILE, members_of
from studio.runtimes.web.project.yaml_values import yaml_value, yaml_values

PNP_FILES = (".pnp.cjs", ".pnp.js", ".pnp.data.json")


@dataclass(frozen=True)
class Requirements:
    """A game's manifests and lock, and the manager that reads them."""

    files: GameFiles
    top: str
    """Where packages are installed, from the top of the game."""
    member: str
    """The game's own folder, from `top`."""
    manifests: dict[str, PackageManifest]
    """The manifest of `top` and of each member of its workspace, by folder from `top`."""
    lock: Lock | None
    manager: Manager

    @property
    def lock_name(self) -> str:
        return self.lock.name if self.lock else USUAL_NAMES[self.manager.command]

    @functools.cached_property
    def keeps_pnp(self) -> bool:
        """Whether Plug'n'Play stays: only if its map leads to archives in the game itself."""
        return self.manager.family == "berry" and any(
            '"./.yarn/cache/' in self.text(name) for name in PNP_FILES
        )

    def text(self, name: str) -> str:
        return self.files.text(join(self.top, name))

    def required(self) -> Iterator[tuple[str, str, str]]:
        """Yield the folder, name and range of each package of the game and its workspace."""
        for folder in dict.fromkeys((self.member, "")):
            if manifest := self.manifests.get(folder):
                yield from ((folder, name, spec) for name, spec in manifest.required.items())

    def is_overridden(self, name: str) -> bool:
        """Tell whether a package is overridden, so that its range in package.json may not hold."""
        return name in self._overridden

    @functools.cached_property
    def _overridden(self) -> set[str]:
        fields = self.manifests.get("", PackageManifest({})).fields
        tables = (table(fields, "resolutions"), table(table(fields, "pnpm"), "overrides"))
        keys = [key for each in tables for key in each]
        keys += [key for path, _ in yaml_values(self.text(PNPM_FILE)) for key in path[1:]]
        return {re.sub(r"^\*\*/|(?<=.)@.*", "", key) for key in keys}

    def misses(self, lock: Lock) -> int:
        """Count the declared packages that the lock plainly does not cover."""
        members = {manifest.word("name") for manifest in self.manifests.values()}
        count = 0
        for folder, name, spec in self.required():
            if (
                name not in members
                and not self.is_overridden(name)
                and re.fullmatch(r"[^:/]+", spec)
            ):
                version = lock.version_of(folder, name, spec)
                count += version is None or is_outside(version, spec)
        return count


def read_requirements(folder: Path, project: Project) -> Requirements:
    """Read a game's requirements. Blocks. Raises StudioError for a file that makes no sense."""
    files, top = GameFiles(folder), project.install_root
    paths = dict.fromkeys((top, project.root, *members_of(files, top)))
    manifests = {
        path.removeprefix(top).strip("/"): manifest
        for path in paths
        if (manifest := read_manifest(files, path))
    }
    member = project.root.removeprefix(top).strip("/")
    command, asked = declared(manifests.get("", PackageManifest({})).word("packageManager"))
    locks = read_locks(files, top)
    unsettled = Requirements(files, top, member, manifests, None, Manager("npm"))
    lock = min(locks, key=lambda it: (it.owner != command, unsettled.misses(it)), default=None)
    if lock and lock.owner != command:
        command, asked = lock.owner, None
    elif command not in USUAL_NAMES:
        command, asked = "pnpm" if files.has(join(top, PNPM_FILE)) else "npm", None
    if command == "yarn" and not asked:
        path = yaml_value(unsettled.text(".yarnrc.yml"), "yarnPath")
        own = re.search(r"yarn-([\d.]+)\.c?js", path)
        asked = release(own[1]) if own else None
    return Requirements(files, top, member, manifests, lock, manager_for(command, lock, asked))
