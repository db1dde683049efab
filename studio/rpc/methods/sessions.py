"""Chats, which the protocol calls sessions."""

import asyncio
from typing import Annotated

import msgspec
from msgspec import Meta

from studio.base.records.conversation import ModelChoice
from studio.chat.chat import Chat
from studio.chat.store.sessions import ChatSession
from studio.engines.external.catalogue import check_speaks, entry_of
from studio.models.connect import clean_base_url
from studio.rpc.client import RpcClient
from studio.rpc.methods.params import Count, GameParams, Name, Positive, SessionParams

MAX_EVENTS = 10_000

_PAGE_BYTES = 8 * 2**20  # A page ends with the event that passes this.
_AT_ONCE = 100  # Events read before the loop gets its turn.


class CreateParams(GameParams, frozen=True):
    profile: Name | None = None
    pinned: bool = False


class RenameParams(SessionParams, frozen=True):
    name: str


class SetModelParams(SessionParams, frozen=True):
    model: ModelChoice


class SetProfileParams(SessionParams, frozen=True):
    profile: Name


class SetCapParams(SessionParams, frozen=True):
    tokens: Positive | None = None
    dollars: Annotated[float, Meta(gt=0)] | None = None


class ForkParams(SessionParams, frozen=True):
    seq: Positive


class EventsParams(SessionParams, frozen=True):
    after: Count = 0
    limit: Annotated[int, Meta(ge=1, le=MAX_EVENTS)] = MAX_EVENTS


class SessionMethods:
    def __init__(self, client: RpcClient) -> None:
        self._client, self._chats = client, client.studio.chats

    async def create(self, params: CreateParams) -> object:
        game = self._client.game(params.game)
        return self._open(self._chats.create(game, profile=params.profile, pinned=params.pinned))

    async def resume(self, params: GameParams) -> object:
        return self._open(self._chats.latest(self._client.game(params.game)))

    async def list_for_game(self, params: GameParams) -> object:
        game = self._client.game(params.game)
        return {"sessions": [_fields(each, str(game.folder)) for each in self._chats.list(game)]}

    async def get(self, params: SessionParams) -> object:
        return self._open(self._chats.find(params.session))

    async def rename(self, params: RenameParams) -> object:
        self._chats.rename(self._client.chat(params.session).id, params.name)
        return await self.get(params)

    async def set_model(self, params: SetModelParams) -> object:
        choice = params.model
        if choice.signed_in:
            entry_of(choice.engine)
        else:
            if choice.engine != "builtin":
                check_speaks(choice.engine, choice.provider)
            address = clean_base_url(choice.provider, choice.base_url)
            choice = msgspec.structs.replace(choice, base_url=address)
        self._client.use_model(self._client.chat(params.session), choice)
        return await self.get(params)

    async def set_profile(self, params: SetProfileParams) -> object:
        self._client.chat(params.session).use_profile(params.profile)
        return await self.get(params)

    async def set_cap(self, params: SetCapParams) -> object:
        self._client.chat(params.session).set_cap(tokens=params.tokens, dollars=params.dollars)
        return await self.usage(params)

    async def usage(self, params: SessionParams) -> object:
        spending = self._client.chat(params.session).spending()
        return msgspec.structs.asdict(spending.usage) | {
            "context_used": spending.context_used,
            "context_size": spending.context_size,
            "cap": {"tokens": spending.cap_tokens, "dollars": spending.cap_dollars},
        }

    async def clone(self, params: SessionParams) -> object:
        return self._open(self._chats.clone(params.session))

    async def fork(self, params: ForkParams) -> object:
        return self._open(self._chats.fork(params.session, params.seq))

    async def export(self, params: SessionParams) -> object:
        return {"markdown": self._chats.markdown(self._client.chat(params.session).id)}

    async def delete(self, params: SessionParams) -> object:
        await self._chats.delete(self._client.chat(params.session).id)
        return {}

    async def restore(self, params: SessionParams) -> object:
        self._chats.restore(params.session)
        return await self.get(params)

    async def events(self, params: EventsParams) -> object:
        session, store = self._client.chat(params.session).id, self._client.studio.store
        page: list[msgspec.Raw] = []
        after, size = params.after, 0
        while piece := store.events(session, after=after, limit=_AT_ONCE):
            for event in piece:
                if len(page) == params.limit or size > _PAGE_BYTES:
                    return {"events": page, "more": True}
                page.append(msgspec.Raw(body := msgspec.json.encode(event)))
                after, size = event.seq, size + len(body)
            await asyncio.sleep(0)
        return {"events": page, "more": False}

    def _open(self, chat: Chat) -> dict[str, object]:
        """Follow a chat, and describe it."""
        self._client.follow(chat)
        return _fields(self._chats.session(chat.id), str(chat.game.folder))


def _fields(session: ChatSession, game: str) -> dict[str, object]:
    names = ("id", "name", "profile", "pinned", "model", "used")
    return {name: getattr(session, name) for name in names} | {"game": game}
