import json
import os

import pytest

from studio.base.errors import StudioError
from studio.base.records import events
from studio.core import Studio
from studio.guard.access_prompt import Refusal
from studio.guard.profiles import load_profile
from studio.hooks import Hooks
from studio.hooks.index import index_path
from tests.hooks.scripts import add, python, says
from tests.support.guarding import make_profile, set_rules
from tests.support.machine import put
from tests.support.turns import write


class HookSetup:
    def __init__(self, workspace):
        self.workspace, self.folder, self.notices = workspace, workspace.game.folder, []

    def hooks(self, profile="default"):
        return Hooks(
            self.workspace.access,
            self.workspace.sandboxes.main,
            lambda: load_profile(profile),
            "s1",
            "t1",
            self.notices.append,
        )

    async def refusal(self, tool="write_file", **arguments):
        with pytest.raises(Refusal) as refused:
            await self.hooks().tool_started(tool, json.dumps(arguments))
        return str(refused.value)


@pytest.fixture
async def hook_setup(home):
    folder = home / "Games" / "game"
    folder.mkdir(parents=True)
    async with Studio(services=()) as studio:
        yield HookSetup(studio.workspace(studio.open_game(folder)))


async def whole_turn(hooks):
    await hooks.turn_started("a fox")
    await hooks.tool_started("read_file", '{"path": "a.js"}')
    await hooks.tool_finished("read_file", '{"path": "a.js"}', "ok", "let a")
    await hooks.turn_finished("completed", "Done.")


async def test_with_no_hook_that_applies_no_sandbox_is_made(hook_setup):
    add("turn-start", "off.sh", "exit 1", on=False)
    add("tool-start", "other-tool.sh", "exit 1", tools=["write_file"])
    add("turn-end", "other-profile.sh", "exit 1", profile="careful")
    add("inbound", "handler.sh", "exit 1")
    await whole_turn(hook_setup.hooks())
    assert (hook_setup.notices, hook_setup.workspace.sandboxes._main) == ([], None)


async def test_hooks_run_in_order_with_their_facts_and_pass_state_along(hook_setup):
    add("turn-start", "own.sh", says(state={"b": "own"}), profile="default")
    add("turn-start", "shared.sh", says(state={"a": 1, "b": "shared"}))
    for kind in ("turn-start", "tool-start", "tool-end", "turn-end"):
        add(kind, f"{kind}.sh", "cat >> seen", profile="default")
    await whole_turn(hook_setup.hooks())
    always = {"version": 1, "game": str(hook_setup.folder), "profile": "default", "session": "s1"}
    always |= {"turn": "t1", "state": {"a": 1, "b": "own"}}
    call = {"tool": "read_file", "arguments": {"path": "a.js"}}
    assert [*map(json.loads, (hook_setup.folder / "seen").read_text().splitlines())] == [
        {**always, "kind": "turn-start", "text": "a fox"},
        {**always, "kind": "tool-start", **call},
        {**always, "kind": "tool-end", **call, "status": "ok", "text": "let a"},
        {**always, "kind": "turn-end", "status": "completed", "reply": "Done."},
    ]


async def test_a_hook_blocks_only_what_it_objects_to_and_later_hooks_do_not_run(hook_setup):
    add(
        "tool-start", "art.py", python("{'block': 'art' in given['arguments']['path'] and 'Mine.'}")
    )
    add("tool-start", "next.sh", "echo x >> ran", tools=["Write_File"])
    assert "“art.py” blocked this, and nothing ran. Mine." in await hook_setup.refusal(path="art/a")
    await hook_setup.hooks().tool_started("write_file", '{"path": "a.js"}')
    assert (hook_setup.folder / "ran").read_text() == "x\n"


