"""Starting, queuing and canceling turns."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.base.pictures import picture_in
from studio.base.records.conversation import File, ModelChoice, Picture
from studio.base.records.events import Task
from studio.chat.chat import Chat
from studio.chat.improve.budget import (
    DEFAULT_ROUNDS,
    MAX_DOLLARS,
    MAX_MINUTES,
    MAX_ROUNDS,
    improve_task,
)
from studio.guard.profiles.profile import ApprovalPolicy
from studio.models.choosing import choose_tester
from studio.rpc.client import RpcClient
from studio.rpc.methods.params import Name, Positive, SessionParams
from studio.rpc.protocol import Params


class StrictPicture(Picture, frozen=True, forbid_unknown_fields=True):
    def __post_init__(self) -> None:
        """Refuse a mislabelled picture, which would fail every later request of the chat."""
        if picture_in(self.data) != Picture(self.media_type, self.data):
            raise ValueError(f"`data` is not an {self.media_type}")


class StrictFile(File, frozen=True, forbid_unknown_fields=True):
    pass


class SubmitParams(SessionParams, frozen=True, kw_only=True):
    """The parameters of any turn. `tools` and `approvals` narrow the profile for it."""

    tools: tuple[Name, ...] | None = None
    approvals: ApprovalPolicy | None = None


class StartParams(SubmitParams, frozen=True):
    input: str
    pictures: tuple[StrictPicture, ...] = ()
    files: tuple[StrictFile, ...] = ()
    when_busy: Literal["queue", "steer"] = "queue"


class TestedParams(SubmitParams, frozen=True, kw_only=True):
    tester_model: Name | None = None


class ImproveParams(TestedParams, frozen=True):
    rounds: Annotated[int, Meta(ge=1, le=MAX_ROUNDS)] | None = DEFAULT_ROUNDS
    tokens: Positive | None = None
    minutes: Annotated[int, Meta(ge=1, le=MAX_MINUTES)] | None = None
    dollars: Annotated[float, Meta(gt=0, le=MAX_DOLLARS)] | None = None
    goal: str = ""


class TurnParams(Params, frozen=True):
    turn: Name


class EditParams(TurnParams, frozen=True):
    input: str


class TurnMethods:
    def __init__(self, client: RpcClient) -> None:
        self._client = client
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def start(self, params: StartParams) -> object:
        async with self._chat_and_model(params.session) as (chat, model):
            ticket = chat.submit(
                params.input,
                [Picture(each.media_type, each.data) for each in params.pictures],
                params.files,
                model=model,
                when_busy=params.when_busy,
                tools=params.tools,
                approvals=params.approvals,
            )
        return {"id": ticket.id}

    async def review(self, params: TestedParams) -> object:
        return await self._submit(params, "Review the game.", Task("review"))

    async def improve(self, params: ImproveParams) -> object:
        text, task = improve_task(
            params.rounds,
            params.tokens,
            minutes=params.minutes,
            dollars=params.dollars,
            goal=params.goal,
        )
        return await self._submit(params, text, task)

    async def continue_turn(self, params: SessionParams) -> object:
        async with self._chat_and_model(params.session) as (chat, model):
            return {"id": chat.continue_turn(model=model).id}

    async def cancel(self, params: TurnParams) -> object:
        for chat in list(self._client.chats.values()):
            if await chat.cancel(params.turn):
                return {"canceled": True}
        return {"canceled": False}

    async def list_for_session(self, params: SessionParams) -> object:
        chat = self._client.chat(params.session)
        start = self._client.studio.store.last(chat.id, "turn_started") if chat.busy else None
        live = {each.id for each in chat.queue.live()}
        waiting = [
            {
                "id": each.id,
                "input": each.text,
                "when_busy": "steer" if each.steers else "queue",
                "held": each.id not in live,
            }
            for each in chat.queue.waiting()
        ]
        return {"running": start and start.turn, "waiting": waiting}

    async def edit(self, params: EditParams) -> object:
        self._chat_with_waiting(params.turn).queue.edit(params.turn, params.input)
        return {}

    async def send_now(self, params: TurnParams) -> object:
        await self._chat_with_waiting(params.turn).queue.send_now(params.turn)
        return {}

    async def _submit(self, params: TestedParams, text: str, task: Task) -> object:
        async with self._chat_and_model(params.session) as (chat, model):
            tester = choose_tester(self._client.studio, params.tester_model, model)
            task = replace(task, tester=tester)
            ticket = chat.submit(
                text, model=model, task=task, tools=params.tools, approvals=params.approvals
            )
        return {"id": ticket.id}

    @contextlib.asynccontextmanager
    async def _chat_and_model(self, session: str) -> AsyncIterator[tuple[Chat, ModelChoice]]:
        """Yield a chat and its model, to one request at a time.

        Finding a model can take a while, and turns must keep the order of their requests.
        """
        chat = self._client.chat(session)
        async with self._locks[chat.id]:
            model = await self._client.model_for(chat)
            yield self._client.chat(session), model  # It may have been deleted meanwhile.

    def _chat_with_waiting(self, turn: str) -> Chat:
        for chat in self._client.chats.values():
            if any(each.id == turn for each in chat.queue.waiting()):
                return self._client.chat(chat.id)  # Refuses a deleted one.
        raise StudioError("That message is no longer waiting.", code="not_waiting")
