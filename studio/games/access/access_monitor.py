"""Follows every sandbox that works for one game: what is open in it, and what it blocks.

It only observes and closes. Nothing here can open a site, and its failure stops no run.
"""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from studio.base.errors import StudioError
from studio.base.text import whole_text
from studio.base.tool_names import TOOL_NAMES
from studio.games.access.blocked_log import (
    KEPT,
    MAX_TARGET,
    BlockedAccess,
    Role,
    add_blocks,
    clear_blocks,
    read_blocks,
)
from studio.sandbox import Violation
from studio.sandbox.host.network import OPENING, SANDBOX_WIDE, Pattern, ProxyPolicy


class RunOwner(NamedTuple):
    """Whoever a run works for: its role, and its name as the creator reads it."""

    role: Role
    who: str


AGENT, PAGE = RunOwner("agent", "The agent"), RunOwner("page", "The game’s page")

_INSTALL = RunOwner("install", "The package install")
_BY_LABEL = {
    **dict.fromkeys((*TOOL_NAMES, OPENING), AGENT),
    "play-test": PAGE,
    "install": _INSTALL,
    "fetch": _INSTALL,
    "dev server": RunOwner("script", "The dev server"),
    "build": RunOwner("script", "The build"),
}
_SERVER = "MCP server "
_STUDIOS_OWN = ("probe", "harness", "trial ")

_log = logging.getLogger(__name__)


def site_name(pattern: str) -> str:
    """Drop port 80 or 443 from a pattern, for display."""
    return pattern.removesuffix(":80").removesuffix(":443")


def _party_of(label: str, guest: str) -> RunOwner | None:
    """Tell from a run's label whom it works for. The studio's own runs give None."""
    if label.startswith(_STUDIOS_OWN):
        return None
    if label.startswith(_SERVER):
        return RunOwner("server", f"The MCP server “{label.removeprefix(_SERVER)}”")
    if guest:
        return RunOwner("own", guest) if label == SANDBOX_WIDE else AGENT
    return _BY_LABEL.get(label) or RunOwner("other", "A hook" if os.sep in label else "A command")


class AccessMonitor:
    def __init__(self, game_id: str, mask: Callable[[str], str]) -> None:
        self._game, self._mask = game_id, mask
        self._gates: dict[ProxyPolicy, str] = {}
        self._listeners: list[Callable[[], None]] = []
        self._unsaved: dict[tuple[str, ...], BlockedAccess] = {}
        self._saving: asyncio.Task[None] | None = None

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` at every change. Returns the function that unsubscribes it."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def notify(self) -> None:
        """Tell the listeners that something may have opened, closed or been blocked."""
        for listener in list(self._listeners):
            listener()

    def follow(self, gate: ProxyPolicy, guest: str = "") -> None:
        """Start to observe a sandbox's gate.

        `guest` is the title of the agent whose own sandbox it is.
        """
        loop = asyncio.get_running_loop()

        def on_block(label: str, violation: Violation) -> None:
            with contextlib.suppress(RuntimeError):  # The proxy's thread can outlast the loop.
                loop.call_soon_threadsafe(self.note, gate, label, [violation])

        self._gates[gate], gate.on_change, gate.on_block = guest, self.notify, on_block
        self.notify()

    def forget(self, gate: ProxyPolicy) -> None:
        self._gates.pop(gate, None)
        self.notify()

    def open_sites(self) -> Iterator[tuple[RunOwner, Pattern]]:
        """List the sites that are open at this moment, each with the party that has it."""
        for gate, guest in self._gates.items():
            for label, pattern in gate.open_patterns():
                if party := _party_of(label, guest):
                    yield party, pattern

    def shut(self, party: RunOwner, patterns: Collection[Pattern]) -> None:
        """Close sites to a party's running processes, and cut its connections there."""
        for gate, guest in list(self._gates.items()):
            labels = {label for label, _ in gate.open_patterns()}
            gate.shut({each for each in labels if _party_of(each, guest) == party}, patterns)

    def note(self, gate: ProxyPolicy, label: str, violations: Iterable[Violation]) -> None:
        """Record the sites and files that the run with this label was refused."""
        if (party := _party_of(label, self._gates.get(gate, ""))) is None:
            return
        for each in violations:
            if each.kind == "network":
                self._add(BlockedAccess(*party, "site", site_name(each.target), 0))
            elif each.kind == "read" or each.kind == "write":
                self._add(BlockedAccess(*party, each.kind, each.target, 0))

    def note_page(self, urls: Iterable[str]) -> None:
        """Record the page's blocked requests. Only the site is kept, as a URL can hold anything."""
        for url in urls:
            with contextlib.suppress(ValueError):
                if site := urlsplit(url).netloc.rpartition("@")[2]:
                    self._add(BlockedAccess(*PAGE, "site", site_name(site), 0))

    async def blocks(self) -> list[BlockedAccess]:
        """Read what was blocked, latest first. Raises StudioError."""
        await self.until_saved()
        return await asyncio.to_thread(read_blocks, self._game)

    async def clear(self) -> None:
        await self.until_saved()
        await asyncio.to_thread(clear_blocks, self._game)
        self.notify()

    async def until_saved(self) -> None:
        for _ in range(2):  # The batch that is being written, and the one that waits behind it.
            if self._saving:
                await asyncio.wait([self._saving])

    def _add(self, block: BlockedAccess) -> None:
        target = whole_text(self._mask(block.target))[:MAX_TARGET]
        if sum(each.role == block.role for each in self._unsaved.values()) < KEPT:
            block = block._replace(target=target, time=time.time())
            self._unsaved[block[:4]] = block
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._save())

    async def _save(self) -> None:
        blocks, self._unsaved = list(self._unsaved.values()), {}
        try:
            await asyncio.to_thread(add_blocks, self._game, blocks)
        except StudioError as error:
            _log.warning("What was blocked could not be recorded. %s", error)
        self._saving = asyncio.create_task(self._save()) if self._unsaved else None
        self.notify()
