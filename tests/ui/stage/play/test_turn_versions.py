import re
import threading
from pathlib import Path

from PySide6.QtCore import Qt

from studio.games.library.starter_packages import pinned_version
from studio.sandbox.host.locations import copies_folder
from studio.ui import views
from tests.support.machine import put
from tests.support.samples.godot import use_godot
from tests.support.servers.model_server import Call, Say
from tests.support.servers.registry import Registry
from tests.support.turns import run, write
from tests.support.waiting import until


def page(colour, script=""):
    return write("index.html", f'<body style="background:{colour}">Go<script>{script}</script>')


class Pauses:
    """Replies that each wait for `go_on`, as a model that thinks."""

    def __init__(self):
        self._waiting = []

    def __call__(self, text, *calls):
        self._waiting.append(threading.Event())
        return Say(text, calls, hold=self._waiting[-1])

    def go_on(self):
        self._waiting.pop(0).set()


async def test_versions_show_during_a_turn_but_never_interrupt_play(
    creator, server, folder, monkeypatch
):
    monkeypatch.setattr(views, "_is_warm", False)
    for each in folder.iterdir():
        each.unlink()
    creator.window.workspace.stage.play.game_screen.load()
    thinks = Pauses()
    server.steps = [
        thinks("Zero", Call("use_starter", {"name": "bare"})),
        thinks("One", run("rm -r *.* kit checks"), page("#ff8800")),
        thinks("Two", page("#ff0000", "oops()")),
        thinks("Three", page("#3355ff")),
        thinks("Four", page("#00cc66")),
        thinks("Five"),
    ]
    await creator.say("go")
    screen = creator.window.workspace.stage.play.game_screen
    await until(lambda: views._is_warm)
    thinks.go_on()
    await creator.sees("One")
    await until(lambda: screen.is_playing)
    await until(lambda: re.search(r"\b0:(0[1-9]|[1-5]\d)\b", creator.words()))

    thinks.go_on()
    await creator.sees_in_game("#ff8800")
    loads = []
    screen.restarted.connect(lambda: loads.append(1))
    thinks.go_on()
    await creator.sees("Three")
    trial = creator.window.workspace.stage._versions._trial
    await until(lambda: list(trial._verdicts.values()) == [True, False])
    thinks.go_on()
    await creator.sees_in_game("#3355ff")
    assert len(loads) == 1

    await creator.plays_until(Qt.Key.Key_Space, lambda: True)
    thinks.go_on()
    await creator.find("New version ready")
    assert (creator.pixel(20, 60), creator.visible("Stop") is not None) == ("#3355ff", True)
    await creator.click("New version ready")
    await creator.sees_in_game("#00cc66")
    thinks.go_on()
    await creator.turn_ends()
    assert not creator.visible("New version ready")


async def test_the_godot_starter_starts_while_the_model_thinks_and_needs_no_import(
    talker, server, monkeypatch
):
    def screens():
        return list(Path(copies_folder()).glob("screen-*"))

    use_godot(monkeypatch)
    thinks, screen = Pauses(), talker.window.workspace.stage.play.game_screen
    errors = []
    screen.error_reported.connect(errors.append)
    put(talker.window.workspace.game.folder / "attachments/hero.png", "mine")
    server.steps = [thinks("Zero", Call("use_starter", {"name": "godot"})), thinks("One")]
    await talker.say("A fish game in godot")
    await until(screens)
    early = screens()
    assert not screen.is_playing
    thinks.go_on()
    await until(lambda: talker.pixel(20, 20), 90)
    assert "level-1" in await until_answered(screen.view.scenes)
    picture = screen.view.picture()
    fish = picture.pixelColor(picture.width() // 2, picture.height() // 4)
    assert fish.red() > fish.blue()
    assert (screens(), errors) == (early, [])
    assert not list(Path(copies_folder()).glob("*/project"))
    await talker.click("Stop")
    await talker.turn_ends()
    thinks.go_on()


async def until_answered(ask):
    while (answer := await ask()) is None:
        pass
    return answer


async def test_a_starter_that_waits_for_its_package_shows_its_picture_and_the_progress(
    talker, server, monkeypatch
):
    thinks, screen = Pauses(), talker.window.workspace.stage.play.game_screen
    server.steps = [
        Say("Zero", [Call("use_starter", {"name": "phaser"})]),
        thinks("One", Call("install_packages", {})),
        thinks("Two"),
    ]
    with Registry() as registry:
        registry.use(monkeypatch)
        registry.add("phaser", pinned_version("phaser"), {"dist/phaser.esm.min.js": ""})
        await talker.say("go")
        await talker.sees("This game needs its packages")
        await talker.find("A picture of the starter")
        shown = []
        monkeypatch.setattr(screen.widget(0), "show_progress", shown.append)
        thinks.go_on()
        await talker.click("Install packages")
        await until(lambda: screen.is_playing, 90)
    assert "Installing packages…" in shown
    await talker.click("Stop")
    await talker.turn_ends()
    thinks.go_on()
