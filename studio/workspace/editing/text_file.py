"""Turns a file's bytes into text to edit, and back. What was not edited keeps its bytes."""

import difflib
import re
from collections import Counter
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.base.text import with_unix_line_ends
from studio.harness.saved_text import decode_saved

MAX_BYTES = 2 << 20  # About 50,000 lines of code.
MAX_LINE = 10_000  # An editor lays out a whole line for each key. Longer ones are a program's.

_LINE_END = re.compile(r"\r\n?|\n")


class TextFile(NamedTuple):
    data: bytes
    text: str
    """Without a byte order mark, and with "\\n" for every line end."""
    encoding: str
    mark: bytes

    def encode(self, text: str) -> bytes:
        """Make the bytes of an edited version. Raises StudioError."""
        old = self.data[len(self.mark) :].decode(self.encoding)
        try:
            text.encode(self.encoding)
        except UnicodeEncodeError as error:
            line = text.count("\n", 0, error.start) + 1
            raise StudioError(
                f"Line {line} has {text[error.start]!r}, which a file in "
                f"{self.encoding.upper()} cannot hold.",
                "Take it out, or ask the agent to change the file to UTF-8.",
                code="not_saved",
            ) from None
        ended = _with_line_ends(text, self.text, _LINE_END.findall(old))
        return self.mark + ended.encode(self.encoding)


def decode_file(data: bytes) -> TextFile:
    """Decode a file for editing. Raises StudioError, whose message follows the file's name."""
    if len(data) > MAX_BYTES:
        raise StudioError(f"It is larger than {MAX_BYTES >> 20} MB.", code="too_big")
    if (saved := decode_saved(data)) is None:
        raise StudioError("It does not hold text.", code="not_text")
    text = with_unix_line_ends(saved.text)
    if max(map(len, text.split("\n"))) > MAX_LINE:
        raise StudioError(f"It has a line of over {MAX_LINE:,} characters.", code="too_big")
    return TextFile(data, text, saved.encoding, saved.mark)


def _with_line_ends(text: str, old_text: str, old_ends: list[str]) -> str:
    """Give each line the end that it had, and a new line the file's most common one."""
    counts = Counter(old_ends)
    usual = counts.most_common(1)[0][0] if counts else "\n"
    if len(counts) < 2:
        return text.replace("\n", usual)
    old, new = old_text.split("\n"), text.split("\n")
    old_ends, ends = [*old_ends, usual], [usual] * len(new)
    for was, now, count in _matching_lines(old, new):
        ends[now : now + count] = old_ends[was : was + count]
    ends[-1] = ""
    for at in range(len(new) - 2, -1, -1):
        if ends[at] == "\r" and not new[at + 1] and ends[at + 1] == "\n":
            ends[at + 1] = "\r\n"  # Or the two would be read as one line end.
    return "".join(line + end for line, end in zip(new, ends, strict=True))


def _matching_lines(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """List the runs of lines that stand for each other: old start, new start and length."""
    head = _alike_at_start(old, new)
    tail = _alike_at_start(old[head:][::-1], new[head:][::-1])
    between = difflib.SequenceMatcher(
        None, old[head : len(old) - tail], new[head : len(new) - tail]
    )
    runs = [
        (head + was, head + now, min(was_end - was, now_end - now))
        for _, was, was_end, now, now_end in between.get_opcodes()
    ]
    return [(0, 0, head), *runs, (len(old) - tail, len(new) - tail, tail)]


def _alike_at_start(old: list[str], new: list[str]) -> int:
    unlike = (at for at, (was, now) in enumerate(zip(old, new, strict=False)) if was != now)
    return next(unlike, min(len(old), len(new)))
