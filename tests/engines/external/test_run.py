"""What holds for every agent, whatever its protocol."""

import asyncio

import pytest

from studio.base.records import events
from studio.base.records.conversation import ModelChoice, UserSaid
from studio.engines.external import catalogue, context_size, json_lines, resume, run
from studio.engines.external.agent_model import AgentModel
from studio.engines.external.catalogue import home_of
from studio.engines.external.interface import AgentStep, SessionLost
from studio.engines.external.run import run_agent
from studio.models.interface import Request
from tests.engines.external.puppet import Puppet, agent_tools
from tests.hooks import scripts
from tests.support.agents import use_agent
from tests.support.guarding import make_profile, questions, set_rules
from tests.support.machine import CANARY, mark, processes_with, put
from tests.support.turns import KEY, choice_for
from tests.support.verdicts import add_guardrail, allow, deny

FETCH = "curl -sf http://art.example.test/"


@pytest.fixture
def puppet(bench, monkeypatch):
    return Puppet(bench, monkeypatch)


async def says_hello(host):
    host.session_started("one")
    host.text("Hello.")


async def test_steps_taken_at_once_are_written_so_that_the_built_in_agent_can_go_on(puppet, bench):
    async def play(host):
        host.text("Looking. ")
        for name in "abc":
            host.step_started(
                AgentStep(name, "read_file", {"path": f"{host.config.game}/{name}.js"})
            )
        await host.step_ended("b", True, "second")
        await host.step_ended("a", False, "first")
        await host.step_ended("never started", True, "lost")
        host.text("Done.")

    await puppet.turn(play)
    kinds = (events.ToolCall, events.ToolResult)
    steps = [each for each in bench.seen if isinstance(each, kinds)]
    assert [each.arguments for each in steps[::2]] == [f'{{"path": "{n}.js"}}' for n in "abc"]
    assert [each.status for each in steps[1::2]] == ["error", "ok", "interrupted"]
    assert [each.id for each in steps[::2]] == [each.id for each in steps[1::2]]
    for provider in ("anthropic", "openai"):
        bench.choice = choice_for(bench.server, provider)
        assert (await bench.turn("Fine.")).status == "completed"


async def test_the_guard_refuses_steps_and_the_sandbox_holds_what_it_is_not_shown(puppet, bench):
    secret, heard = put(bench.folder.parents[1] / ".ssh/id_ed25519"), {}
    put(bench.folder / ".git/HEAD", "ref: refs/heads/main\n")
    put(home_of("claude") / "token")
    set_rules(deny=["Bash(touch no:*)"])

    async def play(host):
        async with agent_tools(host) as agent:
            heard["allowed"] = await agent.step("touch yes && echo made")
            heard["rule"] = await agent.step("touch no")
            heard["gate"] = await agent.step("git push")
            unseen = f"cat {secret} {home_of('claude')}/token; env; touch .git/x .claude/x"
            heard["unseen"] = (await agent.shell(unseen))[1]
        heard["unknown"] = await host.permit(AgentStep("w", "WebFetch", {"url": "x"}))

    await puppet.turn(play)
    assert heard["allowed"] == "made"
    assert all("Refused" in heard[each] for each in ("rule", "gate"))
    assert "does not allow that tool" in heard["unknown"]
    assert "PATH=" in heard["unseen"]
    assert CANARY not in heard["unseen"]
    assert KEY not in heard["unseen"]
    made = {str(each.relative_to(bench.folder)) for each in bench.folder.rglob("*")}
    assert made == {"yes", ".git", ".git/HEAD"}
    assert bench.of(events.Checkpointed)[-1].changed


async def test_a_site_opens_for_the_turn_and_a_folder_from_the_next(web, puppet, bench, tmp_path):
    art, heard = put(tmp_path / "art/fox.txt", "a fox"), []

    async def asks(host):
        async with agent_tools(host) as agent:
            heard.append(await agent.step(FETCH))
            bench.answer_with("once")
            await agent.call_mcp("request_access", reason="Art.", sites=["art.example.test"])
            bench.answer_with("chat")
            told = await agent.call_mcp("request_access", reason="Art.", read=[str(art.parent)])
            assert "from the creator's next message" in told
            heard.extend([await agent.step(FETCH), await agent.step(FETCH)])
            heard.append((await agent.shell(f"cat {art}"))[0])

    async def uses(host):
        async with agent_tools(host) as agent:
            heard.extend([await agent.step(FETCH), await agent.step(f"cat {art}")])

    await puppet.turn(asks)
    assert len(questions(bench)) == 2
    await puppet.turn(uses)
    assert heard == ["", "hello", "hello", False, "", "a fox"]


