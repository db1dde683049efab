"""Slash commands: prompt templates, and skills called by name."""

import difflib
import re
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.guard.profiles import Profile
from studio.skills.documents import find, in_force, key_of
from studio.skills.locations import places
from studio.skills.skills import instructions, list_skills

_CALL = re.compile(r"\s*/([\w-]{1,64})(?:\s(.*))?", re.DOTALL)
_SLOT = "$ARGUMENTS"
_NEAR = 0.75  # One wrong letter in four.
_MAX_CHARACTERS = 500_000  # A template that has many slots multiplies its arguments.


class SlashCommand(NamedTuple):
    name: str
    """The name without its slash."""
    description: str


def slash_commands(profile: Profile) -> list[SlashCommand]:
    """List the commands by name. A template hides a skill of the same name."""
    templates = find("commands", places("commands", profile))[0]
    found = in_force([*list_skills(profile), *templates])
    return [SlashCommand(each.name, each.description) for each in found.values()]


def expand(text: str, profile: Profile) -> str:
    """Expand a slash command into what the agent is sent, or return "" if the text is none.

    Raises `no_command` and `bad_command`.
    """
    if not (call := _CALL.fullmatch(text)):
        return ""
    name, arguments = key_of(call[1]), (call[2] or "").strip()
    (templates, broken), (skills, more) = (
        find(kind, places(kind, profile)) for kind in ("commands", "skills")
    )
    known = in_force([*skills, *templates])
    if problems := [each for each in broken if each.name == name]:
        raise StudioError(str(problems[-1]), "Correct it and try again.", code="bad_command")
    if found := known.get(name):
        if found in templates:
            return _filled(found.body, arguments)
        ending = "" if arguments or _SLOT in found.body else "\n\nApply it to this game."
        return _filled(f"Use this skill, “{name}”:\n\n{instructions(found)}{ending}", arguments)
    if problems := [each for each in more if each.name == name]:
        raise StudioError(str(problems[-1]), "Correct it and try again.", code="bad_command")
    swapped = [each for each in known if sorted(each) == sorted(name)]
    if near := difflib.get_close_matches(name, known, 1, _NEAR) or swapped:
        raise StudioError(
            f"There is no command /{name}.", f"Did you mean /{near[0]}?", code="no_command"
        )
    return ""


def _filled(template: str, arguments: str) -> str:
    if template.count(_SLOT) * len(arguments) > _MAX_CHARACTERS:
        raise StudioError(
            f"That command would make a message of over {_MAX_CHARACTERS:,} characters.",
            "Give it less text.",
            code="too_long",
        )
    if _SLOT not in template:
        return f"{template}\n\n{arguments}".strip()
    if filled := template.replace(_SLOT, arguments).strip():
        return filled
    raise StudioError("That command needs some words after its name.", code="bad_command")
