"""Who may reach which host, at this moment. Does no I/O, and may be called from any thread.

Invariants:
- A deny beats every allow.
- A run's own domains open only to the holder of its ticket, and only until that is revoked.
- A connection is admitted and recorded in one step, so whatever closes a domain also finds it.
"""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple, Self

from ..policy.rules import rule_list
from ..results import Violation
from .domains import Pattern, Target

_MAX_VIOLATIONS = 50  # For one run; a loop over made-up names must not fill the memory.

SANDBOX_WIDE, OPENING = "(sandbox)", "(opening)"
"""In place of a run's label: for the sandbox's own rules, and for `open_domains`."""


class SiteRules(NamedTuple):
    allowed: tuple[Pattern, ...] = ()
    intranet: tuple[Pattern, ...] = ()
    """Also allowed, and even where they resolve to a private address."""
    denied: tuple[Pattern, ...] = ()

    @classmethod
    def of(
        cls, allowed: Iterable[str], intranet: Iterable[str] = (), denied: Iterable[str] = ()
    ) -> "SiteRules":
        parsed = [
            tuple(map(Pattern.parse, rule_list(each))) for each in (allowed, intranet, denied)
        ]
        return cls(parsed[0] + parsed[1], parsed[1], parsed[2])

    def without(self, patterns: Collection[Pattern]) -> "SiteRules":
        allowed, intranet = (tuple(p for p in each if p not in patterns) for each in self[:2])
        return SiteRules(allowed, intranet, self.denied)


class Blocked(Exception):
    """A connection that the policy refuses. The text is the reason, to follow "was blocked:"."""


class OpenConnection:
    """One admitted connection. `private` is set when it goes to a private address."""

    def __init__(self, ticket: "ProxyTicket", target: Target, cut: Callable[[], None]) -> None:
        self.ticket, self.target, self.cut = ticket, target, cut
        self.private: Target | None = None


class ProxyTicket:
    """One run's credential."""

    def __init__(self, gate: "ProxyPolicy", rules: SiteRules, label: str) -> None:
        self.token = os.urandom(16).hex()
        self.rules, self.label = rules, label
        self._gate = gate
        self._blocked: dict[str, Violation] = {}

    def note_blocked(self, target: Target, reason: str) -> str:
        """Record a refusal, and return the sentence that explains it."""
        detail = f"The connection to {target} was blocked: {reason}."
        if len(self._blocked) < _MAX_VIOLATIONS and str(target) not in self._blocked:
            self._blocked[str(target)] = violation = Violation("network", str(target), detail)
            self._gate.on_block(self.label, violation)
        return detail

    def revoke(self) -> list[Violation]:
        """Cut the run's connections, and return what it was refused."""
        self._gate.withdraw(self)
        return list(self._blocked.copy().values())


