"""On my phone: turns the sharing on, and shows its QR code."""

import segno
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QComboBox, QLabel, QLineEdit, QWidget

from studio.ui.share.networks import local_networks
from studio.ui.share.phone_model import OUTSIDE_THE_SANDBOX
from studio.ui.share.steps import TEXT_WIDTH, Answer, StepSheet
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, restyle, row
from studio.ui.widgets.desktop import copy_text

_SQUARE = 5  # Pixels for one square of the code.
_ABOUT = (
    "A code opens the game on any phone on the same Wi-Fi. Only those who have the code can play, "
    "and only until you stop it or close the game."
)
_WAITING = (
    "No phone has opened it yet. If yours cannot, check that it is on the same Wi-Fi, and not on "
    "one for guests. This computer’s firewall or VPN may also be in the way."
)
_LASTS = "It stays on until you stop it or close the game."
_NOT_ISOLATED = (
    "This game needs a browser feature that phones keep for published sites, so it may not "
    "start. If so, share it as a link."
)
_OPENED = "A phone has opened it. It follows new versions, and its errors go to the Console."


class PhoneSheet(StepSheet):
    working, failed = "Getting it ready for your phone", "The game is not on your phone"

    def __init__(self, window: QWidget, context: StageContext) -> None:
        super().__init__(window, "On my phone", context.operations)
        self._phone = context.phone
        self._networks = QComboBox()
        self._networks.setAccessibleName("Network")
        self._choice = frame("", column(label("Network", "strong"), self._networks))
        self._caution = label(OUTSIDE_THE_SANDBOX, "small", wrap=True)
        self._caution.setFixedWidth(TEXT_WIDTH)
        self._code, self._state = QLabel(), label(wrap=True)
        self._code.setAccessibleName("QR code")
        self._address = QLineEdit(readOnly=True)
        self._address.setAccessibleName("Address")
        copy = button("Copy the address", lambda: copy_text(self._address.text()))
        beside = column(self._state, STRETCH, self._address, row(copy, STRETCH))
        self._shown = frame("", row(self._code, beside, gap=18))
        self._shown.setFixedWidth(TEXT_WIDTH)
        self.arrange(self._choice, self._shown, self._caution)
        self._phone.changed.connect(self._show_state)

    def show_form(self) -> None:
        if self._phone.is_on:
            self._show_code()
            return
        self._networks.clear()
        for network in (found := local_networks()):
            self._networks.addItem(f"{network.name} ({network.address})", network.address)
        back = Answer("Back", self.reject)
        if found:
            parts = [self._choice] * (len(found) > 1) + [self._caution]
            go = Answer("Show the code", lambda: self.begin(self._start))
            self.show_page("On my phone", _ABOUT, *parts, back=back, go=go)
        else:
            heading = "This computer is not on Wi-Fi"
            about = "Connect it to the same network as your phone, by Wi-Fi or by cable."
            self.show_page(heading, about, back=back, go=Answer("Check again", self.show_form))

    async def _start(self) -> None:
        host = self._networks.currentData()
        await self._phone.share.start(host, self.ask_to_install, self.show_progress)
        self._show_code()

    def _show_code(self) -> None:
        share = self._phone.share
        self._code.setPixmap(_qr_code(share.address))
        self._address.setText(share.address)
        self._address.setCursorPosition(0)
        self._show_state()
        self.show_page(
            "Point your phone’s camera here",
            _NOT_ISOLATED if share.site and share.site.needs_isolation else _LASTS,
            self._shown,
            self._caution,
            aside=Answer("Stop sharing", lambda: self._operations.start(self._turn_off(), self)),
            go=Answer("Done", self.accept),
            takes_enter=True,
        )

    def _show_state(self) -> None:
        was_opened = self._phone.share.was_opened
        self._state.setText(_OPENED if was_opened else _WAITING)
        restyle(self._state, kind="" if was_opened else "muted")

    async def _turn_off(self) -> None:
        await self._phone.stop()
        self.accept()


def _qr_code(address: str) -> QPixmap:
    """Draw black on white in either theme, as not every camera reads the reverse."""
    rows = [list(each) for each in segno.make_qr(address, error="m").matrix_iter(border=4)]
    square = 2 * _SQUARE
    code = QPixmap(len(rows) * square, len(rows) * square)
    code.fill(Qt.GlobalColor.white)
    with QPainter(code) as painter:
        for y, cells in enumerate(rows):
            for x in (x for x, is_dark in enumerate(cells) if is_dark):
                painter.fillRect(x * square, y * square, square, square, QColor("black"))
    code.setDevicePixelRatio(2)
    return code
