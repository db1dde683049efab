import asyncio
import json

import pytest

from studio.base.config.rules import rules_path
from studio.base.errors import StudioError
from studio.games.access.game_sandbox import GameSandbox
from studio.sandbox import Capabilities
from tests.support.machine import put

SERVER = "require('http').createServer((_, r) => r.writeHead(200, HTML).end('<p>')).listen(5000)"


def with_dev_script(folder):
    put(folder / "serve.js", SERVER.replace("HTML", "{'content-type': 'text/html'}"))
    put(folder / "package.json", json.dumps({"scripts": {"dev": "node serve.js"}}))


async def test_a_game_that_is_reopened_while_it_closes_keeps_its_new_sandbox(bench):
    with_dev_script(bench.folder)
    workspace = bench.chat.workspace
    assert (await workspace.live.start()).server
    old = await workspace.sandboxes.main()
    closing = asyncio.create_task(workspace.close())
    await asyncio.sleep(0)
    new = await workspace.sandboxes.main()
    await closing
    assert (old.closed, (await new.run("echo alive")).stdout) == (True, "alive\n")


async def test_a_play_test_that_cannot_hide_a_file_is_refused_before_any_script(bench, monkeypatch):
    with_dev_script(bench.folder)
    workspace, secret = bench.chat.workspace, put(bench.folder / "secret.txt")
    put(rules_path(None), f"version = 1\ndeny = ['Read({secret})']")
    real = (await workspace.sandboxes.main()).capabilities
    monkeypatch.setattr(
        GameSandbox, "capabilities", Capabilities(**{**vars(real), "backend": "wsl"})
    )
    with pytest.raises(StudioError, match="hides a file"):
        await workspace.live.play(bench.folder.parent / "pictures")
    assert workspace.access.permits.of("scripts") == ()
    assert (await workspace.live.start()).server  # The stage still shows it.


async def test_a_chats_profile_binds_the_game_only_once_a_chat_is_open(bench):
    bench.chat.use_profile("read-only")
    access = bench.chat.workspace.access
    assert access.restrictions().freezes(bench.game.folder)
    for chat in bench.studio.chats.forget_open(bench.game):
        await chat.close()
    assert not any(access.restrictions())
