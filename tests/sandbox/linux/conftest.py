import pytest

from tests.support.machine import SYSTEM_PATH
from tests.support.servers.sites import Site


@pytest.fixture(autouse=True)
def system_programs(monkeypatch):
    """The developer's own version managers would not work in the tests' empty home."""
    monkeypatch.setenv("PATH", SYSTEM_PATH)


@pytest.fixture
def site():
    with Site() as started:
        yield started


@pytest.fixture
def other_site():
    with Site("127.0.0.3") as started:
        yield started
