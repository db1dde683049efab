import contextlib

import pytest

from studio.games.library import Library


@pytest.fixture
def library():
    with contextlib.closing(Library()) as opened:
        yield opened
