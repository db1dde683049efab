"""Writes a small data folder through the real product, for `test_old_data.py` to open for ever.

    .venv/bin/python -m tests.stress.write_old_data tests/stress/old_data/VERSION

It works in a mount namespace with a home of its own, so that the folder holds no real path.
"""

import asyncio
import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import get_args

import pytest

from studio.base.config.rules import add_rule, rules_path
from studio.base.config.settings import change_settings
from studio.base.records import events
from studio.base.records.conversation import File
from studio.engines.external.auth.auth_status import AuthStatus, record_auth_status
from studio.engines.external.catalogue import NamedAgent, save_named_agent
from studio.engines.mcp.config import McpServerConfig, save_server
from studio.guard.guardrails import editing as guardrails
from studio.guard.guardrails.index import Guardrail
from studio.guard.profiles.editing import change_profile, change_variables, copy_profile
from studio.hooks import editing as hooks
from studio.skills import editing as skills
from studio.ui.shell.layout import WindowLayout
from studio.workspace.assets import notes
from studio.workspace.tweaks.tweak_controller import TweakController
from tests.engines.external.acp_double import Double
from tests.stress.old_folders import HOME
from tests.support.agents import SKETCH
from tests.support.samples.games import GAME, PAGE
from tests.support.servers.model_server import Call, Fail, Say
from tests.support.servers.registry import Registry
from tests.support.turns import choice_for, open_bench, run, write
from tests.support.verdicts import allow
from tests.support.waiting import until

MOST_BYTES = 300_000
TWEAKS = {"version": 1, "tweaks": {"speed": {"value": 3, "min": 1, "max": 9}}}
TOOL = {"version": 1, "description": "Counts the moons.", "command": "echo 1"}
VERDICT = {"score": 6, "summary": "A fair start.", "blockers": [], "nits": ["No moon yet."]}


async def build(bench):
    files = {"index.html": PAGE, "game.js": GAME, "tweaks.json": json.dumps(TWEAKS)}
    files |= {"agent-tools/moons.json": json.dumps(TOOL), ".vscode/tasks.json": "{}"}
    calls = [
        *(write(*each) for each in files.items()),
        Call("remember", {"new": "Purple, always."}),
    ]
    bench.server.steps[:] = [
        Fail(500, headers={"Retry-After": "0"}),
        "```js\n" + GAME * 3 + "```",
        Say("Here it comes.", calls, thinking="A moon, then."),
        "Hop away!",
    ]
    sent = bench.chat.submit(
        "A moon game", [SKETCH], [File("idea.txt", b"Hop.")], model=bench.choice
    )
    assert (await sent.done).playtest_ok
    bench.server.steps[:] = [Call("verdict", VERDICT)]
    await bench.chat.review(model=bench.choice)


async def install_and_rewind(bench, patch):
    before = bench.chat.checkpoints.save("By hand", "manual")
    with Registry() as registry:
        registry.use(patch)
        registry.add("paint", "1.0.0", {"index.js": ""})
        bench.answer_with("once")
        hold = threading.Event()
        turn = bench.start(Call("install_packages", {"packages": ["paint"]}), Say("In.", hold=hold))
        await until(bench.server.holding.is_set, 100)
        await bench.chat.cancel(bench.chat.submit("Never mind", model=bench.choice).id)
        bench.chat.submit("Then add stars", model=bench.choice)
        await bench.chat.stop()
        await turn
    await bench.chat.rewind(before.id)
    shutil.rmtree(bench.folder / "node_modules")


