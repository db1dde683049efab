from studio.base.records.events import Notice
from studio.rpc.feed import MAX_LAG
from tests.rpc.peer import connect
from tests.support.waiting import until


async def test_events_are_replayed_in_pages_and_followed_from_another_studio(peer, session):
    chat = peer.studio.chats.find(session)
    for number in range(250):
        chat.record(Notice(str(number)))
    async with connect() as other:
        pages = [
            await other.call("sessions/events", session=session, after=after, limit=120)
            for after in (10, 130, 250)
        ]
        assert [page["more"] for page in pages] == [True, False, False]
        assert [each["seq"] for page in pages for each in page["events"]] == [*range(11, 251)]
        chat.record(Notice("new"))
        assert (await other.event("notice"))["seq"] == 251


async def test_a_page_of_large_events_is_cut_by_size(peer, session):
    for _ in range(3):
        peer.studio.store.append(session, "", Notice("x" * (4 << 20)))
    async with connect() as other:
        page = await other.call("sessions/events", session=session)
    assert (len(page["events"]), page["more"]) == (2, True)


async def test_a_reader_that_stalls_holds_up_no_turn_and_is_told_what_it_missed(
    peer, model, session
):
    chat = peer.studio.chats.find(session)
    for _ in range(50):
        chat.record(Notice("x" * 20_000))
    await until(lambda: peer.wire.unsent > 65536)
    for _ in range(MAX_LAG):
        chat.record(Notice("y" * 500))
    model.steps[:] = ["Done."]
    await peer.ask("turns/start", session=session, input="go")
    await until(lambda: peer.studio.store.last(session, "turn_finished"))
    assert peer.wire.unsent < 100_000

    ending = await peer.event("turn_finished")
    assert ending["status"] == "completed"
    [gap] = peer.gaps
    missed = await peer.call(
        "sessions/events", session=session, after=gap["after"], limit=gap["through"] - gap["after"]
    )
    numbers = sorted(each["seq"] for each in [*peer.events, *missed["events"]])
    assert numbers == [*range(1, ending["seq"] + 1)]


async def test_a_reader_that_never_reads_does_not_keep_the_server_alive(peer, session, monkeypatch):
    monkeypatch.setattr("studio.rpc.server.GRACE_SECONDS", 0.05)
    peer.studio.chats.find(session).record(Notice("x" * 2_000_000))
    peer.close_input()
    await until(peer.serving.done)
    assert peer.wire.unsent > 0


async def test_a_closed_output_ends_the_server(peer, session):
    peer.close_output()
    await peer.ask("models/list")
    await until(peer.serving.done)
    assert peer.wire.broken.is_set()
