"""How long a 10,000-line file takes to open, and the longest stall while typing in it.

    xvfb-run .venv/bin/python -m tests.bench.editor

The peer is a bare QPlainTextEdit with a QSyntaxHighlighter that asks Pygments for each line. Times
are by the clock, and net of the window thread's waits for a free core, which needs Linux. Exits 1
if an aim is missed by the clock.
"""

import asyncio
import gc
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import qasync
from PySide6.QtCore import Qt
from PySide6.QtGui import QSyntaxHighlighter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from studio.base.config.settings import Settings, save_settings
from studio.ui.shell.start import _COLLECT_AFTER, _SWITCH_SECONDS
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.paths import CHECKOUT
from tests.support.servers.model_server import ModelServer
from tests.support.turns import choice_for
from tests.support.waiting import until

LINES, ROUNDS, OPEN_AIM_MS, STALL_AIM_MS = 10_000, 5, 200, 50
TYPED, KEY_SECONDS = 'const fox = "quick"; /* jumps\r', 0.08


def source():
    kit = sorted(CHECKOUT.glob("resources/starters/common/kit/*.js"))
    lines = "".join(each.read_text() for each in kit).splitlines(keepends=True)
    return "".join((lines * (LINES // len(lines) + 1))[:LINES])


def now():
    waited = int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9
    return time.perf_counter(), time.perf_counter() - waited


def since(start):
    return tuple((after - before) * 1000 for before, after in zip(start, now(), strict=True))


async def longest_stall(editor):
    """Type at the cursor and wait for the colours, and return the longest turn of the loop."""
    turns = []

    async def watch():
        while True:
            start = now()
            await asyncio.sleep(0.001)
            turns.append(since(start))

    watching = asyncio.ensure_future(watch())
    for key in TYPED:
        await asyncio.sleep(KEY_SECONDS)
        QTest.keyClicks(editor, key)
    await asyncio.sleep(3)
    watching.cancel()
    return tuple(map(max, zip(*turns, strict=True)))


async def ours(home, text):
    for number in range(ROUNDS):
        put(home / f"game/big{number}.js", text)
    opens = []
    async with open_window() as creator:
        gc.freeze()  # As the real start does.
        gc.set_threshold(*_COLLECT_AFTER)
        sys.setswitchinterval(_SWITCH_SECONDS)
        creator.window.open_folder(home / "game")
        await creator.sees("Nothing to play yet")
        await creator.open_tab("Files")
        field, tree = await creator.find("Find a file"), await creator.find("The game’s files")
        await until(tree.topLevelItemCount)
        tab = tree.parent().parent()
        for number in range(ROUNDS):
            QTest.keyClicks(field, f"big{number}")
            await asyncio.sleep(0.5)
            start = now()
            QTest.keyClick(field, Qt.Key.Key_Return)
            while tab.page.editor.blockCount() < LINES:
                await asyncio.sleep(0.001)
            tab.page.repaint()
            opens.append(since(start))
        stalls = []
        for line in (LINES - 10, 10):
            tab.page.editor.go_to(line)
            stalls.append(await longest_stall(tab.page.editor))
    return opens, tuple(map(max, zip(*stalls, strict=True)))


async def peer(text):
    from pygments.lexers import get_lexer_by_name

    lexer, opens = get_lexer_by_name("javascript"), []

    class EachLine(QSyntaxHighlighter):
        def highlightBlock(self, line):
            for start, _, value in lexer.get_tokens_unprocessed(line):
                self.setFormat(start, len(value), Qt.GlobalColor.darkGreen)

    for _ in range(2):
        start, box = now(), QPlainTextEdit()
        EachLine(box.document())
        await asyncio.sleep(0.001)
        box.setPlainText(text)
        box.show()
        await asyncio.sleep(0.001)
        opens.append(since(start))
    return opens, await longest_stall(box)


async def main(home):
    text = source()
    with ModelServer() as server:
        save_settings(Settings(models=(choice_for(server),)))
        results = {"Files tab": await ours(home, text), "Peer": await peer(text)}
    print(f"{LINES:,} lines, {len(text) >> 10} KB; load average {os.getloadavg()[0]:.1f}")
    for name, (opens, (stall, stall_net)) in results.items():
        wall, net = map(statistics.median, zip(*opens, strict=True))
        print(
            f"{name}: opens in {wall:.0f} ms (net {net:.0f}; the first {opens[0][0]:.0f}),", end=" "
        )
        print(f"longest stall {stall:.0f} ms (net {stall_net:.0f})")
    opens, (stall, _) = results["Files tab"]
    return statistics.median(wall for wall, _ in opens) > OPEN_AIM_MS or stall > STALL_AIM_MS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STUDIO_HOME"] = f"{folder}/studio"
        app = QApplication([])
        app.setQuitOnLastWindowClosed(False)
        with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner:
            sys.exit(runner.run(main(Path(folder))))
