"""The tools that look over many files."""

import os
import re
from collections import deque
from collections.abc import Iterator

from .file_tools import FileToolContext, Result
from .text_file import ToolError, load

_NOT_ENTERED = {"node_modules", ".git", "__pycache__"}
_AROUND_A_MATCH = 100  # Characters; a minified file is one enormous line.


def list_files(context: FileToolContext, path: str) -> Result:
    lines = (_describe(name, entry) for name, entry in _walk(path))
    return {"text": _fill(lines, context.room, "List a folder") or "(The folder is empty.)"}


def search(context: FileToolContext, pattern: str, path: str) -> Result:
    try:
        expression = re.compile(f"{re.escape(pattern)}|(?:{pattern})", re.IGNORECASE)
    except (re.error, OverflowError):
        expression = re.compile(re.escape(pattern), re.IGNORECASE)
    is_file = os.path.isfile(path)
    names = [path] if is_file else (n for n, entry in _walk(path) if os.path.isfile(entry))
    lines = (line for name in names for line in _matches(name, expression))
    return {"text": _fill(lines, context.room, "Narrow the search") or "(Nothing matches.)"}


def _walk(top: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Walk breadth first, so that a list that is cut short still shows the game's shape."""
    folders = deque([top])
    while folders:
        folder = folders.popleft()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            if folder == top:
                raise
            continue
        for entry in entries:
            if entry.name == ".claude" and not _has_entries(entry.path):
                continue  # The sandbox's placeholder, which is not part of the game.
            if entry.is_dir(follow_symlinks=False) and entry.name not in _NOT_ENTERED:
                folders.append(entry.path)
            yield os.path.normpath(entry.path), entry


def _has_entries(folder: str) -> bool:
    try:
        return bool(os.listdir(folder))
    except OSError:
        return True


def _describe(name: str, entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        return f"{name} (a link)"
    return f"{name}/" if entry.is_dir() else f"{name} ({entry.stat().st_size} bytes)"


def _matches(name: str, expression: re.Pattern[str]) -> Iterator[str]:
    try:
        text = load(name).plain
    except (ToolError, OSError):
        return
    for number, line in enumerate(text.split("\n"), 1):
        if match := expression.search(line):
            start = max(0, match.start() - _AROUND_A_MATCH)
            yield f"{name}:{number}: {line[start : start + 3 * _AROUND_A_MATCH].strip()}"


def _fill(lines: Iterator[str], room: int, advice: str) -> str:
    """Join as many lines as fit in `room` characters, and say so if there are more."""
    kept = []
    for line in lines:
        room -= len(line) + 1
        if room < 0:
            kept.append(f"[There is more. {advice} to see the rest.]")
            break
        kept.append(line)
    return "\n".join(kept)
