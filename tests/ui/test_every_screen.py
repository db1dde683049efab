"""At the smallest size, nothing is clipped, nameless or out of the keyboard's reach."""

import asyncio
import threading
from types import SimpleNamespace

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QScrollArea
from shiboken6 import isValid

from studio.ui.shell.layout import WindowLayout
from studio.ui.widgets.basic import button, column, label, make_scrollable
from studio.ui.widgets.sheet import Sheet
from tests.support.creator import open_window
from tests.support.inspection import SMALLEST, flaws
from tests.support.machine import put
from tests.support.samples.assets import png
from tests.support.servers.model_server import Call, Fail, ModelServer, Say
from tests.support.turns import run, write
from tests.support.waiting import until

TWEAKS = """{"version": 1, "tweaks": {
    "speed": {"value": 2, "min": 1, "max": 9}, "sky": {"value": "#223344"}, "rain": {"value": true}
}}"""
# Each page of Settings, and the buttons that lead to its other faces.
PAGES = {
    **dict.fromkeys(("General", "Safety", "Memory", "Storage"), ()),
    "Agents": ("Add another agent",),
    "Skills": ("Slash commands", "New", "Back"),
    "Advanced": (),
    "Rules": ("This game",),
    "Profiles": ("Knowledge", "Sandbox", "Variables", "Make a copy", "Cancel"),
    "Grants": (),
    "Guardrails": ("Add a guardrail", "Cancel"),
    "Hooks": ("Add from a template", "Cancel"),
    "MCP servers": ("Add a server", "Add a secret", "Cancel"),
}
HELP = ("Keyboard shortcuts", "Report a problem…", "Licences", "About Playpen Studio")


class Walk:
    def __init__(self, creator):
        self.creator, self.found = creator, {}

    async def look(self, place):
        """A layout settles over a few turns of the loop."""
        try:
            await until(lambda: not flaws(self.creator.front), 3)
        except AssertionError:
            self.found[place] = flaws(self.creator.front)

    async def through(self, *names):
        for name in names:
            await self.creator.click(name)
            await asyncio.sleep(0)
            await self.look(name)

    async def dialog(self, place, over=None):
        """Looks at the one that is opening, and closes it."""
        creator, over = self.creator, over or self.creator.window
        await until(lambda: creator.front is not over)
        await self.look(place)
        (dialog := creator.front).reject()
        await until(lambda: not isValid(dialog))


async def test_every_screen_can_be_read_and_reached_at_the_smallest_size(qtbot, tmp_path):
    with ModelServer() as server:
        async with open_window() as creator:
            creator.window.resize(*SMALLEST)
            walk = Walk(creator)
            await from_the_welcome_through_a_turn(walk, server)
            await round_the_workspace(walk, tmp_path)
            await through_settings_and_help(walk)
            await walk.through("Games")
            await creator.find("Search your games")
            await walk.look("Home")
    assert walk.found == {}


async def from_the_welcome_through_a_turn(walk, server):
    creator, hold = walk.creator, threading.Event()
    server.steps[:] = [
        Say("word" * 300, [write("tweaks.json", TWEAKS)], hold=hold),
        Call("ask", {"question": "Which mood? " * 9, "choices": ["Calm " * 30, "Spooky"]}),
        run("curl art.example.test", sites=["art.example.test"], reason="For a moon. " * 9),
        run(f"touch .envrc; echo {'long' * 200}; exit 3"),
        Fail(401),
    ]
    await creator.sees("Welcome")
    await walk.look("Welcome")
    await creator.type("Message", "A fox " + "x" * 100)
    await creator.click("Make it")
    await creator.type("Address", f"{server.url}/v1")
    await walk.through("Connect")
    await creator.find("Use this model")
    await walk.look("Models")
    await creator.click("Use this model")
    await until(server.holding.is_set)
    await creator.type("Message", "and a moon")
    await walk.look("Steering")
    await walk.through("Queue", "Remove message", "Remove it")
    hold.set()
    for answer in ("Spooky", "No"):
        await creator.find(answer)
        await walk.look(f"The card with {answer}")
        assert not creator.visible("Working"), "A bar moves while the agent waits."
        await creator.click(answer)
    await creator.turn_ends()
    await creator.find("Try again")
    await walk.look("A failed turn")


async def round_the_workspace(walk, tmp_path):
    creator = walk.creator
    await creator.drop("Chat", put(tmp_path / "sketch.png", png()), put(tmp_path / ("map" * 30)))
    await creator.find("Remove sketch.png")
    await creator.click("Tweaks")
    await walk.through("Sky")
    for name in ("Usage", "Keep improving", "Rewind to here", "Share"):
        await creator.click(name)
        await walk.dialog(name)
    for tab, part in (
        ("Changes", "Changed files"),
        ("Assets", "Add"),
        ("Console", "Command"),
        ("Safety", "Delete .envrc"),
    ):
        await creator.open_tab(tab)
        await creator.find(part)
        await walk.look(tab)
    await creator.drop("Stage", put(tmp_path / "moon.psd"))
    await creator.find("Undo")
    await walk.look("A dropped asset")


async def through_settings_and_help(walk):
    creator = walk.creator
    await creator.click("Settings")
    settings = await until(lambda: creator.front is not creator.window and creator.front)
    for page, faces in PAGES.items():
        await walk.through(page, *faces)
        if creator.front is not settings:
            await walk.dialog(page, settings)
    await creator.click("Done")
    entries = {action.text(): action for action in creator.window.actions()}
    for name in ("Rename…", *HELP, "Check the set-up"):  # The tests' machine has no keyring.
        await until(lambda: creator.front is creator.window)
        entries[name].trigger()
        await walk.dialog(name)


async def test_a_dialog_that_grows_stays_on_the_screen(qtbot):
    qtbot.addWidget(window := QDialog())
    sheet, more = Sheet(window, "Grows"), label("More\n" * 20)
    sheet.fill(label("Short"), more)
    more.hide()
    sheet.show()
    bottom = sheet.screen().availableGeometry().bottom()
    sheet.move(0, bottom - sheet.height())
    await until(lambda: sheet.frameGeometry().bottom() > bottom - 9)
    more.show()
    await until(lambda: sheet.height() > 300 and sheet.frameGeometry().bottom() <= bottom)


def test_the_first_window_leaves_room_for_its_title_bar_on_a_laptop(qtbot):
    qtbot.addWidget(window := QDialog())
    window.screen = lambda: SimpleNamespace(availableSize=lambda: QSize(1366, 768))
    WindowLayout().place(window)
    assert window.size() == QSize(1280, 720)


def test_the_inspection_finds_each_kind_of_flaw(qtbot):
    narrow, short = button("Too narrow", print), label("Too short " * 40, wrap=True)
    by_mouse, area, front = button("By mouse", print), QScrollArea(), QDialog()
    narrow.setFixedWidth(30)
    short.setFixedHeight(12)
    by_mouse.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    make_scrollable(area, column(label("Too wide " * 40)))
    area.setAccessibleName("Page")
    front.setLayout(column(button("Fine", print), narrow, short, by_mouse, QPlainTextEdit(), area))
    front.setFixedSize(400, 700)
    qtbot.addWidget(front)
    front.show()
    assert [flaw.replace("Too short ", "").replace("Too wide ", "") for flaw in flaws(front)] == [
        "It is 400 by 700",
        "QPushButton “Too narrow” is clipped",
        "QLabel “” is clipped",
        "QPushButton “By mouse” has no keyboard path",
        "QPlainTextEdit “” has no name",
        "QPlainTextEdit “” keeps the Tab key",
        "QLabel “Too w” is clipped",
    ]
