"""What the studio knows of the program at the other end.

Invariants:
- A card stays open only if the client has said that it answers cards.
- A command outside the sandbox is offered only if the client has said that a person answers.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Literal

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice
from studio.chat.chat import Chat
from studio.core import Studio
from studio.games.library import Game
from studio.models.choosing import choose_model
from studio.rpc.feed import EventFeed

Answerer = Literal["nobody", "program", "person"]


class RpcClient:
    def __init__(self, studio: Studio, flags: argparse.Namespace, feed: EventFeed) -> None:
        self.studio, self._flags, self._feed = studio, flags, feed
        self.chats: dict[str, Chat] = {}
        """The chats that the client follows, by id."""
        self._answerer: Answerer | None = None
        self._has_own_model: set[str] = set()

    def set_answerer(self, answerer: Answerer) -> None:
        """Record who answers cards.

        It cannot change, so that no open card outlives the promise to answer it.
        """
        if self._answerer not in (None, answerer):
            raise StudioError(
                f"This connection has already said that cards are for “{self._answerer}”.",
                "Start another connection to change that.",
                code="already_initialized",
            )
        self._answerer = answerer
        for chat in self.chats.values():
            self._apply_answerer(chat)

    @property
    def has_person(self) -> bool:
        return self._answerer == "person"

    def game(self, folder: str) -> Game:
        return self.studio.open_game(Path(folder))

    def chat(self, session: str) -> Chat:
        return self.follow(self.studio.chats.find(session))

    def follow(self, chat: Chat) -> Chat:
        """Send the client a chat's events from now on, and put its cards to the client."""
        if self.chats.get(chat.id) is not chat:
            self._feed.follow(chat.id)
            self.chats[chat.id] = chat
            self._apply_answerer(chat)
            chat.subscribe(partial(self._feed.wake, chat.id))
        return chat

    def use_model(self, chat: Chat, choice: ModelChoice) -> None:
        """Set a chat's model, which then outranks the command's flags."""
        chat.use_model(choice)
        self._has_own_model.add(chat.id)

    async def model_for(self, chat: Chat) -> ModelChoice:
        if chat.model and chat.id in self._has_own_model:
            return chat.model
        return await choose_model(self.studio, self._flags, chat.model)

    def _apply_answerer(self, chat: Chat) -> None:
        chat.approvals.attended = self.has_person
        chat.approvals.has_program = self._answerer == "program"
