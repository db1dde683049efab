import asyncio
import contextlib
import logging
import subprocess
import threading

import pytest
from jeepney import DBusAddress, HeaderFields, message_bus, new_method_return, new_signal
from jeepney.io.asyncio import open_dbus_connection
from PySide6.QtCore import QEvent, QRect, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox

from studio.base.config.settings import load_settings
from studio.base.records import events
from studio.ui.shell import turn_notifier
from studio.ui.shell.layout import WindowLayout
from studio.ui.shell.notifications import TrayNotifications
from tests.support.creator import open_window
from tests.support.machine import CANARY, mark, processes_with, put
from tests.support.servers.model_server import Call
from tests.support.turns import run, write
from tests.support.waiting import until

Key, CTRL = Qt.Key, Qt.KeyboardModifier.ControlModifier
NOTES = DBusAddress("/org/freedesktop/Notifications", *["org.freedesktop.Notifications"] * 2)


async def in_front(creator):
    creator.window.activateWindow()
    await until(lambda: QApplication.activeWindow() is creator.window)


async def keys(creator, key, modifier=CTRL):
    await in_front(creator)
    QTest.keyClick(QApplication.focusWidget() or creator.window, key, modifier)


async def from_menu(creator, title, entry):
    await until(lambda: creator.front is creator.window)
    bar = creator.window.menuBar()
    action = next(each for each in bar.actions() if each.text() == f"&{title}")
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.actionGeometry(action).center())
    await creator.choose(entry)


async def test_the_menus_work_and_take_no_key_from_a_game(creator, folder):
    window, play = creator.window, creator.window.workspace.stage.play
    actions = [each for each in window.actions() if each.shortcuts()]
    every = [keys.toString() for action in actions for keys in action.shortcuts()]
    assert len(every) == len(set(every)) > 25
    roles = {a.text() for a in window.actions() if a.menuRole() != QAction.MenuRole.NoRole}
    assert roles == {"Settings…", "Quit", "About Playpen Studio"}

    await keys(creator, Key.Key_F7, Qt.KeyboardModifier.NoModifier)
    assert play.commands["pause"].isChecked()
    await keys(creator, Key.Key_F7, Qt.KeyboardModifier.NoModifier)
    fired = []
    for action in actions:
        action.triggered.connect(lambda *_, action=action: fired.append(action.text()))
    target = creator.game_view.input_target()
    QTest.mouseClick(target, Qt.MouseButton.LeftButton)
    await until(target.hasFocus)
    combinations = [keys[0] for action in actions for keys in action.shortcuts()]
    # QTest cannot press the media keys.
    for combination in (each for each in combinations if each.key() < Key.Key_Back):
        await keys(creator, combination.key(), combination.keyboardModifiers())
    await keys(creator, Key.Key_F, Qt.KeyboardModifier.AltModifier)
    await keys(creator, Key.Key_Alt, Qt.KeyboardModifier.NoModifier)
    assert (fired, QApplication.activePopupWidget(), target.hasFocus()) == ([], None, True)

    await creator.type("Message", "a fox")
    for entry in ("Select all", "Cut", "Paste", "Paste"):
        await from_menu(creator, "Edit", entry)
    assert window.workspace.composer.text == "a foxa fox"
    await keys(creator, Key.Key_4)
    await until(lambda: not play.isVisible())
    await from_menu(creator, "Game", "Rename")
    await creator.fill("Name of the game", "Vixen [*]")
    await creator.click("Save")
    await until(lambda: window.windowHandle().title() == "Vixen [*] – Playpen Studio")
    for entry, words in (("Keyboard", "Ctrl+Shift+P"), ("About", "Version"), ("Licences", "MIT")):
        await from_menu(creator, "Help", entry)
        if entry == "Licences":
            choice = await creator.find("Library", QComboBox)
            await until(choice.count)
            choice.setCurrentIndex(choice.findText("h11", Qt.MatchFlag.MatchStartsWith))
        await creator.sees(words)
        await creator.click("Done")
    await keys(creator, Key.Key_W)
    await until(window.home.isVisible)
    await keys(creator, Key.Key_F)
    await until(window.home.games.search.hasFocus)
    await keys(creator, Key.Key_E)
    assert "Share…" not in fired
    await keys(creator, Key.Key_O)
    await creator.pick_file(folder)
    await until(lambda: window.workspace and window.workspace.composer.text == "a foxa fox")


async def test_the_layout_is_remembered_and_a_useless_one_is_passed_over(qtbot, server, home):
    (folder := home / "plans").mkdir()
    async with open_window() as creator:
        creator.window.setGeometry(40, 50, 1400, 700)
        creator.window.open_folder(folder)
        await creator.sees("Nothing to play yet")
        creator.window.workspace.moveSplitter(620, 1)
    async with open_window() as creator:
        creator.window.open_folder(folder)
        await creator.sees("Nothing to play yet")
        pane = creator.window.workspace.pane
        assert (creator.window.geometry(), pane.width()) == (QRect(40, 50, 1400, 700), 620)
        await from_menu(creator, "View", "Reset")
        await until(lambda: (creator.window.width(), pane.width()) == (1280, 430))
        creator.window.move(9000, 9000)
        await until(lambda: creator.window.x() > 8000)
    async with open_window() as creator:
        assert creator.window.screen().geometry().contains(creator.window.geometry())
    for useless in ('{"version": 2, "welcomed": true}', '{"chat_width": -5}', "\0", "[" * 10**5):
        put(home / "studio/data/window.json", useless)
        assert WindowLayout.load() == WindowLayout()


