"""Plays games in the creator's view with and without the recorder, in turn.

.venv/bin/python -m tests.bench.recording
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.measuring import Table

ROUNDS, SECONDS = 5, 3

# It leans on all that the recorder stands in front of.
BUSY = """<body style="margin:0"><canvas id=c width=800 height=600></canvas><script>
const pen = c.getContext('2d'), sparks = Array.from({length: 1000}, () => [400, 300]);
let aim = [0, 0];
onpointermove = onmousemove = (event) => aim = [event.clientX, event.clientY];
setInterval(() => aim[0]++, 10);
requestAnimationFrame(function frame() {
  pen.clearRect(0, 0, 800, 600);
  for (const spark of sparks) {
    for (const axis of [0, 1]) spark[axis] += (aim[axis] - spark[axis]) / 99 + Math.random() - 0.5;
    pen.fillRect(spark[0], spark[1], 2 + performance.now() % 2, 2);
  }
  requestAnimationFrame(frame);
});
</script>"""
COUNT_FRAMES = """(window.stamps = [], requestAnimationFrame(function count(now) {
  stamps.push(now), requestAnimationFrame(count);
}))"""


async def play(stage, files):
    """Return the frame rate, the page's and the studio's time a frame, and the log's size."""
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    from studio.runtimes.web.driver.process_usage import usage_of

    game = await stage.open(files)
    game.view.resize(800, 600)
    await asyncio.sleep(1)
    await game.evaluate(COUNT_FRAMES)
    target, page = game.view.input_target(), game.page.renderProcessPid()
    began = (usage_of(page).seconds, time.process_time(), time.monotonic())
    step = 0
    while time.monotonic() - began[2] < SECONDS:
        QTest.mouseMove(target, QPoint(100 + (step := step + 1) * 3 % 600, 100 + step * 7 % 400))
        if step % 6 == 0:
            key = (Qt.Key.Key_Space, Qt.Key.Key_Right)[step // 12 % 2]
            (QTest.keyRelease if step % 12 else QTest.keyPress)(target, key)
        await asyncio.sleep(1 / 60)
    used = (usage_of(page).seconds - began[0], time.process_time() - began[1])
    stamps = await game.evaluate("stamps")
    size = len((await game.view.last_moments())[0].play)
    await game.close()
    rate = 1000 * (len(stamps) - 1) / (stamps[-1] - stamps[0])
    return rate, used[0] / len(stamps), used[1] / len(stamps), size


async def measure(folder):
    from studio.games.library.starters import find_starter
    from studio.runtimes.web.preview.qt.live import scripts
    from tests.runtimes.web.preview.stage import Stage

    starter = find_starter("platformer").files()
    games = {
        "Platformer": {name: source.read_text("utf-8") for name, source in starter.items()},
        "1,000 sparks": {"index.html": BUSY},
    }
    table, recorder, sizes = Table(), scripts._RECORDER, []
    for name, files in games.items():
        runs = {recorder: [], (): []}
        for number in range(ROUNDS):
            for parts in list(runs)[:: 1 if number % 2 else -1]:
                scripts._RECORDER = parts
                runs[parts].append(await play(Stage(folder), files))
        ours, plain = ([*map(statistics.median, zip(*run, strict=True))] for run in runs.values())
        table.row(f"{name}: frames", ours[0], "no recorder", plain[0], at_least=0.98, unit="fps")
        table.row(f"{name}: the page’s time a frame", ours[1], "no recorder", plain[1], at_most=1.3)
        table.row(f"{name}: the studio’s", ours[2], "no recorder", plain[2], at_most=1.3)
        sizes.append(f"{name}: {ours[3] * 60 / SECONDS / 1024:.0f} KiB a minute")
    print("", *sizes, sep="\n")
    return table.all_met


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from studio.runtimes.web.preview.qt.environment import prepare

    prepare()
    import qasync
    from PySide6.QtWidgets import QApplication

    app = QApplication(["bench"])
    app.setQuitOnLastWindowClosed(False)
    with tempfile.TemporaryDirectory() as folder, qasync.QEventLoop(app) as loop:
        return loop.run_until_complete(measure(Path(folder)))


if __name__ == "__main__":
    sys.exit(not main())
