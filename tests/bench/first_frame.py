"""From the result of `use_starter` to the game's first frame on the screen, beside a bare web view.

    .venv/bin/python -m tests.bench.first_frame

Needs Linux and Xvfb. The real window is driven and watched from outside, as docs/figures.md
describes. Exits 1 if a game takes a second or more.
"""

import compileall
import contextlib
import ctypes
import os
import platform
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

from studio.base.config.settings import Settings, save_settings
from studio.games.library.create import create_at
from studio.games.library.starters import find_starter
from tests.bench.screen import private_screen, wait_for
from tests.bench.window import STUDIO, Pages, Program
from tests.support.paths import CHECKOUT
from tests.support.servers.model_server import Call, ModelServer, Say
from tests.support.turns import choice_for

AIM_MS, ROUNDS, THINKING_SECONDS, SETTLE_SECONDS = 1000, 5, 2, 1
MANY_COLOURS = 30  # More than a notice or a blank page has on these lines.
OTHERS = ("top-down", "puzzle", "tower-defence", "story", "bare")
LINES = [(x, 150, 570) for x in (520, 640, 1080, 1180)]  # Down the stage: x, y and height.
STOP = (360, 750)
FIRST, AT_ONCE, LATER = "first", "at once", "later"
# It has the studio's flags for Chromium and Qt, but for the proxy, and loads a page at each F5.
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
QShortcut("F6", window, lambda: views.pop().deleteLater())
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
    program.screen.press("g", "a", "m", "e", "Return")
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
def studio(screen, root, model):
    home = Path(tempfile.mkdtemp(dir=root))
    os.environ["STUDIO_HOME"] = str(home / "studio")
    save_settings(Settings(models=(choice_for(model),)))
    with Program(screen, home, [STUDIO]) as program:
        program.until_typing()
        time.sleep(1)
        yield partial(new_game, program, model)


def peer(screen, root, address):
    """Time a first page, which loads WebEngine, and then a second in a new view."""
    with Program(screen, Path(tempfile.mkdtemp(dir=root)), [sys.executable, "-c", PEER, address]):
        screen.take_window()
        for name in (FIRST, LATER):
            time.sleep(1)
            screen.press("F5")
            yield name, until_drawn(screen)
            screen.press("F6")


def measure(screen, root, model, address):
    ours, theirs = defaultdict(list), defaultdict(list)
    for number in range(ROUNDS + 1):
        with studio(screen, root, model) as play:
            ours[FIRST].append(play("platformer", THINKING_SECONDS))
            ours[LATER].append(play("platformer", THINKING_SECONDS))
            if number == ROUNDS:
                ours |= {name: [play(name, THINKING_SECONDS)] for name in OTHERS}
        with studio(screen, root, model) as play:
            ours[AT_ONCE].append(play("platformer", 0))
        for name, took in peer(screen, root, address):
            theirs[name].append(took)
        if number == 0:  # It only brings the programs' files into memory.
            ours.clear()
            theirs.clear()
    return ours, theirs


def report(ours, theirs):
    def shown(times):
        return f"{statistics.median(times):.0f} ms ({min(times):.0f}–{max(times):.0f})"

    rows = [
        ("The first game since the start", ours[FIRST], theirs[FIRST]),
        ("The same, with a model that answers at once", ours[AT_ONCE], theirs[FIRST]),
        ("A later game", ours[LATER], theirs[LATER]),
        ("A later game, each other starter once", [ours[name][0] for name in OTHERS], None),
    ]
    print("| Work | Studio | Bare web view | Aim |\n| --- | --- | --- | --- |")
    met = [statistics.median(times) < AIM_MS for _, times, _ in rows]
    for (work, times, beside), is_met in zip(rows, met, strict=True):
        aim = f"under {AIM_MS:,} ms{'' if is_met else ', MISSED'}"
        print(f"| {work} | {shown(times)} | {shown(beside) if beside else ''} | {aim} |")
    return all(met)


def main():
    compileall.compile_dir(CHECKOUT / "studio", quiet=1)
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER: orphans are ended too.
    load = os.getloadavg()[0]
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        screen, model = map(stack.enter_context, (private_screen(), ModelServer()))
        game = create_at(root / "starter", find_starter("platformer"))
        pages = ThreadingHTTPServer(("127.0.0.1", 0), partial(Pages, directory=game))
        threading.Thread(target=pages.serve_forever, daemon=True).start()
        samples = measure(screen, root, model, f"http://127.0.0.1:{pages.server_port}/")
    print(f"{platform.platform()}, {os.cpu_count()} cores, load {load:.1f} at the start\n")
    return 0 if report(*samples) else 1


if __name__ == "__main__":
    sys.exit(main())
