"""Thousands of runs in one game's sandbox, 50 at a time, and all that they must give back."""

import asyncio
import collections
import contextlib
import ctypes
import gc
import os
import random
import re
import sys
import threading
import time
from pathlib import Path

import pytest

from studio.core import Studio
from studio.sandbox import Overlay
from studio.sandbox.proxy.access import OPENING, ProxyPolicy
from tests.support.machine import SYSTEM_PATH, descendants, put
from tests.support.servers.sites import Site
from tests.support.waiting import until

AT_ONCE = 50
SITES = 8
RUNS_A_SITE = 20  # So about three are open at any time, and each is closed again and again.
MARGINS = {"studio's KiB": 8192, "launcher's KiB": 1024, "Python's blocks": 2000}
KINDS = ("holds",) * 3 + ("tries",) * 3 + ("own", "not its own", "canceled", "timed out")


class Crowd:
    """Many runs at once, whose fetches are judged by a separate count of each site's holders."""

    def __init__(self, box, sites, private):
        self.box, self.sites, self.private = box, sites, private
        self.chance = random.Random(1)
        self.holders, self.changes = collections.Counter(), collections.Counter()
        self.judged, self.faults = collections.Counter(), set()

    async def run(self, count):
        numbers = iter(range(count))

        async def work():
            for number in numbers:
                site = self.sites[number // RUNS_A_SITE % len(self.sites)]
                await self.one(self.chance.choice(KINDS), site)

        await asyncio.gather(*(work() for _ in range(AT_ONCE)))

    async def one(self, kind, site):
        if kind == "tries":
            return await self.fetch(self.chance.choice(self.sites))
        if kind.endswith("own"):
            overlay = Overlay(allowed_domains=[self.private.host] * (kind == "own"))
            return self.judge(kind, await self._reaches(self.private, overlay), kind == "own")
        with self.holding(site):
            if kind == "holds":
                return await self.fetch(site)
            # It is ended as it starts, or with a download under way and a process detached.
            slow = f"setsid sleep 600 & curl -sp {site.url}mib/4 | (head -c 1; sleep 600)"
            wait = self.chance.expovariate(5)
            if kind == "timed out":
                result = await self.box.run(slow, timeout=wait + 0.001)
                return self.judge(kind, result.timed_out, True)
            flowing = asyncio.Event()
            task = asyncio.create_task(self.box.run(slow, on_output=lambda *_: flowing.set()))
            await (flowing.wait() if wait > 0.15 else asyncio.sleep(wait / 5))
            task.cancel()
            await asyncio.wait([task])
            return self.judge(kind, task.cancelled(), True)

    async def fetch(self, site):
        is_held, changes = self.holders[site.host] > 0, self.changes[site.host]
        reached = await self._reaches(site)
        if changes == self.changes[site.host]:  # Otherwise either answer is right.
            self.judge("open" if is_held else "closed", reached, is_held)

    def judge(self, what, found, expected):
        self.judged[what] += 1
        if found != expected:
            self.faults.add(what)

    @contextlib.contextmanager
    def holding(self, site):
        with self.box.open_domains([site.host]):
            self._count(site, 1)
            yield
        self._count(site, -1)

    def _count(self, site, change):
        self.changes[site.host] += 0 in (self.holders[site.host], self.holders[site.host] + change)
        self.holders[site.host] += change
        patterns = self.box._enforcer.gate.open_patterns()
        counts = collections.Counter(str(each) for label, each in patterns if label == OPENING)
        self.judge("counts", counts, +self.holders)

    async def _reaches(self, site, overlay=None):
        way = self.chance.choice(["", "-p", '-x "socks5h://${HTTP_PROXY#http://}"'])
        command = f'curl -sf {way} {site.url} > "$TMPDIR/$0"; cat "$TMPDIR/$0"; rm "$TMPDIR/$0"'
        result = await self.box.run(["sh", "-c", command, os.urandom(6).hex()], overlay=overlay)
        assert result.exit_code == 0, result
        return result.stdout == "hello"


@pytest.fixture
async def crowd(home, monkeypatch):
    monkeypatch.setenv("PATH", SYSTEM_PATH)
    put(home / "game/index.html")
    async with contextlib.AsyncExitStack() as stack:
        private, *sites = (stack.enter_context(Site()) for _ in range(SITES + 1))
        studio = await stack.enter_async_context(Studio(services=()))
        box = await studio.workspace(studio.open_game(home / "game")).sandboxes.main()
        made = Crowd(box, sites, private)
        made.launcher = box._enforcer._backend._process.pid
        yield made


def holdings(crowd, home):
    """Count each thing that could pile up."""
    for site in (*crowd.sites, crowd.private):
        site.requests.clear()
    gc.collect()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # glibc keeps what has been freed.
    gate = crowd.box._enforcer.gate
    places = (home / "game", home / "studio/cache", home / "studio/data/sandbox")
    # These are of asyncio's own pool, which has a fixed limit and never shrinks.
    pooled = sum(thread.name.startswith("asyncio_") for thread in threading.enumerate())
    return {
        "descriptors": len(os.listdir("/proc/self/fd")),
        "launcher's descriptors": len(os.listdir(f"/proc/{crowd.launcher}/fd")),
        "threads": len(os.listdir("/proc/self/task")) - pooled,
        "tasks": len(asyncio.all_tasks()),
        "processes": len(descendants(os.getpid())),
        "openings, tickets and connections": len(gate._openings)
        + len(gate._tickets)
        + len(gate._admitted),
        "connections": sum(len(site.open) for site in (*crowd.sites, crowd.private)),
        "files": sum(1 for place in places for _ in place.rglob("*")),
        "studio's KiB": _memory_of("self"),
        "launcher's KiB": _memory_of(crowd.launcher),
        "Python's blocks": sys.getallocatedblocks(),
    }


def _memory_of(pid):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


async def growth(crowd, home, before, seconds=30):
    """Find what has grown past its margin, once threads and connections have had time to end."""
    deadline = time.monotonic() + seconds
    while True:
        grown = {name: now - before[name] for name, now in holdings(crowd, home).items()}
        past = {name: more for name, more in grown.items() if more > MARGINS.get(name, 0)}
        if not past or time.monotonic() > deadline:
            return past
        await asyncio.sleep(0.5)


@pytest.mark.timeout(3600)
async def test_runs_keep_their_openings_and_give_everything_back(crowd, home, full, capsys):
    await crowd.box.run("true")  # The first run makes the sandbox's mount points.
    await until(lambda: not descendants(crowd.launcher) and len(asyncio.all_tasks()) == 1)
    before = holdings(crowd, home)
    await crowd.run(500 if full else AT_ONCE)
    # Only memory may stay higher after the warm-up.
    assert await growth(crowd, home, before | dict.fromkeys(MARGINS, sys.maxsize)) == {}
    before |= {name: now for name, now in holdings(crowd, home).items() if name in MARGINS}
    for count in [1000] * 5 if full else [AT_ONCE]:
        await crowd.run(count)
        assert (await growth(crowd, home, before), crowd.faults) == ({}, set())
        if full:
            with capsys.disabled():
                print({name: now - before[name] for name, now in holdings(crowd, home).items()})
    assert set(crowd.judged) == {"open", "closed", "counts", *KINDS} - {"holds", "tries"}
    await crowd.box.close()
    assert list(home.glob("studio/cache/sandbox/private/*")) == []
    assert crowd.launcher not in descendants(os.getpid())


async def test_each_check_can_fail(crowd, home, monkeypatch):
    await until(lambda: not descendants(crowd.launcher))
    before, site, stop = holdings(crowd, home), crowd.sites[0], threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(ProxyPolicy, "withdraw", lambda gate, _: gate._openings.clear())
        with crowd.holding(site):
            await crowd.one("holds", site)
            await crowd.fetch(site)
        assert crowd.faults == {"counts", "open"}
        patch.setattr(ProxyPolicy, "withdraw", lambda *_: None)
        await crowd.one("holds", site)
        await crowd.fetch(site)
        assert crowd.faults == {"counts", "open", "closed"}
    child = await crowd.box.spawn(f"curl -s {site.url}mib/40 | (echo; head -c 1; sleep 600)")
    await child.stdout.readexactly(2)
    threading.Thread(target=stop.wait, daemon=True).start()
    # One large piece, as small ones could fill the room that other tests have freed.
    kept = [b"x" * (64 << 20), [str(number) for number in range(10, 50_000)]]
    past = await growth(crowd, home, before, seconds=0)
    stop.set()
    del kept
    assert set(past) == set(before) - {"launcher's KiB"}  # It is measured as the studio's is.
