"""What the tools that play the game share."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from studio.base.errors import StudioError
from studio.engines.interface import TurnContext

_T = TypeVar("_T")


async def with_packages(turn: TurnContext, work: Callable[[], Awaitable[_T]]) -> _T:
    """Do work that starts the game. If its packages are missing, ask to install them first."""
    try:
        return await work()
    except StudioError as error:
        if error.code != "packages_missing":
            raise
    await turn.install((), False)
    return await work()
