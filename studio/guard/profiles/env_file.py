"""A profile's own `.env`.

- Nothing is read from this process's environment, and nothing is put into it.
- No error repeats a value.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from studio.base.config.config_files import ConfigError, read_text
from studio.guard.profiles import folders
from studio.guard.profiles.profile import Profile
from studio.guard.profiles.variables import objection_to

if TYPE_CHECKING:
    from dotenv.parser import Binding

_MAX_BYTES = 64 * 1024  # Every command carries all of it.
# The space before an entry, the entry up to its value, and what follows the value.
_ENTRY = re.compile(
    r"""(\s*)([^=]*=(?:[ \t]*(?![ \t#]))?)"""
    r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|.*?(?=\s+#|\s*\Z))(.*)""",
    re.DOTALL,
)


def profile_environment(profile: Profile) -> dict[str, str]:
    """Read a profile's variables, which are none without a file. Raises `bad_profile`."""
    path = env_path(profile.name)
    try:
        return variables_in(env_text(path), profile)
    except (OSError, ConfigError) as error:
        raise folders.unreadable(path, error) from None


def env_path(name: str) -> Path:
    return folders.folder_of(name) / ".env"


def env_text(path: Path) -> str:
    return read_text(path) if folders.is_there(path) else ""


def variables_in(text: str, profile: Profile) -> dict[str, str]:
    """Parse and check the text of a profile's `.env`. Raises ConfigError."""
    if len(text.encode(errors="replace")) > _MAX_BYTES:
        raise ConfigError("it is larger than 64 KiB")
    granted = {grant.name for grant in profile.grants}
    found: dict[str, str] = {}
    for line, binding in _numbered(text):
        name, value = binding.key, binding.value
        if name is None and not binding.error:
            continue
        if name is None or value is None or "\0" in value:
            raise ConfigError(f"a line is not of the form NAME=value (at line {line})")
        if objection := objection_to(name):
            raise ConfigError(f"{objection} (at line {line})")
        if name in found or name in granted:
            clash = "set twice" if name in found else "also a grant"
            raise ConfigError(f"{name} is {clash} (at line {line})")
        if re.match(r"[^=]*=\s*[“”‘’„]", binding.original.string):
            raise ConfigError(f'{name} has curly quotes; use straight ones, " (at line {line})')
        found[name] = value
    return found


def changed_text(text: str, changes: Mapping[str, str | None]) -> str:
    """Apply changes to a `.env` text. None removes a variable; all other lines stay."""
    left, parts = dict(changes), []
    for _, binding in _numbered(text):
        source = binding.original.string
        if binding.key in left and (entry := _ENTRY.fullmatch(source)):
            value = left.pop(binding.key)
            blank, start, rest = entry.groups()
            rest = f" {rest}" if rest.startswith("#") else rest
            source = blank if value is None else f"{blank}{start}{_quoted(value)}{rest}"
        parts.append(source)
    kept = "".join(parts)
    if kept and not kept.endswith("\n"):
        kept += "\n"
    added = (f"{name}={_quoted(value)}\n" for name, value in left.items() if value is not None)
    return kept + "".join(added)


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w./:@,+-]+", value):
        return value
    escaped = re.sub(r'[\\"]', r"\\\g<0>", value).replace("\n", "\\n").replace("\r", "\\r")
    return f'"{escaped}"'


def _numbered(text: str) -> Iterator[tuple[int, Binding]]:
    """Yield each entry with its line. The parser counts from the blank lines before it."""
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text)):
        source, line = binding.original
        yield line + source.count("\n", 0, len(source) - len(source.lstrip())), binding
