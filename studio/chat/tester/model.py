"""Opens the model that tests a game. What it uses counts towards the chat's cap and budget."""

import contextlib
from collections.abc import AsyncIterator

from studio.base.config.settings import load_settings, server_of
from studio.base.records.conversation import ModelChoice
from studio.chat.turn.metering import MeteredModel
from studio.engines.model_keys import ModelKeys
from studio.engines.selection import model_for
from studio.models.interface import Model


@contextlib.asynccontextmanager
async def open_tester(
    wanted: ModelChoice | None, builder: ModelChoice, meter: MeteredModel, keys: ModelKeys
) -> AsyncIterator[Model]:
    """Open the `wanted` model, or else the tester of the settings, or else use the builder's."""
    choice = wanted or load_settings().tester or builder
    if choice == builder:
        yield meter
        return
    if server_of(choice) != server_of(builder):  # A key that was given is for the builder's server.
        keys = ModelKeys(keys.store, None)
    model = meter.for_another(await model_for(choice, keys), choice)
    try:
        yield model
    finally:
        await model.close()
