"""Follows a bundler that watches. When it fails, the old bundle plays on as if all were well."""

import re

_MAX_LINES = 8
_FAILED = re.compile(r"\[!\] |ERROR in ")  # Rollup and webpack.
_ESBUILD_FAILED = re.compile(r"[✘X] \[ERROR\]")  # Vite prints this too, and never takes it back.
_TRIES_AGAIN = re.compile(
    r"^bundles |\[watch\] build started|compiled (successfully|with \d+ warn)"
)
_RUNNERS_TAG = re.compile(r"^\[(?!watch\]|!\])[\w: -]{1,30}\] ")  # As `concurrently` adds.


class CompileError:
    """The bundler's present error, if it has one."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._esbuild_watches = False

    @property
    def text(self) -> str:
        return "\n".join(self._lines)

    def hear(self, line: str) -> bool:
        """Take a line of output, and return whether it begins a new error."""
        line = _RUNNERS_TAG.sub("", line)
        self._esbuild_watches |= line.startswith("[watch]")
        if _TRIES_AGAIN.search(line):
            self._lines.clear()
        elif self._lines:
            self._lines += [line] * (len(self._lines) < _MAX_LINES)
        elif _FAILED.match(line) or (self._esbuild_watches and _ESBUILD_FAILED.match(line)):
            self._lines.append(line)
            return True
        return False
