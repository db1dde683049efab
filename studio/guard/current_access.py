"""What is open and what is denied for a game at this moment, with nobody asked."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import get_args

from studio.base.config.rules import Rules
from studio.games.access.permits import Permits
from studio.games.access.restrictions import (
    EVERY_SITE,
    ApprovedOverlay,
    Restrictions,
    covers,
    targets_of,
)
from studio.guard.access_requests import asking_rules
from studio.guard.answers import AccessRequest, Opening
from studio.guard.profiles import Profile


def profile_restrictions(profile: Profile, game: Path) -> Restrictions:
    policy = profile.sandbox
    return Restrictions(
        deny_read=_from(game, policy.deny_read),
        deny_write=_from(game, policy.deny_write) + (str(game),) * policy.read_only,
        denied_domains=policy.denied_domains + (() if policy.network else (EVERY_SITE,)),
    )


def lasting(permits: Permits, answers: dict[tuple[str, str], str]) -> set[AccessRequest]:
    """Return what the creator has allowed for this game or for this chat."""
    kinds: tuple[Opening, ...] = get_args(Opening)
    for_chat = [key for key, choice in answers.items() if choice == "chat"]
    return {
        AccessRequest(kind, target)
        for kind in kinds
        for target in (*permits.of(kind), *(name for of, name in for_chat if of == kind))
    }


def overlay_for(
    game: Path,
    profile: Profile,
    rules: Rules,
    restrictions: Restrictions,
    granted: Collection[AccessRequest],
    just_now: Collection[AccessRequest],
) -> ApprovedOverlay:
    """Gather all that is open into one overlay for a run.

    An ask rule gives way only to what the creator has allowed `just_now`.
    """
    policy, needs = profile.sandbox, [*granted, *just_now]

    def paths(kind: Opening, *configured: str) -> list[str]:
        """List the paths to open, without a granted one that has since become a link."""
        asked = [each.target for each in needs if each.kind == kind]
        real = [
            each
            for each in asked
            if os.path.realpath(each) == each and not Path(each).is_relative_to(game)
        ]
        return [each for each in (*configured, *real) if os.path.exists(each)]

    readable = paths("read", *_from(game, policy.readable), *rules.targets("allow", "Read"))
    writable = paths("write", *_from(game, policy.writable), *rules.targets("allow", "Write"))
    sites = [*policy.allowed_domains, *rules.targets("allow", "Domain")]
    sites += [str(at) for each in needs if each.kind == "site" for at in targets_of(each.target)]
    now = [each.target for each in just_now if each.kind == "site"]
    asking = rules.targets("ask", "Domain")
    lifted = [rule for rule in asking if any(covers((rule,), site) for site in now)]
    if lifted:  # Or a wider allow would open the rest of what that rule covers.
        sites = [str(at) for site in now for at in targets_of(site)]
    return ApprovedOverlay(
        readable_roots=[*readable, *(writable if policy.read_only else ())],
        writable_roots=() if policy.read_only else writable,
        allowed_domains=sites if policy.network else (),
        denied_domains=[rule for rule in asking if rule not in lifted],
        asked=frozenset().union(
            *(asking_rules(n, restrictions) for n in just_now if n.kind != "site")
        ),
    )


def _from(game: Path, paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(str(game / each) for each in paths)
