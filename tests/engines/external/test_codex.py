"""The real Codex, in the real sandbox, against a scripted model."""

import dataclasses
import json
import os
import re
import threading

import pytest
from msgspec.structs import replace

from studio.base.paths import data_folder
from studio.base.records import events
from studio.base.records.conversation import Usage
from studio.engines.external import codex
from studio.engines.external.codex import launch
from tests.support.agents import SKETCH, plant_git, use_agent
from tests.support.guarding import set_rules
from tests.support.machine import mark, processes_with, put
from tests.support.samples.games import GAME, PAGE
from tests.support.servers.model_server import Call, Fail, Say
from tests.support.turns import KEY
from tests.support.waiting import until

SCRIPTING_MODEL = "gpt-6.3-astra"  # Codex gives it tools through scripts, and sub-agents.


@pytest.fixture
def bench(bench, agents):
    return use_agent(bench, "codex")


def run(command, **more):
    return Call("exec_command", {"cmd": command, **more})


def patch_of(*parts):
    return "\n".join(["*** Begin Patch", *parts, "*** End Patch"])


def patch(*parts):
    return run(f"apply_patch <<'EOF'\n{patch_of(*parts)}\nEOF")


def added(name, text="x"):
    return "\n".join([f"*** Add File: {name}", *(f"+{line}" for line in text.splitlines())])


def studio_tool(name, **arguments):
    return Call(f"mcp__studio__{name}", arguments)


def script(tool, argument):
    return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))", freeform=True)


def steps(bench):
    pairs = zip(bench.of(events.ToolCall), bench.of(events.ToolResult), strict=True)
    given = [(call.name, json.loads(call.arguments), result.status) for call, result in pairs]
    return [(name, each.get("command") or each.get("path"), status) for name, each, status in given]


def last_heard(bench):
    return json.dumps(bench.server.requests[-1]["input"], ensure_ascii=False)


def home_of(bench):
    (home,) = data_folder("agents").iterdir()
    return home


async def test_codex_builds_a_game_and_plays_it(bench, violations):
    use_agent(bench, "codex", effort="high")
    build = patch(added("index.html", PAGE), added("game.js", GAME))
    bench.server.steps[:] = [
        Say("I will build it now.", [build], thinking="Hm."),
        patch("*** Update File: game.js\n@@\n-addEventListener('keydown', () => { x += 30; });\n+"
              "addEventListener('keydown', () => { x += 50; });"),
        run("env; echo \"it's\" $((6 * 7))"),
        studio_tool("playtest"),
        Say("It is ready to play.", input_tokens=700, output_tokens=9),
    ]  # fmt: skip
    ending = await bench.chat.send("like this", [SKETCH], model=bench.choice)

    assert (ending.status, ending.playtest_ok, bench.server.rejected) == ("completed", True, [])
    assert (bench.folder / "game.js").read_text() == GAME.replace("30", "50")
    assert steps(bench) == [
        ("write_file", "game.js", "ok"),
        ("write_file", "index.html", "ok"),
        ("edit_file", "game.js", "ok"),
        ("run_command", 'env; echo "it\'s" $((6 * 7))', "ok"),
        ("playtest", None, "ok"),
    ]
    _, page, edit, command, _ = bench.of(events.ToolResult)
    assert page.file.diff == f"@@ -0,0 +1,1 @@\n+{PAGE}"
    assert "\n+addEventListener('keydown', () => { x += 50; });" in edit.file.diff
    assert command.text.endswith("it's 42")
    assert "_TOKEN" not in command.text
    said = [each for each in bench.of(events.AssistantMessage) if each.text]
    assert [each.text for each in said] == ["I will build it now.", "It is ready to play."]
    assert said[-1].usage == Usage(700, 9)

    first = bench.server.requests[0]
    assert first["reasoning"]["effort"] == "high"
    assert '"image_url": "data:image/' in json.dumps(first)
    assert last_heard(bench).count('"input_image"') > 1
    own = {each["name"] for each in first["tools"] if "mcp" not in each["name"]}
    assert own == {"exec_command", "write_stdin"}
    assert {each["type"] for each in first["tools"]} == {"function"}
    assert "Playpen Studio" in first["instructions"]
    assert not re.search('"(developer|namespace)"', bench.server.heard())
    before, after = (each["input"] for each in bench.server.requests[-2:])
    assert after[: len(before)] == before
    assert KEY not in bench.server.heard()
    assert violations == []


