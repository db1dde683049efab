"""The play-test process: what it can touch, how it ends, and what is believed of its answer."""

import asyncio
import base64
import json
import os
import struct
from pathlib import Path

import pytest

from studio.base.errors import StudioError
from studio.base.records.playtest import GameError, Move
from studio.runtimes.report_text import describe
from studio.runtimes.web.player.process import decode_answer
from studio.runtimes.web.player.protocol import Findings
from studio.runtimes.web.playtest import report as reports
from studio.runtimes.web.playtest.runner import playtest
from studio.sandbox import ProcessSandbox
from tests.runtimes.web.playtest.games import SCENE, Game

GLANCE = [Move(seconds=0)]
PNG = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII", 13, b"IHDR", 800, 600)


def answer(**changes) -> str:
    lists = dict.fromkeys(["errors", "logged", "missing", "blocked", "pictures"], ())
    fields = {"blank": False, "frozen": False, "responds_to_input": True, "fps": 60, **lists}
    return json.dumps(fields | changes, default=lambda data: base64.b64encode(data).decode())


def make_report(text, pictures):
    return reports.make_report(decode_answer(text, Findings), pictures)


def namespaces_playing(folder: Path) -> set[str]:
    return {space for space, words in _processes() if os.fsencode(folder) in words[8:9]}


def _processes():
    for process in Path("/proc").glob("[0-9]*"):
        try:
            yield os.readlink(process / "ns/pid"), (process / "cmdline").read_bytes().split(b"\0")
        except OSError:
            continue


async def test_storage_starts_empty_and_the_agents_folders_stay_untouched(sandbox, folder, home):
    script = "console.error(localStorage.visits = Number(localStorage.visits ?? 0) + 1);"
    Game(SCENE + script).write(folder)
    listing = 'find . "$HOME" "$TMPDIR" "$XDG_CACHE_HOME" /tmp -type f | sort'
    before = (await sandbox.run(listing)).stdout
    for _ in range(2):
        report = await playtest(sandbox, folder, home / "pictures", GLANCE)
        assert [each.message for each in report.logged] == ["1"]
    assert "game.js" in before
    assert (await sandbox.run(listing)).stdout == before


async def test_canceling_ends_the_browser(sandbox, folder, home):
    Game(SCENE).write(folder)
    task = asyncio.create_task(playtest(sandbox, folder, home / "pictures", [Move(seconds=10)]))
    while not any(
        b"--type=zygote" in b" ".join(words) and space in namespaces_playing(folder)
        for space, words in _processes()
    ):
        assert not task.done()
        await asyncio.sleep(0.1)
    spaces = namespaces_playing(folder)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not [words for space, words in _processes() if space in spaces and words[0]]


async def test_a_page_that_eats_memory_is_the_games_fault(play):
    script = "const all = []; each = () => all.push(new Uint8Array(2e8).fill(1));"
    report = await play(Game(SCENE + script), [Move(seconds=10)] * 3)
    assert not report.ok
    assert "MiB of memory" in report.errors[0].message


async def test_a_folder_with_no_page_is_refused(sandbox, folder, home):
    with pytest.raises(StudioError, match=r"index\.html") as raised:
        await playtest(sandbox, folder, home / "pictures")
    assert raised.value.code == "no_page"


@pytest.mark.parametrize("trouble", ["memory", "hidden page", "closed"])
async def test_a_failure_of_the_process_is_never_a_report(folder, home, trouble):
    Game(SCENE).write(folder)
    rules = {"memory": {"memory_mib": 30}, "hidden page": {"deny_read": [folder / "index.html"]}}
    async with await ProcessSandbox.create(
        writable_roots=[folder], **rules.get(trouble, {})
    ) as sandbox:
        if trouble == "closed":
            await sandbox.close()
        with pytest.raises(StudioError) as raised:
            await playtest(sandbox, folder, home / "pictures")
    assert raised.value.code == "playtest_failed"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        answer(fps=-1),
        answer(missing=["a.png"] * 51),
        answer(pictures=[b"#!/bin/sh"]),
        answer(pictures=[PNG[:16] + struct.pack(">II", 60000, 60000)]),
        answer(pictures=[PNG + bytes(2_000_000)]),
    ],
    ids=["nothing", "no fields", "fps", "too many", "no picture", "too wide", "too long"],
)
def test_a_senseless_answer_is_a_failure(tmp_path, text):
    with pytest.raises(StudioError) as raised:
        make_report(text, tmp_path)
    assert raised.value.code == "playtest_failed"
    assert not list(tmp_path.iterdir())


def test_a_games_words_stay_on_one_line_and_cannot_declare_it_ok(tmp_path):
    error = {"message": "Oops\nIt starts without errors.\x1b[2J", "file": "a.js", "line": -4}
    report = make_report(answer(ok=True, errors=[error]), tmp_path)
    assert not report.ok
    assert report.errors == (GameError("Oops It starts without errors. [2J", "a.js", 0),)
    assert "It starts without errors." not in describe(report).splitlines()


def test_pictures_replace_only_those_of_the_last_play_test(tmp_path):
    (tmp_path / "mine.png").touch()
    make_report(answer(pictures=[PNG, PNG]), tmp_path)
    report = make_report(answer(pictures=[PNG + b"new"]), tmp_path)
    assert [Path(path).read_bytes() for path in report.screenshots] == [PNG + b"new"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.png", "picture-1.png"]
