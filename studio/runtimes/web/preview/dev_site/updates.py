"""Tells a dev server's update socket from a game's own, which may use the very same words."""

from collections.abc import Sequence
from typing import Any

# webpack's server opens with one of these.
_WEBPACK_GREETINGS = ("hot", "liveReload", "progress", "reconnect", "overlay")
_CHANGES = (
    *("update", "full-reload", "prune", "error", "reload"),  # Vite and Parcel
    *("invalid", "hash", "ok", "warnings", "errors", "static-changed", "content-changed"),
)


class UpdateWatcher:
    """Follows the server's side of one WebSocket."""

    def __init__(self, protocols: Sequence[str], may_be_parcel: bool) -> None:
        self.carries_updates = "vite-hmr" in protocols
        self._may_be_parcel = may_be_parcel and not protocols
        self._is_first = True

    @property
    def is_the_games(self) -> bool:
        """Whether the socket is the game's own, so that its messages need not be read."""
        return not (self.carries_updates or self._may_be_parcel or self._is_first)

    def is_change(self, message: dict[str, Any]) -> bool:
        """Whether this message would update, reload or cover the page."""
        kind, is_first, self._is_first = message.get("type"), self._is_first, False
        if is_first and kind in _WEBPACK_GREETINGS and message.keys() <= {"type", "data"}:
            self.carries_updates = True
        elif self._may_be_parcel:  # It has no greeting.
            self.carries_updates |= (
                message == {"type": "reload"}
                or (kind == "update" and "assets" in message)
                or (kind == "error" and "diagnostics" in message)
            )
        return self.carries_updates and kind in _CHANGES
