"""The sandbox that a game's processes run in: it keeps to the user's rules, and reports blocks."""

import dataclasses
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

from studio.games.access.access_monitor import AccessMonitor
from studio.games.access.restrictions import EVERY_SITE, ApprovedOverlay, Restrictions
from studio.games.library import Game, games_root
from studio.sandbox import Child, Overlay, ProcessSandbox, RunResult
from studio.sandbox.enforcer import Explain, RunRequest, explained
from studio.sandbox.host.search_path import toolchain_path
from studio.sandbox.policy.paths import StrPath
from studio.sandbox.policy.rules import Command

AGENT_MEMORY_MIB = 4096  # For one command. The largest web builds need about half of it.


def rules_for_game(
    folder: Path, library: Iterable[Game], also_writable: Iterable[StrPath] = ()
) -> dict[str, Any]:
    """Return the arguments of `ProcessSandbox.create` that open one game and hide the others."""
    return {
        "writable_roots": [folder, *also_writable],
        "path_resolver": toolchain_path,
        "games_root": games_root(),
        "other_games": [game.folder for game in library if game.folder != folder],
    }


class GameSandbox(ProcessSandbox):
    """Make one with `open`."""

    restrictions: Callable[[], Restrictions]
    """Raises StudioError for rules that cannot be read, and nothing then runs."""
    _monitor: AccessMonitor | None = None
    _live: dict[Child, tuple[str, Explain]]

    @classmethod
    async def open(
        cls,
        restrictions: Callable[[], Restrictions],
        monitor: AccessMonitor | None,
        *,
        guest: str = "",
        **rules: Any,
    ) -> Self:
        """Create a sandbox whose every run keeps to `restrictions`, as they are when it starts.

        `guest` is the title of the agent whose own sandbox this is. `rules` are for `create`.
        """
        sandbox = await cls.create(**rules)
        sandbox.restrictions, sandbox._monitor, sandbox._live = restrictions, monitor, {}
        if monitor:
            monitor.follow(sandbox._enforcer.gate, guest)
        return sandbox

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
