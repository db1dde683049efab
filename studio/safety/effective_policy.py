"""The policy that a game's next command would run under, with the source of each part."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from studio.base.events import Event
from studio.base.rules import Rules, load_rules
from studio.games.access.restrictions import LetThrough, Walls
from studio.guard.answers import Need, latest_answers
from studio.guard.current_access import lasting, overlay_for
from studio.guard.profiles import Profile, load_profile
from studio.workspace.workspace import Workshop


class Policy(NamedTuple):
    folder: Path
    profile: Profile
    rules: Rules
    walls: Walls
    overlay: LetThrough
    granted: frozenset[Need]
    """By the creator, on a card or in the Safety tab."""
    for_good: frozenset[Need]
    """Those of them that outlast this chat."""


def policy_of(workshop: Workshop, profile_name: str, cards: Sequence[Event]) -> Policy:
    """By the same calls as the doorman's. Raises StudioError."""
    game, profile, walls = workshop.game, load_profile(profile_name), workshop.walls()
    rules = load_rules(game.id, game.folder)
    granted = frozenset(lasting(workshop.permits, dict(latest_answers(cards))))
    overlay = overlay_for(game.folder, profile, rules, walls, granted, ())
    for_good = frozenset(lasting(workshop.permits, {}))
    return Policy(game.folder, profile, rules, walls, overlay, granted, for_good)
