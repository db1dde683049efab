"""A word as a program would get it, with a mark wherever its text cannot tell.

The marks are lone surrogates, which no command that can be run contains.
"""

import re

from studio.guard.gate.script import Budget

UNKNOWN = "\ud800"
"""Any text, within this one word."""
SPLIT = "\ud801"
"""Any text, which may become any number of words."""
GLOB = "\ud802"
"""Stands before a character that matches file names."""
OPEN, COMMA, CLOSE = "\ud803", "\ud804", "\ud805"
"""Unquoted braces and commas, until they are expanded."""

MAX_BRACE_WORDS = 256  # Beyond this, the words count as computed.

_MARK = re.compile(f"[{UNKNOWN}{SPLIT}{GLOB}]")
_UNQUOTED = str.maketrans(
    {"*": f"{GLOB}*", "?": f"{GLOB}?", "[": f"{GLOB}[", "{": OPEN, ",": COMMA, "}": CLOSE}
)
_PLAIN_BRACES = str.maketrans({OPEN: "{", COMMA: ",", CLOSE: "}"})
_SHOWN = str.maketrans({UNKNOWN: "…", SPLIT: "…", GLOB: ""})
_INNER_BRACES = re.compile(f"{OPEN}([^{OPEN}{CLOSE}]*){CLOSE}")
_SEQUENCE = re.compile(r"(?:([-+]?\d+)\.\.([-+]?\d+)|([A-Za-z])\.\.([A-Za-z]))(\.\.[-+]?\d+)?")
_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|c(.)|(.))", re.S
)
_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def set_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


def is_known(word: str) -> bool:
    return not _MARK.search(word)


def may_be_several(word: str) -> bool:
    return SPLIT in word or GLOB in word


def may_be_option(word: str) -> bool:
    """Whether a word could turn out to be, or to bring along, an option that it does not show."""
    name = word.partition("=")[0]
    return SPLIT in word or (not is_known(name) and name[0] in f"-{UNKNOWN}{GLOB}")


def program_name(word: str) -> str:
    """Return a program's bare name, in lower case and without `.exe`.

    macOS finds a program in any letter case, and WSL finds those of Windows.
    """
    return word.rpartition("/")[2].lower().removesuffix(".exe")


def shown(*words: str) -> str:
    """Quote words briefly for a message, with an ellipsis for each computed part."""
    start = " ".join(word[:200] for word in words[:40]).translate(_SHOWN)
    text = " ".join(start.split()).encode(errors="replace").decode()
    return f"`{text}`" if len(text) <= 80 else f"`{text[:79]}…`"


def unquoted(text: str) -> str:
    """Mark the wildcards, braces and commas of unquoted text."""
    return text.translate(_UNQUOTED)


def finished(word: str) -> str:
    """Turn a word's marked braces, and a `[` that never closes, back into plain text."""
    word = word.translate(_PLAIN_BRACES)
    return word if "]" in word else word.replace(f"{GLOB}[", "[")


def with_braces_expanded(word: str, budget: Budget) -> list[str]:
    """Expand braces as bash does: `a{b,c}` is two words. Nesting may give one twice."""
    done: list[str] = []
    waiting = [word]
    for _ in range(4 * MAX_BRACE_WORDS if len(word) < 1024 else 0):
        if not waiting:
            return [each for each in done if each or not word]
        budget.spend()
        word_now = waiting.pop()
        if not (match := _INNER_BRACES.search(word_now)):
            done.append(finished(word_now))
            continue
        before, after = word_now[: match.start()], word_now[match.end() :]
        choices = _choices(match[1])
        budget.spend(len(choices))
        waiting += [before + choice + after for choice in reversed(choices)]
    return [finished(word.partition(OPEN)[0]) + SPLIT]


def _choices(inside: str) -> list[str]:
    if COMMA in inside:
        choices = inside.split(COMMA)
        return choices if len(choices) <= MAX_BRACE_WORDS else [SPLIT]
    if not (match := _SEQUENCE.fullmatch(inside)):
        return [f"{{{inside}}}"]
    first, last = (ord(match[3]), ord(match[4])) if match[3] else (int(match[1]), int(match[2]))
    if match[5] or abs(last - first) >= MAX_BRACE_WORDS:
        return [SPLIT]
    step = 1 if first <= last else -1
    return [chr(n) if match[3] else str(n) for n in range(first, last + step, step)]


def unescaped(text: str) -> str:
    """Decode the backslashes of `$'…'`, which `printf` and `echo` share for the most part."""
    return _ESCAPE.sub(_character, text)


def _character(match: re.Match[str]) -> str:
    if match[6]:
        return _LETTERS.get(match[6], match[0])
    if match[5]:
        return chr(ord(match[5]) & 0x1F)
    code = int(match[1], 8) & 0xFF if match[1] else int(match[2] or match[3] or match[4], 16)
    return chr(code) if code < 0xD800 else "\ufffd"
