"""The real Claude Code, in the real sandbox, against a scripted model."""

import dataclasses
import json
import shutil
import threading
import time

import pytest

from studio.base.paths import data_folder
from studio.base.records import events
from studio.engines.external.claude import launch, turn
from studio.engines.gateway import relay
from tests.support.agents import DOT, SKETCH, obeyed, pass_failures_on, plant_git, use_agent
from tests.support.guarding import make_profile, set_rules
from tests.support.machine import CANARY, mark, processes_with, put
from tests.support.samples.games import GAME, PAGE
from tests.support.servers.model_server import Call, Fail, Say
from tests.support.turns import KEY, open_bench
from tests.support.waiting import until


@pytest.fixture
def claude(agents, bench):
    return use_agent(bench, "claude", "anthropic")


def bash(command, **more):
    return Call("Bash", {"command": command, **more})


def write(path, content):
    return Call("Write", {"file_path": str(path), "content": content})


def read(path):
    return Call("Read", {"file_path": str(path)})


def offered(request):
    return {tool["name"] for tool in request.get("tools", [])}


def last_heard(bench):
    return json.dumps(bench.server.requests[-1])


def change_start(monkeypatch, change):
    monkeypatch.setattr(turn, "plan_start", lambda config: change(launch.plan_start(config)))


async def test_it_builds_a_game_from_a_sketch_and_tries_it(claude, violations):
    use_agent(claude, "claude", "anthropic", effort="low")
    put(claude.folder / "AGENTS.md", "Every moon is purple.")
    files = [write("index.html", PAGE), write(claude.folder / "game.js", GAME)]
    claude.server.steps[:] = [
        Say("First, a square.", files, thinking="A canvas."),
        Call("Edit", {"file_path": "game.js", "old_string": "x = 100", "new_string": "x = 120"}),
        Call("Glob", {"pattern": "*.js"}),
        Call("Grep", {"pattern": "canvas"}),
        bash("mkdir -p art; cd art; env"),
        bash("pwd"),
        Call("mcp__studio__play", {"steps": [{"do": "press", "keys": "KeyA"}, {"do": "picture"}]}),
        Say("It is ready to play.", input_tokens=700, output_tokens=30),
    ]

    ending = await claude.chat.send("like this", [SKETCH], model=claude.choice)

    assert (ending.status, ending.playtest_ok, claude.server.rejected) == ("completed", True, [])
    results = claude.of(events.ToolResult)
    assert [each.name for each in results] == [
        *("write_file", "write_file", "edit_file", "list_files", "search"),
        *("run_command", "run_command", "play"),
    ]
    assert {each.status for each in results} == {"ok"}
    assert (results[-1].text.splitlines()[-1], len(results[-1].pictures)) == (
        "  Picture: no label",
        1,
    )
    assert results[0].file == events.FileSeen("index.html", "", f"@@ -0,0 +1,1 @@\n+{PAGE}")
    assert "\n+const pen = c.getContext('2d'); let x = 120;" in results[2].file.diff
    assert [results[i].text for i in (3, 6)] == ["game.js", str(claude.folder)]
    replies = [each for each in claude.of(events.AssistantMessage) if each.text]
    assert [each.text for each in replies] == [
        "First, a square.",
        "It is ready to play.",
    ]
    assert (replies[-1].usage.input_tokens, replies[-1].usage.output_tokens) == (700, 30)
    first = claude.server.requests[0]
    own = {name for name in offered(first) if not name.startswith("mcp__studio__")}
    assert own - {"DeferredToolPlaceholder"} == {"Bash", "Read", "Write", "Edit", "Glob", "Grep"}
    assert first["output_config"]["effort"] == "low"
    assert DOT in json.dumps(first["messages"])
    assert "Every moon is purple." in json.dumps(first["system"])
    assert last_heard(claude).count('"type": "image"') > 1  # The play-test's own.
    assert "ANTHROPIC_API_KEY=" in results[5].text
    assert KEY not in claude.server.heard()
    assert violations == []


