"""What differs between two saved trees: which files, and which lines of one."""

import re
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Literal, NamedTuple

from studio.base.errors import StudioError
from studio.base.pictures import picture_in
from studio.base.sizes import size_words
from studio.base.text import decode_text, encoding_of, with_unix_line_ends
from studio.games.checkpoints.storage.objects import Objects
from studio.games.checkpoints.storage.store_file import PIECE_BYTES
from studio.games.checkpoints.storage.trees import TreeEntry, listing_of, read_listing

MAX_TEXT_BYTES = 2**20  # Comparing holds the interpreter's lock. Larger texts are made by tools.
MAX_PICTURE_BYTES = 16 * 2**20
MAX_LINES = 2000
MAX_COLUMNS = 400

_CONTEXT_LINES = 3
_UNSHOWABLE = re.compile(r"[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Change(NamedTuple):
    """A file or link that was added, removed or changed."""

    path: str
    old: TreeEntry | None
    new: TreeEntry | None

    @property
    def what(self) -> Literal["Added", "Removed", "Changed"]:
        return "Added" if self.old is None else "Removed" if self.new is None else "Changed"


class DiffLine(NamedTuple):
    sign: str
    """One of "+", "-" and " "; empty for the gap between two places."""
    number: int
    """The line's number in the old file if it was removed, or else in the new one."""
    text: str


class Difference(NamedTuple):
    """How one file changed, ready to show."""

    summary: str
    lines: tuple[DiffLine, ...] = ()
    pictures: tuple[bytes, bytes] | None = None
    """Before and after; empty where there was none."""


def changed_files(
    objects: Objects, before: str | None, after: str | None, prefix: str = ""
) -> Iterator[Change]:
    if before != after:
        old_entries, new_entries = read_listing(objects, before), read_listing(objects, after)
        for name in sorted(old_entries | new_entries, key=str.casefold):
            old, new = old_entries.get(name), new_entries.get(name)
            leaves = [None if each and each.kind == "folder" else each for each in (old, new)]
            if leaves[0] != leaves[1]:
                yield Change(prefix + name, *leaves)
            yield from changed_files(objects, listing_of(old), listing_of(new), f"{prefix}{name}/")


def compare(objects: Objects, change: Change, mask: Callable[[str], str]) -> Difference:
    """Describe a change. `mask` hides secrets in both texts before they are compared."""
    sides = (change.old, change.new)
    if len({side and (side.kind, side.objects) for side in sides}) == 1:
        return Difference("Only its permissions changed.")
    sizes = [_size(objects, side) for side in sides]
    size = " → ".join(size_words(n) for n, side in zip(sizes, sides, strict=True) if side)
    if max(sizes) > MAX_PICTURE_BYTES:
        return Difference(f"Too large to compare here: {size}.")
    old, new = (_content(objects, side) for side in sides)
    if (old or new) and all(picture_in(data) for data in (old, new) if data):
        return Difference(f"A picture: {size}.", pictures=(old, new))
    if any(map(_is_binary, (old, new))):
        return Difference(f"Not a text, so there are no lines to compare: {size}.")
    if max(sizes) > MAX_TEXT_BYTES:
        return Difference(f"Too large to compare here: {size}.")
    if not (old or new):
        return Difference("The file is empty.")
    before, after = _text(old), _text(new)
    if before == after:
        return Difference("Only its line endings or its encoding changed.")
    return _of_texts(mask(before), mask(after))


def _of_texts(before: str, after: str) -> Difference:
    old, new = before.encode(), after.encode()  # The patch points into these, and holds neither.
    patch = _load_pygit2().Patch.create_from(old, new, context_lines=_CONTEXT_LINES)
    _, added, removed = patch.line_stats
    if not added + removed:
        return Difference("Only a hidden secret changed.")
    lines: list[DiffLine] = []
    for hunk in patch.hunks:
        if len(lines) > MAX_LINES:
            break
        some = hunk.lines[: MAX_LINES + 1]
        if lines:
            lines.append(DiffLine("", 0, ""))
        texts = [each.content.removesuffix("\n") for each in some]
        start = _first_difference([each.origin for each in some], texts)
        lines += [
            DiffLine(each.origin, max(each.new_lineno, 0) or each.old_lineno, _clipped(text, start))
            for each, text in zip(some, texts, strict=True)
        ]
    counts = [
        f"{count:,} line{'' if count == 1 else 's'} {verb}"
        for count, verb in ((added, "added"), (removed, "removed"))
        if count
    ]
    more = f" The first {MAX_LINES:,} are shown." if len(lines) > MAX_LINES else ""
    return Difference(f"{', '.join(counts)}.{more}", tuple(lines[:MAX_LINES]))


def _load_pygit2() -> ModuleType:
    """Import pygit2, late because it is slow to load. Raises StudioError."""
    try:
        import pygit2
    except Exception as error:  # It loads the TLS certificates too, and fails if they are bad.
        raise StudioError(
            f"Comparing files needs pygit2, which could not be loaded: {error}.",
            "Check SSL_CERT_FILE and this computer’s CA certificates, or reinstall the studio.",
            code="checkpoints_unusable",
        ) from error
    return pygit2


def _first_difference(signs: list[str], texts: list[str]) -> int:
    """Find the column where a change begins, which may lie far along a minified file's one line."""
    if "-" not in signs or "+" not in signs:
        return 0
    old, new = texts[signs.index("-")], texts[signs.index("+")]
    unlike = (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(unlike, min(len(old), len(new)))


def _clipped(text: str, around: int) -> str:
    if len(text) <= MAX_COLUMNS:
        return text
    start = min(max(around - MAX_COLUMNS // 4, 0), len(text) - MAX_COLUMNS)
    end = start + MAX_COLUMNS
    return f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}"


def _size(objects: Objects, entry: TreeEntry | None) -> int:
    if entry is None or not entry.objects:
        return 0
    return (len(entry.objects) - 1) * PIECE_BYTES + len(objects.get(entry.objects[-1]))


def _content(objects: Objects, entry: TreeEntry | None) -> bytes:
    data = b"".join(map(objects.get, entry.objects)) if entry else b""
    return b"A link to " + data if entry and entry.kind == "link" else data


def _is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and encoding_of(data).startswith("utf-8")


def _text(data: bytes) -> str:
    text = _UNSHOWABLE.sub("\ufffd", with_unix_line_ends(decode_text(data)))
    return text if text.endswith("\n") or not text else f"{text}\n"
