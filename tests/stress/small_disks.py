"""Fills real, small disks under the studio. `test_full_disks.py` runs it in a mount namespace."""

import asyncio
import contextlib
import errno
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from studio.base.config.settings import change_settings, load_settings
from studio.base.errors import StudioError
from studio.base.records import events
from studio.games.library.starters import starters
from studio.workspace.duplicate import duplicate
from studio.workspace.export.preparation import prepare
from studio.workspace.export.writer import write
from tests.games.checkpoints.games import agents_step, new_game
from tests.support import turns
from tests.support.machine import put, studio_command
from tests.support.samples.games import put_game
from tests.support.turns import open_bench, run

BIG = "a line of the level\n" * 1000


class Disk:
    def __init__(self, path, options="size=24m"):
        path.mkdir(parents=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "small", path], check=True)
        self.path, self._filler = path, path / "filler"

    def fill(self, but=0):
        with self._filler.open("ab", buffering=0) as file:
            with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):  # noqa: PT012
                while True:
                    file.write(bytes(1 << 20))
            file.truncate(file.tell() - but)

    def free(self):
        self._filler.unlink(missing_ok=True)

    @contextlib.contextmanager
    def full(self, but=0):
        self.fill(but)
        yield
        self.free()


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def refused():
    return pytest.raises(StudioError, match=r"room|space")


async def fill_during_a_turn(bench, disk, at):
    """Fill the disk at event `at`; return whether the turn got that far, and its error."""

    def fill(_event):
        if len(bench.of(events.Envelope)) == at + 1:
            disk.fill()

    bench.new_chat()
    stop = bench.chat.subscribe(fill)
    steps = (turns.write(f"{at}.txt", f"{at}{BIG}"), run(f"seq {at} 3000 > {at}.log"), "Done.")
    try:
        ending = await bench.turn(*steps)
        words = ending.error and f"{ending.error.message} {ending.error.next_step}"
    except StudioError as error:
        words = str(error)
    stop()
    assert words is None or "room" in words, (at, words)
    shown = [each for each in bench.of(events.Envelope) if each.seq]
    left = files_in(bench.folder)
    disk.free()
    assert (await bench.turn("Still here.")).status == "completed"
    stored = bench.studio.store.events(bench.chat.id)
    assert stored[: len(shown)] == shown
    assert stored[-1].status == "completed"
    assert files_in(bench.folder) == left
    assert not list(bench.folder.glob(".*"))
    return len(shown) > at, words


async def the_studios_data(disk, folder, full):
    async with open_bench(folder) as bench:
        await bench.results(turns.write("kept.txt", BIG), "Done.")
        first, before = bench.chat.checkpoints.history()[0], files_in(folder)
        change_settings(theme="dark")
        with disk.full():
            with refused():
                change_settings(theme="light")
            with refused():
                await bench.chat.rewind(first.id)
            with refused():
                await bench.turn("Hello.")
        assert (load_settings().theme, files_in(folder)) == ("dark", before)
        failures = []
        for at in range(100) if full else (6,):
            had_so_many, words = await fill_during_a_turn(bench, disk, at)
            failures.append(words)
            if not had_so_many:
                break
        assert any(failures)
    with disk.full():
        for command in (("checkpoint", folder), ("exec", "-C", folder, "--", "true")) * full:
            done = studio_command(*command)
            assert done.returncode, command
            assert "room" in done.stderr, done.stderr
            assert "Traceback" not in done.stderr, done.stderr
    async with open_bench(folder) as bench:
        assert bench.chat.history()
        await bench.chat.rewind(first.id)
        assert files_in(folder) == {}