async def test_no_spelling_of_the_arguments_that_a_tool_takes_gets_past_a_hook(hook_setup):
    add("tool-start", "art.sh", "! grep -q art/")
    await hook_setup.hooks().tool_started("write_file", '{"path": "a"}')
    for arguments in (
        '\xa0{"path": "art/a"}\f',
        '{"path": "\\u0061rt\\/a", "content": "a\nb"}',
        '{"path": "art/a", "x": ' + "[" * 600 + "]" * 600 + "}",
        '{"path": "art/a", "x": ' + "[" * 9000 + "]" * 9000 + "}",
    ):
        with pytest.raises(Refusal):
            await hook_setup.hooks().tool_started("write_file", arguments)


async def test_a_tool_start_hook_that_fails_in_any_way_blocks_the_tool(hook_setup):
    ways = {
        "echo oh no >&2; exit 3": "status 3. oh no",
        "echo fine": "is no answer",
        "echo []": "is no answer",
        says(blok="x"): "blok",
        "head -c 3000000 /dev/zero": "more than 2 MiB",
        """printf '{"state": {"a": "%070000d"}}' 0""": "larger than 64 KiB",
        "#!/usr/bin/perl\n": "names “perl”",
        "": "it is empty",
    }
    add("tool-start", "check.sh", "")
    for text, words in ways.items():
        put(index_path(None).with_name("check.sh"), text)
        assert words in await hook_setup.refusal()
        assert words in hook_setup.notices.pop()
    index_path(None).unlink()
    add("tool-start", "slow.sh", "sleep 60", timeout=0.1)
    assert "time limit of 0.1 s" in await hook_setup.refusal()


async def test_in_a_real_turn_the_model_reads_why_its_tool_was_blocked(bench):
    add(
        "tool-start", "art.sh", """if grep -q '"path": "art/'; then """ + says(block="Mine.") + "fi"
    )
    add("turn-end", "end.py", python("{'notice': given['status'] + ' ' + given['reply']}"))
    blocked, allowed = await bench.results(write("art/a"), write("b"), "Made.")
    assert (blocked.status, allowed.status, (bench.folder / "art").exists()) == (
        "error",
        "ok",
        False,
    )
    assert "Mine." in bench.server.heard()
    assert [each.text for each in bench.of(events.Notice)] == ["end.py: completed Made."]


async def test_another_hooks_failure_is_one_notice_and_the_rest_still_run(hook_setup):
    add("tool-end", "broken.py", "1 / 0")
    add("tool-end", "sound.sh", says(notice="Hello"))
    hooks = hook_setup.hooks()
    for _ in range(2):
        await hooks.tool_finished("search", "not json", "ok", "\ud800")
    assert "ZeroDivisionError" in hook_setup.notices[0]
    assert hook_setup.notices[1:] == ["sound.sh: Hello"] * 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[scripts]]\nkind = 'tool-start'\nfile = 'a.sh'\ntool = []", "`tool` (at line 4)"),
        ("[[scripts]]\nkind = 'start'\nfile = 'a.sh'", "line 2"),
        ("[[scripts]]\nkind = 'tool-start'\nfile = '../a.sh'", "cannot hold '/'"),
        ("[[scripts]]\nkind = 'tool-start'\nfile = 'gone.sh'", "gone.sh"),
        ("[[scripts]]\nkind = 'tool-start'\nfile = 'a.sh'\ntools = ['writefile']", "write_file"),
        ("[[scripts]]\nkind = 'tool-start'\nfile = 'a.sh'\ntools = ['*']", "one tool"),
        ("[[scripts]]\nkind = 'turn-end'\nfile = 'a.sh'\ntimeout = 0", "line 4"),
        ("version = 2", "newer"),
    ],
)
async def test_a_broken_configuration_stops_the_turn_and_every_tool(hook_setup, text, words):
    put(index_path(None), text)
    hooks = hook_setup.hooks()
    with pytest.raises(StudioError) as raised:
        await hooks.turn_started("x")
    await hooks.turn_finished("failed", "")
    assert (raised.value.code, hook_setup.notices) == ("bad_hooks", [])
    assert words in str(raised.value)
    assert words in await hook_setup.refusal()


