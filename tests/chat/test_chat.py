import contextlib
import shutil
import sqlite3
import threading

import pytest

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.records import events
from studio.base.records.conversation import Picture
from studio.chat.limits import MAX_MESSAGE_CHARACTERS
from studio.chat.store.chat_store import ChatStore
from studio.core import Studio
from tests.support.machine import mark, processes_with, studio_process
from tests.support.servers.model_server import Fail, Say
from tests.support.turns import KEY, choice_for, run, write
from tests.support.waiting import until


async def test_events_are_numbered_and_stored_before_they_are_shown(bench):
    stored_first = []
    with contextlib.closing(ChatStore()) as other:

        def check(event):
            if isinstance(event, events.Envelope):
                stored_first.append(other.events(bench.chat.id)[-1] == event)

        bench.chat.subscribe(check)
        await bench.turn(write("a.js"), "Here is your game, with a fox in it.")
    shown = bench.of(events.Envelope)
    assert stored_first == [True] * len(shown)
    assert [event.seq for event in shown] == list(range(1, len(shown) + 1))
    assert "".join(d.text for d in bench.of(events.TextDelta)).endswith("with a fox in it.")
    assert (type(shown[0]), type(shown[-1])) == (events.TurnStarted, events.TurnFinished)


async def test_a_chat_comes_back_with_its_model_pictures_and_usage(bench):
    choice = choice_for(bench.server, "anthropic", effort="high")
    bench.server.steps = [Say("A moon.", thinking="hmm", input_tokens=70, output_tokens=9)]
    await bench.chat.send("purple moon", [Picture("image/png", b"\x89PNG")], model=choice)
    async with Studio(key=KEY, services=()) as again:
        chat = again.chat_for(again.open_game(bench.folder))
        assert (chat.id, chat.model, chat.history()) == (
            bench.chat.id,
            choice,
            bench.chat.history(),
        )
        [reply] = [each for each in chat.history() if isinstance(each, events.AssistantMessage)]
        assert reply.usage.output_tokens == 9
        await chat.send("bigger", model=choice)
        assert all(w in str(bench.server.requests[-1]) for w in ("purple moon", "iVBORw==", "hmm"))
        fresh = again.chats.create(chat.game)
        assert (fresh.history(), fresh.model) == ([], choice)


async def test_stop_ends_a_command_and_answers_every_call(bench):
    seconds = mark()
    turn = bench.start(Say(calls=[write("kept.js"), run(f"sleep {seconds}"), write("never.js")]))
    await until(lambda: processes_with(seconds))
    await bench.chat.stop()
    assert (await turn).status == "canceled"
    assert not processes_with(seconds)
    assert [r.status for r in bench.of(events.ToolResult)] == ["ok", "canceled", "canceled"]
    assert [path.name for path in bench.folder.iterdir()] == ["kept.js"]
    assert (await bench.turn("Hello.")).status == "completed"


async def test_stop_hangs_up_on_the_model_and_keeps_what_it_had_said(bench):
    bench.start(Say("The first words and more", hold=threading.Event()))
    await until(lambda: bench.of(events.TextDelta))
    await bench.chat.stop()
    await until(bench.server.hung_up.is_set)
    assert bench.of(events.AssistantMessage)[0].text == "The first wo"


async def test_stop_straight_after_send_still_ends_the_turn(bench):
    turn = bench.start("Hello.")
    await bench.chat.stop()
    assert (await turn).status == "canceled"
    assert (await bench.turn("Hello.")).status == "completed"


async def test_text_of_a_failed_attempt_is_not_part_of_the_reply(bench):
    await bench.turn(
        Say("Half a sentence", break_off=True), Fail(429, headers={"Retry-After": "0"}), "Whole."
    )
    assert len(bench.of(events.Retried)) == 2
    assert [reply.text for reply in bench.of(events.AssistantMessage)] == ["Whole."]


async def test_after_a_kill_the_call_is_marked_and_never_run_again(bench, monkeypatch):
    seconds = mark()
    bench.server.steps = [Say(calls=[run(f"echo once >> n; sleep {seconds}"), write("never.js")])]
    monkeypatch.setenv("STUDIO_API_KEY", KEY)
    flags = ["--base-url", bench.server.url, "--model", "m"]
    with studio_process("make", bench.folder, "a purple moon", *flags) as other:
        await until(lambda: processes_with(seconds))
        with pytest.raises(StudioError, match="already working"):
            bench.chat.send("me too", model=bench.choice)
        async with Studio(services=()) as onlooker:
            assert isinstance(onlooker.chat_for(bench.game).history()[-1], events.ToolCall)
        other.kill()
    await until(lambda: not processes_with(seconds))
    async with Studio(services=()) as restarted:
        history = restarted.chat_for(bench.game).history()
    results = [event for event in history if isinstance(event, events.ToolResult)]
    assert [result.status for result in results] == ["interrupted", "interrupted"]
    assert history[-1].status == "interrupted"
    assert (await bench.turn("Right.")).status == "completed"
    assert all(w in str(bench.server.requests[-1]) for w in ("purple moon", "was interrupted"))
    assert {p.name: p.read_text() for p in bench.folder.iterdir()} == {"n": "once\n"}


@pytest.mark.parametrize("text", [" \n", "x" * (MAX_MESSAGE_CHARACTERS + 1)], ids=["empty", "long"])
async def test_a_message_outside_the_limits_is_refused_and_not_stored(bench, text):
    with pytest.raises(StudioError):
        bench.start(text=text)
    assert bench.chat.history() == []


async def test_a_failing_listener_does_not_fail_the_turn(bench):
    bench.chat.subscribe(lambda _: 1 / 0)
    assert (await bench.turn("Hello.")).status == "completed"


async def test_no_sandbox_means_no_run_and_no_model_call(bench, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (await bench.turn(write("a.js"))).error.code == "sandbox_tool_missing"
    assert bench.server.requests == []


async def test_a_game_whose_folder_has_gone_fails_by_name(bench):
    await bench.turn("Hello.")
    shutil.rmtree(bench.folder)
    assert str(bench.folder) in (await bench.turn("Hello.")).error.message


def test_chats_have_a_schema_version_and_a_newer_one_is_left_untouched():
    ChatStore().close()
    path = data_folder() / "chats.db"
    with contextlib.closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone()[0] >= 1
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        connection.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(StudioError, match="newer"):
        ChatStore()
    assert path.read_bytes() == before


def test_without_studio_home_chats_are_in_the_platforms_data_folder(home, monkeypatch):
    monkeypatch.delenv("STUDIO_HOME")
    ChatStore().close()
    folder = home / ".local/share/playpen-studio"
    assert (folder / "chats.db").exists()
    assert folder.stat().st_mode & 0o777 == 0o700
