import contextlib

import pytest

from studio.sandbox import ProcessSandbox
from tests.support.machine import SYSTEM_PATH
from tests.support.sites import Site


@pytest.fixture(autouse=True)
def system_programs(monkeypatch):
    """The developer's own version managers would not work in the tests' empty home."""
    monkeypatch.setenv("PATH", SYSTEM_PATH)


@pytest.fixture
def game(home):
    folder = home / "Games" / "game"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
async def create(game):
    """Makes sandboxes, for `game` unless told otherwise, and closes them after the test."""
    async with contextlib.AsyncExitStack() as stack:

        async def make(**rules):
            sandbox = await ProcessSandbox.create(**{"writable_roots": [game], **rules})
            return await stack.enter_async_context(sandbox)

        yield make


@pytest.fixture
async def box(create):
    return await create()


@pytest.fixture
def site():
    with Site() as started:
        yield started


@pytest.fixture
def other_site():
    with Site("127.0.0.3") as started:
        yield started
