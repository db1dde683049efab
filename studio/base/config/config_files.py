"""Reads the TOML files that a person may edit, however their editor saved them."""

import os
import re
import stat
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from studio.base.errors import StudioError
from studio.base.temp_files import draft_in
from studio.base.text import decode_text, with_unix_line_ends

T = TypeVar("T")

MAX_BYTES = 1 << 20


class ConfigError(ValueError):
    """What is wrong in a file and, where that is known, on which line."""


def read_text(path: Path) -> str:
    """Read a small text file, with Unix line ends. Raises OSError and ConfigError."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise ConfigError("it is not an ordinary file")
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ConfigError("it is larger than 1 MiB")
    return with_unix_line_ends(decoded(data))


def decoded(data: bytes) -> str:
    """Decode text strictly, keeping its line ends. Raises ConfigError, which names the line."""
    try:
        return decode_text(data, "strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"it is not saved as UTF-8 (at line {line})") from None


def read_toml(path: Path, kind: type[T], version: int, words: Collection[str] = ()) -> T:
    """Read a TOML file into a struct.

    Keys count in any letter case, as do the values of the keys in `words`.

    Raises OSError, ConfigError, and StudioError for a file from a newer version.
    """
    # The final line end makes an error in the last line name that line.
    text = read_text(path).replace("\xa0", " ") + "\n"
    try:
        table = _tidied(tomllib.loads(text), words)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        last = f"at line {len(text.rstrip().splitlines())}"
        raise ConfigError(str(error).replace("at end of document", last)) from None
    found = table.get("version")
    if isinstance(found, int) and found > version:
        raise StudioError(
            f"{path} was written by a newer Playpen Studio, and has been left as it is.",
            "Update Playpen Studio.",
            code="data_too_new",
        )
    try:
        return msgspec.convert(table, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ConfigError(_placed(str(error), text)) from None


def write_toml(path: Path, content: msgspec.Struct) -> None:
    """Replace a file with a struct's fields as TOML. Raises StudioError."""
    import tomlkit  # Late: it is slow to load, and most starts save nothing.

    write_whole(path, tomlkit.dumps(msgspec.to_builtins(content)).encode())


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file in one step. Raises StudioError.

    A link is written through, since dotfile managers make them.
    """
    real = path.resolve()
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with draft_in(real.parent) as temporary:
            with open(temporary, "wb", opener=lambda name, how: os.open(name, how, 0o600)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(real)
    except OSError as error:
        raise StudioError(
            f"{real} could not be saved: {error.strerror}.",
            "Check that its disk has room and that you may write there.",
            code="storage_failed",
        ) from None


def _tidied(value: Any, words: Collection[str], key: str = "") -> Any:
    """Put keys and the values of `words` in lower case, and strip every string."""
    if isinstance(value, dict):
        names = [name.lower() for name in value]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ConfigError(f"`{twice}` is there twice, in different letter case")
        return {name.lower(): _tidied(each, words, name.lower()) for name, each in value.items()}
    if isinstance(value, list):
        return [_tidied(each, words, key) for each in value]
    if isinstance(value, str):
        return value.strip().lower() if key in words else value.strip()
    return value


def _placed(complaint: str, text: str) -> str:
    """Reword msgspec's complaint, with a line in place of a path like `$.models[1].provider`."""
    what, _, place = complaint.partition(" - at `$")
    steps = re.findall(r"\.([\w-]+)(?:\[(\d+)\])?", place)
    if unknown := re.search(r"unknown field `(.*)`", what):
        steps.append((unknown[1], ""))
    lines, at, found = text.split("\n"), 0, False
    for name, index in steps:
        word = rf"[\"']?{re.escape(name)}[\"']?"
        pattern = re.compile(rf"(?i)^\s*\[\[?\s*{word}\s*[\].]|(^|[{{,])\s*{word}\s*[=.]")
        hits = [number for number in range(at, len(lines)) if pattern.search(lines[number])]
        if hits:
            at, found = hits[min(int(index or 0), len(hits) - 1)], True
    what = what.replace("Object contains unknown field", "there is no setting")
    what = what.replace("Object missing required field", "an entry lacks")
    what = what.replace("Invalid enum value", "there is no choice")
    return f"{what} (at line {at + 1})" if found else what
