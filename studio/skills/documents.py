"""Finds skills and prompt templates. Both are Markdown with front matter."""

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from studio.base.config.config_files import ConfigError
from studio.skills import front_matter
from studio.skills.locations import Kind, SkillFolder, SkillProblem, entries, problem, read_file

SKILL_FILE = "SKILL.md"
MAX_DESCRIPTION = 1024  # This and the rule for names are those of the Agent Skills format.
_NAME = re.compile(r"(?=.{1,64}\Z)[^\W_]+(-[^\W_]+)*")
_FIRST_LINE = 80


@dataclass(frozen=True)
class Document:
    """A skill or a prompt template."""

    name: str
    description: str
    source: str
    """Shipped, shared, profile or folder, in lower case."""
    body: str
    path: Path


def key_of(name: str) -> str:
    """Reduce a name to a form that is the same for every spelling of it."""
    return re.sub(r"[\s_]+", "-", unicodedata.normalize("NFC", name.strip().lower()))


def check(name: str, description: str, body: str) -> None:
    """Raise ConfigError unless these parts make a valid document."""
    if not _NAME.fullmatch(name):
        raise ConfigError("a name has up to 64 letters, digits and single dashes")
    if not 0 < len(description) <= MAX_DESCRIPTION:
        raise ConfigError(f"it needs a description, of up to {MAX_DESCRIPTION:,} characters")
    if not body.strip():
        raise ConfigError("it has no instructions")


def find(kind: Kind, places: Iterable[SkillFolder]) -> tuple[list[Document], list[SkillProblem]]:
    """Read every document in these folders, also where a later one has the same name."""
    found: list[Document] = []
    problems: list[SkillProblem] = []
    for place in places:
        for entry in entries(place, problems):
            is_skill = kind == "skills"
            if not (os.path.isdir(entry) if is_skill else entry.suffix.lower() == ".md"):
                continue
            name, path = key_of(entry.name if is_skill else entry.stem), entry
            try:
                path = _skill_file(entry) if is_skill else entry
                found.append(_read(kind, name, path, place.source))
            except (OSError, ConfigError) as error:
                problems.append(problem(name, path, error))
    return found, problems


def in_force(documents: Iterable[Document]) -> dict[str, Document]:
    """Keep the last document of each name, sorted by name."""
    return dict(sorted({each.name: each for each in documents}.items()))


def _skill_file(folder: Path) -> Path:
    spellings = [name for name in os.listdir(folder) if name.lower() == SKILL_FILE.lower()]
    if not spellings:
        raise ConfigError(f"it has no {SKILL_FILE}")
    return folder / min(spellings)


def _read(kind: Kind, name: str, path: Path, source: str) -> Document:
    fields, body = front_matter.parse(read_file(path, trusted=source != "folder"))
    description = fields.get("description", "")
    if kind == "commands":
        description = description or body.partition("\n")[0].lstrip("# ")[:_FIRST_LINE] or name
    elif key_of(fields.get("name", name)) != name:
        raise ConfigError(f"its name, {fields['name'][:80]!r}, is not that of its folder")
    check(name, description, body)
    return Document(name, description, source, body, path)
