"""Changes the creator's guardrails, and keeps what was written by hand around each change.

Each change starts from the files as they are now, and raises StudioError rather than overwrite
a list that cannot be read or save one that could not be.
"""

import contextlib
import itertools
from collections.abc import Iterator, MutableMapping, Sequence
from dataclasses import replace
from typing import Any

import tomlkit
from tomlkit.items import AoT

from studio.base.config.config_files import ConfigError, read_text, write_whole
from studio.base.config.toml_edits import editable, key_in
from studio.base.errors import StudioError
from studio.files.names import windows_objection
from studio.guard.guardrails.index import (
    INDEX,
    VERSION,
    Guardrail,
    check,
    file_for,
    folded,
    folder_in_use,
    found_in,
    own_folder,
    read_guardrails,
)

_ORDER_STEP = 10  # Leaves room for an entry that is put in by hand.
_STEM_CHARACTERS = 40  # At four bytes each, a file name still fits every file system.
_HEAD = f"version = {VERSION}\n"


def add(new: Guardrail) -> None:
    """Add a guardrail last in the order, with its instructions in a file of their own."""
    others = read_guardrails()
    order = max((each.order for each in others), default=0) + _ORDER_STEP
    new = replace(new, order=order, file=_free_file(new.name, others))
    _require_valid([*others, new])
    with _list() as entries:
        _write_instructions(new)
        entries.append(_fields(new))


def change(name: str, /, **changes: Any) -> None:
    """Change the named guardrail. `changes` are fields of a Guardrail."""
    others = list(read_guardrails())
    old = others.pop(_place(name, others))
    new = replace(old, **changes)
    _require_valid([*others, new])
    with _list() as entries:
        if new.instructions != old.instructions:
            _write_instructions(new)
        entry, before = _entry(name, entries), _fields(old)
        for key, value in _fields(new).items():
            # An entry with no `file` finds its instructions by its name.
            if value != before[key] or (key == "file" and new.name != old.name):
                entry[key_in(entry, key)] = value


def move(name: str, step: int) -> None:
    """Swap a guardrail's order with that of its neighbour: -1 is up, and 1 is down."""
    guardrails = read_guardrails()
    at = _place(name, guardrails)
    if 0 <= at + step < len(guardrails):
        with _list() as entries:
            for one, other in itertools.permutations((guardrails[at], guardrails[at + step])):
                entry = _entry(one.name, entries)
                entry[key_in(entry, "order")] = other.order


def delete(name: str) -> None:
    guardrails = read_guardrails()
    old = guardrails[_place(name, guardrails)]
    with _list() as entries:
        del entries[entries.index(_entry(name, entries))]
    with contextlib.suppress(OSError):  # A file that no entry names does no harm.
        found_in(own_folder(), old.file).unlink()


@contextlib.contextmanager
def _list() -> Iterator[Any]:
    """Yield the entries of the creator's own index, and save it afterwards.

    The shipped guardrails are copied first if the creator has no list yet.
    """
    source, folder = folder_in_use(), own_folder()
    if source != folder:
        shipped = read_guardrails()
        write_whole(folder / INDEX, _HEAD.encode())  # At no moment is the folder unreadable.
        for each in shipped:
            _write_instructions(each)
        write_whole(folder / INDEX, (source / INDEX).read_bytes())
    index = found_in(folder, INDEX)
    document = tomlkit.parse(editable(read_text(index)))
    key = key_in(document, "guardrails")
    if not document.get(key):
        document.pop(key, None)
        document[key] = tomlkit.aot()
    if isinstance(entries := document[key], AoT):
        _attach_comments(entries)
    yield entries
    text = tomlkit.dumps(document)
    has_version = key_in(document, "version") in document
    write_whole(index, (text if has_version else _HEAD + text).encode())


def _attach_comments(entries: AoT) -> None:
    """Tie comments to the entry below them. tomlkit counts them with the one above."""
    for before, entry in itertools.pairwise(entries.body):
        lines = before.value.body
        while lines and lines[-1][0] is None:
            entry.trivia.indent = lines.pop()[1].as_string() + entry.trivia.indent


def _fields(guardrail: Guardrail) -> dict[str, Any]:
    keys = ("name", "order", "on", "stages", "mode", "file")
    return {key: getattr(guardrail, key) for key in keys} | {"stages": list(guardrail.stages)}


def _write_instructions(guardrail: Guardrail) -> None:
    write_whole(found_in(own_folder(), guardrail.file), f"{guardrail.instructions}\n".encode())


def _free_file(name: str, others: Sequence[Guardrail]) -> str:
    taken = {folded(each.file) for each in others}
    taken.update(folded(path.name) for path in own_folder().glob("*"))
    stem = file_for(name).removesuffix(".md")[:_STEM_CHARACTERS]
    names = itertools.chain([f"{stem}.md"], (f"{stem}-{n}.md" for n in itertools.count(2)))
    return next(each for each in names if folded(each) not in taken and not windows_objection(each))


def _entry(name: str, entries: Sequence[MutableMapping[str, Any]]) -> MutableMapping[str, Any]:
    return next(each for each in entries if folded(each[key_in(each, "name")]) == folded(name))


def _place(name: str, guardrails: Sequence[Guardrail]) -> int:
    for at, each in enumerate(guardrails):
        if folded(each.name) == folded(name):
            return at
    raise StudioError(f"“{name}” is no longer among the guardrails.", code="bad_guardrails")


def _require_valid(guardrails: Sequence[Guardrail]) -> None:
    try:
        check(guardrails)
    except ConfigError as mistake:
        raise StudioError(f"This cannot be saved: {mistake}.", code="bad_guardrails") from None
