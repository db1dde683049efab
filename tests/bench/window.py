"""The window's start, memory, stalls and idle CPU, beside an empty Qt window and Chromium.

    .venv/bin/python -m tests.bench.window

Needs Linux, Xvfb, curl and `chromium`. Everything is seen from outside the programs, as
docs/figures.md describes. Exits 1 if an aim is missed.
"""

import asyncio
import compileall
import contextlib
import ctypes
import os
import platform
import re
import shutil
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from studio.base.config.settings import Settings, save_settings
from studio.base.records import events
from studio.base.records.conversation import Usage
from studio.core import Studio
from studio.games.library.create import create_at
from studio.games.library.starters import find_starter
from tests.bench.screen import SIZE, private_screen, wait_for
from tests.support.machine import SYSTEM_PATH, descendants, put
from tests.support.paths import CHECKOUT
from tests.support.servers.model_server import PIECE, ModelServer, Say
from tests.support.servers.sites import Site
from tests.support.turns import choice_for, run

ROUNDS, MORE_STARTS = 3, 22  # One start differs from the next by as much as the rivals do.
SETTLE_SECONDS, IDLE_SECONDS, REPLY_SECONDS, OPENING_SECONDS = 2, 2, 3, 5
MESSAGES, TURNS_A_SUMMARY = 10_000, 100
IN_THE_GAME, IN_THE_COMPOSER = (850, 200), (200, 715)
STUDIO = Path(sys.executable).with_name("studio")
CHROMIUM_FLAGS = [
    *("--no-first-run", "--disable-quic", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--password-store=basic"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *("--window-position=0,0", f"--window-size={SIZE[0]},{SIZE[1]}"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
EMPTY_QT = f"""
from PySide6.QtWidgets import QApplication, QPlainTextEdit
app, box = QApplication([]), QPlainTextEdit()
box.resize{SIZE}
box.show()
app.exec()
"""
# Added to the starter, for both: Ctrl+C copies its size and the number of frames it has drawn.
REPORTER = """<script>
let frames = 0;
const ask = requestAnimationFrame;
requestAnimationFrame = (draw) => ask((time) => (frames++, draw(time)));
addEventListener("keydown", (key) => key.code == "KeyC" && document.execCommand("copy"));
addEventListener("copy", (event) => {
  event.clipboardData.setData("text/plain", `${innerWidth} ${innerHeight} ${frames}`);
  event.preventDefault();
});
</script>"""
SECTION = """## Level {0}

The fox now **jumps higher** when you hold the key, and `levels.js` has a new island. Fireflies
drift towards the lantern, so that the last few are never *too* hard to find.

- The wind in level {0} is gentler, and shows as drifting leaves.
- A missed jump costs one heart, and puts you back on the last island.

| Setting | Was | Is |
| --- | --- | --- |
| `jump` | 11 | 1{0} |

"""
REPLY = "".join(map(SECTION.format, range(30)))


class Program:
    """A program in a new, empty home. All our descendants but the X server count as its own."""

    def __init__(self, screen, home, argv):
        self.screen, self._argv = screen, argv
        self.environment = {
            "HOME": str(home),
            "STUDIO_HOME": str(home / "studio"),
            "TMPDIR": str(home),
            "PATH": SYSTEM_PATH,
            "LANG": "C.UTF-8",
            "DISPLAY": screen.name,
            **{f"DBUS_{bus}_BUS_ADDRESS": "disabled:" for bus in ("SESSION", "SYSTEM")},
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "LIBGL_ALWAYS_SOFTWARE": "1",  # Xvfb has no GPU, even on a machine that has one.
        }

    def __enter__(self):
        self.screen.forget_window()
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self._began = time.perf_counter()
        self._process = subprocess.Popen(self._argv, env=self.environment, **quiet)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        while left := self._pids():
            for pid in left:
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)

    def until_typing(self):
        self.screen.take_window()
        when, text = self.screen.copied("x", "Control_L+a", every=0.02)
        assert set(text) == {"x"}, text
        return (when - self._began) * 1000

    def memory(self):
        total = 0
        for pid in self._pids():
            with contextlib.suppress(OSError):
                text = Path(f"/proc/{pid}/smaps_rollup").read_text()
                total += sum(map(int, re.findall(r"^Pss: +(\d+)", text, re.MULTILINE)))
        return total / 1024

    def idle_cpu(self):
        time.sleep(SETTLE_SECONDS)
        before = self._cpu_seconds()
        time.sleep(IDLE_SECONDS)
        used = (seconds - before.get(pid, 0) for pid, seconds in self._cpu_seconds().items())
        return 100 * sum(used) / IDLE_SECONDS

    def game(self):
        """Read the game's width, height and frames so far, once it takes keys."""
        return [int(number) for number in self.screen.copied()[1].split()]

    def play(self):
        """Play the game, and return the memory and the frames a second."""
        self.screen.press("Return")
        began, first = time.perf_counter(), self.game()[2]
        time.sleep(SETTLE_SECONDS)
        rate = (self.game()[2] - first) / (time.perf_counter() - began)
        assert rate > 1, "The game does not run."
        return self.memory(), rate

    def _cpu_seconds(self):
        found = {}
        for pid in self._pids():
            with contextlib.suppress(OSError):
                found[pid] = time.clock_gettime(~pid << 3 | 2)  # As clock_getcpuclockid makes it.
        return found

    def _pids(self):
        return descendants(os.getpid()).keys() - {self.screen.pid}


class Run:
    def __init__(self, root, screen, model, site, pages):
        self.root, self.screen, self.model, self.site, self.pages = root, screen, model, site, pages
        self.samples, self.game_size = defaultdict(list), None

    def note(self, who, **figures):
        for name, figure in figures.items():
            self.samples[who, name].append(figure)

    def start(self, who, page="blank.html", data="new"):
        home = Path(tempfile.mkdtemp(dir=self.root))
        if who == "studio":
            shutil.copytree(self.root / data, home / "studio")
            os.sync()
        browser = ["chromium", *CHROMIUM_FLAGS, f"--user-data-dir={home / 'chromium'}"]
        argv = {
            "studio": [STUDIO],
            "qt": [sys.executable, "-c", EMPTY_QT],
            "chromium": [*browser, f"--app={self.pages}/{page}"],
        }
        return Program(self.screen, home, argv[who])

    def only_start(self, who):
        with self.start(who) as program:
            self.note(who, start=program.until_typing())

    def at_home(self, who):
        with self.start(who, data="used") as program:
            self.note(who, start=program.until_typing(), idle=program.idle_cpu())
            self.note(who, home=program.memory())
            if who == "qt":
                end = time.time() + 1
                self.note(who, stall=1000 * self.screen.longest_gap(lambda: time.time() > end))
            if who == "studio":
                self.in_a_game(program)

    def in_a_game(self, program):
        self.game_size = self.open_starter(program)[:2]
        memory, rate = program.play()
        self.note("studio", playing=memory, rate=rate)
        self.note("studio", stall=1000 * self.stall(program))
        self.screen.press("Control_L+w")
        self.note("studio", back=program.idle_cpu(), after=program.memory())

    def opening(self):
        """Time the stalls as a first game opens, and as a second starts with WebEngine loaded."""

        def stall_opening(name):
            argv, end = [STUDIO, "open", self.root / "pages" / name], time.time() + OPENING_SECONDS
            with subprocess.Popen(argv, env=program.environment):
                longest = self.screen.longest_gap(lambda: time.time() > end)
            assert self.screen.copied("Control_L+a")[1] == name, f"{name} was slow to open."
            return 1000 * longest

        with self.start("studio", data="used") as program:
            program.until_typing()
            time.sleep(SETTLE_SECONDS)
            self.note("studio", first_game=stall_opening("other"))
            self.open_starter(program)
            self.screen.click(*IN_THE_COMPOSER)
            self.open(program, "other")
            self.note("studio", opening=stall_opening("starter"))

    def chromium_playing(self):
        with self.start("chromium", "starter/index.html") as program:
            self.screen.take_window()
            inner = program.game()
            self.screen.resize(*(SIZE[n] + self.game_size[n] - inner[n] for n in (0, 1)))
            wait_for(lambda: program.game()[:2] == self.game_size, "the same size")
            memory, rate = program.play()
            self.note("chromium", playing=memory, rate=rate)

    def open(self, program, name):
        """Hand a folder to the open window by a second start, and wait to see its draft."""
        subprocess.run([STUDIO, "open", self.root / "pages" / name], env=program.environment)
        wait_for(lambda: self.screen.copied("Control_L+a")[1] == name, f"{name} to open")

    def open_starter(self, program):
        def has_keys():
            self.screen.click(*IN_THE_GAME)
            return self.screen.copied("Control_L+a")[1][:1].isdigit()

        self.open(program, "starter")
        wait_for(has_keys, "the game")
        return program.game()

    def stall(self, program):
        """Time the longest stall in a turn, while another game's agent downloads."""
        address = f"{self.site.url}mib/100000"
        self.model.steps[:] = [
            run(f"curl -sS --limit-rate 100M -o /dev/null {address}"),
            Say(REPLY, pace=REPLY_SECONDS * PIECE / len(REPLY)),
        ]
        self.open(program, "other")
        self.screen.press("Return")
        deadline = time.monotonic() + 30
        first = self.screen.longest_gap(lambda: self.site.open or time.monotonic() > deadline)
        assert self.site.open, "The download did not begin."
        self.note("studio", first=1000 * first)
        self.open_starter(program)
        self.screen.click(*IN_THE_COMPOSER)
        wait_for(lambda: self.screen.copied("Control_L+a")[1] == "starter", "the composer")
        time.sleep(0.5)
        path = Path(program.environment["STUDIO_HOME"], "data/chats.db")
        with contextlib.closing(sqlite3.connect(path)) as chats:
            newest = "SELECT type, body FROM events ORDER BY rowid DESC LIMIT 1"
            before = chats.execute(newest).fetchone()

            def has_ended():
                last = chats.execute(newest).fetchone()
                return last != before and last[0] == "turn_finished"

            self.screen.press("Return")
            longest = self.screen.longest_gap(has_ended)
            assert b'"completed"' in chats.execute(newest).fetchone()[1]
            assert not self.model.steps, "The reply was not asked for."
            assert self.site.open, "The download ended too soon."
            before = chats.execute(newest).fetchone()
            for connection in list(self.site.open):
                connection.shutdown(2)
            wait_for(has_ended, "the other game's turn")
        return longest


async def prepare(root, model, site):
    """Write the data of a creator who has only connected a model, and of one with a long chat."""
    put(root / "pages/blank.html", "<!doctype html><textarea autofocus></textarea>")
    page = create_at(root / "pages/starter", find_starter("platformer")) / "index.html"
    page.write_text(page.read_text().replace("<head>", f"<head>{REPORTER}"))
    (root / "pages/other").mkdir()
    for name in ("new", "used"):
        os.environ["STUDIO_HOME"] = str(root / name)
        save_settings(Settings(models=(choice_for(model),)))
    async with Studio(services=()) as studio:
        store = studio.store
        for name in ("other", "starter"):
            chat = studio.chats.latest(game := studio.open_game(root / "pages" / name))
            studio.library.permits(game).give("site", site.host)
            store.keep_draft(chat.id, name)
        with store.database.transaction():
            for turn in range(MESSAGES // 2):
                add = partial(store.append, chat.id, str(turn))
                first = add(events.TurnStarted(choice_for(model))).seq
                add(events.UserMessage(f"Add level {turn}."))
                if turn % TURNS_A_SUMMARY == 0:
                    add(events.Compacted("The creator wants more levels.", first))
                add(events.AssistantMessage(SECTION.format(turn), usage=Usage(900, 30)))
                add(events.TurnFinished("completed"))


def report(samples):
    def shown(who, name, unit, digits=0):
        if not (found := samples.get((who, name))):
            return ""
        middle, least, most = (f"{f(found):.{digits}f}" for f in (statistics.median, min, max))
        return f"{middle} {unit} ({least}–{most})"

    rows = [
        ("Start to a composer that takes typing", "start", "ms", 0, 1.0, None),
        ("Memory at Home", "home", "MiB", 0, 0.3, None),
        ("Memory with a starter playing", "playing", "MiB", 0, 1.1, None),
        ("Longest stall: a reply, 10,000 messages, a download", "stall", "ms", 0, None, 50),
        ("Longest stall: the first Send, which loads a client", "first", "ms", 0, None, None),
        ("Longest stall: opening a first game, with no page", "first_game", "ms", 0, None, 50),
        ("Longest stall: opening the starter and its long chat", "opening", "ms", 0, None, 50),
        ("CPU when idle at Home", "idle", "%", 2, None, 1),
        ("The same, back from a game", "back", "%", 2, None, 1),
        ("Memory at Home, back from a game", "after", "MiB", 0, None, None),
        ("The starter's frames", "rate", "a second", 0, None, None),
    ]
    print("| Work | Studio | Empty Qt window | Chromium | Aim |\n| --- | --- | --- | --- | --- |")
    all_met = True
    for work, name, unit, digits, times, under in rows:
        ours, aim, met = statistics.median(samples["studio", name]), "", True
        if times:
            ratio = ours / statistics.median(samples["chromium", name])
            aim, met = f"at most {times}× Chromium: {ratio:.2f}×", ratio <= times
        elif under:
            aim, met = f"under {under} {unit}", ours < under
        cells = [shown(who, name, unit, digits) for who in ("studio", "qt", "chromium")]
        print(f"| {' | '.join([work, *cells, aim])}{'' if met else ', MISSED'} |")
        all_met &= met
    return all_met


class Pages(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def set_up():
    os.environ["PATH"] = SYSTEM_PATH
    if missing := [name for name in ("chromium", "Xvfb", "curl") if not shutil.which(name)]:
        sys.exit(f"This needs {', '.join(missing)}. On Debian: apt install chromium xvfb curl")
    compileall.compile_dir(CHECKOUT / "studio", quiet=1)
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER: orphans are counted too.
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        screen, model, site = map(stack.enter_context, (private_screen(), ModelServer(), Site()))
        pages = ThreadingHTTPServer(("127.0.0.1", 0), partial(Pages, directory=root / "pages"))
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        os.environ["HOME"] = str(put(root / "home/.keep", "").parent)
        asyncio.run(prepare(root, model, site))
        yield Run(root, screen, model, site, f"http://127.0.0.1:{pages.server_port}")


def main():
    names, load = ["studio", "qt", "chromium"], os.getloadavg()[0]
    with set_up() as bench:
        for number in range(1 + MORE_STARTS + ROUNDS):
            is_whole = number > MORE_STARTS
            for who in names[number % 3 :] + names[: number % 3]:
                is_enough = who == "qt" and (who, "home") in bench.samples  # It hardly varies.
                (bench.at_home if is_whole and not is_enough else bench.only_start)(who)
            if is_whole:
                bench.chromium_playing()
                bench.opening()
            if number == 0:  # It only brings the programs' files into memory.
                bench.samples.clear()
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"Load {load:.1f} at the start. The game is {bench.game_size[0]}×{bench.game_size[1]}.\n")
    return 0 if report(bench.samples) else 1


if __name__ == "__main__":
    sys.exit(main())
