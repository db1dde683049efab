"""Each request starts with the whole of the one before, except at a compaction."""

import json
import random

import pytest

from studio.base.records import events
from studio.base.records.conversation import Picture
from studio.engines.builtin import picture_limits
from studio.engines.transcript import Transcript
from tests.engines.builtin.test_compaction import PICTURE, Conversation, pictures_in
from tests.support.prefixes import edits_in
from tests.support.servers.model_server import Call, Fail, Say, is_summarising
from tests.support.turns import choice_for, read


def thoughtful(call):
    return Say(calls=[call], thinking="Let me see.")


def system_of(request):
    return json.dumps(request.get("system") or request["messages"][0])


@pytest.mark.parametrize("provider", ["anthropic", "openai", "ollama"])
async def test_new_notes_and_instructions_are_appended_once(bench, provider):
    bench.choice, requests = choice_for(bench.server, provider), bench.server.requests
    await bench.turn(thoughtful(Call("remember", {"new": "Likes moths"})), "One.")
    (bench.folder / "AGENTS.md").write_text("Use tabs.")
    for _ in range(2):
        await bench.turn(thoughtful(read("AGENTS.md")), "Two.", text="more")
    assert edits_in(requests) == []
    told = json.dumps(requests[2]["messages"][-1])
    assert told.index("Likes moths") < told.index("Use tabs.") < told.rindex("more")
    assert json.dumps(requests[-1]).count("These parts of your instructions") == 1


async def test_a_summary_takes_the_appended_notes_into_the_system_prompt(bench):
    bench.choice = choice_for(bench.server, "anthropic")
    await bench.turn(thoughtful(Call("remember", {"new": "Likes moths"})), "One.")
    await bench.turn(thoughtful(read("a")), Fail(400, "prompt is too long"), thoughtful(read("b")))
    assert bench.of(events.Compacted)
    await bench.turn(thoughtful(read("c")))
    requests = [each for each in bench.server.requests if not is_summarising(each)]
    assert (edits_in(requests), bench.server.dropped_thinking) == ([4], 0)
    assert ["Likes moths" in system_of(each) for each in requests[3:5]] == [False, True]
    assert "These parts of your instructions" not in json.dumps(requests[-1])


async def test_instructions_that_are_taken_away_are_no_longer_sent(bench):
    (bench.folder / "AGENTS.md").write_text("Use tabs.")
    await bench.turn()
    (bench.folder / "AGENTS.md").unlink()
    await bench.turn()
    assert ["Use tabs." in json.dumps(each) for each in bench.server.requests] == [True, False]


def sized(size):
    return Picture("image/png", bytes(size))


def weight(messages):
    return sum(len(p.data) * 4 // 3 for m in messages for p in getattr(m, "pictures", ()))


@pytest.mark.parametrize("context", [16_000, 60_000, 1_000_000])
async def test_whatever_is_cut_a_reloaded_chat_goes_on_from_what_was_last_sent(context):
    """The conversation is read anew from its events for every request."""
    conversation, choose, sent, edits = Conversation(context), random.Random(context), [], 0
    for number in range(150):
        stored = len(conversation.log)
        if number % 25 == 0:
            conversation.chatter(1, "hello")
            conversation.emit(events.UserMessage("more", (sized(900_000),) * choose.randrange(3)))
        else:
            pictures = (sized(choose.choice([20_000, 300_000])),) * choose.choice([0, 0, 1, 4])
            conversation.step("output " * choose.choice([5, 100]), pictures)
        before, sent = sent, await conversation.ask()
        new = conversation.log[stored:]
        if any(isinstance(each, events.Trimmed | events.Compacted) for each in new):
            edits += 1
            assert await conversation.ask() == sent
        else:
            assert sent[: len(before)] == before
        assert weight(sent) < 8_000_000
        assert sum(pictures_in(sent)) <= picture_limits.MAX_PICTURES
    assert 2 <= edits <= {16_000: 60, 60_000: 12, 1_000_000: 8}[context]


async def test_a_cut_by_bytes_keeps_the_creators_newest_pictures_and_asks_for_no_summary():
    conversation = Conversation(1_000_000)
    for _ in range(12):
        conversation.emit(events.UserMessage("like this", (sized(480_000),)))
        conversation.step(pictures=(sized(20_000),))
    messages = await conversation.ask()
    assert (len(messages), conversation.summarised, conversation.of(events.Notice)) == (36, [], [])
    assert [place for place, each in enumerate(messages) if pictures_in([each])] == [30, 33, 35]


async def test_a_message_whose_pictures_outweigh_a_request_loses_the_first_and_says_so():
    conversation = Conversation(1_000_000)
    conversation.emit(events.UserMessage("like these", (sized(5 << 20),) * 3))
    assert pictures_in(await conversation.ask()) == [1]
    assert "2 of your pictures" in conversation.of(events.Notice)[0].text


def test_pictures_take_no_room_from_a_model_that_cannot_see_them():
    history = [events.UserMessage("look", (PICTURE,) * 4)]
    sizes = [Transcript(history, sees_pictures=sees).parts[0].tokens for sees in (False, True)]
    assert sizes[0] < 100 < 6000 < sizes[1]