async def the_games_folder(disk, full):
    folder = put(disk.path / "AI Games/game/level.txt", BIG).parent
    async with open_bench(folder) as bench:
        studio, root = bench.studio, folder.parent
        studio.library.set_games_root(root)
        saved, before = bench.chat.checkpoints.save("Whole", "manual"), files_in(root)
        with disk.full():
            [result] = await bench.results(turns.write("level.txt", BIG * 2), "No room.")
            assert "No space left" in result.text, result
            with refused():
                await duplicate(studio.library, bench.game, lambda _: None)
            with refused():
                studio.game_from_starter(starters()[0])
            assert files_in(root) == before
        put(folder / "level.txt", "short")
        with disk.full():
            with refused():
                await bench.chat.rewind(saved.id)
            assert files_in(folder) == {folder / "level.txt": b"short"}
        await bench.results(turns.write("more.txt", "more"), "Done.")
        assert files_in(root) == before | {folder / "more.txt": b"more"}
        for at in range(8) if full else ():
            await fill_during_a_turn(bench, disk, at)


async def a_runaway_of_small_files(disk, kib, into):
    """The game and the studio's data share the disk."""
    folder = put(disk.path / "game/notes.txt", "mine").parent
    for number in range(20):
        put(folder / f"art/{number}.png", f"picture {number}")
    async with open_bench(folder) as bench:
        checkpoints, before = bench.chat.checkpoints, files_in(folder)
        start = checkpoints.save("Start", "manual").id
        store = next(disk.path.glob("studio/data/checkpoints/*"))
        # The disk can fill between two of the watchdog's looks, so the command lives on.
        writing = f"split -da5 -b{kib}k --additional-suffix=.png /dev/urandom {into}/"
        spoiling = "for each in art/*; do head -c 200k /dev/urandom > $each; done"
        loop = f"{spoiling if into == 'art' else 'mkdir ' + into}; {writing}; sleep 60"
        [result] = await bench.results(run(loop), "Sorry.")
        assert "filling the disk" in result.text, result
        [shown] = checkpoints.history()[-1].left_out
        assert shown.startswith(f"{into}/ ("), shown
        put(folder / "notes.txt", "mine, later")
        assert (await bench.turn("Still here.")).status == "completed"
        forecast = await bench.chat.forecast_rewind(start)
        unsaved = [each.path for each in forecast.disposable]
        await bench.chat.rewind(start, keep=forecast.by_hand, delete=unsaved)
        assert files_in(folder) == before | {folder / "notes.txt": b"mine, later"}
        taken = sum(each.stat().st_blocks * 512 for each in store.rglob("*"))
        assert taken < shutil.disk_usage(store).total // 16, taken


def a_command_takes_most_inodes(disk):
    game, checkpoints = new_game(disk.path / "game")
    checkpoints.save("Start", "manual")
    with agents_step(checkpoints):
        for number in range(1200):
            put(game / f"tiles/{number}.txt", str(number))
        put(game / "notes.txt", "mine")
    [shown] = checkpoints.save("After", "turn").left_out
    assert shown.startswith("tiles/ (1,"), shown
    assert os.statvfs(game).f_favail > 500


def shared_disk(path, options):
    os.environ["STUDIO_HOME"] = str(path / "studio")
    return Disk(path, options)


async def an_exports_target(disk, folder):
    put_game(folder)
    put(folder / "noise.png", os.urandom(200_000))
    out = put(disk.path / "game.zip", "an earlier export")
    async with open_bench(folder) as bench, prepare(bench.chat.workspace, out) as prepared:
        for room in (0, 100_000):
            with disk.full(room), refused():
                await write(prepared, out, pictures=True)
            assert files_in(disk.path) == {out: b"an earlier export"}
        await write(prepared, out)
    with zipfile.ZipFile(out) as archive:
        assert (archive.testzip(), "noise.png" in archive.namelist()) == (None, True)


async def main(home, full):
    await the_studios_data(Disk(Path(os.environ["STUDIO_HOME"])), home / "first", full)
    await the_games_folder(Disk(home / "games"), full)
    if full:
        await an_exports_target(Disk(home / "stick"), home / "third")
    runaways = [(100, "frames"), (100, "art"), (1, "tiles")]
    for kib, into in runaways if full else runaways[:1]:
        await a_runaway_of_small_files(shared_disk(home / into, "size=48m"), kib, into)
    a_command_takes_most_inodes(shared_disk(home / "inodes", "size=48m,nr_inodes=2000"))
    print("Every disk was filled.")


if __name__ == "__main__":
    asyncio.run(main(Path.home(), "--full" in sys.argv))
