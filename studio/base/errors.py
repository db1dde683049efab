"""The one shape of an expected failure."""

from collections.abc import Sequence
from typing import Self

from studio.base.error_codes import ErrorCode


class StudioError(Exception):
    """Something a creator can understand and act on: what happened, and what to do next.

    Both texts are whole sentences, are shown as plain text, and never hold a secret.
    """

    def __init__(self, message: str, next_step: str = "", *, code: ErrorCode = "error") -> None:
        super().__init__(f"{message} {next_step}".strip())
        self.message = message
        self.next_step = next_step
        self.code: ErrorCode = code
        self.resets_at: float | None = None
        """For a limit that ends by itself: when, as a Unix time, or 0 if nobody has said."""

    def until(self, resets_at: float) -> Self:
        """Mark the cause as a limit that ends by itself."""
        self.resets_at = resets_at
        return self


class SitesBlocked(StudioError):
    """An install failed because a package's script wanted sites that no file of the game names."""

    def __init__(self, message: str, sites: Sequence[str]) -> None:
        advice = "Allow the site, or ask the agent to do without it."
        super().__init__(message, advice, code="site_blocked")
        self.sites = tuple(sites)
