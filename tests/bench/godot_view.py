"""How a Godot game runs in the Play tab, beside the same game on a bare Xvfb.

    .venv/bin/python -m tests.bench.godot_view

Exits 1 if an aim is missed.
"""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtTest import QTest

from studio.base.config.settings import Settings, save_settings
from tests.bench.measuring import Table, medians
from tests.support.creator import open_window
from tests.support.qt import event_loop
from tests.support.samples.godot import GODOT_BIN, write_game
from tests.support.servers.model_server import ModelServer
from tests.support.turns import choice_for
from tests.support.waiting import until

ROUNDS, SECONDS, KEYS, KEY_AIM_MS = 2, 3, 20, 100
# Godot's default size, with no stretching, so that both sides draw the same pixels.
SIZE = "window/size/viewport_width=1152\nwindow/size/viewport_height=648\n"
GAME = """extends Node2D
var is_red := false
var began := 0
func _input(event):
	if event is InputEventKey and event.pressed:
		is_red = not is_red
func _process(_delta):
	queue_redraw()
	if Engine.get_frames_drawn() == 20:
		began = Time.get_ticks_msec()
	var seconds = (Time.get_ticks_msec() - began) / 1000.0
	if began and seconds > %d and OS.has_environment("BARE"):
		print("fps ", (Engine.get_frames_drawn() - 20) / seconds)
		get_tree().quit()
func _draw():
	for i in %d:
		var at = Vector2((i * 37 + Engine.get_frames_drawn()) %% 1100, i * 53 %% 600)
		draw_rect(Rect2(at, Vector2(48, 48)), Color.from_hsv(i / 50.0, 1, 1, 0.7))
	draw_rect(Rect2(0, 0, 60, 60), Color.RED if is_red else Color.BLUE)
"""


class Paints(QObject):
    """Notes when the view paints, and the colour of the game's corner."""

    def __init__(self, view):
        super().__init__(view)
        self.seen = []
        view.installEventFilter(self)

    def eventFilter(self, view, event):
        if event.type() == QEvent.Type.Paint:
            self.seen.append((time.perf_counter(), view._image.pixel(20, 20)))
        return False


async def bare(folder):
    command = ["xvfb-run", "-a", "-s", "-screen 0 1152x648x24", GODOT_BIN / "godot"]
    command += ["--path", folder, "--rendering-method", "gl_compatibility", "--position", "0,0"]
    command += ["--audio-driver", "Dummy", "--disable-vsync", "--max-fps", "60"]
    variables = os.environ | {"BARE": "1", "HOME": str(folder.parent)}
    run = partial(subprocess.run, command, env=variables, capture_output=True, text=True)
    return float((await asyncio.to_thread(run)).stdout.partition("fps ")[2].split()[0])


async def in_the_tab(view, paints):
    view.set_paused(False)
    await asyncio.sleep(0.5)
    before, began = len(paints.seen), time.perf_counter()
    await asyncio.sleep(SECONDS)
    view.set_paused(True)
    return (len(paints.seen) - before) / (time.perf_counter() - began)


async def key_delay(view, paints):
    await asyncio.sleep(random.uniform(0.05, 0.1))
    colour, began = paints.seen[-1][1], time.perf_counter()
    paints.seen.clear()
    QTest.keyClick(view, Qt.Key.Key_A)
    return (await until(lambda: [at for at, now in paints.seen if now != colour]))[0] - began


async def main(home):
    table, delays = Table(), {}
    for sprites in (100, 2000):
        folder = write_game(home / f"game-{sprites}", GAME % (SECONDS, sprites), SIZE)
        async with open_window() as creator:
            creator.window.open_folder(folder)
            await until(lambda: creator.pixel(20, 20) == "#0000ff", 120)
            view = creator.game_view
            paints = Paints(view)
            ours, theirs = partial(in_the_tab, view, paints), partial(bare, folder)
            rates = await medians(ROUNDS, ours=ours, theirs=theirs)
            work = f"Frames, {sprites} sprites"
            table.row(work, rates["ours"], "bare Xvfb", rates["theirs"], at_least=0.8, unit="fps")
            view.set_paused(False)
            await asyncio.sleep(0.5)
            delays[sprites] = [await key_delay(view, paints) * 1000 for _ in range(KEYS)]
    for sprites, each in delays.items():
        middle = statistics.median(each)
        print(f"A key, {sprites} sprites: {middle:.0f} ms, at worst {max(each):.0f} ms")
    print(f"Load average {os.getloadavg()[0]:.1f}")
    return not table.all_met or max(map(statistics.median, delays.values())) >= KEY_AIM_MS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as holder, ModelServer() as server:
        os.environ["STUDIO_HOME"] = f"{holder}/studio"
        os.environ["PATH"] = f"{GODOT_BIN}{os.pathsep}{os.environ['PATH']}"
        save_settings(Settings(models=(choice_for(server),)))
        with asyncio.Runner(loop_factory=event_loop) as runner:
            sys.exit(runner.run(main(Path(holder))))