async def test_a_site_stays_open_for_repairs_unless_it_is_denied(web, puppet, bench, monkeypatch):
    heard = []

    async def play(host):
        async with agent_tools(host) as agent:
            await agent.call_mcp("request_access", reason="Art.", sites=["art.example.test"])
            heard.append(await agent.step(FETCH))

    async def thrice(turn):
        for denied in ([], [], ["Domain(art.example.test)"]):
            set_rules(deny=denied)
            await run_agent(turn)

    monkeypatch.setattr(run, "run_agent", thrice)
    bench.answer_with("once")
    await puppet.turn(play)
    assert (heard, len(questions(bench))) == (["hello", "hello", ""], 1)


async def test_a_site_is_offered_after_a_failure_and_the_agent_resumed(web, puppet, bench):
    bench.chat.use_profile(make_profile('approvals = "on-failure"'))
    bench.answer_with("once")
    heard = []

    async def play(host):
        host.session_started("one")
        async with agent_tools(host) as agent:
            heard.append(await agent.step(FETCH))

    await puppet.turn(play)
    assert heard == ["", "hello"]
    assert puppet.config[1].resume == "one"
    assert "art.example.test" in puppet.config[1].prompt.text


async def test_an_agent_that_started_under_looser_rules_is_stopped(puppet, bench):
    async def play(host):
        async with agent_tools(host) as agent:
            await agent.step("touch before")
            set_rules(deny=["Read(before)"])
            await agent.step("touch after")

    ending = await puppet.start(play)
    assert ending.error.code == "rules_changed"
    assert [each.name for each in bench.folder.iterdir()] == ["before"]


async def test_taking_back_a_site_that_was_opened_as_it_worked_stops_it(puppet, bench):
    async def play(host):
        async with agent_tools(host) as agent:
            await agent.call_mcp("request_access", reason="Art.", sites=["art.example.test"])
            await agent.step("touch before")
            bench.chat.workspace.access.set_permit("site", "art.example.test", False)
            await agent.step("touch after")

    bench.answer_with("game")
    assert (await puppet.start(play)).error.code == "rules_changed"
    assert [each.name for each in bench.folder.iterdir()] == ["before"]


@pytest.mark.parametrize(
    ("arrange", "unasked", "named"),
    [
        (lambda: add_guardrail("g", ["post_tool"]), "", "a guardrail on results"),
        (lambda: add_guardrail("g", ["pre_tool"]), "it reads unasked", "it reads unasked"),
        (lambda: scripts.add("tool-start", "h.sh", "true"), "it reads unasked", "a hook"),
    ],
)
async def test_what_an_agent_cannot_keep_to_is_refused(puppet, arrange, unasked, named):
    arrange()
    puppet.driver.UNASKED = unasked
    ending = await puppet.start(says_hello)
    assert (ending.error.code, puppet.config) == ("cannot_honour", [])
    assert named in ending.error.message


async def test_what_holds_in_part_is_said_once(puppet, bench):
    set_rules(deny=["Bash(cat:*)"])
    puppet.driver.UNASKED = "it reads unasked"
    await puppet.turn(says_hello)
    assert "hold only in part, as it reads unasked" in bench.of(events.Notice)[0].text
    await puppet.turn(says_hello)
    assert not [each for each in bench.of(events.Notice) if "in part" in each.text]


async def test_a_guardrail_on_calls_judges_each_of_the_agents_own_steps(puppet, bench):
    add_guardrail("g", ["pre_tool"])

    async def play(host):
        bench.server.steps[:] = [deny("Not that."), allow()]
        async with agent_tools(host) as agent:
            assert "Not that." in await agent.step("touch no")
            await agent.step("touch yes")

    await puppet.turn(play)
    assert [each.name for each in bench.folder.iterdir()] == ["yes"]


async def test_an_output_guardrail_sees_the_agents_words_before_the_creator(puppet, bench):
    add_guardrail("g", ["output"])
    turn = puppet.start(says_hello)
    bench.server.steps[:] = [deny("Not shown.")]
    await turn
    assert "Hello." not in repr(bench.seen)
    assert "Not shown." in repr(bench.seen)


async def test_an_agent_resumes_and_is_told_only_what_it_has_not_seen(puppet, bench):
    put(bench.folder / "CLAUDE.md", "\ufeffUse tabs.\r\n")
    own = bench.choice
    await puppet.turn(says_hello, "first")
    bench.choice = choice_for(bench.server)
    await bench.turn("From the built-in agent.", text="second")
    bench.choice = own
    await puppet.turn(says_hello, "/logout")

    async def forgets(host):
        if host.config.resume:
            raise SessionLost
        host.text("Afresh.")

    await puppet.turn(forgets, "fourth")
    first, third, _, afresh = puppet.config
    assert (first.resume, first.prompt.text) == (None, "first")
    assert "Use tabs." in first.instructions
    assert third.resume == "one"
    assert "From the built-in agent." in third.prompt.text
    assert "first" not in third.prompt.text
    assert not third.prompt.text.startswith("/")
    assert afresh.resume is None
    assert "Creator: first" in afresh.prompt.text


