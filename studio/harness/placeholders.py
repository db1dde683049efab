"""Finds a note such as "the rest is unchanged" that stands where a file's text used to be.

A line is taken for one only if it is new, reads like one, and old lines are missing at its place.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

_LEAST_LOST = 3
_LEAST_LOST_TO_DOTS = 5
_MAX_NOTE_CHARACTERS = 160
_MAX_NOTES = 50

_COMMENT = re.compile(r"(?:^|[\s{\[(,;>])(?://+|/\*+|<!--|#+(?=[\s.…])|--(?=\s))(.*?)(?:\*/|-->|$)")
_DOTS = r"(?:\.{3,}|…+)"
_ONLY_DOTS = re.compile(rf"[\[(]?\s*{_DOTS}\s*[\])]?[,;]?")
_EMPTIED = re.compile(rf"[{{\[]\s*{_DOTS}\s*[}}\]][,;)]*$")
_BARE_NOTE = re.compile(r"(?![\[(]?\.\.\.[A-Za-z_$(\[{])[\[(.…]")  # Not JavaScript's spread.
_WRAPPED = re.compile(r"(//|#) .{40,}[\w,]\n\1 [a-z].*")  # A sentence that goes on from above.
_HAS_DOTS = re.compile(rf"^[\[(]?{_DOTS}|{_DOTS}[\])]?$")
_BETWEEN_DOTS = re.compile(rf"{_DOTS}.+{_DOTS}|{_DOTS} ?[(\[].+[)\]]")

_WORDS = r"(?:[\w./()'-]+,? ){0,5}"
_TEXT = (
    r"(?:code|file|script|content|implementation|logic|function|method|class|module|style|css|html"
    r"|markup|import|level|data|line|definition|handler|rule|section|body|setup|game)(?:e?s)?"
)
_OLD = r"(?:(?:the )?(?:rest|remainder) of|existing|previous|original|remaining|other|all other)"
_SAME = (
    r"(?:(?:is|are|remains?|stays?|left|kept) )?(?:exactly )?"
    r"(?:unchanged|untouched|unmodified|(?:the )?same(?: as (?:before|above|original))?"
    r"|as (?:before|is|it was|they were)|as-is|omitted|not shown)"
)
# The whole note says that old text belongs here.
_CERTAIN = re.compile(
    rf"(?:keep |insert |paste )?(?:the |your |all )?(?:{_OLD}|rest) {_WORDS}"
    rf"(?:{_SAME}(?: below| above| here)?|{_TEXT} (?:goes |go |continues? |remains? )?here)"
    rf"|(?:the )?(?:rest|remainder) of {_WORDS}{_TEXT}"
    rf"|(?:keep )?(?:the |your |all )?(?:existing|unchanged) {_WORDS}code"
    rf"|(?:(?:everything|all) (?:else|below|above)(?: this(?: line)?)? |{_TEXT} )?{_SAME}"
    r"|no (?:other |further )?changes(?: needed)?(?: below| above| here)?"
    r"|.*\b(?:for brevity|to save space)"
    r"|the file has \d+ lines\. for more, call read_file.*|\d+ characters left out"
)
# With dots beside it, such a word is enough.
_LIKELY = re.compile(
    r"\b(?:rest[eo]?|restlich\w*|remain\w*|existing|previous|original|other|more|same|unchanged"
    r"|omitted|truncated|continu\w+|keep|etc|so on|as before)\b|остальн|其余|其他|不变|省略"
)


def placeholder_advice(before: str, after: str) -> str | None:
    """Say why `after` must not replace `before`, if a note in it stands for text that is lost."""
    old, new = _lines(before), _lines(after)
    counts, lost = Counter(old), Counter(old) - Counter(new)
    if lost.total() < _LEAST_LOST:
        return None
    places = {line: at for at, line in enumerate(old) if counts[line] == 1}
    for at, how_sure in islice(_notes(new, counts), _MAX_NOTES):
        # The note's place lies between the nearest lines that are in both texts.
        first = next((n for n in reversed(range(at)) if new[n] in places), -1)
        last = next((n for n in range(at, len(new)) if new[n] in places), len(new))
        start = places[new[first]] + 1 if first >= 0 else 0
        end = places[new[last]] if last < len(new) else len(old)
        gone = (Counter(old[start:end] if start <= end else old[start:]) & lost).total()
        added = sum(line not in counts for line in new[first + 1 : last]) - 1
        if {
            "certain": gone >= _LEAST_LOST,
            "likely": gone - added >= _LEAST_LOST,
            "dots": gone - 2 * added >= _LEAST_LOST_TO_DOTS,
        }[how_sure]:
            return (
                f"Nothing was written. The line `{new[at][:_MAX_NOTE_CHARACTERS]}` stands in for "
                f"{gone} lines, which would be deleted: such a note is saved as it is, and never "
                "filled in. Edit only the lines that change, or write every line out. If you mean "
                "to delete those lines, leave the note out."
            )
    return None


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line]


def _notes(lines: list[str], old: Counter[str]) -> Iterator[tuple[int, str]]:
    """Yield the place of each new line that reads like a placeholder, and how surely it does."""
    for at, line in enumerate(lines):
        if line in old or len(line) > 2 * _MAX_NOTE_CHARACTERS:
            continue
        if at and _WRAPPED.fullmatch(f"{lines[at - 1][:400]}\n{line}"):
            continue
        comment = _COMMENT.search(line)
        # Outside a comment it takes brackets or dots, as prose can say anything.
        if not (comment or _BARE_NOTE.match(line) or _EMPTIED.search(line)):
            continue
        note = (comment[1] if comment else line).strip(" \t*-=").lower()
        words = " ".join(re.sub(_DOTS, " ", note).strip(" .,;:()[]").split())
        if _CERTAIN.fullmatch(words):
            yield at, "certain"
        elif _BETWEEN_DOTS.fullmatch(note) or (_HAS_DOTS.search(note) and _LIKELY.search(words)):
            yield at, "likely"
        elif _ONLY_DOTS.fullmatch(note) or _EMPTIED.search(line):
            yield at, "dots"
