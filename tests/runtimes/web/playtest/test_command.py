import asyncio
import json
import sys
from pathlib import Path

from tests.runtimes.web.playtest.games import SCENE, STEERING, Game


async def studio_playtest(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "studio", "playtest", *arguments]
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe)
    out, errors = await process.communicate()
    assert b"PySide6" not in errors
    assert b"Traceback" not in errors
    return process.returncode, out.decode(), errors.decode()


async def test_the_command_prints_the_report_whatever_it_says(home, folder):
    healthy = Game(SCENE + STEERING).write(home / "Games" / "healthy")
    broken = Game(SCENE + "new Image().src = 'hero.png'; jump();").write(home / "Games" / "broken")
    status, out, errors = await studio_playtest(folder, "--json")
    assert (status, out) == (1, "")
    assert "no page" in errors

    passed, failed = await asyncio.gather(
        studio_playtest(healthy, "--json"), studio_playtest(broken)
    )
    report = json.loads(passed[1])
    assert (passed[0], report["ok"], report["responds_to_input"]) == (0, True, True)
    picture = Path(report["screenshots"][0])
    assert picture.relative_to(home).match("studio/data/playtests/*/latest/*.png")
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert failed[0] == 1
    assert "- game.js:8: Uncaught ReferenceError: jump is not defined" in failed[1]
    assert "- hero.png" in failed[1]
