"""Keeps secrets on Windows drives out of sight, where a mask alone would not.

A mount hides one spelling of a name, and on a drive .SSH and SSH~1 lead to .ssh as well. So a
folder on a drive that holds a denied path is never mounted: its other entries are, one by one.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...errors import Refused
from ...policy.paths import Disk, inside, inside_any
from ...policy.rules import MAX_RULES, PathRules
from ...results import Violation


class Drives:
    def __init__(self, mounts: Sequence[str], secrets: Mapping[str, str]) -> None:
        self._mounts, self._secrets = set(mounts), secrets

    def writable(self, rules: PathRules) -> list[str]:
        """List the real folders on drives in which a run can write."""
        disk = Disk()
        closed = {disk.resolve(path).real for path in (*rules.deny_read, *rules.deny_write)}
        return [
            found.real
            for found in map(disk.resolve, rules.writable)
            if found.kind == "dir" and inside_any(found.real, self._mounts)
            if not inside_any(found.real, closed)
        ]

    def narrowed(self, rules: PathRules) -> PathRules:
        """Replace each readable folder that holds a denied path with its other entries.

        Raises Refused for what cannot be enforced.
        """
        disk = Disk()
        reasons = {disk.resolve(path).real: "a path that is denied" for path in rules.deny_read}
        denied = {
            path: reason
            for path, reason in {**reasons, **self._secrets}.items()
            if inside_any(path, self._mounts)
        }
        for path in (*rules.readable, *rules.writable):
            real = disk.resolve(path).real
            for each, reason in denied.items():
                if inside(real.lower(), each.lower()) and not inside(real, each):
                    raise Refused(f"{path} cannot be opened: it lies in {each}, {reason}.")
        for path in rules.writable:
            for each in _below(disk.resolve(path).real, denied):
                raise Refused(
                    f"{path} cannot be opened for writing: it holds {each} ({denied[each]}), "
                    "which on a Windows drive cannot be hidden there. Choose a narrower folder."
                )
        readable = []
        for path in rules.readable:
            found = disk.resolve(path)
            if not _below(found.real, denied) or found.kind != "dir":
                readable.append(path)
            elif found.links:
                raise Refused(f"{path} is a link to a folder with secrets. Name {found.real}.")
            else:
                readable += _around(found.real, denied)
        if len(readable) > MAX_RULES:
            raise Refused("Too much lies beside the secrets in these folders. Open narrower ones.")
        return rules._replace(readable=tuple(readable))

    def with_reason(self, found: Violation) -> Violation:
        """Name the secret in a violation, which the Linux sandbox knows only as private data."""
        for path, reason in self._secrets.items():
            if inside(found.target, path):
                found = replace(found, detail=found.detail.replace("private data", reason))
        return found


def _below(folder: str, denied: Mapping[str, str]) -> list[str]:
    top = folder.lower()
    return [path for path in denied if inside(path.lower(), top) and path.lower() != top]


def _around(folder: str, denied: Mapping[str, str]) -> Iterator[str]:
    """Yield all in a folder that is neither denied nor a link."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    hidden = {path.lower() for path in denied}
    for entry in entries:
        if entry.is_symlink() or entry.path.lower() in hidden:
            continue
        if _below(entry.path, denied):
            yield from _around(entry.path, denied)
        elif entry.path not in ("/proc", "/dev", "/run", "/tmp"):
            yield entry.path
