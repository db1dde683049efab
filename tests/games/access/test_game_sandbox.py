import pytest

from studio.base.errors import StudioError
from studio.games.access.access_monitor import AccessMonitor
from studio.games.access.game_sandbox import GameSandbox, record_refused_files
from studio.games.access.restrictions import ApprovedOverlay, Restrictions
from tests.sandbox.linux.probes import Shell, can_read, reported
from tests.support.machine import CANARY, put


@pytest.fixture
def monitor():
    return AccessMonitor("game", mask=str)


async def test_there_is_none_without_restrictions(tmp_path):
    with pytest.raises(TypeError, match="cannot be made without"):
        await GameSandbox.create(writable_roots=[tmp_path])


async def test_each_run_keeps_to_the_restrictions_as_they_are_when_it_starts(tmp_path):
    notes, now = str(put(tmp_path / "notes")), Restrictions()
    async with await GameSandbox.open(lambda: now, None, writable_roots=[tmp_path]) as box:
        assert await can_read(box, notes)
        now = Restrictions(ask_read=(notes,))
        assert box.restrictions() == now
        assert not await can_read(box, notes)
        assert not await (await Shell.start(box)).can("cat notes")
        approved = ApprovedOverlay(asked=frozenset({("read", notes)}))
        assert (await box.run(["cat", notes], overlay=approved)).stdout == CANARY


async def test_nothing_runs_while_the_restrictions_cannot_be_read(tmp_path):
    def unreadable():
        raise StudioError("The rules are damaged.", "Mend them.")

    async with await GameSandbox.open(unreadable, None, writable_roots=[tmp_path]) as box:
        for start in (box.run, box.spawn):
            with pytest.raises(StudioError, match="damaged"):
                await start("touch ran")
    assert list(tmp_path.iterdir()) == []


async def test_the_monitor_sees_open_sites_and_refused_files_until_the_close(tmp_path, monitor):
    first, second = (str(put(tmp_path / name)) for name in ("first", "second"))
    denies = Restrictions(deny_read=(first, second))
    rules = {"writable_roots": [tmp_path], "allowed_domains": ["a.test"]}
    async with await GameSandbox.open(lambda: denies, monitor, guest="Guest", **rules) as box:
        assert [(party.who, str(site)) for party, site in monitor.open_sites()] == [
            ("Guest", "a.test")
        ]
        await box.run(["cat", first])
        child = await box.spawn("cat second; read -r line", label="server")
        await record_refused_files(box, "server", (await child.stderr.readline()).decode())
    assert [block.target for block in await monitor.blocks()] == [second, first]
    assert list(monitor.open_sites()) == []


async def test_what_a_trial_run_quarantines_is_reported_by_the_next_run(tmp_path):
    async with await GameSandbox.open(Restrictions, None, writable_roots=[tmp_path]) as box:
        await box.run("touch .envrc", label="trial write")
        assert reported(await box.run("true"), "quarantine") == [str(tmp_path / ".envrc")]
        assert reported(await box.run("true"), "quarantine") == []
