"""A game's checks."""

from typing import Annotated

from msgspec import Meta

from studio.rpc.client import RpcClient
from studio.rpc.methods.params import GameParams, Name
from studio.workspace.checks.files import MAX_CHECKS
from studio.workspace.checks.running import check_game
from studio.workspace.play_pictures import new_picture_folder


class CheckParams(GameParams, frozen=True):
    names: Annotated[tuple[Name, ...], Meta(max_length=MAX_CHECKS)] = ()


class CheckMethods:
    def __init__(self, client: RpcClient) -> None:
        self._client = client

    async def run(self, params: CheckParams) -> object:
        game = self._client.game(params.game)
        pictures = new_picture_folder(game.id, "rpc-checks")
        return await check_game(self._client.studio.workspace(game), params.names, pictures)