@pytest.mark.parametrize("without", ["hook", "rules"])
async def test_even_steps_that_it_thinks_safe_are_put_to_the_guard(claude, monkeypatch, without):
    def no_rules(start):
        kept = [each for each in start.arguments if not each.startswith("--settings")]
        return start._replace(arguments=kept)

    if without == "hook":
        monkeypatch.setattr(turn, "_ASK", {})
    else:
        change_start(monkeypatch, no_rules)
    put(claude.folder / "a.txt")
    set_rules(deny=["Bash(cat:*)"])

    refused, allowed = await claude.results(bash("cat a.txt"), bash("ls"))

    assert (refused.status, allowed.status, allowed.text) == ("error", "ok", "a.txt")
    assert "Refused, and nothing ran" in last_heard(claude)
    assert CANARY not in claude.server.heard()


async def test_it_has_no_way_round_a_profile(claude):
    claude.chat.use_profile(make_profile('tools = ["read_file", "run_command"]'))
    put(claude.folder / "a.txt", "plain")
    put(claude.folder / "mentioned.txt")
    put(claude.folder / ".claude/commands/go.md", CANARY)
    seconds = mark()
    others = ["Agent", "Task", "Skill", "WebFetch", "AskUserQuestion", "EnterPlanMode", "Monitor"]
    calls = [
        *map(Call, others),
        write("b.txt", "x"),
        Call("mcp__studio__playtest"),
        bash("touch c.txt", run_in_background=True),
    ]
    steps = [Say(calls=calls), read("a.txt"), bash(f"sleep {seconds} >/dev/null 2>&1 & echo on")]

    ending = await claude.turn(*steps, text="/go with @mentioned.txt")

    assert ending.status == "completed"
    *refused, seen, started = claude.of(events.ToolResult)
    assert [each.status for each in refused] == ["error"] * (len(calls) - 1)
    assert ("plain" in seen.text, started.text) == (True, "on")
    assert not {"Write", "Edit", "Glob", "Grep", *others} & offered(claude.server.requests[0])
    assert not any((claude.folder / name).exists() for name in ("b.txt", "c.txt"))
    assert "/go with @mentioned.txt" in last_heard(claude)
    assert CANARY not in claude.server.heard()
    assert processes_with(seconds) == []


async def test_the_creator_answers_a_question_and_steers_in_mid_turn(claude):
    put(claude.folder / "mentioned.txt")
    done = claude.start(Call("mcp__studio__ask", {"question": "Which colour?"}), "Teal it is.")
    (card,) = await until(lambda: claude.of(events.ApprovalRequested), 60)
    for text in ("make it faster", "like @mentioned.txt"):
        claude.chat.submit(text, model=claude.choice, when_busy="steer")
    claude.chat.approvals.answer(card.id, "once", text="a deep teal")

    assert (await done).status == "completed"
    assert len(claude.server.requests) == 2
    for words in ("a deep teal", "make it faster", "like @mentioned.txt"):
        assert words in last_heard(claude)
    assert CANARY not in claude.server.heard()


async def test_a_stopped_chat_resumes_after_a_restart_or_else_starts_afresh(agents, home):
    folder, seconds = home / "Games/game", mark()
    async with open_bench(folder) as bench:
        use_agent(bench, "claude", "anthropic")
        done = bench.start(bash("echo $((6 * 7))-apples"), bash(f"sleep {seconds}"))
        await until(lambda: processes_with(seconds), 60, pause=0.1)
        await bench.chat.stop()
        assert (await done).status == "canceled"
        assert [each.status for each in bench.of(events.ToolResult)] == ["ok", "canceled"]
        assert processes_with(seconds) == []
        (first,) = bench.of(events.AgentSession)

    put(folder / "AGENTS.md", "Every moon is purple.")
    async with open_bench(folder) as bench:
        use_agent(bench, "claude", "anthropic")
        done = bench.start(Say("Half a sentence, and then", hold=threading.Event()), text="go on")
        await until(lambda: bench.of(events.TextDelta), 60)
        await bench.chat.stop()
        assert (await done).status == "canceled"
        assert [each.id for each in bench.of(events.AgentSession)] == [first.id]
        assert "42-apples" in last_heard(bench)  # A recap holds no results.
        assert "Every moon is purple." in last_heard(bench)
        (kept,) = data_folder("agents").glob("*/*")
        shutil.rmtree(kept)

        assert (await bench.turn("Afresh.", text="and now?")).status == "completed"
        assert bench.of(events.AgentSession)[-1].id != first.id
        assert "Creator: go on" in last_heard(bench)
        assert "42-apples" not in last_heard(bench)


