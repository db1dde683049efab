"""Names the likely cause of a file error.

The kernel does not say when the sandbox stops something. So the error text only suggests a path and
what was tried, and a violation is reported only if the run's policy really forbids that.
"""

import os
import re
from collections.abc import Iterator

from .. import launch
from ..results import Violation
from .file_policy import Access, FilePolicy
from .paths import Disk, inside, inside_any, parent, upwards

_WRITE_ERROR = re.compile(r"read-only file system|\bEROFS\b|resource busy|\bEBUSY\b", re.I)
_OTHER_ERROR = re.compile(
    r"permission denied|\bEACCES\b|no such file|\bENOENT\b|directory nonexistent|can't cd to", re.I
)
_SEATBELT_ERROR = re.compile(r"operation not permitted|\bEPERM\b", re.I)  # For reads and writes.
_CREATING = re.compile(r"cannot (create|touch|make)|\bmkdir\b|for writing|unable to create", re.I)
_QUOTED = re.compile(r"'([^']+)'|\"([^\"]+)\"|‘([^’]+)’")
_BEFORE_COLON = re.compile(r"(?:^|: )(?:cannot (?:create|open) )?([^:]+)(?=: )|cd to (.+)")

_INSIDE_ONLY = {"/proc", "/dev", "/sandbox"}
_MAX_LINES, _MAX_LINE, _MAX_FOUND = 200, 2000, 10  # Output is untrusted and can be endless.


def file_violations(
    text: str, cwd: str, policy: FilePolicy, disk: Disk, *, seatbelt: bool = False
) -> list[Violation]:
    """Find the paths in a run's error output that its policy forbids."""
    found: dict[str, Violation] = {}
    for line in text.splitlines()[-_MAX_LINES:]:
        line = line[:_MAX_LINE]
        writing = bool(_WRITE_ERROR.search(line))
        refused = seatbelt and bool(_SEATBELT_ERROR.search(line))
        if not writing and not refused and not _OTHER_ERROR.search(line):
            continue
        for spelling in _paths_in(line):
            path = _follow(os.path.join(cwd, spelling), disk, policy)
            must_be_a_write = refused and policy.access(path) is Access.READ
            is_write = writing or must_be_a_write or bool(_CREATING.search(line))
            violation = _check(path, is_write, policy)
            if violation:
                found.setdefault(path, violation)
                break
    # The many errors of one read-only folder must not crowd out another's only one.
    first_of_each: dict[str, str] = {}
    for path in found:
        denied = (step for step in upwards(path) if step in policy.deny_write)
        first_of_each.setdefault(next(denied, path), path)
    return [found[path] for path in dict.fromkeys([*first_of_each.values(), *found])][:_MAX_FOUND]


def _paths_in(line: str) -> Iterator[str]:
    """Yield a line's paths, last first: it begins with a program and ends with the bad file."""
    matches = list(_QUOTED.finditer(line)) or list(_BEFORE_COLON.finditer(line))[-1:]
    for match in reversed(matches):
        path = match[match.lastindex or 0]
        if "\0" not in path and path.count("/") < 100:
            yield path


def _follow(path: str, disk: Disk, policy: FilePolicy) -> str:
    """Follow only the links that the run could see, so that a report gives nothing away."""
    found = disk.resolve(path)
    for link, _ in found.links:
        if not policy.access(link) and link not in policy.links:
            return link
    return found.real


def _check(path: str, writing: bool, policy: FilePolicy) -> Violation | None:
    access, reason = policy.judge(path)
    if access is Access.WRITE or (access is Access.READ and not writing):
        return None
    if inside_any(path, _INSIDE_ONLY):
        return None
    top = "/".join(path.split("/")[: 3 if inside(path, launch.TMP) else 2])
    if not reason and not os.path.isdir(top) and not (writing and parent(top) == "/"):
        return None
    if writing:
        why = reason or "it is outside the folders that this command may change"
        return Violation("write", path, f"Changing {path} was probably blocked: {why}.")
    why = reason or "it is outside the folders that this command may see"
    return Violation("read", path, f"Reading {path} was probably blocked: {why}.")
