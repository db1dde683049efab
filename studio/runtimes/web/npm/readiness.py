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
from studio.runtimes.web.npm.manager_store import is_at_hand
from studio.runtimes.web.npm.requirements import PNP_FILES, Requirements, read_needs
from studio.runtimes.web.project import Project
from studio.runtimes.web.project.workspaces import PNPM_FILE
from studio.sandbox.host.locations import locations, make_private_folder

_DECIDING_FIELDS = (
    *("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"),
    *("overrides", "resolutions", "pnpm", "workspaces", "packageManager"),
)
_YARN_STATE = ".yarn/install-state.gz"
# Each manager writes one of these as it finishes.
_RECEIPTS = (
    *("node_modules/.package-lock.json", "node_modules/.yarn-integrity", _YARN_STATE),
    *("node_modules/.yarn-state.yml", "node_modules/.modules.yaml"),
)


class Unfinished:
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
        """An install that the creator has made since a failure lifts it."""
        try:
            noted = self._note.stat()
        except OSError:
            return False
        for name in _RECEIPTS if noted.st_size else ():
            with contextlib.suppress(OSError):
                if (self._place / name).lstat().st_mtime_ns > noted.st_mtime_ns:
                    return False
        return True


def packages_ready(folder: Path, project: Project) -> bool:
    """True also if the game declares none. Reads files, and starts nothing."""
    try:
        needs = read_needs(folder, project)
        if not any(manifest.packages for manifest in needs.manifests.values()):
            return True
        if Unfinished(needs.files.top / needs.top).holds():
            return False
        if needs.keeps_pnp:
            return _is_mapped(needs)
        return all(_has(needs, *each) for each in needs.required()) and not _tree_differs(needs)
    except StudioError:
        return False


def packages_fingerprint(folder: Path, project: Project) -> str:
    needs = read_needs(folder, project)
    fields = {
        path: {
            name: manifest.fields[name] for name in _DECIDING_FIELDS if manifest.fields.get(name)
        }
        for path, manifest in needs.manifests.items()
    }
    parts = [needs.top, fields, needs.lock.text if needs.lock else None, needs.text(PNPM_FILE)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _has(needs: Requirements, member: str, name: str, spec: str) -> bool:
    places = (join(each, "node_modules", name) for each in upwards(join(needs.top, member)))
    text = next(filter(None, (needs.files.text(f"{each}/package.json") for each in places)), None)
    if text is None:
        return spec.startswith("link:")  # Its folder need not be a package.
    version = str(json_object(text).get("version", ""))
    locked = (needs.lock.version_of(member, name, spec) if needs.lock else None) or ""
    is_plain = release(locked.partition("-")[0]) and not locked.endswith("-use.local")
    if is_plain and version.lstrip("v=").partition("+")[0] != locked.partition("+")[0]:
        return False
    return needs.is_overridden(name) or not is_outside(version, spec)


def _tree_differs(needs: Requirements) -> bool:
    """npm lists what it installed, so the packages of packages can be compared as well."""
    if not needs.lock or needs.lock.owner != "npm":
        return False
    receipt = decode(read_whole(needs.files, join(needs.top, _RECEIPTS[0])) or b"")
    there, wanted = table(json_object(receipt), "packages"), table(needs.lock.fields, "packages")
    return any(
        table(there, path).get("version") != table(wanted, path).get("version")
        for path in there.keys() & wanted.keys()
        if "node_modules/" in path
    )


def _is_mapped(needs: Requirements) -> bool:
    if not (is_at_hand(needs) and needs.files.has(join(needs.top, _YARN_STATE)) and needs.lock):
        return False
    mapped = b"".join(read_whole(needs.files, join(needs.top, name)) or b"" for name in PNP_FILES)
    return not needs.misses(needs.lock) and all(
        f'"{name}"'.encode() in mapped for _, name, _ in needs.required()
    )
