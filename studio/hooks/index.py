"""The lists of hooks and handlers: one that is shared, and one for each profile."""

import difflib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec

from studio.base.config.config_files import ConfigError, read_toml
from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.tool_names import TOOL_NAMES
from studio.files.names import windows_objection
from studio.guard.profiles import profile_names
from studio.guard.profiles.folders import folder_of

VERSION = 1
MAX_ENTRIES = 50  # In one list. Each is a process for every step that it covers.
MAX_SECONDS = 600
ANYONE = "*"

HookKind = Literal["turn-start", "turn-end", "tool-start", "tool-end"]
HandlerKind = Literal["transform", "inbound", "outbound"]
Kind = Literal[HookKind, HandlerKind]
HOOK_KINDS: tuple[Kind, ...] = get_args(HookKind)
HANDLER_KINDS: tuple[Kind, ...] = get_args(HandlerKind)
TOOL_KINDS: tuple[Kind, ...] = ("tool-start", "tool-end")


class HookEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Kind
    file: str
    on: bool = True
    timeout: Annotated[float, msgspec.Meta(gt=0, le=MAX_SECONDS)] = 10
    tools: tuple[str, ...] = ()
    """Every tool, if empty."""
    identity: str = ANYONE


class _Index(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1] = 1
    scripts: Annotated[list[HookEntry], msgspec.Meta(max_length=MAX_ENTRIES)] = []


@dataclass(frozen=True)
class HookScript:
    entry: HookEntry
    profile: str | None
    """None if it is shared."""

    @property
    def path(self) -> Path:
        return index_path(self.profile).with_name(self.entry.file)

    def __str__(self) -> str:
        noun = "hook" if self.entry.kind in HOOK_KINDS else "handler"
        return f"{self.entry.kind} {noun} “{self.entry.file}”"


def index_path(profile: str | None) -> Path:
    return (folder_of(profile) / "hooks" if profile else config_file("hooks")) / "hooks.toml"


def every_owner() -> list[str | None]:
    """List who can have scripts: None for the shared list, and then each profile."""
    return [None, *profile_names()]


def scripts_of(profile: str | None) -> list[HookScript]:
    """Read a list in its order, with the scripts that are off. Raise StudioError."""
    path = index_path(profile)
    try:
        entries = read_toml(path, _Index, VERSION, words=("kind", "tools")).scripts
        for entry in entries:
            if objection := objection_to(entry):
                raise ConfigError(f"in the entry for “{entry.file}”, {objection}")
    except OSError as error:
        is_dangling = any(os.path.islink(at) and not at.exists() for at in (path, path.parent))
        if isinstance(error, FileNotFoundError) and not is_dangling:
            return []
        raise unusable(path, error.strerror) from None
    except ConfigError as mistake:
        raise unusable(path, mistake) from None
    except StudioError as error:
        raise StudioError(error.message, error.next_step, code="bad_hooks") from None
    return [HookScript(entry, profile) for entry in entries]


def objection_to(entry: HookEntry) -> str | None:
    """Say in a clause what is wrong with an entry, or return None."""
    if not entry.file:
        return "the file has no name"
    if not entry.file.isprintable():
        return "the file’s name has a character that cannot be printed"
    if why := windows_objection(entry.file):
        return f"the file’s name {why}"
    if entry.tools and entry.kind not in TOOL_KINDS:
        return "`tools` is only for tool-start and tool-end"
    if entry.identity != ANYONE and entry.kind in HOOK_KINDS:
        return "`identity` is only for handlers"
    if not entry.identity:
        return f"the identity is empty, where {ANYONE} would mean anyone"
    for tool in entry.tools:
        # A game can have tools of its own, so only a near miss is known to be a mistake.
        meant = difflib.get_close_matches(tool, TOOL_NAMES, n=1, cutoff=0.85)
        if meant and meant[0] != tool:
            return f"“{tool}” looks like a slip for {meant[0]}"
        if not tool.replace("_", "").replace("-", "").isalnum():
            return f"“{tool}” is not the name of one tool"
    return None


def unusable(path: Path, why: object) -> StudioError:
    return StudioError(
        f"{path} cannot be used: {why}.",
        "Correct it, or look under Hooks in Settings.",
        code="bad_hooks",
    )
