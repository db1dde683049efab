"""The game's folder, the model's stream or a command goes wrong in the middle of a turn."""

import asyncio
import shutil
import threading
import tracemalloc
from functools import partial

import pytest

from studio.base.records import events
from studio.models import connect
from tests.engines.external.acp_double import Double
from tests.support.machine import mark, processes_with, put
from tests.support.servers.model_server import Say
from tests.support.turns import choice_for, run, write
from tests.support.waiting import until


def size_of(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


async def test_a_folder_that_is_deleted_at_any_point_is_named_and_not_made_again(bench, full):
    def delete(at, event):
        if len(bench.of(events.Envelope)) == at + 1 and isinstance(event, events.Envelope):
            shutil.rmtree(bench.folder, ignore_errors=True)

    for at in range(1, 10) if full else (4,):
        put(bench.folder / "mine.txt")
        bench.game = bench.studio.open_game(bench.folder)
        bench.new_chat()
        bench.chat.subscribe(partial(delete, at))
        ending = await bench.turn(write("src/a.txt"), run("mkdir -p b && echo b > b/b"), "Done.")
        assert ending.error, at
        assert ending.error.code == "no_folder", (at, ending)
        assert str(bench.folder) in ending.error.message
        assert not bench.folder.exists()
        assert bench.server.steps or at > 8, "The model was still asked, with no game to work on."


async def test_a_game_deleted_under_a_command_comes_back_from_its_checkpoint(bench, home):
    put(bench.folder / "mine.txt", "mine")
    seconds = mark()
    turn = bench.start(run(f"touch begun; sleep {seconds}"), "Done.")
    await until((bench.folder / "begun").exists)
    shutil.rmtree(bench.folder)
    assert (await asyncio.wait_for(turn, 40)).error.code == "no_folder"
    assert (processes_with(seconds), bench.folder.exists()) == ([], False)

    bench.folder.mkdir()
    studio, [saved] = bench.studio, bench.of(events.Checkpointed)
    chat = studio.chat_for(studio.renew(studio.library.relocate(bench.game, bench.folder)))
    await chat.rewind(saved.id)
    assert [path.read_text() for path in bench.folder.iterdir()] == ["mine"]


async def test_another_makers_agent_is_stopped_too_when_its_game_has_gone(bench, monkeypatch):
    async def never_end(*_):
        shutil.rmtree(bench.folder)
        await asyncio.Event().wait()

    ending = await asyncio.wait_for(Double(bench, monkeypatch).turn(never_end), 40)
    assert ending.error.code == "no_folder"


@pytest.mark.parametrize("provider", ["anthropic", "openai", "ollama"])
async def test_a_stream_that_stalls_or_breaks_off_leaves_a_chat_that_goes_on(
    bench, monkeypatch, provider
):
    def be_patient_for(seconds):
        retry_policy = connect.RetryPolicy(pauses=(0,), nearby_silence=seconds)
        monkeypatch.setattr(connect, "open_model", partial(open_model, retry_policy=retry_policy))

    open_model, bench.choice = connect.open_model, choice_for(bench.server, provider)
    broken, stalled = Say("Half of", break_off=True), Say("Half of", hold=threading.Event())
    be_patient_for(60)
    assert "broke off" in (await bench.turn(write("a.txt"), broken, broken)).error.message
    assert (bench.folder / "a.txt").exists()
    assert bench.of(events.Checkpointed)[-1].changed

    turn = bench.start(stalled)
    await until(lambda: bench.of(events.TextDelta))
    await bench.chat.stop()
    assert (await turn).status == "canceled"
    await until(bench.server.hung_up.is_set)

    be_patient_for(0.2)
    assert "stopped answering" in (await bench.turn(stalled, stalled)).error.message
    be_patient_for(60)
    assert (await bench.turn(broken, "All of it.")).status == "completed"
    assert bench.of(events.AssistantMessage)[-1].text == "All of it."


@pytest.mark.timeout(900)
async def test_a_command_that_prints_gigabytes_costs_little_memory_and_no_disk(bench, home, full):
    size = 2 * 10**9 if full else 30 * 10**6
    floods = (
        f"yes 'Permission denied: /a' | head -c {size}; echo the end",
        f"head -c {size} /dev/zero | tr '\\0' '\\377' >&2; echo the end >&2",
    )
    await bench.results(run("true"))
    on_disk = size_of(home)
    tracemalloc.start()
    try:
        results = await bench.results(*(run(each, seconds=600) for each in floods))
        for flood in floods:
            await bench.chat.run_command(flood, lambda *_: None, asyncio.Event())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert ["the end" in each.text and len(each.text) < 50_000 for each in results] == [True] * 2
    assert peak < 10 * 10**6
    assert size_of(home) - on_disk < 2 * 10**6
