"""Who may reach which host, at this moment. Does no I/O, and may be called from any thread.

Invariants:
- A deny beats every allow.
- A run's own domains open only to the holder of its pass, and only until the pass is revoked.
- A connection is admitted and recorded in one step, so whatever closes a domain also finds it.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self

from ..results import Violation
from ..rules import rule_list
from .domains import Pattern, Target

_MAX_VIOLATIONS = 50  # For one run; a loop over made-up names must not fill the memory.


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


class Blocked(Exception):
    """The policy says no. The text is the reason, to follow "was blocked:"."""


class Visit:
    """One admitted connection. `private` is set when it goes to a private address."""

    def __init__(self, ticket: "Pass", target: Target, cut: Callable[[], None]) -> None:
        self.ticket, self.target, self.cut = ticket, target, cut
        self.private: Target | None = None


class Pass:
    """One run's credential."""

    def __init__(self, gate: "Gate", rules: SiteRules) -> None:
        self.token = os.urandom(16).hex()
        self.rules = rules
        self._gate = gate
        self._blocked: dict[str, Violation] = {}

    def note_blocked(self, target: Target, reason: str) -> str:
        detail = f"The connection to {target} was blocked: {reason}."
        if len(self._blocked) < _MAX_VIOLATIONS:
            self._blocked.setdefault(str(target), Violation("network", str(target), detail))
        return detail

    def revoke(self) -> list[Violation]:
        """Cut the run's connections, and give what it was refused."""
        self._gate.withdraw(self)
        return list(self._blocked.copy().values())


class Opening:
    """From `ProcessSandbox.open_domains`. Closing it never closes another holder's domains."""

    def __init__(self, gate: "Gate", rules: SiteRules) -> None:
        self._gate, self._rules = gate, rules

    def close(self) -> None:
        self._gate.withdraw(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Gate:
    def __init__(self, rules: SiteRules) -> None:
        self._rules = rules
        self._lock = threading.Lock()
        self._openings: set[Opening] = set()
        self._passes: dict[str, Pass] = {}
        self._visits: set[Visit] = set()

    def open(self, rules: SiteRules) -> Opening:
        opening = Opening(self, rules)
        with self._lock:
            self._openings.add(opening)
        return opening

    def issue(self, rules: SiteRules) -> Pass:
        ticket = Pass(self, rules)
        with self._lock:
            self._passes[ticket.token] = ticket
        return ticket

    def find(self, token: str) -> Pass | None:
        with self._lock:
            return self._passes.get(token)

    def withdraw(self, holder: Opening | Pass) -> None:
        with self._lock:
            if isinstance(holder, Pass):
                self._passes.pop(holder.token, None)
            else:
                self._openings.discard(holder)
            for visit in self._visits:
                if self._objection(visit.ticket, visit.target, visit.private):
                    visit.cut()

    def admit(self, ticket: Pass, target: Target, cut: Callable[[], None]) -> Visit:
        """Raises Blocked. Otherwise `cut` is called if the host closes before `leave`."""
        with self._lock:
            if reason := self._objection(ticket, target, None):
                raise Blocked(reason)
            visit = Visit(ticket, target, cut)
            self._visits.add(visit)
            return visit

    def admit_address(self, visit: Visit, address: str, is_private: bool) -> None:
        """Raises Blocked if the visit may not go to this address of its host."""
        place = Target(address, visit.target.port)
        private = place if is_private else None
        with self._lock:
            if any(p.matches(place) for rules in self._all(visit.ticket) for p in rules.denied):
                raise Blocked("a rule denies its address")
            if reason := self._objection(visit.ticket, visit.target, private):
                raise Blocked(reason)
            visit.private = private

    def leave(self, visit: Visit) -> None:
        with self._lock:
            self._visits.discard(visit)

    def _all(self, ticket: Pass) -> Iterator[SiteRules]:
        yield from (self._rules, ticket.rules)
        yield from (opening._rules for opening in self._openings)

    def _objection(self, ticket: Pass, target: Target, private: Target | None) -> str | None:
        if ticket.token not in self._passes:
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
