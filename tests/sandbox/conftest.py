import contextlib

import pytest

from studio.sandbox import ProcessSandbox


@pytest.fixture
def game(home):
    folder = home / "Games" / "game"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def usual_rules(game):
    return {"writable_roots": [game]}


@pytest.fixture
async def create(usual_rules):
    """Makes sandboxes, for `game` unless told otherwise, and closes them after the test."""
    async with contextlib.AsyncExitStack() as stack:

        async def make(**rules):
            sandbox = await ProcessSandbox.create(**usual_rules | rules)
            return await stack.enter_async_context(sandbox)

        yield make


@pytest.fixture
async def box(create):
    return await create()
