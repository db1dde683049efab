"""Drives Codex through `codex app-server`."""

import asyncio

from studio.engines.external.codex.home import tidy_home
from studio.engines.external.codex.launch import arguments_for, environment_for
from studio.engines.external.codex.turn import CodexTurn
from studio.engines.external.interface import AgentHost

UNASKED = ""


async def run(seat: AgentHost) -> None:
    terms = seat.terms
    frozen = await asyncio.to_thread(tidy_home, terms.home_on_host)
    async with seat.launch(arguments_for(terms), environment_for(terms), freeze=frozen) as wire:
        await CodexTurn(seat, wire).run()
