import base64
import json
import threading

from studio.base.config.settings import change_settings
from tests.rpc.peer import connect, flags_for
from tests.support.servers.model_server import Call, ModelServer, Say
from tests.support.turns import KEY, run, write
from tests.support.waiting import until

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\nmade up").decode()


async def hold_a_turn(peer, model, session, *later):
    model.steps[:] = [Say("Working on it now.", hold=(hold := threading.Event())), *later]
    turn = (await peer.call("turns/start", session=session, input="first"))["id"]
    await peer.event("text_delta")
    return turn, hold


async def test_a_turn_takes_attachments_and_every_stored_event_is_sent(peer, model, session, game):
    model.steps[:] = ["Two\u2028lines."]
    files = [{"name": "level.txt", "data": base64.b64encode(b"##..").decode()}]
    pictures = [{"media_type": "image/png", "data": PNG}]
    ending = await peer.turn(session, files=files, pictures=pictures, tools=["read_file"])
    assert ending["status"] == "completed"
    assert PNG in model.heard()
    assert (game / "attachments" / "level.txt").read_text() == "##.."
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == ["read_file"]
    replay = await peer.call("sessions/events", session=session)
    assert replay == {"events": peer.events, "more": False}


async def test_waiting_turns_are_listed_edited_canceled_and_sent_now(peer, model, session):
    first, _ = await hold_a_turn(peer, model, session, "D.", "B.")
    asked = [await peer.ask("turns/start", session=session, input=text) for text in "bcd"]
    b, c, d = [(await peer.answer(each))["result"]["id"] for each in asked]
    await peer.call("turns/edit", turn=b, input="better")
    assert await peer.call("turns/cancel", turn=c) == {"canceled": True}
    assert await peer.call("turns/cancel", turn=c) == {"canceled": False}
    assert await peer.refusal("turns/edit", turn=first, input="x") == "not_waiting"
    listed = await peer.call("turns/list", session=session)
    assert listed["running"] == first
    assert [(each["id"], each["input"]) for each in listed["waiting"]] == [(b, "better"), (d, "d")]
    await peer.call("turns/send_now", turn=d)
    await peer.event("turn_finished", 3)
    endings = [(each["turn"], each["status"]) for each in peer.of("turn_finished")]
    assert endings == [(first, "canceled"), (d, "completed"), (b, "completed")]
    assert await peer.call("turns/list", session=session) == {"running": None, "waiting": []}


async def test_a_message_can_steer_the_running_turn(peer, model, session):
    first, hold = await hold_a_turn(peer, model, session, "Blue it is.")
    await peer.call("turns/start", session=session, input="make it blue", when_busy="steer")
    hold.set()
    await peer.event("turn_finished")
    assert [each["turn"] for each in peer.of("user_message")] == [first, first]
    assert "make it blue" in model.heard()


async def test_the_end_of_input_cancels_the_turn_and_holds_the_queue(peer, model, session):
    await hold_a_turn(peer, model, session)
    later = (await peer.call("turns/improve", session=session, rounds=2))["id"]
    await peer.call("turns/review", session=session)
    peer.close_input()
    assert (await peer.event("turn_finished"))["status"] == "canceled"
    assert await peer.read() is None
    async with connect(flags_for(model)) as again:
        improve, review = (await again.call("turns/list", session=session))["waiting"]
        assert (improve["id"], improve["held"]) == (later, True)
        assert ("2 rounds" in improve["input"], review["input"]) == (True, "Review the game.")
        assert await again.call("turns/cancel", turn=later) == {"canceled": True}


async def test_a_run_takes_a_goal_and_a_budget_and_can_be_continued(peer, model, session):
    assert await peer.refusal("turns/continue", session=session) == "nothing_to_continue"
    model.steps[:] = [Say("Working on it now.", hold=threading.Event())]
    limits = {"goal": "a maze", "rounds": None, "minutes": 30}
    run_id = (await peer.call("turns/improve", session=session, **limits))["id"]
    await peer.event("text_delta")
    await peer.call("turns/cancel", turn=run_id)
    await peer.call("turns/continue", session=session)
    await peer.event("turn_finished", 2)
    assert [(each["run"], each["ending"], each["rounds"]) for each in peer.of("run_summary")] == [
        (run_id, "canceled", 1),
        (run_id, "stalled", 2),
    ]
    assert "The creator's goal: a maze" in model.heard()


