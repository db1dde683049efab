"""Finds a note such as "the rest is unchanged" that stands where a file's text used to be.

A line is taken for one only if it is new, and old lines are missing at its place. The more that
are missing, the less its words matter: a remark that stands alone for many lines is one in any
language, unless it says that they were removed.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_LEAST_LOST = 3
_LEAST_LOST_TO_A_HINT = 5
_LEAST_LOST_TO_ANY_NOTE = 10
_MAX_NOTE_CHARACTERS = 160
_WORDLESS = ("alone", "heading")
_MAX_NOTES = 50
_MAX_LINES_BELOW = 3  # With more new ones, a remark is taken for their heading.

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
# These say that something is as it was, or is not written out.
_AS_IT_WAS = re.compile(
    r"\b(?:un(?:changed|touched|modified|altered)|(?:not?|nothing|without) (?:\w+ )?chang\w+"
    r"|(?:stays?|remains?|is|are) (?:\w+ )?(?:the same|identical|intact)|omitted|elided"
    r"|as (?:before|is|it (?:is|was)|they (?:are|were)|(?:in )?(?:the )?(?:original|previous))"
    r"|(?:rest|remainder) of (?:the |this |your )?(?:file|code|script|document)|snip(?:ped)?)\b"
)
_CONDITION = re.compile(r"\b(?:if|when|unless|whether|until|while)\b")
# These say that the lines are meant to go.
_EXPLAINS = re.compile(
    r"\b(?:remov|delet|dropp|mov|replac|disabl|deprecat|obsolet|unused|intentional)\w*"
    r"|\b(?:now|no longer|any ?more|instead|empty|no-?op|nothing to)\b"
)
_YET_KEEPS = re.compile(r"\b(?:same|rest|remainder|not (?:removed|deleted|shown))\b")
# A line that is all one remark: a comment, or words between brackets, stars or quotes.
_REMARK = re.compile(
    r"(?://|\{?/\*|<!--|#(?![\w!#])|--\s|;+\s).*"
    r"|<\w+ [^=\"<>]+>|<<.+>>|[*_]*[\[(]+[^\W\d][^=;\"'(]* [^=;\"'(]*[\])][*_]*"
    r"|[*_]+\w.*[*_]|(?:\"[^\"]*\": )?\"(?:\.{3}|…).*\",?"
    r"|\"(?:\.{3}|…|//|_+(?:comment|note)_*)\": .*"
)
# A name in a template's marks, such as `{{ levels }}` or `__LEVELS__`.
_TEMPLATE = re.compile(r"(?:\{\{|\$\{|[{<]?%+|\[\[|__|@@|\$)[^\w]* ?([\w .-]+?) ?[}%>\]_@]*[,;]?")
_SHOUTED = re.compile(r"[<\[]?([A-Z][A-Z_ ]+)[>\]]?[,;]?")
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_SENTENCE = re.compile(r"[^\W\d_][\w ,'’-]{8,80}\.?")
_CODE = re.compile(r"[;{}]$|\w ?= ?\S|^[\w.]+\(\S*\)$|^@|^(?:eslint|prettier|#?(?:end)?region)")
_BRINGS_IN = re.compile(r"import|require|load|fetch|include|src=|href=")
_CLOSER = re.compile(r"[}\])]|</")


class _Line(NamedTuple):
    text: str
    heads_nothing: bool
    """Whether an empty line, the end of a block or the end of the text comes next."""


def placeholder_advice(before: str, after: str) -> str | None:
    """Say why `after` must not replace `before`, if a note in it stands for text that is lost."""
    old, lines = [each.text for each in _lines(before)], _lines(after)
    new = [each.text for each in lines]
    counts, lost = Counter(old), Counter(old) - Counter(new)
    if lost.total() < _LEAST_LOST:
        return None
    places = {line: at for at, line in enumerate(old) if counts[line] == 1}
    # A long file may have many headings. The surer notes come first, and then the last ones.
    notes = sorted(_notes(lines, counts), key=lambda each: (each[1] in _WORDLESS, -each[0]))
    for at, how_sure in notes[:_MAX_NOTES]:
        # The note's place lies between the nearest lines that are in both texts.
        first = next((n for n in reversed(range(at)) if new[n] in places), -1)
        last = next((n for n in range(at, len(new)) if new[n] in places), len(new))
        start = places[new[first]] + 1 if first >= 0 else 0
        end = places[new[last]] if last < len(new) else len(old)
        missing = Counter(old[start:end] if start <= end else old[start:]) & lost
        gone = missing.total()
        added = sum(line not in counts for line in new[first + 1 : last]) - 1
        below = sum(line not in counts for line in new[at + 1 : last])
        if how_sure == "heading" and end and _is_comment(old[end - 1]):
            continue  # It takes the place of the next line's own comment.
        if how_sure in _WORDLESS:  # Shortening a comment, or putting code into one, hides nothing.
            remarks = "\n".join(filter(_REMARK.fullmatch, new[first + 1 : last]))
            gone -= sum(n for line, n in missing.items() if _is_comment(line) or line in remarks)
        if {
            "certain": gone >= _LEAST_LOST,
            "likely": gone - added >= _LEAST_LOST,
            "dots": gone - 2 * added >= _LEAST_LOST_TO_A_HINT,
            "worded": below <= _MAX_LINES_BELOW and gone - 2 * added >= _LEAST_LOST_TO_A_HINT,
            "alone": not below and gone - 2 * added >= _LEAST_LOST_TO_ANY_NOTE,
            "heading": not below and gone - 2 * added >= 2 * _LEAST_LOST_TO_ANY_NOTE,
        }[how_sure]:
            return (
                f"The line `{new[at][:_MAX_NOTE_CHARACTERS]}` stands in for "
                f"{gone} lines, which would be deleted: such a note is saved as it is, and never "
                "filled in. Edit only the lines that change, or write every line out. If you mean "
                "to delete those lines, leave the note out."
            )
    return None


def _is_comment(line: str) -> bool:
    return bool(line.startswith("*") or _REMARK.fullmatch(line))


def _lines(text: str) -> list[_Line]:
    lines = [*map(str.strip, text.splitlines()), ""]
    return [
        _Line(line, not following or bool(_CLOSER.match(following)))
        for line, following in pairwise(lines)
        if line
    ]


def _notes(lines: list[_Line], old: Counter[str]) -> Iterator[tuple[int, str]]:
    """Yield the place of each new line that may be a placeholder, and what makes it seem one."""
    for at, (line, heads_nothing) in enumerate(lines):
        if line in old or len(line) > 2 * _MAX_NOTE_CHARACTERS:
            continue
        above = lines[at - 1].text[:400] if at else ""
        comment = _COMMENT.search(line)
        is_remark = bool(above in ("/*", "/**") or _REMARK.fullmatch(line))
        note = (comment[1] if comment else line).strip(" \t*-=_").lower()
        words = " ".join(re.sub(_DOTS, " ", note).strip(" .,;:()[]<>").split())
        goes_on = _WRAPPED.fullmatch(f"{above}\n{line}")
        # Outside a comment it takes brackets or dots, as prose can say anything.
        is_marked = comment or _BARE_NOTE.match(line) or _EMPTIED.search(line) or is_remark
        is_apart = heads_nothing and not goes_on
        named = _TEMPLATE.fullmatch(line) or _SHOUTED.fullmatch(line)
        if named and _LIKELY.search(_WORD_BREAK.sub(" ", named[1]).lower()):
            yield at, "likely"
        elif is_marked and not goes_on and (how_sure := _by_wording(line, note, words)):
            yield at, how_sure
        elif _AS_IT_WAS.search(words) and not (goes_on or _CONDITION.search(words)):
            if is_marked or (is_apart and _SENTENCE.fullmatch(line)):
                yield at, "dots" if is_remark and is_apart else "worded"
        elif is_remark or (comment and _may_be_a_note(line[: comment.start()], words, old)):
            said = f"{above} {words}".lower() if goes_on else words
            explains = _EXPLAINS.search(said) and not _YET_KEEPS.search(said)
            if re.search(r"\w", words) and not (explains or _CODE.search(note)):
                yield at, "alone" if heads_nothing else "heading"


def _may_be_a_note(code: str, comment: str, old: Counter[str]) -> bool:
    """Tell whether a comment after code may stand for more than that code."""
    return code.strip() in old or bool(_LIKELY.search(comment) and not _BRINGS_IN.search(code))


def _by_wording(line: str, note: str, words: str) -> str | None:
    if _CERTAIN.fullmatch(words):
        return "certain"
    if _BETWEEN_DOTS.fullmatch(note) or (_HAS_DOTS.search(note) and _LIKELY.search(words)):
        return "likely"
    return "dots" if _ONLY_DOTS.fullmatch(note) or _EMPTIED.search(line) else None
