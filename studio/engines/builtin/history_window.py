"""Chooses how much of a conversation the model reads."""

from collections.abc import Sequence
from typing import Literal, TypedDict

# Cutting well below the budget keeps the prompt's start the same, and so cached, for many steps.
_CUT_TO = 0.6


class HistoryEntry(TypedDict):
    """A message; or a "step", which is a reply with tool calls together with their results."""

    kind: Literal["user", "note", "reply", "step"]
    tokens: int


class HistoryWindow(TypedDict):
    """Positions in the history. Before `start` nothing is sent; before `detail`, only talk."""

    start: int
    detail: int


def choose_window(history: Sequence[HistoryEntry], budget: int) -> HistoryWindow:
    """Drop old steps, and then old talk. The newest entry and the creator's last message stay.

    The history is replayed from its beginning, so a later turn finds the same cuts.
    """
    start = detail = last_user = size = 0
    for newest, entry in enumerate(history):
        size += entry["tokens"]
        if entry["kind"] == "user":
            last_user = newest
        if size <= budget:
            continue
        while size > budget * _CUT_TO and detail < newest:
            if history[detail]["kind"] in ("step", "note"):
                size -= history[detail]["tokens"]
            detail += 1
        while start < last_user and (size > budget * _CUT_TO or history[start]["kind"] != "user"):
            if history[start]["kind"] in ("user", "reply") or start >= detail:
                size -= history[start]["tokens"]
            start += 1
        detail = max(detail, start)
    return HistoryWindow(start=start, detail=detail)
