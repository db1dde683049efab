import socket

import pytest

from tests.models.rig import APIS, Rig
from tests.support.servers.model_server import ModelServer


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def rig(api, server):
    return Rig(api, server)


@pytest.fixture
def dead_url():
    """The address of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
