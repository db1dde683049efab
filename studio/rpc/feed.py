"""Sends the client the events of the chats that it follows.

A turn only rings a bell. The events are read back from the log at the client's own pace, so all
that a slow client costs is a number for each chat.
"""

import asyncio
import contextlib

from msgspec.structs import replace

from studio.base import events, jsonrpc
from studio.base.errors import StudioError
from studio.chat.activity import Activity
from studio.chat.store.chat_store import ChatStore
from studio.rpc.transport import Transport

MAX_LAG = 1000  # Events. A client that is further behind gets the last page, and replays the rest.

_PAGE = 50
_UNSENT_BYTES = 65536  # An answer waits behind no more than this and one event.
_POLL_SECONDS = 0.5  # Another process's events ring no bell.


class Feed:
    def __init__(self, store: ChatStore, wire: Transport) -> None:
        self._store, self._wire = store, wire
        self._sent: dict[str, int] = {}
        self._unstored: dict[str, events.Event] = {}
        self._bell = asyncio.Event()
        self._ending = False

    def follow(self, session: str) -> None:
        """From its next event on."""
        if session not in self._sent:
            self._sent[session] = self._store.last_seq(session)

    def ring(self, session: str, news: events.Event | Activity) -> None:
        if not isinstance(news, Activity):
            if not news.seq:  # The end of a turn, when the disk is full.
                self._unstored[session] = replace(news, session=session)
            self._bell.set()

    def end(self) -> None:
        """`run` returns once it has sent what there is."""
        self._ending = True
        self._bell.set()

    async def run(self) -> None:
        while True:
            self._bell.clear()
            is_last = self._ending
            has_more = [await self._send_page(session) for session in list(self._sent)]
            if any(has_more):
                await asyncio.sleep(0)
            elif is_last:
                return
            else:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await self._bell.wait()

    async def _send_page(self, session: str) -> bool:
        await self._wire.until_below(_UNSENT_BYTES)
        last = self._sent[session]
        try:
            last = self._store.last_seq(session)
            if last - self._sent[session] > MAX_LAG:
                self._skip(session, last - _PAGE)
            page = self._store.events(session, after=self._sent[session], limit=_PAGE)
        except StudioError:  # Replaying gives the client the reason.
            self._skip(session, last)
            page = []
        if not page and session in self._unstored:
            self._notify("turn/event", self._unstored.pop(session))
        for event in page:
            await self._wire.until_below(_UNSENT_BYTES)
            self._notify("turn/event", event)
            self._sent[session] = event.seq
        return bool(page)

    def _skip(self, session: str, through: int) -> None:
        if through > self._sent[session]:
            gap = {"session": session, "after": self._sent[session], "through": through}
            self._notify("turn/gap", gap)
            self._sent[session] = through

    def _notify(self, method: str, params: object) -> None:
        self._wire.send(jsonrpc.encode(jsonrpc.notification(method, params)))
