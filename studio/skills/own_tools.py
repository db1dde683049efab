"""The tools that the agent writes for itself: `agent-tools/NAME.json` in the game.

Invariants:
- A manifest is untrusted. It is opened as any file of a game is, and never where reading is denied.
- It gives a command line and nothing more. It cannot open a site, a folder or the sandbox.
- The schema that a model sees is rebuilt from checked parts, so no manifest can break a request.
"""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from studio.base.config.config_files import ConfigError
from studio.base.paths import OWN_TOOLS
from studio.base.records.conversation import ToolSpec
from studio.base.tool_names import TOOL_NAMES
from studio.files.folder import entered
from studio.files.visible_files import open_file
from studio.games.access.restrictions import Restrictions
from studio.skills.locations import text_in

MAX_TOOLS = 16  # Each goes with every request to the model.

_MAX_ENTRIES = 200  # Of the folder, which is listed before every turn.
_MAX_BYTES = 8 * 1024
_NAME = r"[a-z][a-z0-9_]{0,39}"
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}

_Words = Annotated[str, Meta(max_length=300)]


class Argument(Struct, forbid_unknown_fields=True):
    type: Literal["string", "integer", "number", "boolean"]
    description: _Words = ""
    choices: list[str] = []
    many: bool = False
    optional: bool = False


class ToolManifest(Struct, forbid_unknown_fields=True):
    description: Annotated[str, Meta(min_length=1, max_length=300)]
    command: Annotated[str, Meta(min_length=1, max_length=1000)]
    arguments: Annotated[dict[str, Argument], Meta(max_length=12)] = {}
    seconds: Annotated[int, Meta(ge=1, le=600)] = 120
    version: Literal[1] = 1

    def spec(self, name: str) -> ToolSpec:
        """Describe the tool for a model."""
        properties = {}
        for key, argument in self.arguments.items():
            schema: dict[str, Any] = {"type": argument.type}
            schema |= {"enum": argument.choices} if argument.choices else {}
            schema = {"type": "array", "items": schema} if argument.many else schema
            about = {"description": argument.description} if argument.description else {}
            properties[key] = schema | about
        required = [key for key, argument in self.arguments.items() if not argument.optional]
        parameters = {"type": "object", "properties": properties, "required": required}
        return ToolSpec(name, f"A script in the game, which says: {self.description}", parameters)

    def checker(self) -> type[Struct]:
        """Build a struct type that validates a call's arguments."""
        fields: list[Any] = []
        for key, argument in self.arguments.items():
            one: Any = _TYPES[argument.type]
            one = Literal[tuple(argument.choices)] if argument.choices else one
            default = [msgspec.UNSET] if argument.optional else []
            fields.append((key, list[one] if argument.many else one, *default))
        return msgspec.defstruct("Own", fields, kw_only=True, forbid_unknown_fields=True)


def own_tools(game: Path, restrictions: Restrictions) -> list[ToolSpec]:
    """List the game's tools. One that cannot be read is left out; calling it says why."""
    specs: list[ToolSpec] = []
    for name in _manifests(game):
        try:
            if len(specs) < MAX_TOOLS and (manifest := own_tool(game, restrictions, name)):
                specs.append(manifest.spec(name))
        except ConfigError:
            continue
    return specs


def own_tool(game: Path, restrictions: Restrictions, name: str) -> ToolManifest | None:
    """Read a tool's manifest as it is now, or return None if there is none. Raises ConfigError."""
    if (file := _manifests(game).get(name)) is None:
        return None
    root = Path(os.path.realpath(game))
    try:
        if restrictions.hides(root / OWN_TOOLS / file):
            raise ConfigError("the creator does not allow it to be read")
        with open_file(root, [OWN_TOOLS, file]) as opened:
            manifest = msgspec.convert(json.loads(text_in(opened, _MAX_BYTES)), ToolManifest)
        msgspec.json.encode(manifest)  # Refuses half a surrogate pair.
        _check(manifest)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise ConfigError(f"{OWN_TOOLS}/{file} cannot be used: {why}.") from None
    return manifest


def _check(manifest: ToolManifest) -> None:
    if not manifest.command.strip() or "\0" in manifest.command:
        raise ConfigError("`command` must be a shell command")
    for key, argument in manifest.arguments.items():
        if not re.fullmatch(_NAME, key, re.IGNORECASE | re.ASCII):
            raise ConfigError("an argument's name has only letters, digits and underscores")
        if argument.choices and argument.type != "string":
            raise ConfigError(f"`{key}` has choices, so it must be a string")


def _manifests(game: Path) -> dict[str, str]:
    """Map each tool's name to the name of its file."""
    try:
        with entered(Path(os.path.realpath(game)), OWN_TOOLS) as folder:
            files = sorted(name for name, _ in folder.first_entries(_MAX_ENTRIES))
    except OSError:
        return {}
    found = ((re.fullmatch(rf"({_NAME})\.json", file.lower()), file) for file in files)
    return {name[1]: file for name, file in found if name and name[1] not in TOOL_NAMES}
