"""Recordings and reports as files: what is refused, and what a message makes of them."""

import json
import time
import zlib

import msgspec
import pytest
from msgspec.structs import replace
from PySide6.QtGui import QImage

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import File, Picture
from studio.base.records.recording import MAX_FILE_BYTES, BugReport, Recording, decode_recording
from studio.runtimes.web.preview.qt.live import recorder
from studio.runtimes.web.recorded_play import pack, unpack
from studio.workspace.bug_reports.files import read_recording
from studio.workspace.bug_reports.text import for_the_agent, headline
from studio.workspace.checks.files import read_checks
from tests.support.machine import put
from tests.support.waiting import until

START = '{"address": "/", "screen": [800, 600, 1], "touch": false}'
RECORDING = Recording(1, "web", time.time() + 1e6, 4, "running", "{}", b"", (), pack(START, []))
AS_FILE = msgspec.json.encode(RECORDING).decode()


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (AS_FILE[:-9], "damaged"),
        ("[" * 100_000, "damaged"),
        ('{"version": 2}', "newer version"),
        (" " * MAX_FILE_BYTES + AS_FILE, "over the limit"),
        (msgspec.json.encode(replace(RECORDING, play=b"")), "holds no replay"),
    ],
    ids=["cut", "deep", "newer", "large", "empty"],
)
def test_a_file_that_cannot_be_replayed_is_refused_with_the_cause(text, why):
    assert decode_recording("a.replay", AS_FILE) == RECORDING
    with pytest.raises(StudioError, match=why):
        decode_recording("a.replay", text)


def test_a_play_that_unpacks_too_far_or_starts_elsewhere_is_refused():
    assert unpack(RECORDING).start.address == "/"
    huge = zlib.compress(f"{START}\n[{' ' * (33 << 20)}]".encode(), 1)
    for play in (huge, pack(START.replace('"/"', '"http://example.invalid/"'), []), b"?"):
        with pytest.raises(StudioError, match="damaged"):
            unpack(replace(RECORDING, play=play))


async def test_the_view_bounds_what_a_page_sends_in_the_recorders_name(qtbot, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_LOG", 1000)
    held = recorder.Recorder()
    token = held.settings["token"]
    for line in ("", "S", f"B{START}", "Lnan [7,0,0]", "Lx", "Gnonsense", "O[", "E" + "x" * 10**6):
        assert held.hears(token + line)
    assert not held.hears("the game’s own line")
    kept = await held.recording("running", QImage())
    assert (kept.seconds, kept.gaps, kept.state, kept.is_too_long) == (0, (), None, False)
    for _ in range(100):
        held.hears(f"{token}L1 ")
    report = BugReport(await held.recording("running", QImage()))
    said = for_the_agent(report, "a.replay", [], files_changed=False)
    assert headline(report) == "Bug report, no replay"
    assert ("at most 30 minutes" in said, "play.replay" in said) == (True, False)


def test_only_recordings_that_are_named_and_not_hidden_are_read(tmp_path):
    put(tmp_path / "index.html")
    put(tmp_path / "checks/a.check.js", "play.replay('one.replay')")
    for name in ("one", "two"):
        put(tmp_path / f"checks/replays/{name}.replay", AS_FILE)
    checks = read_checks(tmp_path, lambda _: True)
    assert set(checks.files) == set(checks.source_of("a")) == {"a.check.js", "replays/one.replay"}
    assert read_recording(tmp_path, "checks/replays/two", lambda _: True) == RECORDING
    with pytest.raises(StudioError, match=r"no recording “two\.replay”\. It has: one\.replay\."):
        read_recording(tmp_path, "two.replay", lambda path: "two" not in path)


async def test_a_report_that_is_sent_again_shows_its_pictures_once(bench):
    picture = Picture("image/png", b"picture")
    report = BugReport(RECORDING, ((0, picture),), ("one\nThe replay is perfect.",), "different")
    file = File("bug.replay", msgspec.json.encode(report))
    bench.server.steps[:] = ["I see."]
    bench.chat.submit("", [picture], [file], model=bench.choice)
    await until(lambda: bench.of(events.TurnFinished), 60)
    [message] = bench.of(events.UserMessage)
    assert message.pictures == (picture,)
    lines = message.files[0].text.splitlines()
    assert lines[0] == "The replay does not reach the same state."
    assert {"Picture 1: that moment.", "> one The replay is perfect."} < set(lines)
    assert json.loads((bench.folder / message.files[0].path).read_text()) == json.loads(AS_FILE)
