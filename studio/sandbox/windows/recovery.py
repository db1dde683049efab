"""`host.recovery` for runs and a quarantine that are inside WSL. The calls block."""

import contextlib
from typing import Any

from ..errors import SetupProblem
from .session import WslSession, ask_once, distribution

_NEVER_RAN = ("wsl_missing", "wsl_no_distribution")


def quarantined() -> list[dict[str, Any]]:
    try:
        items = ask_once("quarantined")
    except SetupProblem as problem:
        if problem.code in _NEVER_RAN:
            return []
        raise
    outside = distribution().outside
    return [{**item, **{key: outside(item[key]) for key in ("path", "kept_at")}} for item in items]


def put_back(item_id: str) -> str:
    path = ask_once("put_back", item_id=item_id)
    return distribution().outside(path)


def discard(item_id: str) -> None:
    ask_once("discard", item_id=item_id)


def stop_runs(game: str) -> None:
    """End a game's runs. Where the sandbox cannot start or see the game, there are none."""
    with contextlib.suppress(SetupProblem), contextlib.closing(WslSession()) as session:
        session.call("stop_runs", game=session.distribution.inside(game))
