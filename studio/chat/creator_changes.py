"""Finds which changes to a game are the creator's own.

Checkpoints tell what changed between turns. Within a turn, and after one that was killed before
its closing checkpoint, a file's change time says whether a tool was running.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from studio.base import events
from studio.engines.tools.registry import TOOLS
from studio.games.checkpoints import Checkpoints

Span = tuple[float, float]

_SLACK_SECONDS = 0.005  # File times come from a clock that lags by up to a tick.


def own_changes(
    folder: Path, checkpoints: Checkpoints, checkpoint_id: str, log: Sequence[events.Event]
) -> list[str]:
    """List the creator's changes that a rewind would alter.

    This blocks. Call it while no turn runs.
    """
    turns, tools = _spans(log)
    written = {
        e.file.path for e in log if isinstance(e, events.ToolResult) and e.file and e.file.diff
    }
    killed = {
        e.turn for e in log if isinstance(e, events.TurnFinished) and e.status == "interrupted"
    }
    unsaved = [span for turn in killed for span in tools.get(turn, ())]
    between_turns = {
        path
        for path in checkpoints.changed_by_hand(checkpoint_id)
        if not _changed_within(folder / path, unsaved)
    }
    working = [span for spans in tools.values() for span in spans]
    while_thinking = {
        path
        for path in checkpoints.altered_since(checkpoint_id)
        if path not in written  # On a disk with a coarse clock, times alone could mislead.
        if _changed_within(folder / path, turns) and not _changed_within(folder / path, working)
    }
    return sorted(between_turns | while_thinking)


def _spans(log: Sequence[events.Event]) -> tuple[list[Span], dict[str, list[Span]]]:
    """Find when the turns ran, and when each one's tools did. A kill's own time is not known."""
    turns: list[Span] = []
    tools: dict[str, list[Span]] = {}
    turn_began = call_began = 0.0
    for event in log:
        if isinstance(event, events.TurnStarted):
            turn_began = event.time
        elif isinstance(event, events.TurnFinished) and event.status != "interrupted":
            turns.append((turn_began, event.time))
        elif isinstance(event, events.ToolCall):
            call_began = event.time
        elif isinstance(event, events.ToolResult):
            is_open_ended = event.status == "interrupted" and not _ends_in_order(log, event.turn)
            if event.name in TOOLS and TOOLS[event.name].writes_files and not is_open_ended:
                tools.setdefault(event.turn, []).append((call_began - _SLACK_SECONDS, event.time))
    return turns, tools


def _ends_in_order(log: Sequence[events.Event], turn: str) -> bool:
    """Say whether the studio ended this turn itself, and was not killed during it."""
    endings = (e for e in log if isinstance(e, events.TurnFinished) and e.turn == turn)
    return any(ending.status != "interrupted" for ending in endings)


def _changed_within(path: Path, spans: Sequence[Span]) -> bool:
    try:
        changed = os.lstat(path).st_ctime
    except OSError:
        return False
    return any(began <= changed <= ended for began, ended in spans)
