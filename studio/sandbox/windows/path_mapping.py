r"""Where a Windows path lies inside WSL, and back. Does no I/O.

Invariants:
- A path that WSL cannot see has no translation; it is never passed on as it stands.
- `\\?\C:\a`, `c:/a` and `C:\a` are one path, as are `\\wsl$\Name\a` and `\\wsl.localhost\name\a`.
"""

import ntpath
import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Literal, NamedTuple

from ..policy.paths import inside, join

_VERBATIM = re.compile(r"\\\\[?.]\\(UNC\\)?", re.IGNORECASE)
_DRIVE = re.compile(r"([A-Za-z]):(\\.*)", re.DOTALL)
_DISTRIBUTION = re.compile(r"\\\\wsl(?:\$|\.localhost)\\([^\\]+)(.*)", re.IGNORECASE | re.DOTALL)

# Windows forbids these in a name, so WSL stores each as a private-use character.
_FORBIDDEN = [*range(1, 32), *b'"*:<>?\\|']
_TO_WINDOWS = {code: 0xF000 + code for code in _FORBIDDEN}
_TO_LINUX = {stored: code for code, stored in _TO_WINDOWS.items()}


class OutOfReach(Exception):
    """A Windows path that WSL cannot see."""

    def __init__(self, why: Literal["network", "drive", "distribution", "foreign"], name: str = ""):
        super().__init__(why, name)
        self.why, self.name = why, name


class WslPaths(NamedTuple):
    distribution: str
    drives: Mapping[str, str]
    """Each capital drive letter, and where that drive is mounted."""

    def to_linux(self, path: PureWindowsPath) -> str:
        """Translate a Windows path. Raises OutOfReach."""
        text = str(path)
        if verbatim := _VERBATIM.match(text):
            text = ("\\\\" if verbatim[1] else "") + text[verbatim.end() :]
        if found := _DRIVE.fullmatch(text):
            top = self.drives.get(found[1].upper())
            if top is None:
                raise OutOfReach("drive", found[1].upper())
        elif found := _DISTRIBUTION.fullmatch(text):
            if found[1].lower() != self.distribution.lower():
                raise OutOfReach("distribution", found[1])
            top = "/"
        else:
            raise OutOfReach("network" if text.startswith("\\\\") else "foreign")
        below = ntpath.normpath("\\" + found[2].lstrip("\\")).strip("\\")
        return join(top, below.replace("\\", "/").translate(_TO_LINUX)) if below else top

    def to_windows(self, path: str) -> PureWindowsPath:
        top, anchor = "/", f"\\\\wsl.localhost\\{self.distribution}"
        for letter, mount in self.drives.items():
            if inside(path, mount) and len(mount) > len(top):
                top, anchor = mount, f"{letter}:"
        below = path[len(top) :].strip("/").translate(_TO_WINDOWS)
        return PureWindowsPath(f"{anchor}\\{below}")

    def is_on_a_drive(self, path: str) -> bool:
        return any(inside(path, mount) for mount in self.drives.values())
