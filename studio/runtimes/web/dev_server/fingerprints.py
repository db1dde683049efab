"""Tells whether a game's files have changed since a server started or a build ran."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from studio.runtimes.web.project import Project

_MAX_FILES = 50_000
_NOT_SOURCE = {"node_modules", ".git", ".yarn", ".parcel-cache", ".claude"}
_SET_UP = re.compile(
    r"package\.json|\.env[\w.-]*|\.babelrc|(?:.*\.config|[tj]sconfig|webpack|vite)[\w./-]*\.(?:[cm]?[jt]s|json)"
)
_NAMED = re.compile(r"(?:\bnode(?: +--?[\w=-]+)*|\s-c|\s--config)[ =]+[\"']?(?:\./)?([\w./-]+)")

Stamp = frozenset[tuple[str, int, int]]


def of_sources(folder: Path) -> Stamp:
    return frozenset(_files(folder, depth=100))


def of_set_up(folder: Path, project: Project) -> Stamp:
    """Fingerprint the files that a dev server reads once, as it starts."""
    named = _NAMED.findall(" ".join(project.scripts.values()))
    files = _files(folder / project.root, depth=1)
    return frozenset(
        each
        for each in files
        if each[0] in named or (_SET_UP.fullmatch(each[0]) and not each[0].startswith("src/"))
    )


def of_scripts(folder: Path, project: Project) -> str:
    """Fingerprint the scripts. Another game in the same place gets another value."""
    facts = (folder.stat().st_ino, sorted(project.scripts.items()))
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _files(folder: Path, depth: int) -> Iterator[tuple[str, int, int]]:
    ahead, count = [""], 0
    while ahead and count < _MAX_FILES:
        above = ahead.pop()
        with contextlib.suppress(OSError), os.scandir(folder / above) as entries:
            for entry in entries:
                count += 1
                if entry.name in _NOT_SOURCE:
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    facts = entry.stat(follow_symlinks=False)
                    yield above + entry.name, facts.st_size, facts.st_mtime_ns
                elif above.count("/") < depth:
                    ahead.append(f"{above}{entry.name}/")
