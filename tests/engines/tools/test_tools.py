import os

import pytest

from studio.base.records import events
from studio.engines.tools.registry import TOOLS
from studio.engines.tools.sandboxed import SandboxedTool
from tests.support.machine import CANARY, put
from tests.support.servers.model_server import Call, Say
from tests.support.turns import KEY, choice_for, edit, read, run, write


@pytest.mark.parametrize("provider", ["openai", "anthropic", "ollama"])
async def test_each_provider_builds_a_game_with_the_file_tools(bench, provider):
    bench.choice = choice_for(bench.server, provider)
    results = await bench.results(
        Say("On it.", [write("heading.txt", "<h1>Fox</h1>\n"), write("js/a.js", "speed = 1\n")]),
        edit("js/a.js", "1", "2"),
        read("js/a.js"),
        Call("list_files"),
        Call("search", {"pattern": "fox"}),
        run("cat js/a.js | tr s S"),
    )
    in_a_process = {name for name, kind in TOOLS.items() if issubclass(kind, SandboxedTool)}
    assert {result.name for result in results} == in_a_process - {"use_starter"}
    assert [result.text for result in results[3:]] == [
        "speed = 2",
        "heading.txt (13 bytes)\njs/\njs/a.js (10 bytes)",
        "heading.txt:1: <h1>Fox</h1>",
        "Speed = 2",
    ]
    assert results[2].file.diff == "@@ -1 +1 @@\n-speed = 1\n+speed = 2"
    assert "Speed = 2" in bench.server.heard()
    assert sorted(os.listdir(bench.folder)) == ["heading.txt", "js"]


async def test_file_tools_are_held_by_the_sandbox_and_the_model_is_told_why(bench, home):
    secret = put(home / ".ssh/id_ed25519")
    (bench.folder / "link").symlink_to(secret)
    *denied, allowed = await bench.results(
        read(str(secret)),
        read("link"),
        write(".claude/settings.json"),
        write("../other/index.html"),
        write("fine.txt"),
    )
    assert allowed.status == "ok"
    assert [result.status for result in denied] == ["error"] * 4
    for result, why in zip(denied, ("SSH", "SSH", "agents run", "outside"), strict=True):
        assert why in result.text.partition("Sandbox: ")[2]
    assert CANARY not in bench.server.heard()
    assert os.listdir(bench.folder.parent) == ["game"]


async def test_the_key_reaches_the_provider_and_nothing_else(bench, home, monkeypatch):
    monkeypatch.setenv("STUDIO_API_KEY", KEY)
    [result] = await bench.results(run("env; cat /proc/*/environ /proc/*/cmdline"))
    assert "TMPDIR=" in result.text
    assert KEY in bench.server.headers[0]["authorization"]
    assert KEY not in bench.server.heard()
    assert not [p for p in home.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]


async def test_the_creators_change_is_safe_in_a_later_turn_too(bench):
    await bench.results(write("a.js", "one"))
    (bench.folder / "a.js").write_text("one, by hand")
    refused, _, done = await bench.results(
        write("a.js", "two"), read("a.js"), edit("a.js", "one", "2")
    )
    assert (refused.status, done.status) == ("error", "ok")
    assert (bench.folder / "a.js").read_text() == "2, by hand"


async def test_a_commands_ending_is_put_in_words(bench):
    results = await bench.results(
        run("true"),
        run("echo out; echo err >&2; exit 3"),
        run("kill -SEGV $$"),
        run("sleep 60", seconds=1),
    )
    assert results[0].text == "(The command printed nothing.)"
    assert results[1].text == "out\n[stderr]\nerr\n[Exit status 3]"
    assert "Killed by signal 11 (SIGSEGV)" in results[2].text
    assert "time limit" in results[3].text
    assert [result.status for result in results] == ["ok", "error", "error", "error"]


async def test_output_is_cut_to_the_models_context_and_keeps_both_ends(bench):
    flood = run("echo first; seq 200000; echo last; echo the-error >&2")
    [roomy] = await bench.results(flood)
    bench.choice = choice_for(bench.server, context_tokens=4096)
    [tight] = await bench.results(flood)
    assert len(tight.text) < 2048 < 20_000 < len(roomy.text) < 50_000
    for words in ("first", "left out", "last", "the-error"):
        assert words in tight.text


async def test_bad_calls_are_results_that_say_what_to_do(bench):
    results = await bench.results(
        Call("write_file", '{"path": "a'),
        Say(calls=[Call("write_file", '{"path": "b.js", "content": "unfin')], stop="length"),
        Call("fly", {}),
        Call("write_file", {"path": "c.js"}),
        Call("read_file", "[1]"),
        Call("write_file", '{"path": "d.js", "content": "\\ud800"}'),
        write("e\0.js"),
        run("echo \0"),
        run("x" * 200_000),
        Call("write_file", '{"path": "good.js", "content": "a\nb"}'),
    )
    wanted = ["not right", "length limit", "no tool 'fly'", "`content`", "`object`", "not right"]
    wanted += ["null", "NUL", "too long", "Created"]
    for result, words in zip(results, wanted, strict=True):
        assert words in result.text
    assert os.listdir(bench.folder) == ["good.js"]


async def test_the_creator_is_told_of_a_quarantine_and_can_undo_it(bench):
    [result] = await bench.results(write(".vscode/tasks.json", "{}"))
    [notice] = bench.of(events.Notice)
    assert "quarantine" in result.text
    assert os.listdir(bench.folder) == []
    await bench.studio.put_back(bench.game, notice.quarantine_id)
    assert (bench.folder / ".vscode/tasks.json").read_text() == "{}"


async def test_the_model_reads_which_site_was_blocked(bench):
    [result] = await bench.results(run(f"curl -s --noproxy '' -o /dev/null {bench.server.url}/x"))
    assert f"{bench.server.url.removeprefix('http://')} was blocked" in result.text
    assert "/x" not in bench.server.paths