async def talk(bench, patch):
    await bench.results(run("curl -s http://closed.test/"), "That is closed.")
    bench.new_chat()
    bench.chat.use_profile("slow")
    bench.chat.set_cap(tokens=500_000)
    guardrails.add(Guardrail("Gentle", 0, True, ("input",), "evaluate", "Nothing frightening."))
    await bench.turn(allow(), "Gladly.", text="Be gentle")
    guardrails.change("Gentle", on=False)
    bench.choice = choice_for(bench.server, context_tokens=6000)
    while not bench.of(events.Compacted):
        await bench.results("Noted. " * 200)
    bench.studio.chats.rename(bench.chat.id, "Plans")
    bench.studio.store.keep_draft(bench.chat.id, "And a comet")
    bench.new_chat()
    bench.chat.use_profile("default")

    async def end(*_):
        return {"stopReason": "end_turn"}

    await Double(bench, patch).turn(end)
    await bench.studio.chats.delete(bench.chat.id)


async def configure(bench):
    studio, workspace = bench.studio, bench.chat.workspace
    studio.remember_model(bench.choice)
    change_settings(theme="dark", auto_reload=True)
    add_rule(rules_path(None), "deny", "Bash(git push:*)", bench.folder)
    add_rule(rules_path(bench.game.id), "deny", "Read(diary.txt)", bench.folder)
    change_profile(copy_profile("default", "slow"), {"prompt": "Go slowly."})
    change_variables("slow", {"LEVEL": "2"})
    hooks.create("turn-end", "tell", None)
    skills.save(
        "skills", skills.SkillDraft("moons", "Moons.", "Round."), profile=None, overwrite=False
    )
    skills.save(
        "commands", skills.SkillDraft("hop", "Hop.", "Hop more."), profile=None, overwrite=False
    )
    save_server(McpServerConfig("atlas", "node", ("atlas.js",), hosts=("a.test",), enabled=False))
    record_auth_status("claude", AuthStatus("good"))
    WindowLayout(chat_width=480, welcomed=True).save()
    studio.library.set_games_root(bench.folder.parent)
    studio.renew(studio.library.rename(bench.game, "Moon hop"))
    workspace.access.set_permit("site", "maps.test", True)
    workspace.access.set_permit("page_site", "fonts.test", True)


async def make():
    with pytest.MonkeyPatch.context() as patch:
        async with open_bench(HOME / "AI Games/moon") as bench:
            studio, first = bench.studio, bench.chat
            await configure(bench)
            await build(bench)
            await install_and_rewind(bench, patch)
            await talk(bench, patch)
            save_named_agent(NamedAgent("Mine", "mine", ("acp",)))
            controller = TweakController(first.workspace)
            await controller.refresh()
            controller.move("speed", 5.0)
            await controller.save_now()
            notes.note(bench.game, {"attachments/idea.txt": "attachments/idea.txt: file"})
            query = studio.store.database.query
            stored = {kind for (kind,) in query("SELECT type FROM events")}
            lacking = {each.__struct_config__.tag for each in get_args(events.Event)} - stored
            assert not lacking, f"This script has to make these events too: {lacking}"
            query("VACUUM")


def keep(out):
    shutil.copytree(HOME / "AI Games", out / "games")
    for part in ("config", "data"):
        shutil.copytree(HOME / "studio" / part, out / part, ignore=shutil.ignore_patterns("locks"))
    files = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    ours = (Path.cwd(), sys.base_prefix, socket.gethostname(), f"/{getpass.getuser()}/")
    leaks = [(p, each) for p, data in files.items() for each in ours if os.fsencode(each) in data]
    assert not leaks, f"These tell of this machine: {leaks}"
    size = sum(map(len, files.values()))
    assert size < MOST_BYTES, size
    print(f"{len(files)} files, {size:,} bytes. Add them with `git add --force {out}`.")


def main(out):
    if out.exists():
        sys.exit(f"{out} exists. A version's folder is never written again.")
    if os.environ["HOME"] != str(HOME):
        inside = f'mount -t tmpfs home {HOME.parent} && mkdir {HOME} && exec "$@"'
        command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", inside, "sh"]
        env = {"PATH": os.environ["PATH"], "HOME": str(HOME), "STUDIO_HOME": f"{HOME}/studio"}
        env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        sys.exit(subprocess.call([*command, sys.executable, "-m", __spec__.name, out], env=env))
    asyncio.run(make())
    keep(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
