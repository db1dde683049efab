"""The creator's part in a sign-in."""

from collections.abc import Callable
from typing import NamedTuple


class SignInPrompt(NamedTuple):
    address: str
    """On one of the vendor's own sites, over https. Open it only on a click."""
    code: str
    """To type on that page, if there is one."""
    answer: Callable[[str], None] | None
    """Takes what that page gives, if the login waits for it. Raises StudioError."""
