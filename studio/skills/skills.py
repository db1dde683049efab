"""Skills: folders in the Agent Skills format, which the agent loads when it needs them."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path

from studio.base.config.config_files import ConfigError
from studio.base.errors import StudioError
from studio.files.visible_files import open_file
from studio.guard.profiles import Profile
from studio.skills import editing
from studio.skills.documents import Document, find, in_force, key_of
from studio.skills.drafting import draft_skill
from studio.skills.editing import SkillDraft
from studio.skills.locations import places, real_path, text_in

__all__ = ["Skill", "SkillDraft", "draft_skill", "list_skills", "load_skill", "save_skill"]

Skill = Document

_MAX_LISTED = 40  # Of a skill's further files, and of the folders that are searched for them.


def list_skills(profile: Profile, instead: Mapping[str, str] | None = None) -> list[Skill]:
    """List a profile's skills by name. One that cannot be read is left out.

    `instead` has a runtime's own text for shipped skills. An empty one hides the skill.
    """
    return list(_in_force(find("skills", places("skills", profile))[0], instead).values())


def load_skill(
    profile: Profile, name: str, file: str = "", instead: Mapping[str, str] | None = None
) -> str:
    """Read a skill's instructions, or one of its further files. Raises `no_skill`, `bad_skill`."""
    found, problems = find("skills", places("skills", profile))
    skills = _in_force(found, instead)
    if (skill := skills.get(key_of(name))) is None:
        if broken := [each for each in problems if each.name == key_of(name)]:
            raise StudioError(str(broken[-1]), code="bad_skill")
        raise StudioError(
            f"There is no skill {name[:80]!r}.",
            f"The skills are: {', '.join(skills) or 'none'}.",
            code="no_skill",
        )
    names = [each for each in file.replace("\\", "/").split("/") if each not in ("", ".")]
    if not names:
        return instructions(skill)
    try:
        folder = real_path(skill.path.parent, trusted=skill.source != "folder")
        with open_file(folder, names) as opened:
            return text_in(opened)
    except (OSError, ConfigError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise StudioError(f"{file[:200]!r} cannot be read: {why}.", code="bad_skill") from None


def instructions(skill: Skill) -> str:
    if files := _further_files(skill):
        return f"{skill.body}\n\nuse_skill can also load these files: {', '.join(files)}"
    return skill.body


def save_skill(draft: SkillDraft, *, profile: str | None = None, overwrite: bool = False) -> str:
    """Save a skill, as a shared one unless a profile is named, and return its name.

    Raises `skill_exists` and `bad_skill`.
    """
    return editing.save("skills", draft, profile=profile, overwrite=overwrite)


def _in_force(found: list[Skill], instead: Mapping[str, str] | None) -> dict[str, Skill]:
    texts = instead or {}
    fitted = (
        dataclasses.replace(each, body=texts.get(each.name, each.body))
        if each.source == "shipped"
        else each
        for each in found
    )
    return in_force(each for each in fitted if each.body)


def _further_files(skill: Skill) -> list[str]:
    top, files = skill.path.parent, []
    for _, (folder, folders, names) in zip(range(_MAX_LISTED), os.walk(top), strict=False):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        files += [path.relative_to(top).as_posix() for path in paths if path != skill.path]
    return [name.encode(errors="replace").decode() for name in files[:_MAX_LISTED]]
