"""Wires the parts together and owns their lifetimes. Every chat works through a Studio."""

from __future__ import annotations

import asyncio
import contextlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

from studio.base.config.settings import change_settings, load_settings, save_settings, server_of
from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Provider
from studio.chat.chats import Chats
from studio.chat.store.chat_store import ChatStore
from studio.engines.model_keys import ModelKeys
from studio.games.library import Game, Library
from studio.games.library.create import create_named
from studio.games.library.folder_names import name_for
from studio.games.library.starters import Starter
from studio.guard.grants import Secrets
from studio.models.images.service import connected_service, save_service
from studio.models.keys import KeyStore
from studio.models.services import SERVICES, Service, find_local
from studio.sandbox import Refused, Violation
from studio.workspace.recovery import being_rewound, recover

if TYPE_CHECKING:  # What a game or a turn needs is loaded then, and does not delay Home.
    from studio.chat.chat import Chat
    from studio.models.interface import ModelInfo
    from studio.workspace.live_game import GameEvent
    from studio.workspace.workspace import Workspace


async def _close_moved_game(chats: list[Chat], workspace: Workspace) -> None:
    await asyncio.gather(*(chat.close() for chat in chats))
    await workspace.close()


class Studio:
    """The whole studio without a window: the library, the chats, and each open game's workspace."""

    def __init__(
        self,
        *,
        key: str | None = None,
        services: tuple[Service, ...] = SERVICES,
        attended: bool = False,
    ) -> None:
        """Open the stores, and finish any rewind that was cut off.

        `key` is used in place of the keyring's. Unless `attended`, every card is declined.
        """
        self.library = Library()
        self.store = ChatStore()
        self.keys = KeyStore()
        self.services = services
        self._model_keys = ModelKeys(self.keys, key)
        self.secrets = Secrets()
        self.chats = Chats(
            self.store,
            self.library,
            self.workspace,
            keys=self._model_keys,
            secrets=self.secrets,
            attended=attended,
        )
        self._workspaces: dict[str, Workspace] = {}
        self._closing: set[str] = set()
        self._closing_moved: list[asyncio.Future[None]] = []
        recover(self.library)
        for game in being_rewound(self.library):
            from studio.chat.rewind import finish_rewind_if_idle

            finish_rewind_if_idle(self.store, game)

    def game_from_idea(self, idea: str) -> Game:
        return self.library.open(
            create_named(self.library.games_root(), name_for(idea), None), is_new=True
        )

    def game_from_starter(self, starter: Starter) -> Game:
        folder = create_named(self.library.games_root(), starter.game_name, starter)
        return self.library.open(folder, is_new=True)

    def open_game(self, folder: Path) -> Game:
        return self.renew(self.library.open(folder))

    def renew(self, game: Game) -> Game:
        """Bring what this process holds of a game up to date with its name and its folder."""
        if workspace := self._workspaces.get(game.id):
            if (workspace.game.folder, workspace.game.mark) == (game.folder, game.mark):
                workspace.access.game = game
                for chat in self.chats.of(game):
                    chat.game = game
            else:
                closing = _close_moved_game(
                    self.chats.forget_open(game), self._workspaces.pop(game.id)
                )
                self._closing_moved.append(asyncio.ensure_future(closing))
        return game

    def chat_for(self, game: Game) -> Chat:
        """Open the game's latest chat, and mark its last turn if the studio died during it."""
        return self.chats.latest(game)

    def is_working_on(self, game: Game) -> bool:
        return any(chat.busy for chat in self.chats.of(game))

    def is_waiting_on_creator(self, game: Game) -> bool:
        return any(chat.busy and chat.approvals.waiting for chat in self.chats.of(game))

    def workspace(self, game: Game) -> Workspace:
        """Return the game's one workspace, making it if need be."""
        from studio.games.access.game_access import GameAccess
        from studio.workspace.workspace import Workspace

        self._closing.discard(game.id)
        if game.id not in self._workspaces:
            access = GameAccess(
                game,
                self.library.permits(game),
                mask=self.secrets.mask,
                profile_restrictions=partial(self.chats.profile_restrictions, game),
            )
            self._workspaces[game.id] = workspace = Workspace(access, self.library)
            workspace.live.subscribe(partial(self._on_game_update, game))
        return self._workspaces[game.id]

    async def close_game(self, game: Game) -> None:
        """End a game's dev server and sandbox once its turn has ended, unless it is reopened."""
        self._closing.add(game.id)
        for chat in self.chats.of(game):
            if not chat.busy:
                await chat.installs.withdraw()
        for chat in self.chats.of(game):
            await chat.until_idle()
        if game.id in self._closing and game.id in self._workspaces:
            await self._workspaces[game.id].close()

    async def put_back(self, game: Game, quarantine_id: str) -> None:
        """Move a file out of quarantine, while the game is stopped."""
        from studio.sandbox.host.recovery import put_back

        try:
            async with self.workspace(game).live.suspended():
                await asyncio.to_thread(put_back, quarantine_id)
        except Refused as error:
            raise StudioError(str(error), code="not_put_back") from None

    def saved_models(self, *, or_none: bool = False) -> tuple[ModelChoice, ...]:
        """List the last model used on each server, latest first.

        With `or_none`, damaged settings give an empty list in place of an error.
        """
        with contextlib.suppress(StudioError) if or_none else contextlib.nullcontext():
            return load_settings().models
        return ()

    def service_of(self, choice: ModelChoice) -> Service:
        """Find the listed service at that address, or else the one that takes any address."""
        alike = [each for each in self.services if each.provider == choice.provider]
        exact = [each for each in alike if each.base_url == choice.base_url]
        return exact[0] if exact else alike[-1]

    def remember_model(self, choice: ModelChoice) -> None:
        save_settings(load_settings().with_model(choice))

    @property
    def auto_reload(self) -> bool:
        with contextlib.suppress(StudioError):
            return load_settings().auto_reload
        return False

    def set_auto_reload(self, wanted: bool) -> None:
        change_settings(auto_reload=wanted)

    async def forget_server(self, choice: ModelChoice) -> None:
        pictures = connected_service()
        is_shared = pictures and server_of(choice) == ("openai", pictures.base_url)
        if not choice.signed_in and not is_shared:
            await self.keys.forget(choice.provider, choice.base_url)
        settings = load_settings().without_server(choice)
        if settings.tester and server_of(settings.tester) == server_of(choice):
            settings = msgspec.structs.replace(settings, tester=msgspec.UNSET)
        save_settings(settings)

    async def forget_picture_service(self) -> None:
        """Switch generated pictures off, and forget the key unless a saved model uses it too."""
        service = connected_service()
        save_service(None)
        if service and ("openai", service.base_url) not in map(server_of, load_settings().models):
            await self.keys.forget("openai", service.base_url)

    async def find_local_model(self) -> ModelChoice | None:
        """Find a model that can use tools, on an Ollama or LM Studio on this computer."""
        for service, models in await find_local(self.services):
            for model in models:
                if model.uses_tools is not False:
                    return ModelChoice(service.provider, service.base_url, model.id)
        return None

    async def list_models(
        self, provider: Provider, base_url: str, key: str | None = None
    ) -> list[ModelInfo]:
        from studio.models.connect import list_models

        return await list_models(
            provider, base_url, key or await self._model_keys.get(provider, base_url)
        )

    async def close(self) -> None:
        await asyncio.gather(self.chats.close(), *self._closing_moved)
        await asyncio.gather(*(workspace.close() for workspace in self._workspaces.values()))
        self.store.close()
        self.library.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _on_game_update(self, game: Game, update: GameEvent) -> None:
        from studio.engines.notices import quarantine_notice

        if isinstance(update, Violation):
            self.chats.in_charge(game).record(quarantine_notice(update))