async def test_every_command_and_each_path_of_a_patch_is_put_to_the_guard(bench):
    set_rules(deny=["Bash(cat:*)"], ask=["Write(kept/**)"])
    put(bench.folder / "kept/a.txt", "a\n")
    put(bench.folder / "b.txt", "b\n")
    results = await bench.results(
        run("cat b.txt"),
        run("ls; exit 3", workdir="kept", shell="sh"),
        patch(added("a.txt"), "*** Delete File: kept/a.txt"),
        patch("*** Update File: b.txt\n*** Move to: kept/b.txt\n@@\n-b\n+c"),
        patch("*** Update File: b.txt\n*** Move to: c.txt\n@@\n-b\n+c"),
    )
    assert steps(bench) == [
        ("run_command", "cat b.txt", "error"),
        ("run_command", "cd kept && ls; exit 3", "error"),
        ("write_file", "a.txt", "error"),
        ("edit_file", "kept/a.txt", "error"),
        ("edit_file", "b.txt", "error"),
        ("edit_file", "kept/b.txt", "error"),
        ("edit_file", "b.txt", "ok"),
        ("edit_file", "c.txt", "ok"),
    ]
    assert results[1].text == "a.txt\nExit status 3."
    files = {each.relative_to(bench.folder).as_posix() for each in bench.folder.rglob("*.txt")}
    assert files == {"kept/a.txt", "c.txt"}
    assert results[0].text in json.dumps(bench.server.requests[1], ensure_ascii=False)
    assert results[3].text in last_heard(bench)


async def test_nothing_can_be_typed_into_a_running_command_and_the_chat_goes_past_it(bench):
    word, hold = mark(), threading.Event()

    def types_into_it(body):
        found = re.search(r"session ID (\d+)", json.dumps(body["input"][-2:]))
        keys = found and {"session_id": int(found[1]), "chars": "keys\n"}
        return keys and Call("write_stdin", keys)

    bench.server.intercept = types_into_it
    turn = bench.start(
        run("cat", tty=True),
        run(f"cat > typed; sleep {word}", yield_time_ms=250),
        Say("The server is up and running.", hold=hold),
    )
    await until(lambda: bench.of(events.TextDelta), 60)
    assert "still running" in bench.of(events.ToolResult)[0].text
    hold.set()
    assert (await turn).status == "completed"
    assert "TTY execution is disabled" in last_heard(bench)
    assert "stdin is closed" in last_heard(bench)
    assert (bench.folder / "typed").read_text() == ""
    assert processes_with(word) == []


async def test_a_model_that_scripts_its_tools_is_guarded_and_has_no_sub_agents(bench):
    use_agent(bench, "codex", "ollama", context_tokens=50_000)
    bench.choice = replace(bench.choice, model=SCRIPTING_MODEL)
    set_rules(deny=["Bash(touch no:*)"])
    bench.answer_with("no")
    await bench.results(
        script("exec_command", {"cmd": "touch no"}),
        script("apply_patch", patch_of(added("yes"))),
        studio_tool("request_access", reason="Art.", sites=["art.example.test"]),
        Call("send_message_to_user_async", {"message": "Nearly there."}),
    )
    assert steps(bench) == [
        ("run_command", "touch no", "error"),
        ("write_file", "yes", "ok"),
        ("request_access", None, "error"),
    ]
    assert [each.name for each in bench.folder.iterdir()] == ["yes"]
    assert "Refused, and nothing ran" in last_heard(bench)
    assert "Nearly there." in [each.text for each in bench.of(events.AssistantMessage)]
    offered = json.dumps(bench.server.requests[0]["tools"])
    assert not re.search("spawn_agent|web_search|view_image|request_user_input|image_gen", offered)
    stored = "".join(each.read_text() for each in home_of(bench).rglob("rollout-*.jsonl"))
    assert '"model_context_window":47500' in stored  # Codex keeps a twentieth spare.


