"""Opens the model that tests a game. What it uses counts towards the turn and the chat."""

import contextlib
from collections.abc import AsyncIterator

from studio.base.conversation import ModelChoice, Usage
from studio.base.settings import load_settings, server_of
from studio.chat.store.sessions import ChatSessions
from studio.chat.turn.metering import MeteredModel
from studio.engines.model_keys import ModelKeys
from studio.engines.selection import model_for
from studio.models.interface import Limits, Model


class _SecondModel(MeteredModel):
    """A model with its own prices, which spends from the builder's allowance."""

    def __init__(
        self,
        model: Model,
        choice: ModelChoice,
        sessions: ChatSessions,
        chat: str,
        builder: MeteredModel,
    ) -> None:
        super().__init__(model, choice, sessions, chat, None, builder._on_retry)
        self._builder = builder

    async def limits(self) -> Limits:
        return await self._model.limits()  # The chat's context is still the builder's.

    def admit(self) -> None:
        self._builder.admit()
        super().admit()

    def charge(self, usage: Usage) -> None:
        super().charge(usage)
        self._builder.spent += usage.input_tokens + usage.output_tokens


@contextlib.asynccontextmanager
async def open_tester(
    wanted: ModelChoice | None,
    builder: ModelChoice,
    meter: MeteredModel,
    keys: ModelKeys,
    sessions: ChatSessions,
    chat: str,
) -> AsyncIterator[Model]:
    """Open the `wanted` model, or else the tester of the settings, or else use the builder's."""
    choice = wanted or load_settings().tester or builder
    if choice == builder:
        yield meter
        return
    if server_of(choice) != server_of(builder):  # A key that was given is for the builder's server.
        keys = keys.stored_only()
    model = _SecondModel(await model_for(choice, keys), choice, sessions, chat, meter)
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(model.close)
        yield model
