import asyncio
import json
import subprocess
import sys
from pathlib import Path

import aiohttp

from studio.share.phone import PhoneShare
from tests.support.machine import put


def test_a_second_network_plays_it_and_follows_it_and_a_wrong_address_gets_nothing(tmp_path):
    alone = ["unshare", "--user", "--map-root-user", "--net"]
    command = [*alone, sys.executable, "-m", "tests.share.two_networks", tmp_path / "fox"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "alone": [],
        "networks": [["192.168.77.1", "home0"]],
        "refused": [[404, ""]] * 3,
        "titles": ["fox jumped", "hare jumped"],
        "after": "ConnectionRefusedError",
        "reports": [
            "Missing file: .env",
            "Uncaught ReferenceError: fly is not defined (index.html:4)",
        ],
    }


async def test_half_made_and_broken_versions_leave_the_last_one_up(workspace, temporary):
    reports, looks = [], []

    def is_changing():
        looks.append(page.exists())
        return len(looks) == 1

    async def get(path):
        async with aiohttp.request("GET", share.address + path) as answer:
            return await answer.text()

    page = workspace.game.folder / "index.html"
    share = PhoneShare(
        workspace, is_changing=is_changing, on_report=reports.append, on_change=lambda: None
    )
    await share.start("127.0.0.1", None, lambda *_: None)
    page.unlink()
    put(page.with_name("notes.txt"))
    async with asyncio.timeout(30):
        while not reports:
            assert await get(".studio/version") == "1"
            await asyncio.sleep(0.1)
    assert len(looks) > 1
    assert reports[0].startswith("The new version is not ready")
    assert "Fox" in await get("")
    await share.stop()
    assert list(temporary.glob("playpen-copy-*")) == []
