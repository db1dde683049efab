"""Reads a script, and tells what language it is in."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from studio.base.config.config_files import ConfigError, read_text
from studio.hooks.index import unusable

MAX_SCRIPT_BYTES = 100_000  # It travels in one variable, and those hold 128 KiB.

Language = Literal["sh", "bash", "node", "python"]
ENDINGS: dict[str, Language] = {
    ".sh": "sh",
    ".bash": "bash",
    ".js": "node",
    ".cjs": "node",
    ".mjs": "node",
    ".py": "python",
}
_PROGRAMS: dict[str, Language] = {
    "sh": "sh",
    "dash": "sh",
    "bash": "bash",
    "node": "node",
    "nodejs": "node",
    "python": "python",
}
_FIRST_LINE = re.compile(r"#![ \t]*(?:(?:\S*/)?env[ \t]+(?:-S[ \t]*)?)?(?:\S*/)?(\S*)(.*)")


class ScriptSource(NamedTuple):
    text: str
    language: Language
    options: tuple[str, ...]
    """From a shell's first line, such as -eu."""


def read_source(path: Path) -> ScriptSource:
    """Read a script, or raise StudioError."""
    try:
        return source_of(path.name, read_text(path))
    except OSError as error:
        raise unusable(path, error.strerror) from None
    except ConfigError as mistake:
        raise unusable(path, mistake) from None


def source_of(name: str, text: str) -> ScriptSource:
    """Check a script and find its language, by its first line or its name. Raise ConfigError."""
    if len(text.encode()) > MAX_SCRIPT_BYTES:
        raise ConfigError(f"a script holds at most {MAX_SCRIPT_BYTES:,} bytes")
    if "\0" in text:
        raise ConfigError("it is not saved as UTF-8 text")
    if not text.strip():
        raise ConfigError("it is empty")
    if first := _FIRST_LINE.match(text):
        language = _PROGRAMS.get(first[1].lower().rstrip("0123456789."))
        if language is None:
            raise ConfigError(
                f"its first line names “{first[1][:40]}”, not sh, bash, node or python"
            )
        return ScriptSource(text, language, tuple(first[2].split()))
    if language := ENDINGS.get(Path(name).suffix.lower()):
        return ScriptSource(text, language, ())
    raise ConfigError("its name must end in .sh, .js or .py, or its first line be like #!/bin/sh")
