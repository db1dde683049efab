import pytest

from tests.rpc.peer import connect, flags_for
from tests.support.servers.model_server import ModelServer
from tests.support.turns import KEY


@pytest.fixture
def model():
    with ModelServer(key=KEY) as server:
        yield server
    assert server.rejected == []


@pytest.fixture
def game(home):
    (folder := home / "Games" / "game").mkdir(parents=True)
    return folder


@pytest.fixture
async def peer(model):
    async with connect(flags_for(model)) as connected:
        yield connected


@pytest.fixture
async def session(peer, game):
    return (await peer.call("sessions/create", game=str(game)))["id"]
