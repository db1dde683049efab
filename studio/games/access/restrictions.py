"""The user's own denies. They hold for every process of a game, from the next one on."""

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from studio.games.access.access_monitor import AccessMonitor
from studio.sandbox import Child, Overlay, ProcessSandbox, RunResult
from studio.sandbox.enforcer import Explain, RunRequest, explained
from studio.sandbox.policy.rules import Command
from studio.sandbox.proxy.domains import Pattern, Target, split_authority


class Restrictions(NamedTuple):
    deny_read: tuple[str, ...] = ()
    deny_write: tuple[str, ...] = ()
    denied_domains: tuple[str, ...] = ()
    ask_read: tuple[str, ...] = ()
    """Denied too, but for a run that the creator has let through; as is `ask_write`."""
    ask_write: tuple[str, ...] = ()

    def plus(self, other: "Restrictions") -> "Restrictions":
        return Restrictions(*(a + b for a, b in zip(self, other, strict=True)))

    def denies_site(self, site: str) -> bool:
        return covers(self.denied_domains, site)

    def freezes(self, folder: Path) -> bool:
        unwritten = (*self.deny_write, *self.ask_write)
        return any(folder.is_relative_to(os.path.realpath(each)) for each in unwritten)

    def hides(self, path: Path) -> bool:
        """In any letter case, as the disk may ignore that."""
        real, hidden = Path(os.path.realpath(path).casefold()), (*self.deny_read, *self.ask_read)
        return any(real.is_relative_to(os.path.realpath(each).casefold()) for each in hidden)

    def hidden_in(self, folder: Path) -> list[Path]:
        """Relative to it."""
        hidden = (Path(os.path.realpath(each)) for each in (*self.deny_read, *self.ask_read))
        return [each.relative_to(folder) for each in hidden if each.is_relative_to(folder)]


EVERY_SITE = "*"


def targets_of(site: str) -> list[Target]:
    """A site with no port stands for its two web ports."""
    host, port = split_authority(site)
    return [Target(host, each) for each in ([port] if port else [80, 443])]


def covers(patterns: tuple[str, ...], site: str) -> bool:
    targets = targets_of(site)
    return EVERY_SITE in patterns or any(
        Pattern.parse(each).matches(target) for each in patterns for target in targets
    )


@dataclass(frozen=True, kw_only=True)
class ApprovedOverlay(Overlay):
    asked: frozenset[tuple[str, str]] = frozenset()
    """The kinds and paths of the ask rules that the creator has opened for this run."""


class GameSandbox(ProcessSandbox):
    restrictions: Callable[[], Restrictions] = staticmethod(Restrictions)
    """Raises StudioError for rules that cannot be read, and nothing then runs."""
    _monitor: AccessMonitor | None = None

    def report_to(self, monitor: AccessMonitor, guest: str = "") -> None:
        """`guest` is the title of the agent whose own sandbox this is."""
        self._monitor = monitor
        self._live: dict[Child, tuple[str, Explain]] = {}
        monitor.follow(self._enforcer.gate, guest)

    async def close(self) -> None:
        try:
            await super().close()
        finally:
            if self._monitor:
                self._monitor.forget(self._enforcer.gate)

    async def run(
        self, command: Command, *, overlay: Overlay | None = None, **how: Any
    ) -> RunResult:
        result = await super().run(command, overlay=self._restricted(overlay), **how)
        if result.label.startswith("trial "):  # Nobody reads it, and it may hold a crash's news.
            self._enforcer.report_later(result.violations)
        if self._monitor:  # It has heard of the sites already.
            files = (each for each in result.violations if each.kind != "network")
            self._monitor.note(self._enforcer.gate, result.label, files)
        return result

    async def spawn(self, command: Command, *, overlay: Overlay | None = None, **how: Any) -> Child:
        return await super().spawn(command, overlay=self._restricted(overlay), **how)

    async def _start(self, order: RunRequest, line_limit: int = 1 << 16) -> tuple[Child, Explain]:
        child, explain = await super()._start(order, line_limit)
        if self._monitor:
            self._live = {each: about for each, about in self._live.items() if each.running}
            self._live[child] = (order.label, explain)
        return child, explain

    def _restricted(self, given: Overlay | None) -> Overlay:
        restrictions, overlay = self.restrictions(), given or Overlay()
        asked = overlay.asked if isinstance(overlay, ApprovedOverlay) else frozenset()
        unread = [each for each in restrictions.ask_read if ("read", each) not in asked]
        unwritten = [each for each in restrictions.ask_write if ("write", each) not in asked]
        domains = [each for each in restrictions.denied_domains if each != EVERY_SITE]
        if EVERY_SITE in restrictions.denied_domains:
            overlay = dataclasses.replace(overlay, allowed_domains=(), intranet_domains=())
        return dataclasses.replace(
            overlay,
            deny_read=[*overlay.deny_read, *restrictions.deny_read, *unread],
            deny_write=[*overlay.deny_write, *restrictions.deny_write, *unwritten],
            denied_domains=[*overlay.denied_domains, *domains],
        )


async def record_refused_files(sandbox: ProcessSandbox, label: str, errors: str) -> None:
    """Records the files that a long-lived process was refused, going by what it complains of."""
    if isinstance(sandbox, GameSandbox) and (monitor := sandbox._monitor):
        for explain in [how for name, how in sandbox._live.values() if name == label][-1:]:
            monitor.note(sandbox._enforcer.gate, label, await explained(explain, errors))
