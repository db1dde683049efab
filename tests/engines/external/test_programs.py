import argparse
import json

import pytest

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice
from studio.cli.arguments import parse_arguments
from studio.engines.external.catalogue import (
    ENGINES,
    NamedAgent,
    all_engines,
    entry_of,
    named_agents_path,
    save_named_agent,
)
from studio.engines.external.programs import find_agent, installed_folder
from studio.models.choosing import choose_model
from studio.sandbox import ProcessSandbox
from tests.support.machine import CANARY, SYSTEM_PATH, put


def program(path, says):
    return put(path, f"#!/bin/sh\necho '{says}'\n", 0o755)


async def code_of(engine, game):
    with pytest.raises(StudioError) as raised:
        await find_agent(engine, game)
    return raised.value.code


async def test_the_tests_run_the_versions_that_the_studio_installs(agents, tmp_path):
    for engine in ENGINES:
        assert (await find_agent(engine, tmp_path)).version == entry_of(engine).tested


async def test_the_studios_own_comes_before_path_and_a_games_never(tmp_path, home, monkeypatch):
    game, elsewhere = tmp_path / "game", tmp_path / "bin"
    program(game / "bin/codex", "codex-cli 9.0.0")
    monkeypatch.setenv("PATH", f"{game}/bin:{elsewhere}:{SYSTEM_PATH}")
    assert await code_of("codex", game) == "agent_missing"
    program(elsewhere / "codex", "codex-cli 0.9.1")
    assert await code_of("codex", game) == "agent_too_old"
    program(elsewhere / "codex", "codex-cli 1.10.0-beta")
    assert (await find_agent("codex", game)).version == "1.10.0"

    package = installed_folder("codex") / "node_modules/@openai/codex"
    manifest = {"name": "@openai/codex", "version": "2.0.0", "bin": {"codex": "bin/go"}}
    put(package / "package.json", json.dumps(manifest))
    program(package / "bin/go", "ours")
    agent, private = await find_agent("codex", game), put(home / "studio/data/other")
    assert (agent.version, agent.installed_by_studio) == ("2.0.0", True)
    readable = [*agent.readable, private]
    async with await ProcessSandbox.create(writable_roots=[game], readable_roots=readable) as box:
        result = await box.run(f"{agent.command[0]}; cat {private}; touch {package}/x", cwd=game)
    assert result.stdout == "ours\n"
    assert CANARY not in result.stderr
    assert not (package / "x").exists()


async def test_named_agents_read_as_people_save_them(tmp_path):
    text = '[[Agents]]\r\nName = " My Agent "\r\ncommand = "sh"\r\nargs = ["acp"]\r\n'
    put(named_agents_path(), text.encode("utf-16"))
    assert (await find_agent("acp:my agent", tmp_path)).command[1:] == ("acp",)
    assert await code_of("acp:other", tmp_path) == "unknown_agent"
    put(named_agents_path(), text.replace("My Agent", "Агент") + text.replace("My Agent", "代理"))
    assert all_engines()[-2:] == ["acp:агент", "acp:代理"]
    for mistake in (text * 2, f'{text}sites = ["https://example.test/"]', "[[agents]]"):
        put(named_agents_path(), mistake)
        assert await code_of("acp:my-agent", tmp_path) == "bad_agents"


async def test_a_named_agent_reads_its_script_and_its_package_and_no_more(tmp_path, home):
    game, private = tmp_path / "game", put(home / "notes.txt")
    peek = f"console.log(require('fs').existsSync('{private}'))"
    for folder in (home, home / "my agent"):
        put(folder / "package.json", "{}")
    put(home / "my agent/node_modules/peek/index.js", peek)
    put(home / "my agent/dist/main.js", "require('peek')")
    put(home / "alone.js", peek)
    save_named_agent(NamedAgent("Planted", "node", (str(put(game / "main.js", peek)),)))
    assert await code_of("acp:planted", game) == "agent_missing"

    for name, script in (("packaged", "~/my agent/dist/main.js"), ("alone", f"{home}/alone.js")):
        save_named_agent(NamedAgent(name, "node", (script, "--acp")))
        agent = await find_agent(f"acp:{name}", game)
        async with await ProcessSandbox.create(readable_roots=[game, *agent.readable]) as box:
            assert (await box.run(agent.command, cwd=game)).stdout == "false\n"


KEYED = ModelChoice("anthropic", "http://127.0.0.1:9", "m")
SIGNED_IN = ModelChoice("openai", "", "big", engine="codex", signed_in=True)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", ("codex", True, "big")),
        ("--model small", ("codex", True, "small")),
        ("--engine builtin", ("builtin", False, "m")),
        ("--engine Claude", ("claude", False, "m")),
        ("--engine claude --signed-in", ("claude", True, "")),
        ("--provider anthropic --base-url http://127.0.0.1:9", ("builtin", False, "m")),
    ],
)
async def test_flags_choose_the_agent_and_how_it_pays(flags, expected):
    studio = argparse.Namespace(saved_models=lambda: (KEYED,))
    choice = await choose_model(studio, parse_arguments(["rpc", *flags.split()]), SIGNED_IN)
    assert (choice.engine, choice.signed_in, choice.model) == expected
