import asyncio
import subprocess
import sys

import pytest

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.engines.external.catalogue import ENGINES, entry_of
from studio.engines.external.installer import install_agent, remove_agent
from studio.engines.external.programs import find_agent, installed_folder
from tests.support.machine import mark, processes_with, put
from tests.support.servers.registry import Registry, use_npm, use_real_registry
from tests.support.servers.sites import Site
from tests.support.stand_in_agent import publish, put_installed
from tests.support.waiting import until


@pytest.fixture
def registry(monkeypatch):
    with Registry() as started:
        started.use(monkeypatch)
        yield started


async def installed_version(home):
    return (await find_agent("claude", home / "game")).version


def leftovers():
    beside = installed_folder("claude").parent.glob(".*")
    return [*beside, *data_folder("agents").glob("installing*")]


@pytest.mark.parametrize("npm", [11, 12])
async def test_an_update_runs_its_scripts_with_only_the_registry_open(
    registry, home, monkeypatch, npm
):
    use_npm(monkeypatch, npm)
    put_installed("1.0.0")
    secret, progress = put(home / ".claude/.credentials.json"), []
    with Site() as other:
        fetches = "; ".join(f"curl -s {site.url}from-script" for site in (registry, other))
        told = "echo $npm_config_user_agent > by"
        publish(registry, scripts={"postinstall": f"{fetches}; cat {secret} > loot; {told}"})
        await install_agent("claude", progress.append)
    assert "/from-script" in dict(registry.requests)
    assert other.requests == []
    agent = await find_agent("claude", home / "game")
    assert (agent.version, agent.installed_by_studio) == (entry_of("claude").tested, True)
    assert (agent.file.parent / "loot").read_text() == ""
    assert (agent.file.parent / "by").read_text().startswith(f"npm/{npm}.")
    assert "Downloading packages…" in progress
    assert leftovers() == []

    await remove_agent("claude")
    assert not installed_folder("claude").exists()
    assert leftovers() == []


async def test_a_failed_update_says_why_and_keeps_the_old_version(registry, home):
    put_installed("99.0.0")
    with pytest.raises(StudioError, match="Claude Code was not installed") as missing:
        await install_agent("claude", print)
    assert missing.value.code == "no_such_package"
    publish(registry, "#!/bin/sh\necho wrong processor >&2; exit 1")
    with pytest.raises(StudioError, match=r"does not start.*wrong processor"):
        await install_agent("claude", print)
    assert await installed_version(home) == "99.0.0"
    assert leftovers() == []


async def test_neither_a_kill_nor_stop_leaves_half_an_install(registry, home):
    seconds = mark()
    publish(registry, scripts={"postinstall": f"sleep {seconds}"})
    script = "import asyncio, studio.engines.external.installer as i\n"
    script += "asyncio.run(i.install_agent('claude', print))"
    with subprocess.Popen([sys.executable, "-c", script]) as other_studio:
        try:
            await until(lambda: processes_with(seconds), 60, 0.1)
            with pytest.raises(StudioError, match="being installed or removed already"):
                await install_agent("claude", print)
        finally:
            other_studio.kill()
    await until(lambda: not processes_with(seconds), pause=0.1)
    assert not installed_folder("claude").exists()
    assert leftovers()

    put_installed("99.0.0")
    installed_folder("claude").rename(installed_folder(".claude-old"))  # As between two renames.
    task = asyncio.create_task(install_agent("claude", print))
    await until(lambda: processes_with(seconds) or task.done(), 60, 0.1)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert processes_with(seconds) == leftovers() == []
    assert await installed_version(home) == "99.0.0"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("npm", [11, 12])
async def test_the_real_agents_install_and_start(full, home, monkeypatch, npm):
    if not full:
        pytest.skip("This downloads over a gigabyte, and so needs --full.")
    use_npm(monkeypatch, npm)
    use_real_registry(monkeypatch)
    for engine in ENGINES:
        await install_agent(engine, print)
        assert (await find_agent(engine, home / "game")).version == entry_of(engine).tested
        await remove_agent(engine)
