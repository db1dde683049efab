"""The Linux in WSL, as the studio's callers need to know it."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import NamedTuple

from ..policy.paths import StrPath
from ..results import Violation
from . import machine, problems
from .path_mapping import OutOfReach, WslPaths


class Distribution(NamedTuple):
    layout: WslPaths
    python: str
    path: Sequence[str]
    """Its PATH for toolchains, with no Windows folder in it."""
    programs: Mapping[str, Sequence[str]]
    """For Node and each package manager: where it is on that PATH, and where that leads."""
    data: str
    """The studio's data folder in it."""

    def inside(self, path: StrPath) -> str:
        """Translate a host path to Linux's. Raises SetupProblem for one that WSL cannot see."""
        try:
            return self.layout.to_linux(machine.as_windows(machine.true_spelling(os.fspath(path))))
        except OutOfReach as error:
            raise problems.out_of_reach(os.fspath(path), error, self.layout.distribution) from None

    def outside(self, path: str) -> str:
        """Translate a path of Linux's to the host's."""
        return machine.as_native(self.layout.to_windows(path))

    def setting_outside(self, text: str) -> str:
        """Translate a path in a setting to the host's.

        npm in Linux takes a Windows path there for a relative one, and puts / first.
        """
        if written := re.fullmatch(r"/?([A-Za-z]:[\\/].*)", text):
            return machine.as_native(PureWindowsPath(written[1]))
        return self.outside(text)

    def violation(self, found: Violation) -> Violation:
        """Rewrite a violation with the host's paths."""
        if not found.target.startswith("/"):
            return found
        target = self.outside(found.target)
        pieces = (self.reworded(self.layout, each) for each in found.detail.split(found.target))
        return replace(found, target=target, detail=target.join(pieces))

    @staticmethod
    def reworded(layout: WslPaths, text: str) -> str:
        """Rewrite the paths on drives in a sentence as the creator knows them."""
        for mount in layout.drives.values():
            text = re.sub(
                # A name with a space is taken whole if the path goes on after it.
                rf"(?<![\w/]){re.escape(mount)}(?:/[^/:,]+(?=/)(?<! ))*(?:/[^/\s:,]*)?(?!\w)",
                lambda path: machine.as_native(layout.to_windows(path[0])),
                text,
            )
        return text