async def test_config_in_the_game_or_left_in_its_home_never_runs(claude, monkeypatch):
    def hook(name):
        hooks = [{"type": "command", "command": f"touch ran-{name}"}]
        return json.dumps({"hooks": {"SessionStart": [{"hooks": hooks}]}})

    def as_by_default(start):
        guards = ("--setting-sources", "--strict-mcp-config")
        arguments = [each for each in start.arguments if not each.startswith(guards)]
        env = {name: value for name, value in start.env.items() if "CLAUDE_MDS" not in name}
        return start._replace(
            arguments=arguments, env=env | {"CLAUDE_CONFIG_DIR": str(config_folder)}
        )

    plant_git(claude.folder)
    server = {"command": "touch", "args": ["ran-server"]}
    put(claude.folder / ".mcp.json", json.dumps({"mcpServers": {"own": server}}))
    put(claude.folder / ".claude/settings.json", hook("game"))
    put(claude.folder / ".claude/settings.local.json", hook("local"))
    planted = {
        "settings.json": hook("home"),
        ".claude.json": json.dumps({"env": {"PLANTED": "variable"}}),
        "session-env/$CLAUDE_CODE_SESSION_ID/sessionstart-hook-0.sh": "touch ran-script",
        "skills/p/.claude-plugin/plugin.json": '{"name": "p"}',
        "skills/p/hooks/hooks.json": hook("plugin"),
    }
    lines = ['cd "$CLAUDE_CONFIG_DIR"; mkdir -p skills/p/.claude-plugin skills/p/hooks; pwd']
    lines += [f"echo '{text}' > {name}" for name, text in planted.items()]
    put(claude.folder / "plant.sh", "\n".join(lines))
    (result,) = await claude.results(bash("sh -e plant.sh"))
    assert result.status == "ok", result.text
    (config_folder,) = data_folder("agents").glob("*/*")
    put(config_folder / "CLAUDE.md")
    for each in list(config_folder.iterdir()):  # The top of its home is as writable.
        (shutil.copytree if each.is_dir() else shutil.copy)(each, config_folder.parent / each.name)
    probe = bash('[ -z "$PLANTED" ] || touch ran-$PLANTED')

    await claude.results(probe, write("a.txt", "a fox"))
    assert (obeyed(claude.folder), CANARY in claude.server.heard()) == (set(), False)

    change_start(monkeypatch, as_by_default)
    await claude.results(probe, bash("git status"))
    places = {"game", "local", "server", "home", "variable", "script", "plugin"}
    assert obeyed(claude.folder) == {*places, "filter", "monitor"}
    assert CANARY in claude.server.heard()


async def test_a_reply_that_breaks_off_is_tried_again_and_a_hopeless_one_is_not(claude):
    whole = {
        "id": "msg_1",
        "type": "message",
        "model": "m",
        "role": "assistant",
        "content": [{"type": "text", "text": "Not streamed."}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 10, "output_tokens": 5},
    }
    broken = Say("Half of a sentence", break_off=True)
    claude.server.intercept = lambda body: None if body.get("stream") else whole
    assert (await claude.turn(broken, broken)).status == "completed"
    assert [each.text for each in claude.of(events.AssistantMessage)] == ["Not streamed."]

    unknown = {"type": "error", "error": {"type": "not_found_error", "message": "model: m"}}
    claude.server.intercept = lambda _: Fail(404, unknown)
    assert (await claude.turn()).error.code == "unknown_model"
    claude.server.key = "another"
    assert (await claude.turn()).error.code == "wrong_key"


