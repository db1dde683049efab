import pytest

from studio.core import Studio
from tests.runtimes.web.export.conftest import temporary  # noqa: F401
from tests.support.machine import put


@pytest.fixture
async def workspace(tmp_path):
    put(tmp_path / "fox/index.html", "<!doctype html><h1>Fox</h1>")
    async with Studio() as studio:
        yield studio.workspace(studio.open_game(tmp_path / "fox"))
