"""Turns what a game's scripts print into plain lines, and picks those that explain a failure."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from studio.base.text import without_escapes
from studio.sandbox.host.guest_paths import path_inside

MAX_LINE = 300
_KEPT, _SHOWN = 400, 20

_CLOCK = re.compile(r"^\[?\d{1,2}:\d\d:\d\d(\s[AP]M)?\]? ")  # Or the same error would never recur.
# Frames inside tools, also when they are wrapped, and the package manager's own remarks.
_NOISE = re.compile(
    r"\s+at (?:.*(?:node_modules|node:)|(?:async |new )?[\w$.<>]+$)|\s*\((?:node_modules/|node:)"
    r"|npm (?:ERR!|error|notice|warn)|Node\.js v|> \S+@\S+ |yarn run v|info Visit|.*ELIFECYCLE"
)
_ERROR = re.compile(r"\berror\b|\wError\b", re.IGNORECASE)


class ScriptOutput:
    """Collects a script's output. Paths lose the game's own folder, and blank lines go."""

    def __init__(self, tops: Sequence[Path], on_line: Callable[[str], None]) -> None:
        spellings = "|".join(re.escape(path_inside(top)) for top in tops)
        self._top = re.compile(f"(?:file://)?(?:{spellings})(/?)")
        self._on_line = on_line
        self._unfinished = {"stdout": "", "stderr": ""}
        self.kept: deque[str] = deque(maxlen=_KEPT)

    def feed(self, stream: str, text: str) -> None:
        *lines, rest = re.split(r"[\r\n]", self._unfinished[stream] + text)
        self._unfinished[stream] = rest[: 10 * MAX_LINE]
        for raw in lines:
            plain = _CLOCK.sub("", without_escapes(raw[: 10 * MAX_LINE]))
            line = self._top.sub(lambda top: "" if top[1] else ".", plain)[:MAX_LINE].rstrip()
            if line:
                self.kept.append(line)
                self._on_line(line)

    def finish(self) -> None:
        for stream in self._unfinished:
            self.feed(stream, "\n")

    def has_error(self) -> bool:
        return any(map(_ERROR.search, self.kept))

    def relevant(self) -> str:
        """Return the last lines, or those from the first error on if the end would miss it."""
        lines = [line for line in self.kept if not _NOISE.match(line)] or list(self.kept)
        first = next((n for n, line in enumerate(lines) if _ERROR.search(line)), len(lines))
        start = max(min(first - 3, len(lines) - _SHOWN), 0)
        if len(lines) - start <= _SHOWN + 4:
            return "\n".join(lines[start:])
        return "\n".join([*lines[start : start + _SHOWN], "…", *lines[-3:]])
