"""Messages that are sent while the agent works, and who may work on a game when."""

import asyncio
import threading

import pytest

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import File, Picture
from studio.chat.limits import MAX_WAITING
from studio.core import Studio
from tests.support.guarding import make_profile
from tests.support.machine import studio_process
from tests.support.servers.model_server import ModelServer, Say
from tests.support.turns import KEY, Bench, choice_for, run, write
from tests.support.waiting import until


async def held(bench, *later, calls=()):
    """Starts a turn whose first reply waits for the event that this gives."""
    bench.start(Say("The first words", calls, hold=(go := threading.Event())), *later, text="first")
    await until(bench.server.holding.is_set)
    return go


def submit(bench, text, *attached, **how):
    return bench.chat.submit(text, *attached, model=bench.choice, **how)


def said(bench):
    return [each.text for each in bench.of(events.UserMessage)]


async def test_a_chat_is_busy_from_a_turns_first_event_and_its_ticket_gives_the_last(bench):
    busy = {}
    bench.chat.subscribe(lambda update: busy.setdefault(type(update), bench.chat.busy))
    ticket = submit(bench, "a game")
    ending = await ticket.done
    assert (busy[events.TurnStarted], busy[events.TurnFinished]) == (True, False)
    assert (ending, ending.turn) == (bench.chat.history()[-1], ticket.id)


async def test_the_queue_keeps_its_order_edits_and_attachments_and_goes_on_after_a_cancel(bench):
    await held(bench)
    attached = ([Picture("image/png", b"\x89PNG")], [File("map.txt", b"###")])
    second, gone = submit(bench, "second", *attached), submit(bench, "gone")
    third = submit(bench, "third")
    assert [(each.pictures, each.files) for each in bench.chat.queue.waiting()] == [((), ())] * 3
    bench.chat.queue.edit(second.id, "")
    with pytest.raises(StudioError, match="empty"):
        bench.chat.queue.edit(third.id, " ")
    assert await bench.chat.cancel(gone.id)
    assert not await bench.chat.cancel(gone.id)
    assert await bench.chat.cancel(bench.of(events.TurnStarted)[0].turn)
    endings = [await each.done for each in (gone, second, third)]
    assert [each.status for each in endings] == ["canceled", "completed", "completed"]
    assert [each.turn for each in endings] == [gone.id, second.id, third.id]
    assert said(bench) == ["first", "", "third"]
    assert (bench.folder / "attachments/map.txt").read_text() == "###"
    assert "iVBORw==" in bench.server.heard()


async def test_a_steer_overtakes_the_queue_unless_it_asks_for_a_narrower_turn(bench):
    go = await held(bench)
    submit(bench, "queued")
    submit(bench, "narrow", when_busy="steer", tools=["read_file"])
    steer = submit(bench, "steer", [], [File("a.txt", b"up")], when_busy="steer")
    go.set()
    await bench.chat.until_idle()
    assert said(bench) == ["first", "steer", "queued", "narrow"]
    assert await steer.done == bench.of(events.TurnFinished)[0]
    assert len(bench.of(events.TurnStarted)) == 3
    assert bench.chat.files_of(bench.of(events.UserMessage)[1]) == [File("a.txt", b"up")]
    assert (bench.folder / "attachments/a.txt").read_text() == "up"


async def test_stop_holds_a_full_queue_also_over_a_restart_and_one_message_goes_once(bench):
    await held(bench)
    tickets = [submit(bench, f"wish {n}") for n in range(MAX_WAITING)]
    with pytest.raises(StudioError, match="waiting already"):
        submit(bench, "one more")
    await bench.chat.stop()
    await bench.chat.until_idle()
    assert {(await each.done).status for each in tickets} == {"canceled"}
    async with Studio(key=KEY, services=()) as restarted:
        chat = restarted.chat_for(bench.game)
        assert (len(chat.queue.waiting()), chat.queue.is_live) == (MAX_WAITING, False)
        for each in (chat, bench.chat):
            await each.queue.send_now(tickets[7].id)
        await asyncio.gather(chat.until_idle(), bench.chat.until_idle())
    sent = [each.text for each in bench.chat.history() if isinstance(each, events.UserMessage)]
    assert (sent, len(bench.chat.queue.waiting())) == (["first", "wish 7"], MAX_WAITING - 1)


async def test_a_waiting_message_that_is_refused_does_not_hold_up_the_next(bench):
    bench.chat.use_profile(make_profile('tools = "all"'))
    go = await held(bench)
    refused, next_ = submit(bench, "refused", tools=["search"]), submit(bench, "next")
    make_profile('tools = ["read_file"]')
    go.set()
    assert (await refused.done).error.code == "cannot_widen"
    assert ((await next_.done).status, said(bench)) == ("completed", ["first", "next"])


async def test_another_game_is_built_while_one_is_worked_on(bench):
    await held(bench)
    (folder := bench.folder.with_name("other")).mkdir()
    with ModelServer(key=KEY) as server:
        other = Bench(bench.studio, server, folder)
        assert (await other.turn(write("b.txt"))).status == "completed"
    assert (bench.chat.busy, (folder / "b.txt").exists()) == (True, True)


async def test_turns_of_two_processes_and_two_chats_never_overlap(bench, monkeypatch):
    monkeypatch.setenv("STUDIO_API_KEY", KEY)
    go, chats = threading.Event(), [bench.chat, bench.studio.chats.create(bench.game)]
    with ModelServer([Say("The first words", [run("echo far >> log")], hold=go)]) as far:
        flags = ["--base-url", choice_for(far).base_url, "--model", "m", "--new-chat"]
        with studio_process("make", bench.folder, "a moon", *flags) as process:
            await until(far.holding.is_set, 60)
            bench.server.steps = [run("echo near >> log"), "Done."] * 2
            tickets = [chat.submit("a sun", model=bench.choice) for chat in chats]
            assert [chat.busy for chat in chats] == [False, False]
            go.set()
            assert [(await each.done).status for each in tickets] == ["completed"] * 2
            assert await asyncio.to_thread(process.wait) == 0
    assert (bench.folder / "log").read_text().split() == ["far", "near", "near"]
    logs = [bench.studio.store.events(each.id) for each in bench.studio.chats.list(bench.game)]
    ends = (events.TurnStarted, events.TurnFinished)
    marks = sorted((e for log in logs for e in log if isinstance(e, ends)), key=lambda e: e.time)
    assert [type(each) for each in marks] == [*ends] * 3
