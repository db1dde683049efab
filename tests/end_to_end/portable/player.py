"""Play-tests as on macOS and Windows, and prints the report. Arguments: a folder, a job's JSON."""

import asyncio
import sys
from pathlib import Path
from types import SimpleNamespace

import msgspec

from studio.base.records.playtest import Move
from studio.runtimes.web.player.protocol import Job
from studio.runtimes.web.playtest.runner import playtest

MOVES = [Move(keys=["ArrowRight"], seconds=0.2)]
SEATBELT = SimpleNamespace(capabilities=SimpleNamespace(backend="seatbelt"))

if __name__ == "__main__":
    folder, job = Path(sys.argv[1]), msgspec.json.decode(sys.argv[2], type=Job)
    pictures = folder.parent / "pictures"
    work = playtest(SEATBELT, folder, pictures, MOVES, source=job.source, reach=job.reach)
    sys.stdout.buffer.write(msgspec.json.encode(asyncio.run(work)))
