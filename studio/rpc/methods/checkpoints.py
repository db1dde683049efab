"""A game's checkpoints."""

import asyncio

from studio.base.text import whole_text
from studio.chat.console.user_commands import save_checkpoint
from studio.games.checkpoints import Checkpoint
from studio.rpc.client import RpcClient
from studio.rpc.methods.params import GameParams, Name, SessionParams
from studio.runtimes.detect import checkpoints_of


class SaveParams(GameParams, frozen=True):
    label: Name = "Saved by hand"


class RewindParams(SessionParams, frozen=True):
    checkpoint: Name
    keep_mine: bool = False
    chat: bool = False


class CheckpointMethods:
    def __init__(self, client: RpcClient) -> None:
        self._client = client

    async def list_for_game(self, params: GameParams) -> object:
        history = await asyncio.to_thread(checkpoints_of(self._client.game(params.game)).history)
        return {"checkpoints": [_fields(each) for each in history]}

    async def save(self, params: SaveParams) -> object:
        return _fields(await save_checkpoint(self._client.game(params.game), params.label))

    async def rewind(self, params: RewindParams) -> object:
        chat = self._client.chat(params.session)
        forecast = await chat.forecast_rewind(params.checkpoint) if params.keep_mine else None
        keep, unsure = (forecast.by_hand, forecast.unsure) if forecast else ([], [])
        rewound = await chat.rewind(params.checkpoint, keep=keep, with_chat=params.chat)
        return {
            "id": rewound.checkpoint,
            "undo": rewound.undo,
            "kept": rewound.kept,
            "left_out": rewound.left_out,
            "unsure": sorted({whole_text(each.path) for each in unsure}),
        }


def _fields(checkpoint: Checkpoint) -> dict[str, object]:
    names = ("id", "created", "label", "reason", "left_out")
    return {name: getattr(checkpoint, name) for name in names}
