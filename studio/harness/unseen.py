"""Works out which lines of a file a model has not been shown, and whether a write drops them.

It goes by the text that the model was given, whichever tool or command printed it.
"""

import re
from collections import Counter

_LEAST_LINES = 10
_LEAST_CHARACTERS = 1000  # For a file of few and long lines.
_TELLING_CHARACTERS = 8  # A shorter line, such as `}`, is in any file.
_LONG_LINE = 100
_MAX_LONG_LINES = 200
_LINE_PLACE = re.compile(r"^(?:[^\s:]+[:-])?\d+(?:\t|→|[:|-])|^[^\s:]+\.\w+:")  # As `a.js:12:`.
_ESCAPE, _ESCAPED = re.compile(r"\\([nt'\"`$\\])"), {"n": "\n", "t": "\t"}


def unseen_lines(before: str, after: str, shown: str) -> Counter[str]:
    """Count the lines of `before` that are neither in `after` nor in `shown`."""
    dropped = line_counts(before) - line_counts(after)
    return dropped and dropped - _printed_lines(shown)


def is_much(unseen: Counter[str]) -> bool:
    size = sum(len(line) * count for line, count in unseen.items())
    return unseen.total() >= _LEAST_LINES or size >= _LEAST_CHARACTERS


def is_made_of(before: str, after: str) -> bool:
    """Tell whether most of the lines of `after` come from `before`."""
    new = line_counts(after)
    return 2 * (new & line_counts(before)).total() > new.total()


def shows_a_part(before: str, printed: str) -> bool:
    """Tell whether some of a file is in what was printed."""
    lines = _printed_lines(printed)
    if any(len(line) >= _TELLING_CHARACTERS for line in lines & line_counts(before)):
        return True
    long = [line for line in lines if len(line) > _LONG_LINE][-_MAX_LONG_LINES:]
    return any(line[-_LONG_LINE // 2 :] in before for line in long)  # Such a line may be cut.


def with_escapes_read(typed: str) -> str:
    """Add to a command's text a copy in which `\\n` is a line break, as in a script's strings."""
    read = _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), typed)
    return typed if read == typed else f"{typed}\n{read}"


def line_counts(text: str) -> Counter[str]:
    """Count the lines that are not empty, without the white space around them."""
    return Counter(filter(None, map(str.strip, text.splitlines())))


def _printed_lines(text: str) -> Counter[str]:
    """Count each line as it is, and also without a file name or a number before it."""
    lines = line_counts(text)
    for line, count in list(lines.items()):
        if place := _LINE_PLACE.match(line):
            lines[line[place.end() :].strip()] += count
    return lines
