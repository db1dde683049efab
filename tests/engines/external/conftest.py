import pytest

from studio.engines.external.process import AgentProcess
from tests.support.agents import put_on_path


@pytest.fixture
def agents(monkeypatch):
    """Put the three real programs on PATH. See also `use_agent`."""
    put_on_path(monkeypatch)


@pytest.fixture
def violations(monkeypatch):
    """Collect what the sandbox blocked in each start of an agent, once that has ended."""
    found, drive = [], AgentProcess.drive

    async def watched(process, work):
        try:
            await drive(process, work)
        finally:
            found.extend([*process.violations, *process.sandbox.take_violations()])

    monkeypatch.setattr(AgentProcess, "drive", watched)
    return found
