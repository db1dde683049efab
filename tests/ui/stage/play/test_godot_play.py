"""A Godot game in the Play tab, played by clicks and keys with the real Godot."""

import array
import asyncio
import contextlib
import json
import re
import shutil
import statistics
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QSlider, QWidget

from studio.base.records.checks import CheckResult
from studio.runtimes.godot import editor
from studio.runtimes.godot.qt import godot_game_view
from studio.sandbox.host.locations import copies_folder, locations
from studio.ui.views import godot as godot_views
from tests.support.creator import open_window
from tests.support.machine import STUDIO, put
from tests.support.playtests import show_playtest
from tests.support.samples.godot import use_godot, write_game
from tests.support.waiting import until

GREEN, RED, BLUE, WHITE = "#00ff00", "#ff0000", "#0000ff", "#ffffff"
TWEAKS = {"version": 1, "tweaks": {"blue": {"value": 0, "min": 0, "max": 1, "label": "Blue"}}}
GAME = """class_name Game extends Node2D
var frames := 0
var looked := 0.0
func _ready():
	paint(Color.WHITE if FileAccess.file_exists("user://save") else Color.GREEN)
	print("Saved: ", FileAccess.file_exists("user://save"))
	print("Hello from ", OS.get_environment("DISPLAY"))
func paint(colour):
	RenderingServer.set_default_clear_color(colour)
func _process(_delta):
	frames += 1
	queue_redraw()
func _draw():
	draw_rect(Rect2(0, 290, 10, 10), Color8(frames % 256, frames / 256, 0))
func _notification(what):
	if what == NOTIFICATION_WM_CLOSE_REQUEST:
		FileAccess.open("user://save", FileAccess.WRITE)
func playpen_tweaks(values):
	paint(Color(0, 0, values.blue))
func playpen_scenes():
	return {"lava": paint.bind(Color.RED)}
func _input(event):
	if event is InputEventMouseButton and event.pressed:
		print("Click at ", Vector2i((get_global_mouse_position() / 10).round()))
	if event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		looked += event.relative.x
		print("Looked ", int(looked))
	if event is InputEventKey and event.pressed:
		call("on_" + OS.get_keycode_string(event.keycode).to_lower())
func on_right():
	paint(Color.RED)
func on_e():
	[][frames]
func on_c():
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
func on_escape():
	pass
func on_q():
	get_tree().quit()
func on_k():
	OS.kill(OS.get_process_id())
func on_t():
	FileAccess.open(OS.get_environment("PLAYPEN_FRAMEBUFFER") + "/Xvfb_screen0", FileAccess.WRITE)
func on_h():
	while true:
		frames += 1
		print(frames)
func on_s():
	var sound := AudioStreamWAV.new()
	sound.data = PackedByteArray(range(4410).map(func(at): return 64 if at % 98 < 49 else 192))
	sound.loop_mode = AudioStreamWAV.LOOP_FORWARD
	sound.loop_end = 4410
	var player := AudioStreamPlayer.new()
	player.stream = sound
	add_child(player)
	player.play()
"""
WATCHED = """const TITLE = "Right paints it red"
func run(play):
	await play.click([0.5, 0.5])
	await play.press("ArrowRight", 30)
	play.node(".").paint(Color.BLUE)
	play.expect(false, "the gate opens")
"""


@pytest.fixture
def folder(home, monkeypatch):
    use_godot(monkeypatch)
    return write_game(home / "game", GAME, files={"tweaks.json": json.dumps(TWEAKS)})


@contextlib.asynccontextmanager
async def playing(folder):
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await shows(creator, GREEN)
        yield creator
    assert not processes()
    assert not list(Path(copies_folder()).glob("screen-*"))


async def shows(creator, colour):
    await until(lambda: creator.pixel(20, 20) == colour, 90)


