"""Drives Codex through `codex app-server`."""

import asyncio

from studio.engines.external.codex.home import tidy_home
from studio.engines.external.codex.launch import arguments_for, environment_for
from studio.engines.external.codex.turn import CodexTurn
from studio.engines.external.interface import AgentHost

UNASKED = ""


async def run(host: AgentHost) -> None:
    config = host.config
    frozen = await asyncio.to_thread(tidy_home, config.home_on_host)
    async with host.launch(arguments_for(config), environment_for(config), freeze=frozen) as wire:
        await CodexTurn(host, wire).run()