async def test_a_long_chat_is_folded_and_can_still_be_resumed_or_recalled(
    puppet, bench, monkeypatch
):
    monkeypatch.setattr(resume, "_FOLDED_PARTS", 4)
    for message in ("a fox", "faster", "bluer", "louder"):
        await puppet.turn(says_hello, message)
        assert bench.of(events.Compacted) == []
    await puppet.turn(says_hello, "taller")
    [folded] = bench.of(events.Compacted)
    assert folded.summary == "> Creator: a fox\n> Agent: Hello.\n> Creator: faster\n> Agent: Hello."
    await puppet.turn(says_hello, "wider")
    assert (puppet.config[-1].resume, puppet.config[-1].prompt.text) == ("one", "wider")

    bench.choice = choice_for(bench.server)
    await bench.turn("Fine.")
    for message in ("Creator: a fox", "bluer", "wider"):
        assert bench.server.heard().count(message) == 1


async def test_an_agent_is_told_the_context_that_the_creators_server_really_has(
    puppet, bench, monkeypatch
):
    async def told(provider, **given):
        use_agent(bench, "acp:puppet", provider, **given)
        await puppet.turn(says_hello)
        return puppet.config[-1].context_tokens, "".join(e.text for e in bench.of(events.Notice))

    documents, loaded = bench.server.documents, {"name": "M:latest", "context_length": 20_000}
    size, notice = await told("ollama")
    assert (size, "does not say how large" in notice) == (None, True)
    documents["/api/generate"] = {"done": True, "done_reason": "load"}
    documents["/api/ps"] = {"models": [{"name": "m2", "context_length": 9}, loaded]}
    assert await told("ollama") == (20_000, "")
    size, notice = await told("ollama", context_tokens=50_000)
    assert (size, "only 20,000 tokens" in notice) == (20_000, True)
    documents["/v1/models"] = {"data": [{"id": "m", "max_model_len": 24_000}]}
    assert await told("openai") == (24_000, "")

    loaded["context_length"] = 4096
    monkeypatch.setattr(context_size, "entry_of", lambda _: catalogue.entry_of("claude"))
    use_agent(bench, "acp:puppet", "ollama")
    error = (await puppet.start(says_hello)).error
    assert (error.code, "Ollama’s own settings" in error.next_step) == ("too_long", True)
    bench.server.__exit__()
    assert (await puppet.start(says_hello)).error.code == "server_down"


@pytest.mark.parametrize(
    ("program", "code", "named"),
    [
        ("echo not json; echo out of cheese >&2; exit 3", "agent_crashed", "3. out of cheese"),
        ("yes | tr -d '\\n'", "agent_misbehaved", "64 MiB"),
        ("sleep {mark}", "agent_hung", "said nothing"),
    ],
)
async def test_a_crash_an_endless_line_and_a_hang_fail_the_turn(
    puppet, monkeypatch, program, code, named
):
    if code == "agent_hung":
        monkeypatch.setattr(json_lines, "START_SECONDS", 0.1)
    word = mark()

    async def play(host):
        async with host.launch(["-c", program.replace("{mark}", word)], {}) as line:
            await line.receive()

    error = (await puppet.start(play)).error
    assert error.code == code
    assert named in error.message
    assert processes_with(word) == []


async def test_stop_ends_the_agent_and_keeps_what_it_finished(puppet, bench):
    word, is_busy = mark(), asyncio.Event()

    async def play(host):
        async with agent_tools(host) as agent:
            await agent.step(f"touch kept; setsid sleep {word} >/dev/null 2>&1 &")
            is_busy.set()
            await agent.step("sleep 100")

    turn = puppet.start(play)
    await is_busy.wait()
    await bench.chat.stop()
    assert (await turn).status == "canceled"
    assert bench.of(events.ToolResult)[0].status == "ok"
    assert (bench.folder / "kept").exists()
    assert processes_with(word) == []


async def test_a_signed_in_agent_answers_as_a_model_with_no_tools_and_no_game(puppet, bench):
    file = put(bench.folder / "main.js")

    async def play(host):
        async with agent_tools(host) as agent:
            assert "no tools" in await agent.step("true")
            assert not (await agent.shell(f"cat {file}"))[0]
            assert (await agent.shell(f"touch {host.config.home}/token"))[0]
        host.text(host.config.prompt.text.upper())

    puppet.driver.run = play
    model = AgentModel(ModelChoice("openai", "", "", engine="acp:puppet", signed_in=True))
    reply = await model.complete(Request("Judge.", [UserSaid("is it fun?")], []), lambda _: None)
    assert reply.message.text == "IS IT FUN?"
    assert (home_of("acp:puppet") / "token").exists()
