"""The policy that a game's next command would run under, with the source of each part."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from studio.base.config.rules import Rules, load_rules
from studio.base.records.events import Event
from studio.games.access.game_access import GameAccess
from studio.games.access.restrictions import ApprovedOverlay, Restrictions
from studio.guard.answers import AccessRequest, latest_answers
from studio.guard.current_access import lasting, overlay_for
from studio.guard.profiles import Profile, load_profile


class EffectivePolicy(NamedTuple):
    folder: Path
    profile: Profile
    rules: Rules
    restrictions: Restrictions
    overlay: ApprovedOverlay
    granted: frozenset[AccessRequest]
    """What the creator has allowed, on a card or in the Safety tab."""
    for_game: frozenset[AccessRequest]
    """Those of them that outlast this chat."""


def policy_of(access: GameAccess, profile_name: str, cards: Sequence[Event]) -> EffectivePolicy:
    """Work the policy out by the same calls as `ToolGuard` makes. Raise StudioError."""
    game, profile, restrictions = access.game, load_profile(profile_name), access.restrictions()
    rules = load_rules(game.id, game.folder)
    granted = frozenset(lasting(access.permits, dict(latest_answers(cards))))
    overlay = overlay_for(game.folder, profile, rules, restrictions, granted, ())
    for_game = frozenset(lasting(access.permits, {}))
    return EffectivePolicy(game.folder, profile, rules, restrictions, overlay, granted, for_game)
