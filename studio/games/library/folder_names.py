"""Turns an idea into a folder name that is valid on every platform."""

import unicodedata

from studio.files.names import windows_objection

_FALLBACK = "New Game"
_MAX_WORDS, _MAX_CHARACTERS = 3, 40
_FILLER = frozenset(
    {"a", "an", "the", "i", "me", "my", "we", "you", "your", "it", "its", "is", "are", "s", "d"}
    | {"make", "build", "create", "want", "would", "like", "please", "can", "could", "let"}
    | {"game", "about", "where", "who", "that", "which", "with", "and", "or", "of", "in", "on"}
    | {"at", "to", "for", "as", "play", "simple", "little", "has", "have", "must"}
)


def name_for(idea: str) -> str:
    """Make a name of the first few words that carry meaning, such as "Fox Collects Fireflies"."""
    text = unicodedata.normalize("NFC", idea[:500])
    # Letters, marks and digits; `\w` would split words of scripts whose vowels are marks.
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
    meaningful = [w for w in words if w.casefold() not in _FILLER and any(map(str.isalnum, w))]
    name = " ".join(word[0].upper() + word[1:] for word in meaningful[:_MAX_WORDS])
    name = name[:_MAX_CHARACTERS].strip()
    return f"{name} Game" if windows_objection(name) else name or _FALLBACK
