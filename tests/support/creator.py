"""Uses the real window as a creator does: by what things are called, with clicks and keys."""

import contextlib
import re

import shiboken6
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTabBar,
    QTextEdit,
    QWidget,
)

from studio.core import Studio
from studio.models.services import Service
from studio.ui.shell.window import Window
from studio.ui.widgets.theme import style_application
from tests.support.waiting import until

ANY_SERVER = Service("other", "Another server", "openai", "", False)


class Creator:
    def __init__(self, studio, window):
        self.studio, self.window = studio, window

    @property
    def front(self):
        return QApplication.activeModalWidget() or self.window

    def visible(self, name, kind=QWidget):
        found = [w for w in self.front.findChildren(kind) if w.isVisible() and w.isEnabled()]
        return [widget for widget in found if widget.accessibleName() == name]

    async def find(self, name, kind=QWidget):
        return (await until(lambda: self.visible(name, kind)))[-1]

    async def click(self, name):
        """Click a button once it can be hit. A new one has no height until its layout has run."""

        def laid_out():
            return [b for b in self.visible(name, QAbstractButton)[-1:] if not b.size().isEmpty()]

        QTest.mouseClick((await until(laid_out))[0], Qt.MouseButton.LeftButton)

    async def open_tab(self, name):
        tabs = await self.find("Stage", QTabBar)
        index = next(i for i in range(tabs.count()) if tabs.tabText(i).startswith(name))
        if tabs.isTabVisible(index):
            QTest.mouseClick(tabs, Qt.MouseButton.LeftButton, pos=tabs.tabRect(index).center())
        else:
            await self.click("More tabs")
            await self.choose(name)

    async def type(self, name, text):
        field = await self.find(name)
        field.setFocus()
        QTest.keyClicks(field, text)

    async def say(self, text):
        await self.type("Message", text)
        await self.click("Send")

    def words(self):
        """Return all the text that is on show."""
        shown = [w for w in self.front.findChildren(QWidget) if w.isVisible()]
        texts = [w.text() for w in shown if isinstance(w, QLabel)]
        texts += [w.toPlainText() for w in shown if isinstance(w, QTextEdit | QPlainTextEdit)]
        texts += [w.accessibleName() for w in shown if isinstance(w, QAbstractButton)]
        return "\n".join(texts)

    async def sees(self, words):
        try:
            await until(lambda: words in self.words())
        except AssertionError:
            raise AssertionError(f"{words!r} never appeared in:\n{self.words()}") from None

    async def turn_ends(self):
        await until(lambda: self.window.workspace and self.window.workspace.chat.history())
        actions = self.window.workspace.pane.chat_actions
        # A click on Send starts the turn a moment later, and until then the chat is not busy.
        await until(lambda: not actions.is_acting and not self.window.workspace.chat.busy, 60)

    @property
    def game_view(self):
        return self.window.workspace and self.window.workspace.stage.play.game_screen.view

    def pixel(self, x, y):
        picture = self.game_view and self.game_view.picture()
        return picture and picture.valid(x, y) and QColor(picture.pixel(x, y)).name()

    async def sees_in_game(self, colour, x=20, y=20):
        await until(lambda: self.pixel(x, y) == colour)

    async def plays_until(self, key, condition):
        """Click the game and press a key repeatedly, as Chromium drops input until it has drawn."""

        def tried():
            target = self.game_view.input_target()
            QTest.mouseClick(target, Qt.MouseButton.LeftButton, pos=QPoint(5, 300))
            QTest.keyClick(target, key)
            return condition()

        await until(tried)

    async def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(await self.find("Message"), key, modifier)

    async def fill(self, name, text):
        (await self.find(name)).selectAll()
        await self.type(name, text)

    async def pick_file(self, path):
        dialog = await until(lambda: isinstance(self.front, QFileDialog) and self.front)
        dialog.findChild(QLineEdit).setText(str(path))
        dialog.accept()

    async def drop(self, name, *paths):
        """Drop files as a file manager does, which would move them if the window let it."""
        target, offer = await self.find(name), QMimeData()
        offer.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        place = target.mapTo(self.window, target.rect().center())
        actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        held = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
        for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            event = kind(QPointF(place), actions, offer, *held)
            QApplication.sendEvent(self.window.windowHandle(), event)
        return event.dropAction()

    async def choose(self, *path):
        """Click an entry of the open menu, through its submenus."""
        menu = await until(QApplication.activePopupWidget)
        for text in path:
            action = next(each for each in menu.actions() if re.match(text, each.text()))
            QTest.mouseClick(
                menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center()
            )
            if action.menu():
                menu = action.menu()
                await until(menu.isVisible)


@contextlib.asynccontextmanager
async def open_window(*services):
    app = QApplication.instance()
    if not app.property("scheme"):
        style_application(app)
    async with Studio(services=(*services, ANY_SERVER), attended=True) as studio:
        window = Window(studio)
        window.begin()
        try:
            yield Creator(studio, window)
        finally:
            window.close()
            await window.release()
    shiboken6.delete(window)
