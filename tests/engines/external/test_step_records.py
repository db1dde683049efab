"""Whose a change is, when the agent runs its own tools."""

import asyncio
import os

import pytest
from msgspec.structs import replace

from studio.base.paths import data_folder
from studio.base.records import events
from studio.engines.external.interface import AgentStep
from studio.games.checkpoints import exclusions
from studio.guard.tool_guard import ToolIntent
from tests.engines.external.acp_double import Double
from tests.engines.external.puppet import Puppet, agent_tools
from tests.games.checkpoints.games import is_stored, versions_of
from tests.support.agents import use_agent
from tests.support.machine import put
from tests.support.servers.model_server import Call
from tests.support.waiting import until

COMMANDS = {
    "claude": ("anthropic", "Bash", "command"),
    "codex": ("openai", "exec_command", "cmd"),
    "opencode": ("openai", "bash", "command"),
}


async def by_hand(bench):
    return await bench.chat.changed_by_hand(bench.chat.checkpoints.history()[0].id)


@pytest.mark.parametrize("engine", COMMANDS)
async def test_a_real_agent_loses_neither_a_save_nor_a_repository(agents, bench, engine):
    provider, tool, argument = COMMANDS[engine]
    history, levels = put(bench.folder / "engine/.git/HEAD"), bench.folder / "levels.txt"
    put(bench.folder / "engine/e.js")

    def creator_saves(_request):
        if bench.server.steps:
            put(levels, "mine")

    bench.server.intercept = creator_saves
    command = Call(tool, {argument: "rm -r levels.txt engine < /dev/null; touch made"})
    assert (await use_agent(bench, engine, provider).turn(command)).status == "completed"
    assert sorted(os.listdir(bench.folder)) == ["engine", "made"]
    assert (history.exists(), await by_hand(bench)) == (True, ["levels.txt"])


async def test_what_a_command_left_running_does_is_the_agents(bench, monkeypatch):
    async def play(host):
        put(bench.folder / "art.png")
        for key, command in enumerate(["a && b 2>&1", "watch-files &"]):
            await host.permit(AgentStep(str(key), "run_command", {"command": command}))
            await host.step_ended(str(key), True, "")
            put(bench.folder / f"after-{key}")

    await Puppet(bench, monkeypatch).turn(play)
    assert await by_hand(bench) == ["after-0", "art.png"]


async def test_so_is_what_a_script_left_running_but_not_a_save_after_one_that_ended(
    bench, monkeypatch
):
    waits = "until test -e node_modules; do sleep 0.01; done"
    put(bench.folder / "start.sh", f"({waits}; touch later) > /dev/null 2>&1 &")

    async def play(host):
        async with agent_tools(host) as agent:
            await agent.step("touch made")
            put(bench.folder / "art.png")
            await agent.step("sh start.sh")
            (bench.folder / "node_modules").mkdir()
            await until((bench.folder / "later").exists)

    await Puppet(bench, monkeypatch).turn(play)
    assert await by_hand(bench) == ["art.png"]


async def test_a_step_that_never_ends_is_the_agents(bench, monkeypatch):
    async def play(host):
        await host.permit(AgentStep("a", "run_command", {"command": "build"}))
        put(bench.folder / "half.js")

    await Puppet(bench, monkeypatch).turn(play)
    put(bench.folder / "art.png")
    assert await by_hand(bench) == ["art.png"]


async def test_no_command_runs_that_could_lose_what_has_just_been_added(bench, monkeypatch):
    painting, heard = bench.folder / "sky.psd", []

    async def play(host):
        async with agent_tools(host) as agent:
            if not painting.exists():
                os.truncate(put(painting), exclusions.MAX_FILE_BYTES + 1)
            heard.append(await host.permit(AgentStep("w", "write_file", {"path": "sky.psd"})))
            await agent.step("rm sky.psd; touch ran")

    puppet = Puppet(bench, monkeypatch)
    stopped = await puppet.start(play, "a game")
    assert "stopped to protect sky.psd" in stopped.error.message
    assert "it is larger than 200 MiB" in heard[0]
    assert (await puppet.turn(play)).status == "completed"
    assert sorted(os.listdir(bench.folder)) == ["ran", "sky.psd"]


