"""Connects the service that generates pictures."""

import asyncio

from msgspec.structs import replace
from PySide6.QtWidgets import QLineEdit, QWidget

from studio.base.errors import StudioError
from studio.core import Studio
from studio.models.addresses import clean_base_url
from studio.models.images.client import ImageClient, stored_key
from studio.models.images.service import (
    KINDS,
    Kind,
    PictureService,
    connected_service,
    save_service,
)
from studio.models.keys import KEYRING_ERRORS, clean_key
from studio.ui.setup.prices import DollarField
from studio.ui.setup.service_sheet import ServiceSheet
from studio.ui.widgets.basic import STRETCH, button, label, row, set_caption
from studio.ui.widgets.confirm import confirm_replacing_key
from studio.ui.widgets.desktop import open_in_browser
from studio.ui.widgets.fields import chooser, line
from studio.ui.widgets.operations import Operations

_ABOUT = (
    "An AI can draw characters, animations and backgrounds for your games. Use a service that you "
    "have an account with, or a server of your own. The agent never sees your key."
)


class PictureServiceDialog(ServiceSheet):
    """Once accepted, the service and its key are stored."""

    def __init__(self, window: QWidget, studio: Studio, operations: Operations) -> None:
        super().__init__(window, "Connect a picture service", self._advance)
        self._keys, self._operations = studio.keys, operations
        self._saved = connected_service()
        self._task: asyncio.Task[object] | None = None
        self._is_reached = self._key_in_memory = False

        self._kind, self._model = chooser("Service"), chooser("Model")
        self._kind.addItems([each.label for each in KINDS.values()])
        self._kind.setCurrentIndex(list(KINDS).index(self._saved.kind) if self._saved else 0)
        self._address, self._key = line("Address"), line("Key")
        self._key.setEchoMode(QLineEdit.EchoMode.Password)
        self._price = DollarField("Price", "Dollars for one picture, to count towards a cap")
        for field in (self._kind, self._address, self._key, self._model, self._price):
            self._add_field(field)
        self._get_key = button("Get a key", self._open_key_page, "quiet", "arrow-square-out")
        self.fill(
            *(label("Connect a picture service", "heading"), label(_ABOUT, "muted", wrap=True), 6),
            *(self._form, self._progress, self._status, 8),
            row(self._get_key, STRETCH, button("Cancel", self.reject), self._go),
        )
        self._on_kind()
        self._kind.currentIndexChanged.connect(self._on_kind)
        for typed in (self._address, self._key):
            typed.textEdited.connect(self._start_over)

    @property
    def _chosen(self) -> Kind:
        return list(KINDS)[self._kind.currentIndex()]

    def _on_kind(self) -> None:
        saved = self._saved if self._saved and self._saved.kind == self._chosen else None
        service = KINDS[self._chosen]
        self._address.setText(saved.base_url if saved else service.base_url)
        self._price.show_amount(saved.price if saved else None)
        self._key.clear()
        hint = "Paste it here, unless you gave it before"
        self._key.setPlaceholderText(hint if service.needs_key else "Only if it has one")
        self._form.setRowVisible(self._address, self._chosen == "local")
        self._get_key.setVisible(bool(service.key_page))
        self._start_over()

    def _start_over(self) -> None:
        if self._task:
            self._task.cancel()
        self._key_in_memory = False
        self._offer([])
        self._say("")

    def _offer(self, models: list[str]) -> None:
        self._is_reached = bool(models)
        self._model.clear()
        self._model.addItems(models)
        self._model.setCurrentText(self._saved.model if self._saved else "")
        self._form.setRowVisible(self._model, self._is_reached)
        is_unpriced = self._is_reached and self._chosen != "openrouter"
        self._form.setRowVisible(self._price, is_unpriced and not self._service().is_free)
        set_caption(self._go, "Use this model" if models else "Connect")

    def _service(self) -> PictureService:
        address = clean_base_url("openai", self._address.text())
        return PictureService(self._chosen, address, self._model.currentText())

    def _advance(self) -> None:
        work = self._finish() if self._is_reached else self._connect()
        self._task = self._operations.start_reporting(work, self, self._on_error)

    def _on_error(self, error: StudioError) -> None:
        is_about_here = "in Settings" in error.next_step
        self._say(error.message if is_about_here else str(error), "bad")

    async def _connect(self) -> None:
        self._say("Asking which models it has…", busy=True)
        service, typed = self._service(), self._key.text().strip()
        key = clean_key(typed) if typed else await stored_key(self._keys, service)
        if not (models := await ImageClient(service, key).models()):
            raise StudioError(
                "The service answered, but offers you no model that makes pictures.",
                "Check what your account or server may use, or choose another service.",
            )
        self._offer(models)
        self._say("Connected.", "good")

    async def _finish(self) -> None:
        service = replace(self._service(), price=self._price.amount())
        if (key := self._key.text().strip()) and self._key_in_memory:
            self._keys.keep_until_quit("openai", service.base_url, key)
        elif key:
            self._say("Saving the key in your keyring…", busy=True)
            try:
                stored = await self._keys.get("openai", service.base_url)
                if not await confirm_replacing_key(self, stored, clean_key(key)):
                    raise StudioError("The earlier key stays.", "Empty the Key field to use it.")
                await self._keys.put("openai", service.base_url, key)
            except StudioError as error:
                if error.code in KEYRING_ERRORS:
                    self._key_in_memory = True
                    set_caption(self._go, "Keep the key until I quit")
                raise
        save_service(service)
        self.accept()

    def _open_key_page(self) -> None:
        self._operations.attempt(lambda: open_in_browser(KINDS[self._chosen].key_page))