@contextlib.asynccontextmanager
async def desktop_of_our_own(monkeypatch, tmp_path):
    """A real bus, on which the test stands in for the desktop's notification service."""
    rules = '<policy context="default"><allow own="*"/><allow send_destination="*"/>'
    rules += '<allow receive_sender="*"/></policy>'
    config = put(
        tmp_path / "bus", f"<busconfig><listen>unix:tmpdir=/tmp</listen>{rules}</busconfig>"
    )
    words = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={config}"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as bus:
        try:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
            async with await open_dbus_connection() as service:
                await service.send(message_bus.RequestName(NOTES.bus_name))
                shown = []

                async def serve():
                    while call := await service.receive():
                        if call.header.fields.get(HeaderFields.member) == "Notify":
                            shown.append(call.body[3:5])
                            await service.send(new_method_return(call, "u", (7,)))

                serving = asyncio.create_task(serve())
                click = new_signal(NOTES, "ActionInvoked", "us", (7, "default"))
                yield shown, lambda: service.send(click)
                serving.cancel()
        finally:
            bus.terminate()


async def test_a_turn_that_is_not_watched_is_told_of(talker, server, home, monkeypatch, tmp_path):
    creator, window, chat = talker, talker.window, talker.window.workspace.chat
    model, alerts = creator.studio.saved_models()[0], []
    monkeypatch.setattr(QApplication, "alert", alerts.append)

    def turn(*steps):
        server.steps[:] = steps
        return chat.send("go", model=model)

    async with desktop_of_our_own(monkeypatch, tmp_path) as (shown, click):
        await creator.click("Games")
        await until(lambda: window.workspace is None)
        await turn("Too quick to tell of.")
        monkeypatch.setattr(turn_notifier, "LONG_SECONDS", 0)
        ended = turn(Call("ask", {"question": CANARY, "choices": ["Red", "Blue"]}), "Watched.")
        await until(lambda: shown)
        await creator.sees("Waiting for your answer")
        await click()
        await creator.sees(CANARY)
        await in_front(creator)
        await creator.click("Red")
        await ended
        await from_menu(creator, "View", "Notify")
        assert not load_settings().notifications
        await creator.click("Games")
        await until(lambda: window.workspace is None)
        await turn("Switched off.")
        await from_menu(creator, "View", "Notify")
        assert load_settings().notifications
        await turn("Told of.")
        await until(lambda: len(shown) > 1)
        told = ["The agent needs your answer.", "The agent has finished."]
        assert (shown, alerts) == ([("plans", each) for each in told], [])

    (home / "other").mkdir()
    window.open_folder(home / "other")
    await until(lambda: window.workspace)
    await turn("With no service.")
    await creator.sees("“plans”: The agent has finished.")
    assert alerts == [window]
    assert not await TrayNotifications(window, alerts.append).show(
        "chat", "plans", "There is no tray."
    )


@pytest.mark.parametrize("way", ["asked", "logout"])
async def test_quitting_during_a_turn_keeps_the_work_and_the_draft(qtbot, server, home, way):
    (folder := home / "plans").mkdir()
    server.steps[:] = [write("done.txt"), run(f"sleep {(seconds := mark())}")]
    async with open_window() as creator:
        window, app = creator.window, QApplication.instance()
        window.open_folder(folder)
        await creator.sees("Nothing to play yet")
        await creator.say("go")
        await until(lambda: processes_with(seconds))
        await creator.type("Message", "half a thought")
        if way == "asked":
            window.close()
            await creator.click("Keep working")
            assert window.workspace.chat.busy
            assert not window.quitting.decided.is_set()
            await until(lambda: creator.front is window)
            await keys(creator, Key.Key_Q)
            await creator.click("Stop and quit")
        else:
            window.quitting.on_logout()
            assert creator.studio.store.draft(window.workspace.chat.id) == "half a thought"
            app.sendEvent(app, QEvent(QEvent.Type.Quit))
        await until(window.quitting.decided.is_set)
    assert processes_with(seconds) == []
    async with open_window() as creator:
        chat = creator.studio.chat_for(creator.studio.open_game(folder))
        *_, saved, ending = chat.history()
        assert (type(saved), saved.changed, ending.status) == (
            events.Checkpointed,
            True,
            "canceled",
        )
        assert creator.studio.store.draft(chat.id) == "half a thought"


async def test_unexpected_errors_make_one_report_that_holds_no_secret(qtbot, server, capsys):
    def in_slot():
        raise KeyError(CANARY)

    def in_thread():
        raise ValueError(CANARY) from OSError(28, CANARY)

    def in_loop():
        raise TypeError(CANARY)

    async def in_task():
        raise LookupError(CANARY)

    async with open_window() as creator:
        await creator.type("Message", "half a thought")
        with creator.window.error_reports.catching():
            for _ in range(50):
                QTimer.singleShot(0, in_slot)
            (thread := threading.Thread(target=in_thread)).start()
            thread.join()
            asyncio.get_running_loop().call_soon(in_loop)
            await asyncio.wait([creator.window.home.games._operations.start(in_task())])
            await creator.sees("Something unexpected went wrong")
            assert creator.studio.store.draft("home") == "half a thought"
            await creator.click("Copy the report")
            report = QApplication.clipboard().text()
            for part in (
                "in in_slot",
                "(50 times)",
                "in in_thread",
                "ENOSPC",
                "in_loop",
                "in_task",
            ):
                assert part in report
            assert CANARY not in report + capsys.readouterr().err
            await creator.click("Carry on")
            await until(lambda: creator.front is creator.window)
            in_its_wake = ZeroDivisionError()
            logging.getLogger("studio.chat").error("A listener failed.", exc_info=in_its_wake)
            await until(lambda: "ZeroDivisionError" in capsys.readouterr().err)
            assert creator.front is creator.window
            await from_menu(creator, "Help", "Report")
            await creator.sees("ZeroDivisionError")
            await creator.click("Carry on")