def processes():
    """List the processes of this test's games: each has its screen or its copy as an argument."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [file] * (copies_folder().encode() in file.read_bytes())
    return found


def press(creator, key, modifier=Qt.KeyboardModifier.NoModifier):
    creator.game_view.setFocus()
    QTest.keyClick(creator.game_view, key, modifier)


def printed(creator):
    lines = []
    creator.game_view.logged.connect(lambda _, text, *rest: lines.append(text))
    return lines


async def settled(read):
    """Wait until a value stays the same for half a second, and return it."""
    async with asyncio.timeout(20):
        while True:
            before = read()
            await asyncio.sleep(0.5)
            if read() == before:
                return before


async def watch_a_check(creator):
    def colour():
        views = creator.visible("The check")
        return views and views[0].grab().toImage().pixelColor(views[0].width() // 2, 20).name()

    show_playtest(creator, CheckResult("it", "It turns red", True))
    await creator.click("Passed: It turns red")
    await until(lambda: colour() == RED, 60)
    await creator.sees("Right paints it red")
    assert (await creator.find("Keys held")).text() == "→"
    await creator.click("20×")  # In real time it would outlast the wait for its verdict.
    await creator.sees("Not true: the gate opens")
    assert colour() == BLUE  # Its very last frame.
    await creator.click("Back to my game")


async def test_a_godot_game_is_played_heard_paused_tweaked_saved_and_its_check_watched(
    qtbot, server, folder, home, monkeypatch
):
    monkeypatch.setattr(godot_game_view, "_CLOSING_SECONDS", 60)  # For a busy machine.
    put(folder / "checks/it.check.gd", WATCHED)
    heard = home / "heard.raw"
    device = f'pcm.default {{ type file slave.pcm {{ type null }} file "{heard}" format raw }}'
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(put(home / "alsa.conf", device)))
    async with playing(folder) as creator:
        view, lines = creator.game_view, printed(creator)
        assert not creator.visible("That was a bug") + creator.visible("Screen size")
        place = view.area.topLeft() + QPoint(view.area.width() // 4, view.area.height() // 2)
        QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=place)
        await until(lambda: "Click at (10, 15)" in lines)
        press(creator, Qt.Key.Key_Right)
        await shows(creator, RED)
        assert creator.window.grab().toImage().pixelColor(view.mapTo(creator.window, place)) == RED

        press(creator, Qt.Key.Key_S)
        await until(lambda: heard.exists() and heard.stat().st_size > 100_000)
        samples = array.array("h", heard.read_bytes()[:100_000])
        assert statistics.mode(abs(each) for each in samples if each) in range(16_000, 16_500)
        await creator.click("Mute")
        size = await settled(lambda: heard.stat().st_size)
        frame = creator.pixel(5, 295)
        await until(lambda: creator.pixel(5, 295) != frame)
        assert heard.stat().st_size == size

        await creator.click("Pause")
        await settled(lambda: creator.pixel(5, 295))
        await creator.click("Tweaks")
        QTest.keyClick(await creator.find("Blue", QSlider), Qt.Key.Key_End)
        QTest.mouseClick(view, Qt.MouseButton.LeftButton)
        await shows(creator, BLUE)

        press(creator, Qt.Key.Key_E)
        await creator.sees(f"(main.gd:{GAME.splitlines().index(chr(9) + '[][frames]') + 1})")
        await creator.click("Reload")
        await until(lambda: "Saved: true" in lines, 60)  # It saved as it closed.
        await creator.open_tab("Console")
        await until(lambda: any(line.startswith("Hello from :") for line in lines))
        await watch_a_check(creator)


@pytest.mark.full
async def test_start_from_point_and_say_and_clearing_the_saves(qtbot, server, folder):
    async with playing(folder) as creator:
        await creator.click("Start from…")
        await creator.choose("lava")
        await shows(creator, RED)
        await creator.click("Start from…")
        await creator.choose("The beginning")
        await shows(creator, WHITE)
        await creator.click("More for this game")
        await creator.choose("Clear saved game")
        await creator.click("Clear it")
        await shows(creator, GREEN)

        pointed = []
        controls = creator.window.workspace.stage.play._controls
        controls.pointed.connect(lambda picture, _: pointed.append(picture))
        await creator.click("Point and say")
        picker, middle = creator.game_view.findChild(QWidget), creator.game_view.rect().center()
        QTest.mousePress(picker, Qt.MouseButton.LeftButton, pos=middle)
        QTest.mouseMove(picker, middle + QPoint(60, 60))
        QTest.mouseRelease(picker, Qt.MouseButton.LeftButton, pos=middle + QPoint(60, 60))
        assert (await until(lambda: pointed))[0].pixelColor(2, 2) == GREEN


@pytest.mark.full
async def test_a_game_captures_the_mouse_after_a_click_and_escape_frees_it(qtbot, server, folder):
    async with playing(folder) as creator:
        view, lines = creator.game_view, printed(creator)
        press(creator, Qt.Key.Key_C)
        await asyncio.sleep(1)
        assert QWidget.mouseGrabber() is None
        QCursor.setPos(view.mapToGlobal(view.rect().center()))
        await asyncio.sleep(0.2)
        QTest.mouseClick(view, Qt.MouseButton.LeftButton)
        await until(lambda: QWidget.mouseGrabber() is view)
        for step in range(1, 21):  # Farther than the window is wide.
            QCursor.setPos(QCursor.pos() + QPoint(90, 0))
            await until(lambda step=step: f"Looked {90 * step}" in lines)
        press(creator, Qt.Key.Key_Escape)
        assert QWidget.mouseGrabber() is None


@pytest.mark.full
async def test_a_game_that_quits_crashes_or_hangs_in_a_flood_gives_a_notice(qtbot, server, folder):
    async with playing(folder) as creator:
        for key, notice in ((Qt.Key.Key_Q, "The game has ended"), (Qt.Key.Key_K, "game crashed")):
            press(creator, key)
            await creator.sees(notice)
            await until(lambda: not processes())
            loads = []
            creator.game_view.loaded.connect(loads.append)
            await creator.click("Restart the game")
            await until(lambda loads=loads: loads, 60)
        lines = printed(creator)
        press(creator, Qt.Key.Key_H)
        await creator.sees("The game has frozen")
        assert "Left out, because the game prints too much" in lines
        await creator.click("Restart the game")
        await until(lambda: len(loads) == 2, 60)
        assert "has frozen" not in creator.words()


@pytest.mark.parametrize(
    ("system", "words"),
    [
        pytest.param("darwin", "On macOS .* choose Open in Godot", marks=pytest.mark.full),
        ("win32", "On Windows the studio cannot show .* start your own Godot"),
    ],
)
async def test_where_the_sandbox_has_no_screen_the_tab_says_what_to_do(
    qtbot, server, folder, monkeypatch, system, words
):
    monkeypatch.setattr(godot_views._require_screen, "__defaults__", (system,))
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await until(lambda: re.search(words, creator.words()), 90)
        assert not processes()


@pytest.mark.full
async def test_without_xvfb_the_tab_offers_to_install_it(qtbot, server, folder, monkeypatch):
    hidden, which = {"Xvfb"}, shutil.which
    monkeypatch.setattr(shutil, "which", lambda n, **kw: None if n in hidden else which(n, **kw))
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await until(lambda: creator.visible("Install it for me"), 90)
        await creator.click("Later")
        await creator.find("Set it up")
        hidden.clear()
        await creator.click("Set it up")
        await shows(creator, GREEN)

        hidden.add("Xvfb")  # The window has noted that Godot is set up, and must look again.
        await creator.click("Reload")
        await creator.click("Set it up")
        await creator.find("Install it for me")
        await creator.click("Later")


@pytest.mark.full
async def test_a_watched_check_that_is_stopped_hangs_or_does_not_parse_leaves_no_process(
    qtbot, server, folder
):
    endings = {
        "await play.wait(600)": "0:01 of play",
        "await play.wait(0.2)\n\twhile true: pass": "endless loop",
        "await (": "FAILED",
    }
    async with playing(folder) as creator:
        own = len(processes())
        for body, words in endings.items():
            put(folder / "checks/it.check.gd", f"func run(play):\n\t{body}\n")
            show_playtest(creator, CheckResult("it", words[:4], True))
            await creator.click(f"Passed: {words[:4]}")
            await until(lambda words=words: words in creator.words(), 90)
            await creator.click("Stop watching" if "play" in words else "Back to my game")
            await until(lambda: len(processes()) == own)


async def test_open_in_godot_warns_once_and_what_is_saved_there_is_offered(
    qtbot, server, folder, monkeypatch
):
    started = []

    def start(argv, *_):
        started.append(argv[1:])
        return SimpleNamespace(status=None)

    monkeypatch.setattr(editor, "start_daemon", start)
    monkeypatch.setattr(editor, "_FAILS_WITHIN_SECONDS", 0)
    async with playing(folder) as creator:
        for answer in ("Cancel", "Open it"):
            await creator.click("Open in Godot")
            await creator.sees("@tool scripts and add-ons")
            assert not started
            await creator.click(answer)
        await until(lambda: started)
        await creator.click("Open in Godot")
        await until(lambda: started == [["--editor", "--path", str(folder)]] * 2)

        put(folder / "main.gd", GAME.replace("Color.WHITE", "Color.BLUE"))
        await creator.click("New version ready")
        await shows(creator, BLUE)


@pytest.mark.full
async def test_a_game_that_empties_its_screens_file_only_ends_itself(qtbot, server, folder):
    async with playing(folder) as creator:
        press(creator, Qt.Key.Key_T)
        await creator.sees("Restart the game")


@pytest.mark.full
async def test_a_killed_studio_leaves_no_game(qtbot, server, folder):
    with subprocess.Popen([*STUDIO, "open", folder]) as studio:
        try:
            await until(lambda: any(Path(locations().data).glob("thumbnails/*.png")), 90)
            assert processes()
        finally:
            studio.kill()
    await until(lambda: not processes())
