"""Turns names and queries into the words that a search compares."""

import re
import unicodedata

_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])")
_IRREGULAR = {"mice": "mouse", "men": "man", "women": "woman", "children": "child"} | {
    "teeth": "tooth",
    "feet": "foot",
    "geese": "goose",
    "cacti": "cactus",
    "knives": "knife",
    "people": "person",
    "buses": "bus",
    "axes": "axe",
}


def words_of(text: str) -> list[str]:
    """Split "alienGreen_walk1" and the like into lower-case stems, without accents."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return [_stem(word) for word in re.findall(r"[^\W_]+", _BOUNDARY.sub(" ", plain).casefold())]


def searchable(*texts: str) -> str:
    """Join the texts' words with a space on both sides of each, so that `in` finds a whole one."""
    return f" {' '.join(dict.fromkeys(word for text in texts for word in words_of(text)))} "


def _stem(word: str) -> str:
    """Give a singular and its plural one spelling, which need not be a word."""
    word = _IRREGULAR.get(word, word)
    if len(word) <= 3:
        return word
    word = re.sub(r"(?<=[el]a|.l)ves$", "f", word)
    word = re.sub(r"(?<=..)ies?$", "y", word)
    return re.sub(r"(?:(?<=..x)|(?<=ch|sh|ss)|(?<=..o))es?$|(?<![su])s$", "", word)
