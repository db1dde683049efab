"""Lets commands run away on a small disk. `test_limits.py` runs it in a mount namespace."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from studio.base.records import events
from studio.sandbox import ProcessSandbox, local
from tests.sandbox.linux.probes import Shell, output, reported
from tests.sandbox.macos import stand_in
from tests.support.machine import put
from tests.support.turns import open_bench, run

MIB = 1 << 20
STEADY = "for n in $(seq 200); do head -c 1M /dev/zero >> {}; sleep .01; done"
SMALL = "for n in $(seq 900); do head -c 100K /dev/zero > levels/all/$n; done; sleep 60"


def free(disk):
    return shutil.disk_usage(disk).free / MIB


async def the_sandbox(game):
    old = put(game / "painting.png", bytes(2 * MIB))
    await asyncio.sleep(0.05)
    async with await ProcessSandbox.create(writable_roots=[game], disk_reserve_mib=16) as box:
        fits = await box.run("head -c 30M /dev/zero > fits; sleep .1; rm fits")
        assert (fits.exit_code, fits.violations) == (0, ()), fits

        result = await box.run(STEADY.format("log.txt"))
        assert (result.signal, reported(result, "disk")) == (9, [str(game / "log.txt")]), result
        assert "It wrote log.txt (" in result.violations[0].detail, result
        assert old.name not in result.violations[0].detail, result
        assert 8 <= free(game) <= 16, free(game)

        mended = await box.run("echo small > note; sleep .1")
        assert (mended.exit_code, mended.violations) == (0, ()), mended
        again = await box.run(STEADY.format("again.txt"))
        assert reported(again, "disk") == [str(game / "again.txt")], again
        await output(box, "rm log.txt again.txt")

        for flood in ("cat /dev/zero > flood", "fallocate --posix -l 63M flood"):
            result = await box.run(flood)
            assert reported(result, "disk") == [str(game / "flood")], result
            assert free(game) >= 7, free(game)
            await output(box, "rm flood")

        result = await box.run(f"mkdir -p levels/all; {SMALL}")
        assert "many files in levels/ (" in result.violations[0].detail, result
        await output(box, "rm -r levels")

        idle = await Shell.start(box)
        download = put(game.parent / "download", bytes(50 * MIB))
        await asyncio.sleep(0.3)
        assert await idle.can("true")
        download.unlink()
        assert (await idle.end()).violations == ()


async def many_files(game):
    async with await ProcessSandbox.create(writable_roots=[game], disk_reserve_mib=16) as box:
        idle = await Shell.start(box)
        assert await idle.can("head -c 9K /dev/zero > /dev/null")
        tiny = "mkdir t; for n in $(seq 100); do head -c 200 /dev/zero | split -b1 - t/$n; done"
        result = await box.run(f"{tiny}; sleep 60")
        assert "many files in t/ (" in result.violations[0].detail, result
        assert 8 <= free(game) <= 16, free(game)
        assert await idle.can("true")
        assert (await idle.end()).signal is None
        await output(box, "rm -r t")

        subprocess.run(["mount", "-o", "remount,nr_inodes=12000", game.parent], check=True)
        empty = "mkdir -p e; for n in $(seq {}); do touch $(seq -f e/$n.%g 100); sleep .01; done"
        fits = await box.run(empty.format(3))
        assert (fits.exit_code, fits.violations) == (0, ()), fits
        result = await box.run(f"{empty.format(150)}; sleep 60")
        assert " more files. It wrote many files in e/." in result.violations[0].detail, result
        assert 0 < os.statvfs(game).f_favail <= 3000, os.statvfs(game)
        await output(box, "touch note; rm -r e")


async def a_mac(game):
    with tempfile.TemporaryDirectory() as folder:
        platform = stand_in.platform(Path(folder))
        with mock.patch.object(local, "running_platform", return_value=platform):
            box = await ProcessSandbox.create(writable_roots=[game], disk_reserve_mib=16)
        async with box:
            assert (await box.run("head -c 8M /dev/zero > log.txt")).violations == ()
            result = await box.run(STEADY.format("log.txt"))
    assert (result.signal, reported(result, "disk")) == (15, [str(game / "log.txt")]), result
    (game / "log.txt").unlink()


async def a_turn(game):
    level = put(game / "level.bin", os.urandom(2 * MIB))
    saved = level.read_bytes()
    async with open_bench(game) as bench:
        before = bench.chat.checkpoints.save("Whole", "manual")
        [result] = await bench.results(run("rm level.bin; yes > debug.log; sleep 60"), "Oh.")
        assert "It wrote debug.log (" in result.text, result
        assert "Delete what it wrote" in result.text, result
        assert any("debug.log" in each.text for each in bench.of(events.Notice)), bench.seen
        await bench.chat.rewind(before.id)
    assert (level.read_bytes(), (game / "debug.log").exists()) == (saved, False)


async def main(disk):
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "small", disk], check=True)
    for case in (the_sandbox, a_mac, a_turn, many_files):
        (game := disk / case.__name__).mkdir()
        await case(game)
        shutil.rmtree(game)
    print("Every reserve held.")


if __name__ == "__main__":
    asyncio.run(main(Path.home() / "disk"))
