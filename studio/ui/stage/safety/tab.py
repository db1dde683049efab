"""The Safety tab: what is in quarantine, open and blocked, and what the agent can touch."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea

from studio.base.errors import StudioError
from studio.games.access.access_monitor import PAGE
from studio.games.access.blocked_log import BlockedAccess
from studio.games.access.permits import Kind
from studio.guard.wording import visible
from studio.safety.access_summary import AccessSummary, display_path, summarize_access
from studio.safety.effective_policy import EffectivePolicy
from studio.safety.open_sites import OpenSite
from studio.safety.safety_service import AccessOffer
from studio.sandbox.host.recovery import Quarantined
from studio.ui.share.phone_model import OUTSIDE_THE_SANDBOX
from studio.ui.stage.safety.rows import RowAction, SafetyRow, SafetySection
from studio.ui.stage.safety.safety_model import SafetyModel
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, column, make_scrollable
from studio.ui.widgets.confirm import confirm, confirm_putting_back
from studio.ui.widgets.status_line import StatusLine, Undo

_FEW = 5  # Blocks that show before "Show all".
_AT_A_TIME = 3  # New lines between two turns of the loop, so that the window never stalls.
_TRIED = {"site": "tried to reach it", "read": "tried to read it", "write": "tried to change it"}
_ABOUT_QUARANTINE = (
    "Other programs on your computer could run these by themselves, so they were taken out of "
    "the game. Put one back only if you trust it."
)
_ABOUT_ACCESS = "It cannot see your own files, other games or keys, unless they are listed here."


class SafetyTab(QScrollArea):
    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context, self._safety_model = context, SafetyModel.of(context)
        self._safety, self._monitor = self._safety_model.safety, context.access.monitor
        self._offers: dict[tuple[str, ...], AccessOffer] = {}
        self._offered_under: object = None
        self._order: list[tuple[Any, ...]] = []
        self._listing: asyncio.Task[object] | None = None
        self._is_stale = self._shows_all = False
        self.setAccessibleName("Safety")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._status = StatusLine("muted")
        self._troubles = SafetySection("The agent is off", tone="warning")
        self._quarantined = SafetySection("In quarantine", _ABOUT_QUARANTINE, tone="warning")
        self._phones = SafetySection("Shared with phones", tone="accent")
        self._sites = SafetySection(
            "Open sites", empty="None. When the game or the agent needs one, you are asked first."
        )
        self._blocks = SafetySection(
            "Blocked", empty="Nothing so far. Blocked sites and folders are listed here."
        )
        self._access = SafetySection("What the agent can touch", _ABOUT_ACCESS)
        parts = (
            self._troubles,
            self._quarantined,
            self._phones,
            self._sites,
            self._blocks,
            self._access,
        )
        make_scrollable(self, column(self._status, *parts, STRETCH, gap=18, margins=(0, 4, 6, 8)))
        self._safety_model.changed.connect(self._show)

    async def release(self) -> None:
        self._safety_model.changed.disconnect(self._show)
        if self._listing:
            self._listing.cancel()
            await asyncio.wait([self._listing])

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._say("")
        self._order.clear()
        self._offers.clear()  # A folder may have come or gone.
        self._safety_model.refresh()
        self._safety_model.read_quarantine()

    def _show(self) -> None:
        if not self.isVisible():
            return
        safety_model, troubles, reach = self._safety_model, [], []
        if safety_model.works is False:
            fix = RowAction(
                "Set it up", lambda: self._begin(self._context.readiness.ensure("sandbox"))
            )
            troubles.append(
                SafetyRow("The protection needs set-up", "Nothing runs without it.", (fix,))
            )
        try:
            reach = summarize_access(safety_model.policy) if safety_model.policy else []
            trouble = safety_model.trouble
        except StudioError as error:
            trouble = str(error)
        if trouble:
            mend = RowAction(
                "Open Settings", partial(self._context.pane.settings_wanted.emit, "Rules")
            )
            troubles.append(SafetyRow("A setting cannot be used", trouble, (mend,)))
        self._troubles.show_lines(troubles)
        self._quarantined.show_lines(
            [self._quarantine_line(each) for each in safety_model.quarantine]
        )
        self._phones.show_lines([self._phone_line()] if self._context.phone.is_on else [])
        self._sites.show_lines([self._site_line(each) for each in safety_model.sites])
        check = RowAction("Check the set-up", lambda: self._begin(self._check_set_up()))
        self._access.show_lines([self._access_line(each) for each in reach], [check])
        self._is_stale = True
        if self._listing is None or self._listing.done():
            self._listing = self._begin(self._list_blocks())

    async def _check_set_up(self) -> None:
        self._say("Checking…")
        await self._context.readiness.check_everything()
        self._say("Checked. The protection works." if self._safety_model.works else "")

    async def _list_blocks(self) -> None:
        while self._is_stale:
            self._is_stale, policy = False, self._safety_model.policy
            if (under := (policy, self._safety_model.sites)) != self._offered_under:
                self._offers, self._offered_under = {}, under
            blocks = await self._monitor.blocks()
            had, shown = len(self._order), self._in_steady_order(blocks)
            lines = [self._block_line(each, await self._offer(each, policy)) for each in shown]
            more = [RowAction(f"Show all {len(blocks)}", self._show_all)] * (
                len(blocks) > len(shown)
            )
            clear = RowAction("Clear the list", lambda: self._begin(self._clear_blocks()))
            for count in range(had + _AT_A_TIME, len(lines), _AT_A_TIME):
                self._blocks.show_lines(lines[:count], [*more, clear])
                await asyncio.sleep(0.01)
            self._blocks.show_lines(lines, [*more, clear] if blocks else [])

    async def _clear_blocks(self) -> None:
        about = "The record of what was blocked is deleted. Nothing is opened by that."
        if await confirm(self.window(), "Clear the list?", about, "Clear it"):
            await self._monitor.clear()

    def _in_steady_order(self, blocks: list[BlockedAccess]) -> list[BlockedAccess]:
        """Choose the blocks to show, with new ones last.

        Otherwise a game could slip its own line under a click on another.
        """
        by_key = {each[:4]: each for each in blocks}
        kept = [key for key in self._order if key in by_key]
        new = [key for key in list(by_key)[: None if self._shows_all else _FEW] if key not in kept]
        self._order = (kept + new)[: None if self._shows_all else 3 * _FEW]
        return [by_key[key] for key in self._order]

    async def _offer(self, block: BlockedAccess, policy: EffectivePolicy | None) -> AccessOffer:
        if policy is None:
            return AccessOffer()
        offer = self._offers.get(block[:4]) or await self._safety.offer(block, policy)
        self._offers[block[:4]] = offer
        return offer

    def _show_all(self) -> None:
        self._shows_all = True
        self._show()

    def _quarantine_line(self, item: Quarantined) -> SafetyRow:
        name = visible(os.path.relpath(item.path, self._context.game.folder))

        async def put_back() -> None:
            if await confirm_putting_back(self.window()):
                await self._context.studio.put_back(self._context.game, item.id)
                self._safety_model.read_quarantine()

        async def delete() -> None:
            if await confirm(self.window(), "Delete it for good?", name, "Delete for good"):
                await self._safety.delete(item)
                self._safety_model.read_quarantine()

        actions = (
            RowAction("Put it back", lambda: self._begin(put_back()), f"Put back {name}"),
            RowAction("Delete", lambda: self._begin(delete()), f"Delete {name}"),
        )
        return SafetyRow(name, f"Taken out {_when(item.created)}", actions, item.id)

    def _phone_line(self) -> SafetyRow:
        stop = RowAction(
            "Stop", lambda: self._begin(self._context.phone.stop()), "Stop sharing with phones"
        )
        return SafetyRow(
            "Anyone on this Wi-Fi who has the code can play", OUTSIDE_THE_SANDBOX, (stop,)
        )

    def _site_line(self, entry: OpenSite) -> SafetyRow:
        name = f"Close {entry.site} for {entry.party.who}"
        kind: Kind = "page_site" if entry.party == PAGE else "site"
        # One that was open for a single command has nothing stored to bring back.
        close = partial(
            self._close, partial(self._safety.close, entry), kind, entry.site, entry.span != "run"
        )
        return SafetyRow(entry.site, entry.about, (RowAction("Close", close, name),), entry)

    def _block_line(self, block: BlockedAccess, offer: AccessOffer) -> SafetyRow:
        title = visible(block.target) if block.kind == "site" else display_path(block.target)
        about = f"{block.who} {_TRIED[block.kind]} {_when(block.time)}. {offer.why_not}".strip()
        if (need := offer.need) is None:
            return SafetyRow(title, about)
        if need.kind != "site" and (need.target != block.target or os.path.isdir(need.target)):
            verb = "change" if need.kind == "write" else "read"
            about += f" Allowing it lets the agent {verb} all of {display_path(need.target)}."

        def allow() -> None:
            self._begin(self._safety.allow(block, need))

        name = f"Allow {title} for {block.who}"
        return SafetyRow(title, about, (RowAction("Allow for this game", allow, name),), need)

    def _access_line(self, reach: AccessSummary) -> SafetyRow:
        actions = []
        if reach.permit:
            take_back = partial(self._safety.take_back, reach.permit)
            close = partial(self._close, take_back, reach.permit.kind, reach.permit.target)
            actions.append(RowAction("Close", close, f"Close {display_path(reach.permit.target)}"))
        elif reach.page:
            change = partial(self._context.pane.settings_wanted.emit, reach.page)
            actions.append(RowAction("Settings…", change, f"Settings for: {reach.title}", "quiet"))
        return SafetyRow(reach.title, reach.about, tuple(actions), reach)

    def _close(
        self, close: Callable[[], str | None], kind: Kind, target: str, can_undo: bool = True
    ) -> None:
        """Close a site or a folder at once, and offer to open it again."""
        undo = None
        with contextlib.suppress(StudioError):  # Unreadable rules must not keep it open.
            undo = self._safety.undoer(kind, target) if can_undo else None
        name = visible(target) if kind.endswith("site") else display_path(target)
        try:
            self._say(close() or f"{name} is closed.", undo=undo)
        except StudioError as error:
            self._say(str(error), "bad")

    def _begin(self, work: Coroutine[Any, Any, object]) -> "asyncio.Task[object]":
        operations = self._context.operations
        return operations.start_reporting(work, self, lambda error: self._say(str(error), "bad"))

    def _say(self, text: str, tone: str = "", undo: Undo | None = None) -> None:
        self._status.say(text, tone, undo)
        if text:
            self.verticalScrollBar().setValue(0)


def _when(time: float) -> str:
    then = datetime.fromtimestamp(time).astimezone()
    is_today = then.date() == datetime.now().astimezone().date()
    return f"at {then:%H:%M}" if is_today else f"on {then.day} {then:%B}"
