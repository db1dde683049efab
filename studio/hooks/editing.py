"""Changes hooks and handlers, and keeps what was written by hand around each change.

Each change starts from the list as it is now, and raises StudioError rather than overwrite a list
that cannot be read or save one that could not be.
"""

import contextlib
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from studio.base.config.config_files import ConfigError, read_text, write_whole
from studio.base.config.toml_edits import editable, key_in
from studio.base.errors import StudioError
from studio.base.resources import resource
from studio.hooks import failures
from studio.hooks.index import (
    HANDLER_KINDS,
    HOOK_KINDS,
    MAX_ENTRIES,
    VERSION,
    HookEntry,
    HookScript,
    index_path,
    objection_to,
    scripts_of,
)
from studio.hooks.source import ENDINGS, source_of

MAX_NAME = 50  # At four bytes a character, the name of its temporary file still fits.

_ENTRY = re.compile(r"(?im)(?:^[ \t]*#.*\n)*^[ \t]*\[\[[ \t]*(scripts)[ \t]*\]\]")


def create(kind_name: str, name: str | None, profile: str | None) -> HookScript:
    """Write a script from the template of its kind, list it last, and switch it on."""
    kinds, meant = (*HOOK_KINDS, *HANDLER_KINDS), kind_name.strip().lower().replace("_", "-")
    kind = next((each for each in kinds if each == meant), None)
    if kind is None:
        raise _refused(f"There is no kind {kind_name[:40]!r}. The kinds are: {', '.join(kinds)}.")
    script = HookScript(
        HookEntry(kind, _file_name(kind if name is None else name.strip())), profile
    )
    _require_valid(script.entry)
    listed, file = scripts_of(profile), script.entry.file
    taken = [*(each.entry.file for each in listed), *(p.name for p in script.path.parent.glob("*"))]
    if file.casefold() in map(str.casefold, taken):
        raise _refused(f"{script.path} is there already, and is left as it is. Pick another name.")
    if len(listed) >= MAX_ENTRIES:
        raise _refused(f"One list holds at most {MAX_ENTRIES} scripts. Delete one first.")
    head, blocks = _blocks(profile, len(listed))
    table = _ENTRY.match(blocks[0]) if blocks else None
    fields = tomlkit.dumps({"kind": kind, "file": file, "on": True})
    write_whole(script.path, resource("templates", f"{kind}.py").read_bytes())
    try:
        _store(profile, head, [*blocks, f"[[{table[1] if table else 'scripts'}]]\n{fields}"])
    except StudioError:
        script.path.unlink(missing_ok=True)
        raise
    return script


def change(script: HookScript, *, text: str | None = None, **fields: Any) -> None:
    """Save a script's `text`, and set `fields` of its `HookEntry`."""
    _require_valid(msgspec.structs.replace(script.entry, **fields))
    at, head, blocks = _find(script)
    if text is not None:
        try:
            source_of(script.entry.file, text)
        except ConfigError as mistake:
            raise _refused(f"This cannot be saved: {mistake}.") from None
        write_whole(script.path, text.encode())
        failures.forget(script)
    if fields:
        block: Any = tomlkit.parse(editable(blocks[at]))
        entry = next(iter(block.values()))[0]
        for key, value in fields.items():
            entry[key_in(entry, key)] = list(value) if isinstance(value, tuple) else value
        blocks[at] = tomlkit.dumps(block)
        _store(script.profile, head, blocks)


def swap(script: HookScript, other: HookScript) -> None:
    """Swap two scripts of the same list."""
    (one, head, blocks), two = _find(script), _find(other)[0]
    blocks[one], blocks[two] = blocks[two], blocks[one]
    _store(script.profile, head, blocks)


def delete(script: HookScript) -> None:
    """Remove a script from its list, and delete its file unless another entry uses it."""
    at, head, blocks = _find(script)
    del blocks[at]
    _store(script.profile, head, blocks)
    used = {each.entry.file.casefold() for each in scripts_of(script.profile)}
    if script.entry.file.casefold() not in used | {index_path(script.profile).name}:
        failures.forget(script)
        with contextlib.suppress(OSError):  # A file that no entry names does no harm.
            script.path.unlink()


def _file_name(name: str) -> str:
    language = ENDINGS.get(Path(name).suffix.lower())
    if not 0 < len(name) <= MAX_NAME:
        raise _refused(f"A name has 1 to {MAX_NAME} characters.")
    if language not in (None, "python"):
        raise _refused("The templates are in Python. Give a name with no ending, or with .py.")
    return name if language else f"{name}.py"


def _find(script: HookScript) -> tuple[int, str, list[str]]:
    listed = scripts_of(script.profile)
    if script not in listed:
        raise _refused(f"The {script} has been changed or removed meanwhile.")
    return listed.index(script), *_blocks(script.profile, len(listed))


def _blocks(profile: str | None, count: int) -> tuple[str, list[str]]:
    """Split a list into the text before its entries, and each entry with the comments above it."""
    path = index_path(profile)
    text = read_text(path).replace("\xa0", " ") + "\n" if os.path.exists(path) else ""
    starts = [found.start() for found in _ENTRY.finditer(text)]
    if len(starts) != count:
        raise _not_in_tables(path)
    head, *blocks = (text[a:b] for a, b in zip([0, *starts], [*starts, len(text)], strict=True))
    return head if head.strip() else f"version = {VERSION}", blocks


def _store(profile: str | None, head: str, blocks: list[str]) -> None:
    text = "\n\n".join(part.strip("\n") for part in (head, *blocks)) + "\n"
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise _not_in_tables(index_path(profile)) from None
    write_whole(index_path(profile), text.encode())


def _require_valid(entry: HookEntry) -> None:
    if objection := objection_to(entry):
        raise _refused(f"This cannot be saved: {objection}.")


def _not_in_tables(path: Path) -> StudioError:
    return _refused(f"{path} can be changed here only if each entry begins with [[scripts]].")


def _refused(message: str) -> StudioError:
    return StudioError(message, code="bad_hooks")
