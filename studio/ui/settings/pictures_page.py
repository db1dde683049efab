"""Which service generates pictures, if any."""

from studio.base.errors import StudioError
from studio.models.images.service import load_service
from studio.ui.settings.page import SettingsContext, SettingsPage, row_button
from studio.ui.setup.picture_service_dialog import PictureServiceDialog
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    clear_layout,
    column,
    frame,
    label,
    row,
)
from studio.ui.widgets.confirm import confirm

_ABOUT = (
    "An AI can draw characters, animations and backgrounds for your games. You ask for them in "
    "Assets, under Make, or leave it to the agent. You are asked before anything is spent, and "
    "each picture counts towards the chat’s spending cap."
)


class PicturesPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._card = column()
        self._connect = button("Connect a picture service", self._change, "primary")
        self.fill("Generated pictures", _ABOUT, self._card, row(self._connect, STRETCH))
        self._show()

    def _show(self) -> None:
        clear_layout(self._card)
        try:
            service = load_service()
        except StudioError as error:
            self.say(str(error), "bad")
            return
        self._connect.setVisible(service is None)
        if service is None:
            self._card.addWidget(label("This is off. No service is connected.", "muted"))
            return
        words = column(OneLine(service.name, "strong"), OneLine(service.cost_words, "small"), gap=2)
        change = row_button("Change", "Change the picture service", self._change)
        disconnect = row_button("Disconnect", "Disconnect", lambda: self.begin(self._disconnect()))
        parts = row(words, STRETCH, change, disconnect, margins=(14, 10, 10, 10))
        self._card.addWidget(frame("inset", parts))

    def _change(self) -> None:
        async def change() -> None:
            if await PictureServiceDialog(self.window(), self.studio, self.operations).ask():
                self.say("")
                self._show()

        self.begin(change())

    async def _disconnect(self) -> None:
        about = "The pictures in your games stay. Its key is forgotten, unless a model uses it too."
        if await confirm(self.window(), "Disconnect?", about, "Disconnect it"):
            try:
                await self.studio.forget_picture_service()
            finally:
                self._show()
