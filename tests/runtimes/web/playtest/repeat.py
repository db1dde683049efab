"""Plays every game of `games.py` again and again, and counts the right reports.

python -m tests.runtimes.web.playtest.repeat [--rounds 10] [--at-once 2] [--faulty] [WORD ...]
"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from studio.base.errors import StudioError
from studio.runtimes.web.playtest.runner import playtest
from studio.sandbox import ProcessSandbox
from tests.runtimes.web.playtest.games import FAULTY, HEALTHY
from tests.runtimes.web.playtest.ways_in import WAYS_IN

GAMES = FAULTY | HEALTHY | WAYS_IN


async def repeat(names: list[str], rounds: int, at_once: int, root: Path) -> bool:
    seconds, wrong, turn = defaultdict(list), [], asyncio.Semaphore(at_once)

    async def play(name: str) -> None:
        folder = GAMES[name].write(root / "games" / name)
        async with turn, await ProcessSandbox.create(writable_roots=[folder]) as sandbox:
            began = time.monotonic()
            try:
                report = await playtest(sandbox, folder, root / "pictures" / name)
                mistake = (fields := GAMES[name].mistakes(report)) and f"{fields} in {report}"
            except StudioError as error:
                mistake = str(error)
            seconds[name].append(time.monotonic() - began)
        if mistake:
            wrong.append(name)
            print(f"WRONG {name}: {mistake}", flush=True)

    began = time.monotonic()
    for number in range(1, rounds + 1):
        await asyncio.gather(*map(play, names))
        print(f"Round {number}: {len(wrong)} wrong so far", flush=True)
    for name in names:
        median, longest = statistics.median(seconds[name]), max(seconds[name])
        print(f"{median:5.1f} s median {longest:5.1f} s longest  {name}")
    total = rounds * len(names)
    print(f"{total - len(wrong)} of {total} right in {time.monotonic() - began:.0f} s")
    return not wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--at-once", type=int, default=2)
    parser.add_argument("--faulty", action="store_true", help="leave out the healthy games")
    parser.add_argument("words", nargs="*", help="only the games with one of these in their name")
    given = parser.parse_args()
    games = FAULTY if given.faulty else GAMES
    names = [name for name in games if any(word in name for word in given.words or [""])]
    if not names:
        parser.error("no game has such a name")
    with tempfile.TemporaryDirectory() as root:
        os.environ["STUDIO_HOME"] = f"{root}/studio"
        return 0 if asyncio.run(repeat(names, given.rounds, given.at_once, Path(root))) else 1


if __name__ == "__main__":
    sys.exit(main())
