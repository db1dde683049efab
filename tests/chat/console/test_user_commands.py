import asyncio
import threading

import pytest

from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.records import events
from studio.chat.console import user_commands
from studio.chat.console.lines import (
    MAX_ENTRIES,
    MAX_LINES_AT_ONCE,
    Lines,
    OutputBuffer,
    closing_lines,
)
from tests.support.machine import CANARY, mark, processes_with, put
from tests.support.servers.model_server import Say
from tests.support.waiting import until


async def console(bench, command):
    """All that the Console would show."""
    lines, unread = Lines(bench.chat.workspace.access.mask), OutputBuffer()
    outcome = await bench.chat.run_command(command, unread.feed, asyncio.Event())
    for kind, text in (*unread.take(to_the_end=True), *closing_lines(outcome)):
        lines.add(kind, text)
    return "\n".join(map(str, lines.matching("", False)))


async def test_a_command_keeps_to_the_games_rules_and_profile(bench):
    put(bench.folder / "open.txt", "anyone")
    put(bench.folder / "private.txt")
    rules = 'deny = ["Bash(touch:*)", "Read(private.txt)"]\nask = ["Bash(cat:*)"]'
    put(config_file("rules.toml"), f"version = 1\n{rules}")
    with pytest.raises(StudioError, match="Refused, and nothing ran"):
        await console(bench, "touch made")
    with pytest.raises(StudioError, match="at most 10,000"):
        await console(bench, "x" * 10_001)
    shown = await console(bench, "cat open.txt private.txt")
    assert ("anyone" in shown, CANARY in shown, bench.seen) == (True, False, [])
    assert "a checkpoint was saved" not in shown

    bench.studio.secrets.keep_until_quit("upload", "TOKEN", "made-up-token-0123")
    grant = '[[grants]]\nname = "TOKEN"\nsource = "keyring"'
    put(config_file("profiles/upload/profile.toml"), f"version = 1\n{grant}")
    bench.chat.use_profile("upload")
    assert (await console(bench, "echo $TOKEN")).startswith("[secret TOKEN]\n")

    bench.chat.use_profile("read-only")
    shown = await console(bench, "echo x > made")
    assert ("The sandbox stepped in" in shown, (bench.folder / "made").exists()) == (True, False)
    bench.chat.use_profile("default")
    assert "a checkpoint was saved" in await console(bench, "echo x > made; echo y > .envrc")
    assert [bool(notice.quarantine_id) for notice in bench.of(events.Notice)] == [True]


async def test_a_command_and_a_turn_never_work_at_once_and_a_rewind_stops_it(bench):
    chat, seconds = bench.chat, mark()
    turn = bench.start(Say("One moment please", hold=(hold := threading.Event())))
    for refused in (console(bench, "true"), user_commands.save_checkpoint(bench.game, "")):
        with pytest.raises(StudioError, match="working on this game"):
            await refused
    hold.set()
    await turn

    first = chat.checkpoints.history()[0]
    running = asyncio.create_task(console(bench, f"echo half > done.txt; sleep {seconds}"))
    await until(lambda: (bench.folder / "done.txt").exists() and processes_with(seconds))
    chat.submit("next", model=bench.choice)
    assert (chat.busy, len(chat.queue.waiting())) == (False, 1)
    await chat.rewind(first.id)
    assert (await running).startswith("Stopped.\nFiles changed")
    assert (processes_with(seconds), (bench.folder / "done.txt").exists()) == ([], False)


async def test_a_command_ends_at_its_time_limit(bench, monkeypatch):
    monkeypatch.setattr(user_commands, "TIME_LIMIT", 0.05)
    assert "the longest a command may run" in await console(bench, "sleep 100")


def test_output_is_read_as_a_terminal_shows_it_however_it_is_cut():
    text = "\x1b[31mred\x1b[0m\r\n10%\r100%\nsame\nsame\n\ufffd\x01\ufffdP\n\x1b]0;title\x07no end"
    for size in range(1, len(text) + 1):
        lines, unread = Lines(str), OutputBuffer()
        for start in range(0, len(text), size):
            unread.feed("stdout", text[start : start + size])
            for kind, line in unread.take(to_the_end=start + size >= len(text)):
                lines.add(kind, line)
        assert [*map(str, lines.matching("", False))] == [
            *("red", "100%", "same  ×2", "… not text …", "no end")
        ]


def test_a_flood_keeps_its_end_and_counts_the_rest():
    lines, unread = Lines(str), OutputBuffer()
    for start in range(0, 100_000, 5000):
        unread.feed("stdout", "".join(f"{n}\n" for n in range(start, start + 5000)))
    taken = [text for _, text in unread.take()]
    assert (taken[0], taken[-1]) == ("… 99,000 lines left out …", "99999")
    assert len(taken) == MAX_LINES_AT_ONCE + 1
    for text in taken * 3:
        lines.add("output", text)
    assert len(lines.matching("", False)) == MAX_ENTRIES
