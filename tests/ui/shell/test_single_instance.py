import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from studio.base.errors import StudioError
from studio.ui.shell import single_instance
from studio.ui.shell.single_instance import MAX_BYTES, claim, requests_folder, take_requests
from tests.support.machine import put
from tests.support.turns import run
from tests.support.waiting import until


def test_only_a_small_fresh_request_for_a_whole_path_is_taken(home):
    box = requests_folder()
    for name, data in enumerate([b"/a game\xe9", b"", b"a/b", b"/a\0b", b"/" * (MAX_BYTES + 1)]):
        put(box / f"{name}.open", data)
    os.utime(put(box / "old.open", "/old"), (0, 0))
    os.mkfifo(box / "pipe.open")
    (box / "link.open").symlink_to(put(home / "elsewhere", "/linked"))
    assert list(take_requests(box)) == [Path(os.fsdecode(b"/a game\xe9")), None]
    assert os.listdir(box) == []
    box.chmod(0o777)
    assert stat.S_IMODE(requests_folder().stat().st_mode) == 0o700


async def test_a_second_start_waits_for_a_first_that_is_quitting_and_not_for_ever(monkeypatch):
    first = claim(None)
    with monkeypatch.context() as patch:
        patch.setattr(single_instance, "_TIMEOUT_SECONDS", 0)
        with pytest.raises(StudioError, match="does not answer"):
            claim(None)
    with ThreadPoolExecutor() as pool:
        second = pool.submit(lambda: claim(None).release())
        await until(lambda: os.listdir(requests_folder()))
        first.release()
        second.result()
    assert os.listdir(requests_folder()) == []


async def test_an_agent_cannot_leave_a_request(bench):
    command = f"echo /x > mine.open; echo /x > {requests_folder()}/theirs.open"
    await bench.results(run(command), "Done.")
    assert ((bench.folder / "mine.open").exists(), os.listdir(requests_folder())) == (True, [])
