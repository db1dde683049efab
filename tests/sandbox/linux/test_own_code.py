"""The studio runs from a copy, so that a failure here cannot damage the real source."""

import shutil
import subprocess
import sys
from pathlib import Path

import studio
from tests.support.machine import put

SCRIPT = """
import asyncio, sys
from studio.sandbox import ProcessSandbox

async def main():
    async with await ProcessSandbox.create(writable_roots=["."]) as box:
        print((await box.run(sys.argv[1])).stdout)

asyncio.run(main())
"""
ATTEMPTS = {
    "beside": "echo x >> beside.py",
    "neighbour": "echo x >> studio-notes/a.py",
    "top": "echo x >> studio/__init__.py",
    "new": "echo x >> studio/planted.py",
    "package": "echo x >> studio/chat/chat.py",
    "sandbox": "echo x >> studio/sandbox/errors.py",
    "rename": "mv studio old",
}


def test_the_whole_studio_package_is_read_only_under_a_writable_root(game):
    shutil.copytree(Path(studio.__file__).parent / "sandbox", game / "studio/sandbox")
    for name in ("studio/__init__.py", "studio/chat/chat.py", "studio-notes/a.py"):
        put(game / name, "")
    attempts = "\n".join(f"({how}) && echo {name}" for name, how in ATTEMPTS.items())
    worked = subprocess.check_output([sys.executable, "-c", SCRIPT, attempts], cwd=game, text=True)
    assert worked.split() == ["beside", "neighbour"]
