"""The window, or another maker's agent, gets SIGKILL while a command does damage."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys

import pytest

from studio.base.config.settings import Settings, save_settings
from tests.games.checkpoints.games import picture
from tests.support.agents import put_on_path, use_agent
from tests.support.creator import open_window
from tests.support.machine import descendants, mark, processes_with, put
from tests.support.paths import CHECKOUT
from tests.support.servers.model_server import Call, ModelServer
from tests.support.turns import choice_for
from tests.support.waiting import until

ENGINES = {
    "builtin": ("openai", "run_command", "command"),
    "claude": ("anthropic", "Bash", "command"),
    "codex": ("openai", "exec_command", "cmd"),
    "opencode": ("openai", "bash", "command"),
}


class Damage:
    """A game, and a command that spoils it and then waits. The creator saves just before."""

    def __init__(self, game, server, engine, monkeypatch):
        put_on_path(monkeypatch)
        self.game, self.seconds, (self.provider, tool, argument) = game, mark(), ENGINES[engine]
        put(game / "art/hero.txt", "hero"), put(game / "levels.txt", "old")
        command = f"rm -r art; echo spoilt > levels.txt; touch junk; sleep {self.seconds}"
        server.steps[:] = [Call(tool, {argument: command})]
        server.intercept = lambda _: self._save() if server.steps else None

    def _save(self):
        put(self.game / "levels.txt", "saved during the turn")

    async def is_done(self):
        await until(lambda: (self.game / "junk").exists(), 60)

    async def has_stopped(self):
        await until(lambda: not processes_with(self.seconds))

    def check_undone(self, **also):
        found = {path: what[2].decode() for path, what in picture(self.game).items() if what[2:]}
        assert found == {"art/hero.txt": "hero", "levels.txt": "saved during the turn", **also}


@pytest.mark.timeout(300)
@pytest.mark.parametrize("engine", ENGINES)
async def test_after_the_window_is_killed_rewind_keeps_only_the_creators_work(
    qtbot, home, monkeypatch, full, engine
):
    if engine != "builtin" and not full:
        pytest.skip("Runs with --full.")
    with ModelServer() as server:
        damage = Damage(home / "game", server, engine, monkeypatch)
        save_settings(Settings(models=(choice_for(server, damage.provider, engine=engine),)))
        command = [sys.executable, "-m", "tests.stress.window_victim", damage.game]
        with subprocess.Popen(command, cwd=CHECKOUT, stderr=subprocess.DEVNULL) as window:
            try:
                await damage.is_done()
            finally:
                window.kill()
        await damage.has_stopped()
        await asyncio.sleep(0.6)  # Until then, a change may be the dying command's.
        put(damage.game / "later", "mine")
        async with open_window() as creator:
            creator.window.open_folder(damage.game)
            await creator.click("Rewind to here")
            mine = await creator.find("Your own changes")
            assert [mine.item(n).text() for n in range(mine.count())] == ["later", "levels.txt"]
            await creator.click("Rewind")
            await creator.sees("2 of your own changes were kept")
    damage.check_undone(later="mine")


@pytest.mark.parametrize("engine", [each for each in ENGINES if each != "builtin"])
async def test_after_an_outside_agent_is_killed_its_damage_is_still_its_own(
    bench, monkeypatch, full, engine
):
    if engine != "claude" and not full:
        pytest.skip("Runs with --full.")
    damage = Damage(bench.folder, bench.server, engine, monkeypatch)
    turn = use_agent(bench, engine, damage.provider).start(*bench.server.steps)
    await damage.is_done()
    for pid, words in descendants(os.getpid()).items():
        if "node_modules" in words and "bwrap" not in words:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    assert (await turn).error.code == "agent_crashed"
    await damage.has_stopped()
    first = bench.chat.checkpoints.history()[0].id
    await bench.chat.rewind(first, keep=await bench.chat.changed_by_hand(first))
    damage.check_undone()
