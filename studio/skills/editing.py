"""Saves and deletes the creator's skills and prompt templates."""

import os
import shutil
from typing import NamedTuple

from studio.base.config.config_files import ConfigError, write_whole
from studio.base.error_codes import ErrorCode
from studio.base.errors import StudioError
from studio.files.names import windows_objection
from studio.skills import front_matter
from studio.skills.documents import SKILL_FILE, Document, check, find, key_of
from studio.skills.locations import MAX_BYTES, Kind, SkillFolder, own_folder, read_file


class SkillDraft(NamedTuple):
    name: str
    description: str
    body: str


def save(kind: Kind, draft: SkillDraft, *, profile: str | None, overwrite: bool) -> str:
    """Save a draft and return its name as saved. Other front matter and further files stay."""
    name, description = key_of(draft.name), " ".join(draft.description.split())
    folder, noun = own_folder(kind, profile), kind.removesuffix("s")
    found, problems = find(kind, [SkillFolder("shared", folder)])
    paths = {each.name: each.path for each in found}
    path = paths.get(name) or folder / (
        f"{name}/{SKILL_FILE}" if kind == "skills" else f"{name}.md"
    )
    try:
        check(name, description, draft.body)
        if windows_objection(name):
            raise ConfigError("Windows keeps that name for itself")
        if broken := [each for each in problems if each.name == name]:
            raise ConfigError(str(broken[0]).removesuffix("."))
        if (exists := os.path.lexists(path)) and not overwrite:
            raise StudioError(
                f"There is already a {noun} called “{name}”.",
                "Choose another name, or replace it.",
                code="skill_exists" if kind == "skills" else "command_exists",
            )
        fields = ({"name": name} if kind == "skills" else {}) | {"description": description}
        old = read_file(path, trusted=True) if exists else ""
        data = front_matter.rewritten(old, fields, draft.body).encode(errors="replace")
        if len(data) > MAX_BYTES or b"\0" in data:
            raise ConfigError(f"it must be text of up to {MAX_BYTES // 1024} KiB")
    except (OSError, ConfigError) as error:
        code: ErrorCode = "bad_skill" if kind == "skills" else "bad_command"
        raise StudioError(f"That was not saved: {error}.", code=code) from None
    write_whole(path, data)
    return name


def is_editable(document: Document) -> bool:
    return document.source in ("shared", "profile")


def delete(kind: Kind, document: Document) -> None:
    """Delete a document; a skill goes with its further files. Of a link, only the link goes."""
    if not is_editable(document):
        raise StudioError(f"“{document.name}” is not in a folder that the studio changes.")
    path = document.path.parent if kind == "skills" else document.path
    try:
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        else:
            shutil.rmtree(path)
    except OSError as error:
        raise StudioError(
            f"{path} could not be deleted: {error.strerror}.",
            "Check that you may write there.",
            code="storage_failed",
        ) from None
