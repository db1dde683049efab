"""From the result of `use_starter` to the game's first frame on the screen, beside a bare web view.

    .venv/bin/python -m tests.bench.first_frame
    .venv/bin/python -m tests.bench.first_frame godot three   # Only these.

Needs Linux, Xvfb, the tests' Godot, and a registry for the art library.
The real window is driven and watched from outside, as docs/figures.md
describes. Exits 1 if a game takes a second or more.
"""

import asyncio
import compileall
import contextlib
import ctypes
import os
import platform
import shutil
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path

from studio.art.install import install_library
from studio.art.packs import packs_folder
from studio.base.config.settings import Settings, save_settings
from studio.games.library.create import create_at
from studio.games.library.starters import find_starter, starters
from tests.bench.screen import private_screen, wait_for
from tests.bench.window import STUDIO, Pages, Program
from tests.support.paths import CHECKOUT
from tests.support.samples.godot import GODOT_BIN
from tests.support.servers.model_server import Call, ModelServer, Say
from tests.support.turns import choice_for

AIM_MS, ROUNDS, THINKING_SECONDS, SETTLE_SECONDS = 1000, 3, 2, 1
MANY_COLOURS = 30  # More than a notice or a blank page has on these lines.
LINES = [(x, 150, 570) for x in (520, 640, 855, 1080, 1180)]  # Down the stage: x, y and height.
STOP = (360, 750)
FIRST, LATER, AT_ONCE, PEER_NAME = COLUMNS = "first", "later", "at once", "peer"
# It has the studio's flags for Chromium and Qt, but for the proxy, and loads a page at F5.
PEER = """
import os, sys
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QApplication, QWidget
from studio.runtimes.web.preview.qt import environment
environment.chromium_flags = lambda port: []
environment.prepare()
app, window, views = QApplication(["peer"]), QWidget(), []
def load():
    from PySide6.QtWebEngineWidgets import QWebEngineView
    views.append(view := QWebEngineView(window))
    view.setGeometry(470, 100, 790, 640)
    view.load(sys.argv[1])
    view.show()
QShortcut("F5", window, load)
window.resize(1280, 800)
window.show()
app.exec()
"""


def until_drawn(screen):
    """Time, in ms, how long the screen takes to look as it does once the game has settled."""

    def has_colours():
        looks.append((b"".join(screen.pixels(*line) for line in LINES), time.perf_counter()))
        return len(set(memoryview(looks[-1][0]).cast("I"))) > MANY_COLOURS

    def is_like_the_last(look):  # A game moves, so four pixels in five must be near.
        apart = [abs(a - b) for a, b in zip(look, looks[-1][0], strict=True)]
        near = sum(max(apart[at : at + 3]) <= 12 for at in range(0, len(apart), 4))
        return near >= 0.8 * len(apart) / 4

    began, looks = time.perf_counter(), []
    wait_for(has_colours, "the game", every=0.01)
    assert len(looks) > 1, "The stage was not empty."
    first, end = len(looks) - 1, time.perf_counter() + SETTLE_SECONDS
    wait_for(lambda: has_colours() and time.perf_counter() > end, "the game to stay", every=0.01)
    return 1000 * (next(when for look, when in looks[first:] if is_like_the_last(look)) - began)


def new_game(program, model, starter, thinking):
    """Send an idea from Home, and time the starter that the model then lays out."""
    called, ended = threading.Event(), threading.Event()
    model.steps[:] = [
        Say("I begin with a starter.", [Call("use_starter", {"name": starter})], hold=called),
        Say("Now I make it yours.", hold=ended),
    ]
    model.holding.clear()
    program.screen.press(*(starter if starter == "godot" else "game"), "Return")
    assert model.holding.wait(30), "The model was not asked."
    time.sleep(thinking)
    path = Path(program.environment["STUDIO_HOME"], "data/chats.db")
    with contextlib.closing(sqlite3.connect(path)) as chats:

        def count(kind):
            return chats.execute("SELECT count(*) FROM events WHERE type = ?", [kind]).fetchone()

        results, turns = count("tool_result"), count("turn_finished")
        called.set()
        wait_for(lambda: count("tool_result") != results, "the result", every=0.005)
        took = until_drawn(program.screen)
        program.screen.click(*STOP)  # Which spares a play-test.
        wait_for(lambda: count("turn_finished") != turns, "the end of the turn")
    ended.set()
    program.screen.press("Control_L+w")
    time.sleep(1)
    return took


@contextlib.contextmanager
def studio(screen, root, model, library):
    """Start the window in a new home, which has the art library as an installer does."""
    home = Path(tempfile.mkdtemp(dir=root))
    os.environ["STUDIO_HOME"] = str(home / "studio")
    save_settings(Settings(models=(choice_for(model),)))
    shutil.copytree(library, packs_folder(), dirs_exist_ok=True)
    program = Program(screen, home, [STUDIO])
    program.environment["PATH"] += f":{GODOT_BIN}"
    with program:
        program.until_typing()
        time.sleep(1)
        yield partial(new_game, program, model)


def peer(screen, root, starter):
    """Time a first page in a bare view, which loads WebEngine."""
    home = Path(tempfile.mkdtemp(dir=root))
    game = create_at(home / "starter", find_starter(starter))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Pages, directory=game)) as pages:
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        argv = [sys.executable, "-c", PEER, f"http://127.0.0.1:{pages.server_port}/"]
        with Program(screen, home, argv):
            screen.take_window()
            time.sleep(1)
            screen.press("F5")
            took = until_drawn(screen)
        pages.shutdown()
    return took


def measure(screen, root, start, starter):
    times = defaultdict(list)
    for _ in range(ROUNDS):
        with start() as play:
            times[FIRST].append(play(starter.name, THINKING_SECONDS))
            times[LATER].append(play(starter.name, THINKING_SECONDS))
        with start() as play:
            times[AT_ONCE].append(play(starter.name, 0))
        if starter.runtime == "web":
            times[PEER_NAME].append(peer(screen, root, starter.name))
    return times


def report(name, times):
    def shown(each):
        return f"{statistics.median(each):,.0f} ms ({min(each):,.0f}–{max(each):,.0f})"

    # Godot starts while the model thinks, which takes a real one seconds.
    aimed = (FIRST, LATER) if name == "godot" else (FIRST, LATER, AT_ONCE)
    is_met = all(statistics.median(times[each]) < AIM_MS for each in aimed)
    cells = " | ".join(shown(times[each]) if times[each] else "" for each in COLUMNS)
    print(f"| `{name}`{'' if is_met else ', MISSED'} | {cells} |", flush=True)
    return is_met


def main():
    compileall.compile_dir(CHECKOUT / "studio", quiet=1)
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER: orphans are ended too.
    chosen = list(map(find_starter, sys.argv[1:])) or starters()
    print(f"{platform.platform()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print("| Starter | First game | Later game | Instant model | Bare web view |")
    print("| --- | --- | --- | --- | --- |")
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        os.environ["STUDIO_HOME"] = str(root / "library")
        asyncio.run(install_library(lambda *_: None))
        screen, model = map(stack.enter_context, (private_screen(), ModelServer()))
        start = partial(studio, screen, root, model, packs_folder())
        with start() as play:  # It only brings the programs' files into memory.
            play(chosen[0].name, THINKING_SECONDS)
        met = [report(each.name, measure(screen, root, start, each)) for each in chosen]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
