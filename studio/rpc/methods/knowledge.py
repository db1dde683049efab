"""A game's notes, skills and slash commands."""

import asyncio

from studio.guard.profiles import load_profile
from studio.rpc.client import RpcClient
from studio.rpc.methods.params import GameParams, Name, ProfileParams, SessionParams
from studio.rpc.protocol import Params
from studio.skills.commands import slash_commands
from studio.skills.memory import read_memory, write_memory
from studio.skills.skills import SkillDraft, list_skills, save_skill


class NotesParams(GameParams, frozen=True):
    text: str
    replacing: str | None = None


class SkillParams(Params, frozen=True):
    name: Name
    description: str
    body: str
    profile: Name | None = None
    overwrite: bool = False


class KnowledgeMethods:
    def __init__(self, client: RpcClient) -> None:
        self._client = client

    async def memory(self, params: GameParams) -> object:
        return {"text": read_memory(self._client.game(params.game).id)}

    async def set_memory(self, params: NotesParams) -> object:
        write_memory(self._client.game(params.game).id, params.text, replacing=params.replacing)
        return {}

    async def skills(self, params: ProfileParams) -> object:
        found = await asyncio.to_thread(list_skills, load_profile(params.profile))
        names = ("name", "description", "source")
        return {"skills": [{name: getattr(each, name) for name in names} for each in found]}

    async def draft_skill(self, params: SessionParams) -> object:
        return (await self._client.chat(params.session).draft_skill())._asdict()

    async def save_skill(self, params: SkillParams) -> object:
        draft = SkillDraft(params.name, params.description, params.body)
        return {"name": save_skill(draft, profile=params.profile, overwrite=params.overwrite)}

    async def commands(self, params: ProfileParams) -> object:
        found = await asyncio.to_thread(slash_commands, load_profile(params.profile))
        return {"commands": [each._asdict() for each in found]}
