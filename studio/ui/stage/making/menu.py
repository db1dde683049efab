"""The button in Assets that offers to make a sound or a picture."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton

from studio.ui.stage.assets.controller import AssetController
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import button


def make_button(context: StageContext, controller: AssetController) -> QPushButton:
    async def sound() -> None:
        from studio.ui.stage.making.sound_dialog import SoundDialog

        dialog = SoundDialog(made.window(), context)
        if await dialog.ask():
            controller.add([dialog.file])

    async def picture() -> None:
        from studio.ui.stage.making.picture_dialog import make_picture

        await make_picture(made.window(), context, controller)

    def offer() -> None:
        start, menu = context.operations.start, QMenu(made)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("A sound…", lambda: start(sound(), made))
        menu.addAction("A picture…", lambda: start(picture(), made))
        menu.popup(made.mapToGlobal(made.rect().bottomLeft()))

    made = button("Make", offer, icon="magic-wand")
    return made
