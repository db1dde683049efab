"""Which sites are open, for whom and for how long. Does no I/O."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from studio.games.access.access_monitor import AGENT, PAGE, RunOwner, site_name
from studio.games.access.restrictions import EVERY_SITE, targets_of
from studio.safety.effective_policy import EffectivePolicy
from studio.sandbox.host.network import Pattern

Span = Literal["rule", "profile", "game", "chat", "run"]

_SPANS: dict[Span, str] = {
    "rule": "always, by one of your rules",
    "profile": "always, by this chat’s profile",
    "game": "always for this game",
    "chat": "for this chat",
    "run": "for this run only",
}


class OpenSite(NamedTuple):
    site: str
    party: RunOwner
    span: Span
    patterns: frozenset[Pattern]

    @property
    def about(self) -> str:
        who = self.party.who
        if self.party.role == "agent":
            who = "The agent’s commands"
        elif self.party.role == "own":
            who = f"{who}, to reach its maker"
        return f"{who} · {_SPANS[self.span]}"


def open_sites(
    policy: EffectivePolicy | None,
    for_page: Iterable[str],
    live: Iterable[tuple[RunOwner, Pattern]],
) -> list[OpenSite]:
    """List the open sites, each with the longest span that applies to it.

    `live` is what the proxies hold now.
    """
    found: dict[tuple[str, RunOwner], OpenSite] = {}

    def add(party: RunOwner, span: Span, pattern: Pattern) -> None:
        site = site_name(str(pattern))
        had = found.get((site, party), OpenSite(site, party, span, frozenset()))
        found[site, party] = had._replace(patterns=had.patterns | {pattern})

    for span, pattern in _lasting_sites(policy) if policy else ():
        add(AGENT, span, pattern)
    for site in for_page:
        for pattern in _patterns_of(site):
            add(PAGE, "game", pattern)
    for party, pattern in live:
        add(party, "run", pattern)
    return sorted(found.values(), key=lambda each: (each.span != "run", each.site, each.party))


def _lasting_sites(policy: EffectivePolicy) -> Iterator[tuple[Span, Pattern]]:
    """Yield the sites that every command of the agent's may reach, each with its span."""
    overlay, closed = policy.overlay, policy.restrictions.denied_domains
    if EVERY_SITE in closed:
        return
    allowed = set(map(Pattern.parse, overlay.allowed_domains))
    denied = [Pattern.parse(each) for each in (*closed, *overlay.denied_domains)]
    sources: list[tuple[Span, Iterable[Pattern]]] = [
        ("rule", map(Pattern.parse, policy.rules.targets("allow", "Domain"))),
        ("profile", map(Pattern.parse, policy.profile.sandbox.allowed_domains)),
    ]
    sources += [
        ("game" if need in policy.for_game else "chat", _patterns_of(need.target))
        for need in policy.granted
        if need.kind == "site"
    ]
    for span, patterns in sources:
        for pattern in allowed.intersection(patterns):
            if not any(each.covers(pattern) for each in denied):
                yield span, pattern


def _patterns_of(site: str) -> list[Pattern]:
    return [Pattern(*target, below=False) for target in targets_of(site)]
