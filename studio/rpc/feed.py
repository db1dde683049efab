"""Sends the client the events of the chats that it follows.

A turn only wakes the feed. The events are read back from the log at the client's own pace, so all
that a slow client costs is a number for each chat.
"""

import asyncio
import contextlib

from msgspec.structs import replace

from studio.base import jsonrpc
from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.activity import Activity
from studio.chat.store.chat_store import ChatStore
from studio.rpc.transport import Transport

MAX_LAG = 1000  # Events. A client that is further behind gets the last page, and replays the rest.

_PAGE = 50
_UNSENT_BYTES = 65536  # An answer waits behind no more than this and one event.
_POLL_SECONDS = 0.5  # Another process's events do not wake the feed.


class EventFeed:
    def __init__(self, store: ChatStore, transport: Transport) -> None:
        self._store, self._transport = store, transport
        self._last_sent: dict[str, int] = {}
        self._unstored: dict[str, events.Event] = {}
        self._wakeup = asyncio.Event()
        self._ending = False

    def follow(self, session: str) -> None:
        """Send a chat's events, from its next one on."""
        if session not in self._last_sent:
            self._last_sent[session] = self._store.last_seq(session)

    def wake(self, session: str, change: events.Event | Activity) -> None:
        """Wake the feed, as a chat has a new event."""
        if not isinstance(change, Activity):
            if not change.seq:  # The end of a turn, when the disk is full.
                self._unstored[session] = replace(change, session=session)
            self._wakeup.set()

    def end(self) -> None:
        """Make `run` return once it has sent what there is."""
        self._ending = True
        self._wakeup.set()

    async def run(self) -> None:
        while True:
            self._wakeup.clear()
            is_last = self._ending
            has_more = [await self._send_page(session) for session in list(self._last_sent)]
            if any(has_more):
                await asyncio.sleep(0)
            elif is_last:
                return
            else:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await self._wakeup.wait()

    async def _send_page(self, session: str) -> bool:
        """Send a chat's next events, and return whether there were any."""
        await self._transport.until_below(_UNSENT_BYTES)
        last = self._last_sent[session]
        try:
            last = self._store.last_seq(session)
            if last - self._last_sent[session] > MAX_LAG:
                self._skip(session, last - _PAGE)
            page = self._store.events(session, after=self._last_sent[session], limit=_PAGE)
        except StudioError:  # Replaying gives the client the reason.
            self._skip(session, last)
            page = []
        if not page and session in self._unstored:
            self._notify("turn/event", self._unstored.pop(session))
        for event in page:
            await self._transport.until_below(_UNSENT_BYTES)
            self._notify("turn/event", event)
            self._last_sent[session] = event.seq
        return bool(page)

    def _skip(self, session: str, through: int) -> None:
        if through > self._last_sent[session]:
            gap = {"session": session, "after": self._last_sent[session], "through": through}
            self._notify("turn/gap", gap)
            self._last_sent[session] = through

    def _notify(self, method: str, params: object) -> None:
        self._transport.send(jsonrpc.encode(jsonrpc.notification(method, params)))
