"""Every game's chats. Each has one `Chat` in this process."""

from __future__ import annotations

import asyncio
import builtins
import contextlib
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.text import whole_text
from studio.chat.activity import Activity
from studio.chat.limits import MAX_NAME
from studio.chat.store.chat_store import ChatStore
from studio.chat.store.sessions import ChatSession
from studio.games.library import Game, Library
from studio.guard.profiles import load_profile

if TYPE_CHECKING:  # Home needs none of these.
    from studio.chat.chat import Chat
    from studio.engines.model_keys import ModelKeys
    from studio.games.access.restrictions import Restrictions
    from studio.guard.grants import Secrets
    from studio.workspace.workspace import Workspace

_INHERITED = ("model", "profile", "cap_tokens", "cap_dollars")

Listener = Callable[["Chat", events.Event | Activity], None]


class Chats:
    def __init__(
        self,
        store: ChatStore,
        library: Library,
        workspace: Callable[[Game], Workspace],
        *,
        keys: ModelKeys,
        secrets: Secrets,
        attended: bool,
    ) -> None:
        self._store, self._sessions, self._library = store, store.sessions, library
        self._workspace, self._keys = workspace, keys
        self._secrets, self._attended = secrets, attended
        self._open: dict[str, Chat] = {}
        self._listeners: builtins.list[Listener] = []

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Pass the events and activities of every chat in this process to a listener."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def working(self) -> builtins.list[Chat]:
        """List the chats whose turn is running."""
        return [chat for chat in self._open.values() if chat.busy]

    def forget_open(self, game: Game) -> builtins.list[Chat]:
        """Forget a game's open chats, so that they are made afresh. The caller closes them."""
        return [self._open.pop(chat.id) for chat in self.of(game)]

    def list(self, game: Game) -> builtins.list[ChatSession]:
        return self._sessions.of_game(game.id)

    def session(self, session_id: str) -> ChatSession:
        return self._sessions.get(session_id)

    def latest(self, game: Game) -> Chat:
        """Open the chat that the creator used last, or a first one if there is none."""
        session = self._latest(game)
        return self._chat(session, game) if session else self.create(game)

    def create(self, game: Game, *, profile: str | None = None, pinned: bool = False) -> Chat:
        """Start an empty chat.

        It takes the latest chat's profile, readable or not, so it is never quietly wider.
        """
        fields = _inherited(self._latest(game))
        if profile is not None:
            fields["profile"] = load_profile(profile).name
        return self._chat(self._sessions.create(game.id, pinned=pinned, **fields), game)

    def for_key(self, game: Game, key: str, profile: str) -> Chat:
        """Open or start the chat of an outside identity. It never counts as the game's latest."""
        key, profile = whole_text(key), load_profile(profile).name
        for session in self.list(game):
            if (session.key, session.profile) == (key, profile):
                return self._chat(session, game)
        fields = _inherited(self._latest(game)) | {"profile": profile, "name": _name(key)}
        return self._chat(self._sessions.create(game.id, key=key, pinned=True, **fields), game)

    def find(self, session_id: str) -> Chat:
        session = self.session(session_id)
        game = next((each for each in self._library.games() if each.id == session.game), None)
        if game is None or session.deleted:
            raise StudioError("That chat, or its game, has been deleted.", code="no_session")
        return self._chat(session, game)

    def rename(self, session_id: str, name: str) -> None:
        if not name.strip() or len(name) > MAX_NAME:
            raise StudioError(f"A name has 1 to {MAX_NAME} characters.", code="bad_name")
        self._sessions.change(self.session(session_id).id, name=_name(name))

    def clone(self, session_id: str) -> Chat:
        """Copy a chat with every turn that has ended. The game's files are shared, not copied."""
        live = self._store.unfinished_turn(self.find(session_id).id)
        return self._copy(session_id, live[0].seq if live else None, "copy")

    def fork(self, session_id: str, seq: int) -> Chat:
        """Copy a chat as it was before the turn of that message."""
        found = self._store.events(self.find(session_id).id, after=seq - 1, limit=1)
        if not found or found[0].seq != seq or not isinstance(found[0], events.UserMessage):
            raise StudioError("A chat forks at one of your messages.", code="bad_fork")
        start = self._store.last(session_id, "turn_started", before=seq)
        return self._copy(session_id, seq if found[0].steers or not start else start.seq, "fork")

    async def delete(self, session_id: str) -> None:
        """Stop a chat's turn and hide the chat. It can be restored for 30 days."""
        await self.find(session_id).close()
        self._sessions.change(session_id, deleted=time.time())

    def restore(self, session_id: str) -> None:
        self._sessions.change(self.session(session_id).id, deleted=None)

    def markdown(self, session_id: str) -> str:
        from studio.chat.markdown import as_markdown

        chat = self.find(session_id)
        return as_markdown(self.session(session_id).name or chat.game.name, chat.history())

    def of(self, game: Game) -> builtins.list[Chat]:
        """List a game's chats that have been opened in this process."""
        return [chat for chat in self._open.values() if chat.game.id == game.id]

    def in_charge(self, game: Game) -> Chat:
        """Return the chat whose turn is running, or else the one that the creator used last."""
        return next((chat for chat in self.of(game) if chat.busy), None) or self.latest(game)

    async def close(self) -> None:
        await asyncio.gather(*(chat.close() for chat in self._open.values()))
        with contextlib.suppress(StudioError):  # The next close tries again.
            self._sessions.forget_long_deleted()

    def _latest(self, game: Game) -> ChatSession | None:
        return next((each for each in self.list(game) if each.key is None), None)

    def _chat(self, session: ChatSession, game: Game) -> Chat:
        from studio.chat.chat import Chat

        workspace = self._workspace(game)
        if session.id not in self._open:
            self._open[session.id] = chat = Chat(
                self._store,
                session.id,
                workspace,
                keys=self._keys,
                secrets=self._secrets,
                attended=self._attended,
            )
            chat.subscribe(partial(self._publish, chat))
        return self._open[session.id]

    def _publish(self, chat: Chat, update: events.Event | Activity) -> None:
        for listener in tuple(self._listeners):
            listener(chat, update)

    def profile_restrictions(self, game: Game) -> Restrictions:
        """Return what the profile of the game's working chat denies, or else of its latest.

        While no chat of the game is open, as when a handler routes a message, no profile applies.
        """
        from studio.games.access.restrictions import Restrictions
        from studio.guard.current_access import profile_restrictions

        busy = next((chat for chat in self.of(game) if chat.busy), None)
        holder = busy or (self._latest(game) if self.of(game) else None)
        return (
            profile_restrictions(load_profile(holder.profile), game.folder)
            if holder
            else Restrictions()
        )

    def _copy(self, session_id: str, before: int | None, what: str) -> Chat:
        session, game = self.session(session_id), self.find(session_id).game
        name = f"{(session.name or 'Chat')[: MAX_NAME - 8]} ({what})"
        fields = _inherited(session) | {"name": name, "pinned": session.pinned}
        made = self._sessions.create(game.id, context_size=session.context_size, **fields)
        self._store.copy_events(session.id, made.id, before)
        return self._chat(made, game)


def _inherited(session: ChatSession | None) -> dict[str, Any]:
    return {name: getattr(session, name) for name in _INHERITED} if session else {}


def _name(text: str) -> str:
    return " ".join(whole_text(text).split())[:MAX_NAME]
