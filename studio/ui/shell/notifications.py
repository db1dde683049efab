"""The desktop's own notifications. Each calls `clicked` with the key that it was shown under."""

import asyncio
import contextlib
import html
from collections.abc import Callable
from typing import Any, Protocol

from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from studio.base.resources import resource

_NAME, _PATH = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
_TIMEOUT_SECONDS = 5  # The bus may have to start the desktop's service first.


class Notifications(Protocol):
    async def show(self, key: str, title: str, words: str) -> bool:
        """Show a notification. Return False if the desktop shows none."""

    async def close(self) -> None: ...


class TrayNotifications:
    """Notifications for macOS and Windows, which Qt sends through a tray icon as plain text."""

    def __init__(self, window: QWidget, clicked: Callable[[str], object]) -> None:
        self._window, self._key = window, ""
        self._tray = QSystemTrayIcon(window.windowIcon(), window)
        self._tray.setToolTip("Playpen Studio")
        for signal in (self._tray.messageClicked, self._tray.activated):
            signal.connect(lambda *_: clicked(self._key))

    async def show(self, key: str, title: str, words: str) -> bool:
        if not (QSystemTrayIcon.isSystemTrayAvailable() and QSystemTrayIcon.supportsMessages()):
            return False
        self._key = key  # Qt does not say which one was clicked.
        self._tray.show()
        self._tray.showMessage(title, words, self._tray.icon())
        QApplication.alert(self._window)  # Nor whether the system has held it back.
        return True

    async def close(self) -> None:
        self._tray.hide()


class BusNotifications:
    """Notifications for Linux, over D-Bus. Qt's own way needs a tray, and GNOME has none."""

    def __init__(self, clicked: Callable[[str], object]) -> None:
        self._clicked = clicked
        self._numbers: dict[str, int] = {}
        self._router: Any = None
        self._held = contextlib.AsyncExitStack()
        self._one_at_a_time = asyncio.Lock()

    async def show(self, key: str, title: str, words: str) -> bool:
        icon = str(resource("icons", "playpen.svg"))
        async with self._one_at_a_time:
            try:
                async with asyncio.timeout(_TIMEOUT_SECONDS):
                    self._router = self._router or await self._connect()
                    # The title is plain by the standard, and the body may be taken for markup.
                    body, replaces = html.escape(words), self._numbers.get(key, 0)
                    hints: dict[str, object] = {}
                    note = (replaces, icon, title, body, ["default", "Open"], hints, -1)
                    answer = await self._call("Notify", "susssasa{sv}i", "Playpen Studio", *note)
                    self._numbers[key] = answer[0]
            except Exception:  # jeepney has no one error for a bus that is missing or refuses.
                await self._disconnect()
                return False
        return True

    async def close(self) -> None:
        """Withdraw the notifications, as a click on one would lead nowhere once we quit."""
        with contextlib.suppress(Exception):
            async with asyncio.timeout(1):
                for number in self._numbers.values():
                    await self._call("CloseNotification", "u", number)
        await self._disconnect()

    async def _connect(self) -> Any:
        from jeepney import MatchRule, message_bus
        from jeepney.io.asyncio import open_dbus_router

        router = await self._held.enter_async_context(open_dbus_router())
        rule = {"type": "signal", "interface": _NAME, "member": "ActionInvoked", "path": _PATH}
        await router.send_and_get_reply(message_bus.AddMatch(MatchRule(sender=_NAME, **rule)))
        clicks = self._held.enter_context(router.filter(MatchRule(**rule), bufsize=16))
        self._held.callback(asyncio.create_task(self._listen(clicks)).cancel)
        return router

    async def _disconnect(self) -> None:
        self._router = None
        self._numbers.clear()
        with contextlib.suppress(Exception):
            await self._held.aclose()

    async def _call(self, method: str, signature: str, *body: object) -> Any:
        from jeepney import DBusAddress, new_method_call
        from jeepney.wrappers import unwrap_msg

        call = new_method_call(DBusAddress(_PATH, _NAME, _NAME), method, signature, body)
        return unwrap_msg(await self._router.send_and_get_reply(call))

    async def _listen(self, clicks: "asyncio.Queue[Any]") -> None:
        while True:
            click = await clicks.get()
            for key, number in list(self._numbers.items()):
                if click.body[:1] == (number,):
                    self._clicked(key)
