"""Tells whether one text holds words copied from another, however they are spelt out. No I/O."""

import re
import unicodedata

# In UTF-8 bytes without spaces and marks, so that they mean about the same in every script.
_RUN = 28  # Six or seven English words: fewer also meet by chance.
_SENTENCE = 16  # A shorter sentence, such as "Be kind", gives nothing away.
_CODE = 8  # A word of letters and digits, such as a password.
_ESCAPE_DEPTH = 3  # JSON in a string in JSON is as deep as any reader here goes.


def letters(text: str) -> bytes:
    """Reduce text to its letters and digits, without JSON's escapes or letter case."""
    for _ in range(_ESCAPE_DEPTH):
        text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), text)
    text = re.sub(r"\\[nrt]", " ", text)
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold()).encode()


def reveals(words: str, instructions: str, known: str = "") -> bool:
    """Whether `words` copy from `instructions` anything that was not in `known` already."""
    said, secret, old = letters(words), letters(instructions), letters(known)
    sentences = map(letters, re.split(r"[.!?:;。\n]", instructions))
    codes = map(letters, instructions.split())
    pieces = {
        secret,
        *(each for each in sentences if len(each) >= _SENTENCE),
        *(each for each in codes if len(each) >= _CODE and _is_code(each)),
    }
    runs = {secret[at : at + _RUN] for at in range(len(secret) - _RUN + 1)}
    copied = runs.intersection(said[at : at + _RUN] for at in range(len(said) - _RUN + 1))
    copied.update(each for each in pieces if 0 < len(each) < _RUN and each in said)
    return any(each not in old for each in copied)


def _is_code(word: bytes) -> bool:
    return bool(re.search(rb"\d", word) and re.search(rb"\D", word))
