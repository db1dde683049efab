"""Finds art by words in its name and keywords."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence

from studio.art.packs import Art, Pack
from studio.art.words import words_of

_MAX_WORDS = 8
_FILLERS = frozenset(("a", "an", "the", "of", "and", "or", "with", "for", "sprite", "art"))
# What a match is worth: in the name, among the keywords, and as the start of a word of the name.
_NAME, _KEYWORD, _START = 10, 6, 3
_ICON_COST = 8  # Colour art comes first, unless an icon fits much better.


def search(packs: Sequence[Pack], query: str, limit: int) -> list[Art]:
    """List the best matches: those with most of the words first. With no words, list anything."""
    items = [(pack, item) for pack in packs for item in pack.header.items]
    words = list(dict.fromkeys(words_of(query)))
    words = ([word for word in words if word not in _FILLERS] or words)[:_MAX_WORDS]
    if not words:
        return [] if query.strip() else [Art(*each) for each in items[:limit]]
    scores, matched = defaultdict[int, float](float), defaultdict[int, int](int)
    for word in words:
        whole, start = f" {word} ", f" {word}" + " " * (len(word) < 3)
        found = {
            at: _NAME if whole in item.name_words else _KEYWORD if whole in item.other_words else 0
            for at, (_, item) in enumerate(items)
            if start in item.name_words or whole in item.other_words
        }
        # A rare word says more than a common one, and the last is usually the thing itself.
        weight = (1 + 1 / math.log(len(found) + 3)) * (1.2 if word == words[-1] else 1)
        for at, worth in found.items():
            scores[at] += (worth or _START) * weight
            matched[at] += bool(worth)

    def rank(at: int) -> tuple[int, float, int]:
        item = items[at][1]
        spare = sum(word not in words for word in item.name_words.split())
        cost = 2 * min(spare, 3) - 4 * (not spare) + _ICON_COST * (item.kind == "icon")
        return -matched[at], cost - scores[at], at

    return [Art(*items[at]) for at in heapq.nsmallest(limit, scores, key=rank)]


def find(packs: Sequence[Pack], wanted: str) -> Art | None:
    """Find the art with this id, in any letter case, with or without its file's ending."""
    name, _, rest = wanted.strip().casefold().partition("/")
    arts = (Art(pack, item) for pack in packs if pack.name == name for item in pack.header.items)
    for art in arts:
        if rest in (plain := art.item.name.casefold(), f"{plain}.{art.item.ending}"):
            return art
    return None