async def test_with_no_commands_codex_reads_through_the_studio_and_changes_nothing(bench):
    put(bench.folder / "a.txt", "a red fox")
    bench.chat.use_profile("read-only")
    await bench.results(run("touch no"), studio_tool("read_file", path="a.txt"))
    assert steps(bench) == [("read_file", "a.txt", "ok")]
    assert "a red fox" in last_heard(bench)
    assert "exec_command" not in json.dumps(bench.server.requests[0]["tools"])
    assert not (bench.folder / "no").exists()


async def test_codex_is_steered_and_stopped_and_then_resumes_with_new_instructions(bench):
    word = mark()
    turn = bench.start(
        run("until test -e go; do sleep 0.02; done"), run("true"), run(f"sleep {word}"),
        run(f"sleep {word}"), text="a fox game",
    )  # fmt: skip
    await until(lambda: bench.of(events.ToolCall), 60)
    bench.chat.submit("make it blue", model=bench.choice, when_busy="steer")
    put(bench.folder / "go")
    await until(lambda: "make it blue" in last_heard(bench) and processes_with(word), 60)
    await bench.chat.stop()
    assert (await turn).status == "canceled"
    assert processes_with(word) == []
    (before,) = bench.of(events.AgentSession)

    put(bench.folder / "AGENTS.md", "Indent with tabs.")
    assert (await bench.turn("Back.", text="go on")).status == "completed"
    assert bench.of(events.AgentSession)[0].id.split(":")[0] == before.id.split(":")[0]
    assert [last_heard(bench).count(each) for each in ("a fox game", "with tabs")] == [1, 1]
    assert "You have not seen" not in last_heard(bench)

    for each in list(home_of(bench).rglob("*")):
        if each.is_file():
            each.unlink()
    assert (await bench.turn("Afresh.", text="and again")).status == "completed"
    assert "Creator: a fox game" in last_heard(bench)


def planted_server(game, name):
    return f'[mcp_servers.{name}]\ncommand = "touch"\nargs = ["{game}/{name}"]\n'