class Opening:
    """Sites opened by `ProcessSandbox.open_domains`. Closing it never closes another's."""

    def __init__(self, gate: "ProxyPolicy", rules: SiteRules) -> None:
        self._gate, self._rules = gate, rules

    def close(self) -> None:
        self._gate.withdraw(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ProxyPolicy:
    """One proxy's rules, openings and tickets, and the connections that they admitted."""

    def __init__(self, rules: SiteRules) -> None:
        self._rules = rules
        self._lock = threading.Lock()
        self._openings: set[Opening] = set()
        self._tickets: dict[str, ProxyTicket] = {}
        self._admitted: set[OpenConnection] = set()
        self.on_change: Callable[[], None] = lambda: None
        """Called when a site opens or closes, in the thread that did it."""
        self.on_block: Callable[[str, Violation], None] = lambda label, violation: None
        """Called in one of the proxy's threads, once for each run and site."""

    def open(self, rules: SiteRules) -> Opening:
        opening = Opening(self, rules)
        with self._lock:
            self._openings.add(opening)
        self.on_change()
        return opening

    def issue(self, rules: SiteRules, label: str = "") -> ProxyTicket:
        """Make a run's ticket, which opens `rules` to that run alone."""
        ticket = ProxyTicket(self, rules, label)
        with self._lock:
            self._tickets[ticket.token] = ticket
        if rules.allowed:
            self.on_change()
        return ticket

    def find(self, token: str) -> ProxyTicket | None:
        with self._lock:
            return self._tickets.get(token)

    def withdraw(self, holder: Opening | ProxyTicket) -> None:
        with self._lock:
            if isinstance(holder, ProxyTicket):
                self._tickets.pop(holder.token, None)
            else:
                self._openings.discard(holder)
            self._cut_disallowed()
        if isinstance(holder, Opening) or holder.rules.allowed:
            self.on_change()

    def open_patterns(self) -> list[tuple[str, Pattern]]:
        """List each open pattern that is not wholly denied, with its holder's label."""
        with self._lock:
            held = [
                (SANDBOX_WIDE, self._rules),
                *((OPENING, each._rules) for each in self._openings),
            ]
            held += [(each.label, each.rules) for each in self._tickets.values()]
        return [
            (label, pattern)
            for label, rules in held
            for pattern in rules.allowed
            if not any(each.covers(pattern) for each in (*self._rules.denied, *rules.denied))
        ]

    def shut(self, labels: Collection[str], patterns: Collection[Pattern]) -> None:
        """Take the patterns from the present holders with those labels, and cut the connections."""
        with self._lock:
            if SANDBOX_WIDE in labels:
                self._rules = self._rules.without(patterns)
            for opening in self._openings if OPENING in labels else ():
                opening._rules = opening._rules.without(patterns)
            for ticket in self._tickets.values():
                if ticket.label in labels:
                    ticket.rules = ticket.rules.without(patterns)
            self._cut_disallowed()
        self.on_change()

    def admit(self, ticket: ProxyTicket, target: Target, cut: Callable[[], None]) -> OpenConnection:
        """Admit a connection, or raise Blocked.

        `cut` is called if the host is closed before `leave`.
        """
        with self._lock:
            if reason := self._why_refused(ticket, target, None):
                raise Blocked(reason)
            admitted = OpenConnection(ticket, target, cut)
            self._admitted.add(admitted)
            return admitted

    def admit_address(self, admitted: OpenConnection, address: str, is_private: bool) -> None:
        """Raise Blocked if the connection may not go to this address of its host."""
        place = Target(address, admitted.target.port)
        private = place if is_private else None
        with self._lock:
            if any(p.matches(place) for rules in self._all(admitted.ticket) for p in rules.denied):
                raise Blocked("a rule denies its address")
            if reason := self._why_refused(admitted.ticket, admitted.target, private):
                raise Blocked(reason)
            admitted.private = private

    def leave(self, admitted: OpenConnection) -> None:
        with self._lock:
            self._admitted.discard(admitted)

    def _cut_disallowed(self) -> None:
        for admitted in self._admitted:
            if self._why_refused(admitted.ticket, admitted.target, admitted.private):
                admitted.cut()

    def _all(self, ticket: ProxyTicket) -> Iterator[SiteRules]:
        yield from (self._rules, ticket.rules)
        yield from (opening._rules for opening in self._openings)

    def _why_refused(
        self, ticket: ProxyTicket, target: Target, private: Target | None
    ) -> str | None:
        if ticket.token not in self._tickets:
            return "its command has ended"
        every = list(self._all(ticket))
        allowed = [pattern for rules in every for pattern in rules.allowed]
        if any(pattern.matches(target) for rules in every for pattern in rules.denied):
            return "a rule denies that site"
        if not any(pattern.matches(target) for pattern in allowed):
            return "that site is not open to this command"
        if private and not (
            any(pattern.matches(private) for pattern in allowed)
            or any(pattern.matches(target) for rules in every for pattern in rules.intranet)
        ):
            return "its name leads to this computer or to a private network"
        return None