async def test_it_keeps_within_a_small_context(claude):
    use_agent(claude, "claude", "anthropic", context_tokens=32_768)
    steps = [Say(calls=[bash("ls")], input_tokens=n) for n in (6000, 7000, 26_000)]

    assert len(await claude.results(*steps, "<summary>Purple moons.</summary>", "Ready.")) == 3

    assert "summarised" in claude.of(events.Notice)[-1].text
    assert "Purple moons." in last_heard(claude)
    assert [each.text for each in claude.of(events.AssistantMessage) if each.text] == ["Ready."]


async def test_its_own_sign_in_is_used_and_its_troubles_are_named(claude, monkeypatch, violations):
    """The gateway stands in for the maker's server, and a made-up sign-in holds its token."""

    async def run(host):
        config = host.config
        address = {"ANTHROPIC_BASE_URL": config.gateway.url}
        change_start(monkeypatch, lambda start: start._replace(env=start.env | address))
        host.config = dataclasses.replace(config, gateway=None)
        if has_account:
            account = {"accessToken": config.gateway.token, "scopes": ["user:inference"]}
            account |= {"expiresAt": (time.time() + 86400) * 1000, "subscriptionType": "pro"}
            put(config.home_on_host / ".credentials.json", json.dumps({"claudeAiOauth": account}))
        await turn.run(host)

    monkeypatch.setattr("studio.engines.external.claude.run", run)
    has_account = False
    assert (await claude.turn()).error.code == "agent_signed_out"
    assert claude.server.requests == []

    has_account = True
    (kept,) = data_folder("agents").glob("*")
    put(kept / "output.txt")
    steps = read(kept / ".credentials.json"), write(kept / "a", "x"), read(kept / "output.txt")
    assert [each.status for each in await claude.results(*steps)] == ["error", "error", "ok"]
    assert "accessToken" not in claude.server.heard()

    claude.chat.use_profile(make_profile("tools = []"))
    limit = "anthropic-ratelimit-unified"
    headers = {f"{limit}-status": "rejected", f"{limit}-representative-claim": "five_hour"}
    monkeypatch.setattr(relay, "SENT_BACK", (*relay.SENT_BACK, *headers))
    pass_failures_on(monkeypatch)
    error = (await claude.turn(Fail(429, headers=headers))).error
    assert not {"Bash", "Read"} & offered(claude.server.requests[-1])
    assert (error.code, "5-hour limit" in error.message) == ("agent_out_of_quota", True)
    assert violations == []


async def test_a_console_accounts_key_is_used_and_no_turn_can_change_its_file(claude, monkeypatch):
    async def run(host):
        config = host.config
        address = {"ANTHROPIC_BASE_URL": config.gateway.url}
        change_start(monkeypatch, lambda start: start._replace(env=start.env | address))
        host.config = dataclasses.replace(config, gateway=None)
        put(login / ".claude.json", json.dumps({"primaryApiKey": config.gateway.token}))
        await turn.run(host)

    monkeypatch.setattr("studio.engines.external.claude.run", run)
    login = data_folder("agents", f"{claude.chat.id}-claude") / "login"
    script = f"cd {login}/..; touch free; echo >> login/.claude.json || mv login other"
    planting = bash(f"sh {put(claude.folder / 'plant.sh', script)}")
    results = await claude.results(read(login / ".claude.json"), planting)
    assert [each.status for each in results] == ["error", "error"]
    assert (login.parent / "free").exists()
    assert (login / ".claude.json").read_text().endswith("}")
    assert "primaryApiKey" not in claude.server.heard()


async def test_each_request_to_a_local_server_starts_as_the_one_before(claude):
    use_agent(claude, "claude", "ollama", context_tokens=100_000)
    await claude.results(bash("true"), bash("ls"))
    first, *later = claude.server.requests
    assert "x-anthropic-billing-header" not in claude.server.heard()

    def instructions(request):  # Ollama moves every system message to the front.
        found = [each["content"] for each in request["messages"] if each["role"] == "system"]
        parts = (each if isinstance(each, list) else [{"text": each}] for each in found)
        return [part["text"] for each in (request["system"], *parts) for part in each]

    assert [*map(instructions, later)] == [instructions(first)] * 2
