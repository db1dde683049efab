"""A game's plan, and the creator's edits of it."""

import asyncio

from studio.rpc.client import RpcClient
from studio.rpc.methods.params import Count, GameParams, Name
from studio.workspace.plan import edits
from studio.workspace.plan.features import Plan
from studio.workspace.plan.status import read_plan
from studio.workspace.plan.store import PlanStore


class AddParams(GameParams, frozen=True):
    title: str


class EditParams(GameParams, frozen=True):
    feature: Name
    title: str | None = None
    place: Count | None = None
    struck: bool | None = None
    seen: bool | None = None


class AskFirstParams(GameParams, frozen=True):
    ask_first: bool


class PlanMethods:
    def __init__(self, client: RpcClient) -> None:
        self._client = client

    async def get(self, params: GameParams) -> object:
        workspace = self._client.studio.workspace(self._client.game(params.game))
        features = await read_plan(workspace, with_struck=True)
        plan = await asyncio.to_thread(self._store(params).read)
        return {"features": features, "ask_first": plan.ask_first}

    async def add(self, params: AddParams) -> object:
        await asyncio.to_thread(self._store(params).change, lambda p: edits.add(p, params.title))
        return await self.get(params)

    async def edit(self, params: EditParams) -> object:
        def edit(plan: Plan) -> Plan:
            if params.title is not None:
                plan = edits.reword(plan, params.feature, params.title)
            if params.place is not None:
                plan = edits.move(plan, params.feature, params.place)
            if params.struck is not None:
                plan = edits.strike(plan, params.feature, params.struck)
            return plan if params.seen is None else edits.tick(plan, params.feature, params.seen)

        await asyncio.to_thread(self._store(params).change, edit)
        return await self.get(params)

    async def set_ask_first(self, params: AskFirstParams) -> object:
        change = self._store(params).change
        await asyncio.to_thread(change, lambda plan: edits.ask_first(plan, params.ask_first))
        return await self.get(params)

    def _store(self, params: GameParams) -> PlanStore:
        return PlanStore(self._client.game(params.game))
