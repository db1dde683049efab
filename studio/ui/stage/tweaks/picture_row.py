"""The row of a tweak that is a picture: one of the game's, a file, or art from the library."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from studio.ui.stage.assets.controller import AssetController
from studio.ui.stage.assets.edit_actions import EditActions
from studio.ui.stage.stage_context import StageContext
from studio.ui.stage.tweaks.rows import TweakRow
from studio.ui.widgets.basic import button, set_tip
from studio.workspace.assets.names import printable
from studio.workspace.tweaks.format import Tweak, Value

_PICTURES_SHOWN = 12
_NAME_WIDTH = 140


class PictureRow(TweakRow):
    def __init__(self, tweak: Tweak, reset: Callable[[], object], context: StageContext) -> None:
        super().__init__(tweak, reset)
        controller = context.findChild(AssetController)
        assert controller is not None
        self._context, self._controller, self._value = context, controller, ""
        self._actions = EditActions(context, self)
        self._button = button("", self._offer, icon="image")
        self._button.setAccessibleName(tweak.label)
        self._button.setProperty("compact", True)
        self._button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._fill(QWidget(), self._button)
        self.setFocusProxy(self._button)

    def _show(self, value: Value) -> None:
        self._value = str(value)
        name = printable(self._value.rpartition("/")[2].removesuffix(".json"))
        short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
        self._button.setText(short.replace("&", "&&") or "Choose…")
        self._button.setAccessibleDescription(name or "None")
        set_tip(self._button, printable(self._value) or "Choose a picture")

    def _offer(self) -> None:
        inventory, tweak = self._controller.inventory, self._tweak.name
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("A file on my computer…", lambda: self._actions.use_file(tweak))
        menu.addAction("From the art library…", self._show_library)
        if self._value:
            menu.addAction("No picture", lambda: self.moved.emit(""))
        menu.addSeparator()
        pictures = (
            [a for a in inventory.assets.values() if a.kind == "picture"] if inventory else []
        )
        for asset in sorted(pictures, key=lambda each: -each.stamp[1])[:_PICTURES_SHOWN]:
            use = partial(self._actions.use_picture, asset.path, tweak)
            menu.addAction(printable(asset.name).replace("&", "&&"), use)
        if pictures[_PICTURES_SHOWN:]:
            menu.addAction("More in Assets…", lambda: self._context.tab_wanted.emit("Assets"))
        menu.popup(self._button.mapToGlobal(self._button.rect().bottomLeft()))

    def _show_library(self) -> None:
        self._context.tab_wanted.emit("Assets")
        self._controller.library_wanted.emit()
