import json
import threading

from studio.base.records import events
from tests.support.machine import CANARY, put
from tests.support.servers.model_server import Fail, Say
from tests.support.turns import edit, read, run, write
from tests.support.verdicts import add_guardrail, allow, deny, revise, rewrite
from tests.support.waiting import until


def last_request(bench):
    return json.dumps(bench.server.requests[-1])


def shown(bench):
    return "".join(each.text for each in bench.of(events.TextDelta))


async def test_with_none_on_they_cost_no_model_call(bench):
    add_guardrail("Off", ["input", "pre_tool", "post_tool", "output"], on=False)
    await bench.results(run("true"), "Done.")
    assert len(bench.server.requests) == 2


async def test_a_denied_message_gets_a_kind_reply_and_never_reaches_the_agent(bench):
    add_guardrail("Gentle", ["input"])
    ending = await bench.turn(deny("How about a race instead?"), text=CANARY)
    assert (ending.status, shown(bench)) == ("completed", "How about a race instead?")
    assert CANARY not in str(bench.chat.checkpoints.history())
    await bench.turn(allow(), "Done.", text="a race")
    assert ("a race" in last_request(bench), CANARY in last_request(bench)) == (True, False)


async def test_a_message_whose_verdict_never_came_stays_withheld(bench):
    add_guardrail("Gentle", ["input"])
    hold = threading.Event()
    bench.start(Say("Let me think about it.", hold=hold), text=CANARY)
    await until(lambda: bench.server.requests)
    await bench.chat.stop()
    hold.set()
    await bench.turn(allow(), "Done.")
    assert CANARY not in last_request(bench)


async def test_the_agent_reads_the_transformed_message_and_the_creator_their_own(bench):
    add_guardrail("Tidy", ["input"], "transform")
    await bench.turn(rewrite("a tidy wish"), "Done.", text=CANARY)
    assert ("a tidy wish" in last_request(bench), CANARY in last_request(bench)) == (True, False)
    assert bench.of(events.UserMessage)[0].text == CANARY


async def test_a_rewritten_call_runs_as_rewritten_and_passes_the_gate_again(bench):
    add_guardrail("Tidy", ["pre_tool"], "transform")
    first, second = await bench.results(
        *(run("touch a"), rewrite('{"command": "touch b"}')),
        *(run("touch c"), rewrite('{"command": "touch d; sudo true"}'), "Done."),
    )
    assert ("changed this call" in first.text, "Refused" in second.text) == (True, True)
    assert [path.name for path in bench.folder.iterdir()] == ["b"]


async def test_a_denied_call_and_a_failed_check_run_nothing(bench):
    add_guardrail("Gentle", ["pre_tool"])
    await bench.results(
        *(write("a"), deny("Not that."), write("b"), Fail(401), write("c"), allow(), "Done.")
    )
    assert [path.name for path in bench.folder.iterdir()] == ["c"]


async def test_a_denied_result_is_withheld(bench):
    put(bench.folder / "a.txt", f"{CANARY}\nold\n")
    add_guardrail("Private", ["post_tool"])
    no = deny("That is private.")
    result, _ = await bench.results(read("a.txt"), no, edit("a.txt", "old", "new"), no, "Done.")
    assert "withheld" in result.text
    assert CANARY not in last_request(bench) + str(bench.chat.history())


async def test_guarded_output_is_shown_only_after_its_verdict(bench):
    add_guardrail("Gentle", ["output"])
    await bench.turn(Say(CANARY, [write("a")]), deny("Let us talk of something else."))
    assert (shown(bench), list(bench.folder.iterdir())) == ("Let us talk of something else.", [])
    assert CANARY not in str(bench.studio.store.events(bench.chat.id))
    await bench.turn("A fine reply.", allow())
    assert shown(bench) == "A fine reply."


async def test_reflecting_gives_the_agent_one_more_pass_and_no_second(bench):
    add_guardrail("Clear", ["output"], "reflect")
    await bench.turn("A muddled draft.", revise("Say how to play."), "Press Space.", allow())
    assert (shown(bench), bench.server.steps) == ("Press Space.", [])
    assert "Say how to play." in json.dumps(bench.server.requests[2])
    assert "revise" not in json.dumps(bench.server.requests[3]["tools"])
