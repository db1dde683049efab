"""Reads the list of guardrails and the instructions of each."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from studio.base.config.config_files import ConfigError, read_text, read_toml
from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.resources import resource
from studio.files.names import windows_objection

Stage = Literal["input", "pre_tool", "post_tool", "output"]
Mode = Literal["transform", "evaluate", "reflect"]

VERSION = 1
INDEX = "guardrails.toml"
MAX_NAME = 60  # It is shown on one line of a chat.
MAX_INSTRUCTIONS = 20_000  # They are sent again with every judgement.
_WORDS = ("stages", "mode")


@dataclass(frozen=True)
class Guardrail:
    name: str
    order: int
    on: bool
    stages: tuple[Stage, ...]
    mode: Mode
    instructions: str
    file: str = ""


class _Entry(Struct, forbid_unknown_fields=True):
    name: str
    order: int
    on: bool
    stages: tuple[Stage, ...]
    mode: Mode
    file: str = ""


class _Index(Struct, forbid_unknown_fields=True):
    version: Literal[1] = 1
    guardrails: list[_Entry] = []


def own_folder() -> Path:
    return config_file("guardrails")


def folder_in_use() -> Path:
    """Return the creator's folder, or the shipped one until the creator has a list."""
    folder = own_folder()
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not folder.is_symlink():
            return resource("guardrails")
        raise _bad(folder, f"it cannot be opened ({error.strerror})") from None
    # A list that was lost or saved under another name must not switch every guardrail off.
    if any(re.search(r"(?i)^[^.].*\.(md|toml)\b", name) for name in names):
        return folder
    return resource("guardrails")


def shipped_guardrails() -> tuple[Guardrail, ...]:
    return _read(resource("guardrails", INDEX))


def read_guardrails() -> tuple[Guardrail, ...]:
    """Read every guardrail, on or off, in order. Raises StudioError."""
    return _read(found_in(folder_in_use(), INDEX))


def _read(index: Path) -> tuple[Guardrail, ...]:
    try:
        guardrails = [_with_instructions(entry, index.parent) for entry in _entries(index)]
        check(guardrails)
    except FileNotFoundError:
        raise _bad(index, "that file is missing, though its folder is in use") from None
    except OSError as error:
        raise _bad(index, f"it cannot be read ({error.strerror})") from None
    except ConfigError as mistake:
        raise _bad(index, str(mistake)) from None
    return tuple(sorted(guardrails, key=lambda each: each.order))


def check(guardrails: Sequence[Guardrail]) -> None:
    """Raise ConfigError if a guardrail is incomplete, too long, or clashes with another."""
    owners: dict[tuple[str, str], str] = {}
    for each in guardrails:
        name = f"“{each.name[:MAX_NAME]}”"
        if not each.name:
            raise ConfigError(f"the guardrail with order {each.order} has no name")
        if len(each.name) > MAX_NAME or len(each.name.splitlines()) > 1:
            raise ConfigError(f"the name {name} must be one line of at most {MAX_NAME} characters")
        if not each.stages:
            raise ConfigError(f"{name} has no stage, so it would check nothing")
        if not each.instructions:
            raise ConfigError(f"{name} has no instructions: {each.file} is empty")
        if len(each.instructions) > MAX_INSTRUCTIONS:
            raise ConfigError(
                f"the instructions of {name} are over {MAX_INSTRUCTIONS:,} characters"
            )
        for what, value in (("name", each.name), ("order", str(each.order)), ("file", each.file)):
            if other := owners.get((what, folded(value))):
                raise ConfigError(f"{other} and {name} have the same {what}, {value}")
            owners[what, folded(value)] = name


def folded(name: str) -> str:
    """Normalise a name's case, spaces and Unicode form, for comparing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def file_for(name: str) -> str:
    """Return the name of the instructions' file for an entry that gives none."""
    return "-".join(re.findall(r"\w+", folded(name)) or ["guardrail"]) + ".md"


def found_in(folder: Path, name: str) -> Path:
    """Find a file in a folder in any letter case, as macOS and Windows do."""
    if os.path.lexists(folder / name):
        return folder / name
    alike = [path for path in folder.iterdir() if folded(path.name) == folded(name)]
    return alike[0] if len(alike) == 1 else folder / name


def _entries(index: Path) -> list[_Entry]:
    if not read_text(index).strip():
        raise ConfigError("it is empty")
    try:
        return read_toml(index, _Index, VERSION, _WORDS).guardrails
    except ConfigError as mistake:
        tables = read_toml(index, dict[str, Any], VERSION, _WORDS).get("guardrails")
        for table in tables if isinstance(tables, list) else ():
            try:
                msgspec.convert(table, _Entry, strict=False)
            except msgspec.ValidationError as error:
                name = table.get("name") if isinstance(table, dict) else None
                # The mistake may be outside the list, in a file whose entry is bad as well.
                if name and str(error).partition(" - at")[0].split()[-1] in str(mistake):
                    raise ConfigError(f"in “{str(name)[:MAX_NAME]}”, {mistake}") from None
                break
        raise


def _with_instructions(entry: _Entry, folder: Path) -> Guardrail:
    file = entry.file or file_for(entry.name)
    whose = f"the file {file} of “{entry.name[:MAX_NAME]}”"
    if entry.file and (windows_objection(file) or not file.lower().endswith(".md")):
        raise ConfigError(f"{whose} must be a .md file in the same folder")
    try:
        instructions = read_text(found_in(folder, file)).replace("\xa0", " ").strip()
    except FileNotFoundError:
        raise ConfigError(f"{whose} is missing") from None
    except OSError as error:
        raise ConfigError(f"{whose} cannot be read ({error.strerror})") from None
    except ConfigError as mistake:
        raise ConfigError(f"{whose} cannot be read, as {mistake}") from None
    if "\0" in instructions:
        raise ConfigError(f"{whose} is not saved as UTF-8")
    stages = tuple(dict.fromkeys(entry.stages))
    return Guardrail(entry.name, entry.order, entry.on, stages, entry.mode, instructions, file)


def _bad(path: Path, fault: str) -> StudioError:
    return StudioError(
        f"The guardrails in {path} cannot be used: {fault}.",
        "Correct that, then try again.",
        code="bad_guardrails",
    )