async def test_a_turn_that_cannot_be_is_refused_and_leaves_no_event(peer, model, game):
    session = (await peer.call("sessions/create", game=str(game), profile="read-only"))["id"]
    for params, code in [
        ({"input": " "}, "empty"),
        ({"input": "x" * 100_001}, "message_too_long"),
        ({"input": "x", "tools": ["write_file"]}, "cannot_widen"),
        ({"input": "x", "approvals": "on-failure"}, "cannot_widen"),
        ({"input": "x", "session": "nope"}, "no_session"),
    ]:
        assert await peer.refusal("turns/start", **{"session": session} | params) == code
    async with connect() as without_model:
        assert await without_model.refusal("turns/start", session=session, input="x") == "no_model"
    assert (await peer.call("sessions/events", session=session))["events"] == []


async def test_a_session_takes_an_agent_only_with_a_model_that_it_can_use(peer, session):
    own = {"provider": "openai", "base_url": "", "model": "", "engine": "claude", "signed_in": True}
    assert (await peer.call("sessions/set_model", session=session, model=own))["model"] == own
    for change, code in (
        ({"engine": "x"}, "unknown_agent"),
        ({"signed_in": False}, "wrong_provider"),
    ):
        assert await peer.refusal("sessions/set_model", session=session, model=own | change) == code


async def test_a_sessions_own_model_outranks_the_flags(peer, model, session):
    with ModelServer(["Hello."], key=KEY) as other:
        listed = (await peer.call("models/list", base_url=f"{other.url}/v1"))["models"]
        [choice] = [each for each in listed if each["model"] == "m2"]
        await peer.call("sessions/set_model", session=session, model=choice)
        await peer.turn(session)
    assert ([each["model"] for each in other.requests], model.requests) == (["m2"], [])


async def test_cards_are_declined_until_the_client_says_that_it_answers(peer, model, game):
    session = (await peer.call("sessions/create", game=str(game), profile="careful"))["id"]
    model.steps[:] = [write("a.txt"), "Refused."]
    await peer.turn(session)
    assert peer.of("approval_answered")[0]["by"] == "nobody"
    assert not (game / "a.txt").exists()

    await peer.call("initialize", cards="program")
    model.steps[:] = [write("a.txt"), Call("ask", {"question": "Which colour?"}), "Done."]
    await peer.call("turns/start", session=session, input="again")
    card = await peer.event("approval_requested", 2)
    listed = await peer.call("approvals/list", session=session)
    assert listed == {"approvals": [{"id": card["id"], "question": card["question"]}]}
    answer = {"session": session, "card": card["id"], "choice": "once"}
    assert await peer.refusal("approvals/answer", **answer | {"choice": "game"}) == "bad_answer"
    await peer.call("approvals/answer", **answer)
    assert await peer.refusal("approvals/answer", **answer) == "not_open"
    card = await peer.event("approval_requested", 3)
    await peer.call("approvals/answer", **answer | {"card": card["id"], "text": "Vermilion"})
    await peer.event("turn_finished", 2)
    assert (game / "a.txt").exists()
    assert "Vermilion" in model.heard()


async def test_only_a_person_is_offered_a_command_outside_the_sandbox(model, game):
    change_settings(outside_sandbox=True)
    for cards, kinds in (("program", ["choice"]), ("person", ["choice", "outside"])):
        ask = Call("ask", {"question": "Ready?"})
        model.steps[:] = [ask, run("echo hello", outside_sandbox=True), "Done."]
        async with connect(flags_for(model)) as peer:
            await peer.call("initialize", cards=cards)
            session = (await peer.call("sessions/create", game=str(game)))["id"]
            await peer.call("turns/start", session=session, input="go")
            for number in range(len(kinds)):
                card = (await peer.event("approval_requested", number + 1))["id"]
                await peer.call("approvals/answer", session=session, card=card, choice="no")
            await peer.event("turn_finished")
            assert [each["question"]["kind"] for each in peer.of("approval_requested")] == kinds
            for schemas in (await peer.call("tools/list"), model.requests[-1]["tools"]):
                assert ("outside_sandbox" in json.dumps(schemas)) == (cards == "person")


async def test_a_call_that_outlasts_the_connection_is_answered_with_why(
    peer, model, session, monkeypatch
):
    monkeypatch.setattr("studio.rpc.server.GRACE_SECONDS", 0.3)
    model.steps[:] = ["Hello.", Say("A draft that never ends.", hold=threading.Event())]
    await peer.turn(session)
    drafting = await peer.ask("skills/draft", session=session)
    await until(model.holding.is_set)
    peer.close_input()
    assert (await peer.answer(drafting))["error"]["data"]["code"] == "closing"
    await until(model.hung_up.is_set)
