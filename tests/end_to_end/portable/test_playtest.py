"""The play-test on the host, with the real browser and its own sandbox."""

import asyncio
import contextlib
import sys
from pathlib import Path

import msgspec
import pytest

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.records.playtest import Report
from studio.runtimes.web.player.protocol import Job
from studio.runtimes.web.playtest.runner import playtest
from studio.runtimes.web.preview.source import PageSource
from tests.end_to_end.portable.player import SEATBELT
from tests.end_to_end.portable.users import ORDINARY
from tests.runtimes.web.playtest.games import CANVAS, SCENE, SCRIPT, STEERING, Game
from tests.runtimes.web.preview.dev_server import DevServer
from tests.support.machine import descendants
from tests.support.servers.sites import Site

LIBRARY, OTHER = "http://cdn.example.test/lib.js", "http://other.example.test/lib.js"


def renderers_under(pid):
    """Tell, on Linux, whether each renderer has process ids of its own and a seccomp filter."""
    found = {}
    for child, words in descendants(pid).items():
        with contextlib.suppress(OSError):
            if "--type=renderer" in words:
                status = Path(f"/proc/{child}/status").read_text()
                has_own_pids = len(status.split("NSpid:")[1].split("\n")[0].split()) > 1
                found[child] = has_own_pids and "Seccomp:\t2" in status
    return found


async def test_a_game_reaches_its_dev_server_and_allowed_sites_and_nothing_else(game, monkeypatch):
    monkeypatch.setenv("QTWEBENGINE_DISABLE_SANDBOX", "1")
    page = f'{CANVAS}<script src="{LIBRARY}"></script><script src="{OTHER}"></script>{SCRIPT}'
    async with DevServer(page) as server:
        with Site("127.0.0.1") as company, Site("127.0.0.1") as neighbour:
            monkeypatch.setenv("http_proxy", company.url)
            company.files[LIBRARY] = SCENE.encode()
            server.files = {"/game.js": f"{STEERING}fetch('{neighbour.url}/').catch(() => {{}});"}
            source = PageSource(ports=(5173,), sites=("cdn.example.test",))
            job = Job(source, {source.ports[0]: server.port})
            words = [
                sys.executable,
                "-m",
                "tests.end_to_end.portable.player",
                game,
                msgspec.json.encode(job),
            ]
            words[-1] = words[-1].decode()
            player = await asyncio.create_subprocess_exec(*ORDINARY, *words, stdout=-1)
            answer, held = asyncio.create_task(player.communicate()), {}
            while not (await asyncio.wait([answer], timeout=0.1))[0]:
                held |= {
                    pid: True for pid, is_held in renderers_under(player.pid).items() if is_held
                }
    report = msgspec.json.decode(answer.result()[0], type=Report)
    assert Game(blocked=[OTHER, f"{neighbour.url}/"]).mistakes(report) == [], report
    assert ({path for path, _ in company.requests}, neighbour.connections) == ({LIBRARY}, 0)
    assert bool(held) == (sys.platform == "linux")
    assert list(data_folder("browsers").iterdir()) == []


async def test_a_dev_servers_port_is_never_taken_for_the_hosts(game):
    with pytest.raises(StudioError, match="do not lead out of the sandbox"):
        await playtest(SEATBELT, game, game / "pictures", source=PageSource(ports=(5173,)))