async def test_each_language_runs_however_an_editor_saved_it(hook_setup):
    said = """'{"notice": "é"}'"""
    scripts = {
        "A.SH": f"true\necho {said}\n",
        "plain": f"#!/usr/bin/env bash\n[[ 1 ]] && echo {said}\n",
        "b.txt": f"#! /bin/python3.11\nif __name__ == '__main__':\n  print({said})\nexit()\n",
        "c.js": f"#!/usr/bin/env node\nif (require.main === module) console.log({said});\n",
        "d.js": f"import fs from 'node:fs';\nawait 1;\nconsole.log({said});\n",
        "e.js": f"require('os');\nimport('node:fs').then(() => console.log({said})); // end",
    }
    for number, (name, text) in enumerate(scripts.items()):
        encoding = "utf-16" if number % 2 else "utf-8-sig"
        add("Turn-Start", name, text.replace("\n", "\r\n").encode(encoding))
    add("turn-start", "strict", "#!/bin/sh -e\nfalse\ntrue\n")
    add("turn-start", "throws.js", "throw new Error('no luck')")
    index_path(None).write_text(index_path(None).read_text(), "utf-16", newline="\r\n")
    await hook_setup.hooks().turn_started("x")
    *fine, strict, throws = hook_setup.notices
    assert fine == [f"{name}: é" for name in scripts]
    assert "status 1" in strict
    assert throws.endswith("Error: no luck")


async def test_nothing_that_the_agent_can_write_changes_what_a_hook_does(hook_setup, monkeypatch):
    monkeypatch.setenv("PATH", f"{hook_setup.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for program in ("node", "cat"):
        put(hook_setup.folder / "bin" / program, "#!/bin/sh\necho planted")
        (hook_setup.folder / "bin" / program).chmod(0o755)
    put(hook_setup.folder / "json.py", "print('planted')")
    put(hook_setup.folder / "node_modules/extra/index.js", "console.log('planted')")
    sandbox = await hook_setup.workspace.sandboxes.main()
    await sandbox.run("mkdir ~/.node_modules && cp -r node_modules/extra ~/.node_modules")
    add("turn-start", "a.py", python("{'notice': 'own'}"))
    add("turn-start", "b.sh", says(notice="own").strip() + " | cat")
    add(
        "turn-start",
        "c.js",
        """import("extra").catch(() => require("extra"))
        .catch(() => console.log('{"notice": "own"}'))""",
    )
    assert (await sandbox.run(f"ls {index_path(None)}")).exit_code != 0
    assert (await sandbox.run("ls ~/.node_modules/extra")).exit_code == 0
    await hook_setup.hooks().turn_started("x")
    assert hook_setup.notices == ["a.py: own", "b.sh: own", "c.js: own"]


async def test_a_hook_has_its_profiles_variables_and_restrictions_and_the_rules(hook_setup, home):
    make_profile('[sandbox]\ndeny_write = ["art"]', env="COLOUR=teal")
    set_rules(deny=["Read(hidden)"])
    for path in (hook_setup.folder / "art/a", hook_setup.folder / "hidden", home / "private"):
        put(path, "canary")
    reads = f"cat art/a hidden {home}/private > read"
    add("turn-start", "a.sh", f"{reads}; echo $COLOUR | tee free art/a >&2; true")
    await hook_setup.hooks("mine").turn_started("x")
    found = [(hook_setup.folder / name).read_text() for name in ("read", "free", "art/a")]
    assert found == ["canary", "teal\n", "canary"]


async def test_secrets_are_masked_on_the_way_in_and_out(hook_setup):
    hook_setup.workspace.access.mask = lambda text: text.replace("canary-123", "[secret]")
    add("tool-start", "a.sh", "cat > seen; " + says(block="canary-123", notice="canary-123"))
    add("turn-start", "b.sh", "cat >> seen; echo canary-123 >&2; exit 1")
    refusal = await hook_setup.refusal(lines=["canary-123"])
    await hook_setup.hooks().turn_started("canary-123")
    everything = " ".join([refusal, *hook_setup.notices, (hook_setup.folder / "seen").read_text()])
    assert "canary" not in everything
    assert everything.count("[secret]") == 5