@pytest.mark.parametrize(
    "later", [("run_command", {"command": "rm -r engine"}), ("edit_file", {"path": "engine"})]
)
async def test_nor_does_any_step_that_could_lose_what_came_during_a_command(
    bench, monkeypatch, later
):
    async def play(host):
        await host.permit(AgentStep("a", "run_command", {"command": "sleep 1"}))
        put(bench.folder / "engine/.git/HEAD")
        await host.step_ended("a", True, "")
        await host.permit(AgentStep("b", *later))

    stopped = await Puppet(bench, monkeypatch).start(play, "a game")
    assert "stopped to protect engine/.git" in stopped.error.message


async def test_a_step_that_was_taken_without_asking_is_the_agents(bench, monkeypatch):
    agent = Double(bench, monkeypatch)
    call = {"kind": "execute", "title": "A command", "rawInput": {"command": "touch made"}}

    async def play():
        put(bench.folder / "before.png")
        await agent.step(**call)
        while not bench.of(events.ToolResult):
            await asyncio.sleep(0.01)
        put(bench.folder / "made")
        agent.update("tool_call", toolCallId="unasked", status="completed", **call)
        while len(bench.of(events.ToolResult)) < 2:
            await asyncio.sleep(0.01)
        put(bench.folder / "after.png")

    assert (await agent.turn(play)).status == "completed"
    assert await by_hand(bench) == ["after.png", "before.png"]


async def test_a_file_tool_owns_only_its_file(bench, monkeypatch):
    async def play(host):
        await host.permit(AgentStep("a", "write_file", {"path": "src/a.js", "content": "x"}))
        put(bench.folder / "src/a.js"), put(bench.folder / "levels.txt")
        await host.step_ended("a", True, "")

    await Puppet(bench, monkeypatch).turn(play)
    assert await by_hand(bench) == ["levels.txt"]


PATCH = """*** Begin Patch
*** Add File: src/new.txt
+fresh
*** Update File: old.txt
*** Move to: lib/moved.txt
@@
-stale
+mended
*** Delete File: gone.txt
*** End Patch"""
WRITES = {
    "claude": Call("Write", {"file_path": "src/new.txt", "content": "fresh"}),
    "codex": Call("exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
    "opencode": Call("apply_patch", {"patchText": PATCH}),
}


@pytest.mark.full
@pytest.mark.parametrize("engine", WRITES)
async def test_all_that_a_real_agents_file_tool_changes_is_the_agents(agents, bench, engine):
    put(bench.folder / "old.txt", "stale\n"), put(bench.folder / "gone.txt")
    use_agent(bench, engine, COMMANDS[engine][0])
    if engine == "opencode":  # It offers patches only to such a model.
        bench.choice = replace(bench.choice, model="gpt-5")
    assert (await bench.turn(WRITES[engine])).status == "completed"
    assert (bench.folder / "src/new.txt").exists()
    assert (bench.folder / "lib/moved.txt").exists() == (engine != "claude")
    assert await by_hand(bench) == []


async def test_a_step_that_ends_while_it_begins_or_comes_after_the_turn_is_not_left_open(
    bench, monkeypatch
):
    hosts = []

    async def play(host):
        hosts.append(host)
        begin = host._steps.begin("a", ToolIntent("run_command", command="build"))
        await asyncio.gather(begin, host.step_ended("a", True, ""))

    await Puppet(bench, monkeypatch).turn(play)
    await hosts[0]._steps.begin("late", ToolIntent("run_command", command="build"))
    put(bench.folder / "art.png")
    assert await by_hand(bench) == ["art.png"]


async def test_a_save_that_the_agent_replaces_outside_any_step_is_kept(
    bench, monkeypatch, tmp_path
):
    async def play(host):
        async with agent_tools(host) as agent:
            put(bench.folder / "levels.txt", "mine")
            await until(lambda: is_stored(data_folder("checkpoints", bench.game.id), b"mine"))
            await agent.shell("rm levels.txt")

    await Puppet(bench, monkeypatch).turn(play)
    assert versions_of(bench.chat.checkpoints, tmp_path / "copy")["levels.txt"] == {"mine"}
