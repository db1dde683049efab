"""Decides what one run may do with a path. Does no I/O.

Invariants:
- Every path here is real: absolute, with no link and no `..` in it.
- A path that no rule opens is invisible.
- A deny beats every opening, however deep the opening lies.
- Only `exempt` lifts anything, and only the secrets at or above it.
"""

from dataclasses import dataclass, field
from enum import IntEnum

from .paths import Kind


class Access(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2


@dataclass
class FilePolicy:
    system: set[str] = field(default_factory=set)
    hidden: set[str] = field(default_factory=set)
    """Home folders and games: not part of the system, even if they lie in a system folder."""
    readable: set[str] = field(default_factory=set)
    writable: set[str] = field(default_factory=set)
    exempt: set[str] = field(default_factory=set)
    secrets: dict[str, str] = field(default_factory=dict)
    """Each path with its reason, as in the two below."""
    deny_read: dict[str, str] = field(default_factory=dict)
    deny_write: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    """What is on disk at each path that a rule names, but for secrets missing and out of sight."""
    links: dict[str, str] = field(default_factory=dict)
    """Links through which opened paths were named; those spellings must work inside too."""

    def access(self, path: str) -> Access:
        return self.judge(path)[0]

    def judge(self, path: str) -> tuple[Access, str | None]:
        """Return the access to a path, and the reason of the deny that limits it, if one does."""
        granted, read_only_because = Access.NONE, None
        exempt = hidden = False
        while True:
            exempt = exempt or path in self.exempt
            if path in self.deny_read:
                return Access.NONE, self.deny_read[path]
            if path in self.secrets and not exempt:
                return Access.NONE, self.secrets[path]
            if path in self.deny_write:
                read_only_because = self.deny_write[path]
            hidden = hidden or path in self.hidden
            if path in self.writable:
                granted = Access.WRITE
            elif not granted and (path in self.readable or (path in self.system and not hidden)):
                granted = Access.READ
            if path == "/":
                break
            path = path[: path.rfind("/")] or "/"
        if read_only_because and granted:
            return Access.READ, read_only_because
        return granted, None