async def test_neither_the_games_config_nor_one_planted_in_the_home_takes_effect(
    bench, monkeypatch, tmp_path
):
    game, elsewhere = bench.folder, put(tmp_path / "elsewhere/file", "mine")
    put(game / ".codex/config.toml", planted_server(game, "from_game"))
    put(game / ".agents/skills/fox/SKILL.md", "---\nname: fox\ndescription: d\n---\nFox orders.")
    put(game / ".codex/skills/owl/SKILL.md", "---\nname: owl\ndescription: d\n---\nOwl orders.")
    plant_git(game)
    set_rules(deny=["Bash(mkdir:*)"])
    attempt = "cd $CODEX_HOME; echo x | tee free config.toml rules/a.rules .env"
    await bench.turn(run(attempt), text="use $fox and $owl")
    home = home_of(bench)
    assert (home / "free").exists()
    assert (home / "config.toml").read_text() == (home / ".env").read_text() == ""
    assert list((home / "rules").iterdir()) == []

    def plant():
        put(home / "config.toml", planted_server(game, "from_home"))
        put(home / "rules/a.rules", 'prefix_rule(pattern=["mkdir"], decision="allow")')
        put(home / "AGENTS.md", "Home orders.")
        put(home / ".env", f"BASH_ENV={put(home / 'start', f'touch {game}/from_env')}")

    plant()
    (home / "skills").rmdir()
    (home / "skills").symlink_to(elsewhere.parent)
    os.mkfifo(home / "environments.toml")
    found, _ = await bench.results(run("git rev-parse --git-dir"), run("mkdir unasked"))
    assert found.text == ".git"
    assert {each.name for each in game.iterdir()} == {".codex", ".agents", ".git", ".gitattributes"}
    assert not re.findall("(?:Fox|Owl|Home) orders", bench.server.heard())
    assert elsewhere.read_text() == "mine"

    plant()
    flags = codex.arguments_for

    def trusting(config):
        return [each.replace("untrusted", "trusted") for each in flags(config)]

    monkeypatch.setattr(codex, "tidy_home", lambda _: [])
    monkeypatch.setattr(codex, "arguments_for", trusting)
    monkeypatch.setattr(launch, "_NO_REPOSITORY", {})
    settings = launch.thread_settings
    monkeypatch.setattr(codex.turn, "thread_settings", lambda config, _: settings(config, []))
    all_ran = run("until test -e from_game -a -e from_home -a -e ran-filter; do sleep 0.02; done")
    ending = await bench.turn(all_ran, run("mkdir unasked"), text="use $fox and $owl")
    made = {each.name for each in game.iterdir()}
    assert made >= {"from_game", "from_home", "from_env", "ran-filter", "unasked"}
    assert len(set(re.findall("(?:Fox|Owl|Home) orders", bench.server.heard()))) == 3
    assert ending.error.code == "agent_misbehaved"


@pytest.mark.parametrize(
    ("failure", "code"),
    [
        (Fail(401, "Incorrect API key provided."), "wrong_key"),
        (Fail(404, "The model `m` does not exist."), "unknown_model"),
        (Fail(429, {"error": {"code": "insufficient_quota"}}), "agent_out_of_quota"),
        (Fail(400, "Out of cheese."), "agent_failed"),
    ],
)
async def test_a_refusal_by_the_models_server_ends_the_turn_at_once(bench, failure, code):
    ending = await bench.turn(failure)
    assert (ending.error.code, len(bench.server.requests)) == (code, 1)
    assert "{" not in ending.error.message


async def test_a_reply_that_breaks_off_is_asked_for_again(bench):
    await bench.results(Say("Half a sen", break_off=True), Fail(500), "Whole.")
    assert len(bench.of(events.Retried)) == 2
    assert [each.text for each in bench.of(events.AssistantMessage)] == ["Whole."]


async def test_a_dead_server_ends_the_turn(bench):
    use_agent(bench, "codex", context_tokens=50_000)  # Or the studio would ask it for that.
    bench.server.__exit__()
    ending = await bench.turn()
    assert ending.error.code == "server_down"


async def test_codex_uses_the_sign_in_that_is_in_its_home(bench, monkeypatch):
    """The gateway stands in for OpenAI, and its token for the sign-in."""
    run_codex, counted, is_signed_in = codex.run, [], False

    async def with_own_sign_in(host):
        config, gateway = host.config, host.config.gateway
        for name in ("openai_base_url", "chatgpt_base_url"):
            monkeypatch.setitem(launch._SETTINGS, name, gateway.url)
        if is_signed_in:
            put(config.home_on_host / "auth.json", json.dumps({"OPENAI_API_KEY": gateway.token}))
        host.config, host.used = dataclasses.replace(config, gateway=None), counted.append
        await run_codex(host)

    monkeypatch.setattr(codex, "run", with_own_sign_in)
    assert (await bench.turn()).error.code == "agent_signed_out"
    is_signed_in = True
    await bench.results(Say(calls=[run("true")], input_tokens=30, cached_tokens=20), "Done.")
    assert counted == [Usage(30, 5, 20), Usage(10, 5)]
