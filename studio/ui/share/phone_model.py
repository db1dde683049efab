"""Holds an open game's sharing with phones, for the Share dialog, the Console and Safety."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

if TYPE_CHECKING:
    from studio.share.phone import PhoneShare
    from studio.ui.stage.stage_context import StageContext

OUTSIDE_THE_SANDBOX = (
    "A phone’s browser is outside the studio’s protection: the game can reach any site."
)


class PhoneModel(QObject):
    changed = Signal()
    reported = Signal(str)
    """An error on a phone. Its text is untrusted."""

    def __init__(self, context: "StageContext") -> None:
        super().__init__(context)
        self._context = context
        self._share: PhoneShare | None = None

    @property
    def is_on(self) -> bool:
        return bool(self._share and self._share.address)

    @property
    def share(self) -> "PhoneShare":
        from studio.share.phone import PhoneShare  # Its server is slow to load.

        context = self._context
        self._share = self._share or PhoneShare(
            context.workspace,
            is_changing=lambda: context.studio.is_working_on(context.game),
            on_report=lambda text: self.reported.emit(f"On the phone: {text}"),
            on_change=self.changed.emit,
        )
        return self._share

    async def stop(self) -> None:
        if self._share:
            await self._share.stop()
