"""Whether a game has its packages, told from its files alone."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.text import json_object
from studio.files.game_files import decode, join, upwards
from studio.npm.versions import is_outside, release
from studio.runtimes.web.npm.lock_files import read_whole, table
from studio.runtimes.web.npm.manager_store import is_available
from studio.runtimes.web.npm.requirements import PNP_FILES, Requirements, read_requirements
from studio.runtimes.web.project import Project
from studio.runtimes.web.project.workspaces import PNPM_FILE
from studio.sandbox.host.locations import locations, make_private_folder

_DECIDING_FIELDS = (
    *("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"),
    *("overrides", "resolutions", "pnpm", "workspaces", "packageManager"),
)
_YARN_STATE = ".yarn/install-state.gz"
# Each manager writes one of these as it finishes.
_COMPLETION_FILES = (
    *("node_modules/.package-lock.json", "node_modules/.yarn-integrity", _YARN_STATE),
    *("node_modules/.yarn-state.yml", "node_modules/.modules.yaml"),
)


class UnfinishedInstall:
    """The note, kept outside the game, that an install began there and did not succeed."""

    def __init__(self, place: Path) -> None:
        key = hashlib.sha256(os.fsencode(place)).hexdigest()[:32]
        self._place, self._note = place, Path(locations().data, "installs", "1", key)

    def begin(self) -> None:
        make_private_folder(str(self._note.parent))
        self._note.write_bytes(b"")

    def fail(self) -> None:
        self._note.write_bytes(b"failed")

    def clear(self) -> None:
        self._note.unlink(missing_ok=True)

    def holds(self) -> bool:
        """Tell whether the note counts. An install by the creator since a failure lifts it."""
        try:
            noted = self._note.stat()
        except OSError:
            return False
        for name in _COMPLETION_FILES if noted.st_size else ():
            with contextlib.suppress(OSError):
                if (self._place / name).lstat().st_mtime_ns > noted.st_mtime_ns:
                    return False
        return True


def packages_ready(folder: Path, project: Project) -> bool:
    """Tell whether the game has its packages, or declares none. Reads files, and starts nothing."""
    try:
        requirements = read_requirements(folder, project)
        if not any(manifest.packages for manifest in requirements.manifests.values()):
            return True
        if UnfinishedInstall(requirements.files.top / requirements.top).holds():
            return False
        if requirements.keeps_pnp:
            return _is_mapped(requirements)
        return all(
            _has(requirements, *each) for each in requirements.required()
        ) and not _tree_differs(requirements)
    except StudioError:
        return False


def packages_fingerprint(folder: Path, project: Project) -> str:
    """Digest all that decides which packages the game gets."""
    requirements = read_requirements(folder, project)
    fields = {
        path: {
            name: manifest.fields[name] for name in _DECIDING_FIELDS if manifest.fields.get(name)
        }
        for path, manifest in requirements.manifests.items()
    }
    parts = [
        requirements.top,
        fields,
        requirements.lock.text if requirements.lock else None,
        requirements.text(PNPM_FILE),
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _has(requirements: Requirements, member: str, name: str, spec: str) -> bool:
    places = (join(each, "node_modules", name) for each in upwards(join(requirements.top, member)))
    text = next(
        filter(None, (requirements.files.text(f"{each}/package.json") for each in places)), None
    )
    if text is None:
        return spec.startswith("link:")  # Its folder need not be a package.
    version = str(json_object(text).get("version", ""))
    locked = (requirements.lock.version_of(member, name, spec) if requirements.lock else None) or ""
    is_plain = release(locked.partition("-")[0]) and not locked.endswith("-use.local")
    if is_plain and version.lstrip("v=").partition("+")[0] != locked.partition("+")[0]:
        return False
    return requirements.is_overridden(name) or not is_outside(version, spec)


def _tree_differs(requirements: Requirements) -> bool:
    """Compare npm's own list of what it installed with the lock, packages of packages included."""
    if not requirements.lock or requirements.lock.owner != "npm":
        return False
    installed = decode(
        read_whole(requirements.files, join(requirements.top, _COMPLETION_FILES[0])) or b""
    )
    there, wanted = (
        table(json_object(installed), "packages"),
        table(requirements.lock.fields, "packages"),
    )
    return any(
        table(there, path).get("version") != table(wanted, path).get("version")
        for path in there.keys() & wanted.keys()
        if "node_modules/" in path
    )


def _is_mapped(requirements: Requirements) -> bool:
    """Tell whether Plug'n'Play's map covers every required package."""
    if not (
        is_available(requirements)
        and requirements.files.has(join(requirements.top, _YARN_STATE))
        and requirements.lock
    ):
        return False
    mapped = b"".join(
        read_whole(requirements.files, join(requirements.top, name)) or b"" for name in PNP_FILES
    )
    return not requirements.misses(requirements.lock) and all(
        f'"{name}"'.encode() in mapped for _, name, _ in requirements.required()
    )
