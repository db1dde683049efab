"""What the agent and the creator are told of a runaway command."""

import pytest

from studio.base.records import events
from studio.games.access import game_sandbox
from tests.engines.external.puppet import Puppet
from tests.support.turns import run

SLEEPERS = "for n in $(seq 40); do sleep 60 & done; wait"


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setitem(game_sandbox._LIMITS, "max_processes", 20)


async def test_the_built_in_agent_gets_advice_and_the_creator_a_notice(bench):
    stopped, fine = await bench.results(run(SLEEPERS), run("sleep .1 & wait"), "Done.")
    assert (stopped.status, fine.status) == ("error", "ok")
    assert "limit of 20 processes at a time. Look for a loop" in stopped.text
    assert sum("kept starting more programs" in each.text for each in bench.of(events.Notice)) == 1


async def test_an_outside_agent_ends_with_its_command_and_is_told_once(bench, monkeypatch):
    puppet = Puppet(bench, monkeypatch)

    async def runs_away(host):
        host.session_started("one")
        async with host.launch(["-c", SLEEPERS], {}) as line:
            await line.receive()

    async def goes_on(host):
        host.session_started("one")
        host.text("Sorry.")

    error = (await puppet.start(runs_away)).error
    assert (error.code, "20 processes" in error.message) == ("agent_over_limit", True)
    told = []
    for _ in range(2):
        await puppet.turn(goes_on)
        told.append("20 processes" in puppet.config[-1].prompt.text)
    assert told == [True, False]
