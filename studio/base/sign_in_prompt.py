"""The creator's part in a sign-in."""

from collections.abc import Callable
from typing import NamedTuple


class SignInPrompt(NamedTuple):
    """A page that the creator has to visit to sign in."""

    address: str
    """An https address on one of the vendor's own sites. Open it only on a click."""
    code: str
    """The code to type on that page, if there is one."""
    answer: Callable[[str], None] | None
    """Takes what that page gives, if the login waits for it. Raises StudioError."""
