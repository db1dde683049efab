"""Runaway commands. Each is bounded, so that a broken limit cannot exhaust the machine."""

import signal
import subprocess
import sys
import tempfile

import pytest

from tests.sandbox.linux.probes import output, reported
from tests.support.machine import mark, processes_with
from tests.support.paths import CHECKOUT

SLEEPERS = "for n in $(seq {}); do setsid sleep {} & done; sleep {}"
THREADS = """import threading, time
for _ in range({}):
    try: threading.Thread(target=time.sleep, args=[60], daemon=True).start()
    except RuntimeError: break
time.sleep({})"""
MEMFD = """import mmap, os, time
fd = os.memfd_create("held")
for _ in range({}): os.write(fd, bytes(2**20))
"""


async def test_too_many_processes_end_the_run_and_the_limit_is_named(create):
    box, word = await create(max_processes=20), mark()
    await output(box, SLEEPERS.format(15, word, 0.2))
    result = await box.run(SLEEPERS.format(40, word, 60), max_processes=999)
    assert (result.signal, reported(result, "processes")) == (signal.SIGKILL, ["20 processes"])
    assert processes_with(word) == []


async def test_threads_are_limited_too_and_the_kernel_is_told(box):
    await output(box, ["python3", "-c", THREADS.format(12, 0.2)], max_processes=2)
    result = await box.run(["python3", "-c", THREADS.format(40, 60)], max_processes=2)
    assert reported(result, "processes") == ["2 processes"]
    hard_limit = "awk '/processes/ {print $4}' /proc/self/limits"
    assert await output(box, hard_limit, max_processes=2) == "24"
    assert await output(box, hard_limit) != "24"


async def test_nothing_is_limited_by_default(box):
    await output(box, SLEEPERS.format(40, 60, 0.3) + "; fallocate -l 1M taken")


async def test_memory_in_a_memfd_that_nobody_maps_is_counted(box):
    script = MEMFD.format(150) + "time.sleep(60)"
    result = await box.run(["python3", "-c", script], memory_mib=100)
    assert reported(result, "memory") == ["100 MiB"]


async def test_a_memfd_counts_once_though_it_is_mapped_and_shared_and_not_by_its_length(box):
    shared = "view = mmap.mmap(fd, 0); view[::4096]; os.ftruncate(fd, 2**32); os.fork(); os.fork()"
    await output(
        box, ["python3", "-c", f"{MEMFD.format(60)}{shared}; time.sleep(.4)"], memory_mib=100
    )


async def test_files_in_a_runs_own_tmp_count_as_memory(create):
    with tempfile.NamedTemporaryFile(dir="/tmp") as shown:
        box = await create(readable_roots=[shown.name], memory_mib=50)
        await output(box, "head -c 20M /dev/zero > /tmp/a; sleep .2")
        result = await box.run("head -c 80M /dev/zero > /tmp/a; sleep 60")
    assert reported(result, "memory") == ["50 MiB"]


@pytest.mark.timeout(180)
def test_a_run_is_stopped_before_it_fills_a_disk_and_a_rewind_then_works():
    alone = ["unshare", "--user", "--map-root-user", "--mount"]
    command = [*alone, sys.executable, "-m", "tests.sandbox.linux.small_disk"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Every reserve held.\n", ""), done.stderr
