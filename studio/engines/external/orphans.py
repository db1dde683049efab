"""Finds what the commands of an agent have left running, however they detached it.

On Linux such a process becomes a child of its run's first process. Elsewhere none is found.
"""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

_VARIABLE = "PLAYPEN_AGENT_RUN"


class Orphans:
    """Those of the process that is started with `env`."""

    def __init__(self) -> None:
        self.env = {_VARIABLE: os.urandom(8).hex()}
        self._first_and_agent: tuple[int, int] | None = None

    def find(self) -> set[int]:
        if sys.platform == "linux" and not self._first_and_agent:
            self._first_and_agent = next(self._search(os.getpid()), None)
        if not self._first_and_agent:
            return set()
        first, agent = self._first_and_agent
        return set(_children(first)) - {agent}

    def _search(self, parent: int) -> Iterator[tuple[int, int]]:
        """Yield the topmost of the studio's own descendants that have `env`, after its parent."""
        mark = f"{_VARIABLE}={self.env[_VARIABLE]}".encode()
        for child in _children(parent):
            with contextlib.suppress(OSError):
                if mark in Path(f"/proc/{child}/environ").read_bytes():
                    yield parent, child
            yield from self._search(child)


def _children(pid: int) -> list[int]:
    found: list[int] = []
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):
                found += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_bytes().split())
    return found
