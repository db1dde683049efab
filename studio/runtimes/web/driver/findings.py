"""What went wrong in one run of a game: each thing once, and only the first few."""

from typing import Generic, TypeVar
from urllib.parse import unquote, urlsplit

from studio.base.rate_limit import MAX_DISTINCT
from studio.base.records.playtest import GameError
from studio.base.text import clip
from studio.runtimes.web.preview.server import PreviewServer

T = TypeVar("T")

MAX_AT_ONE_LINE = 5  # A message that holds a counter must not crowd out the other errors.


class DistinctItems(Generic[T]):
    def __init__(self) -> None:
        self.items: tuple[T, ...] = ()

    def add(self, item: T) -> None:
        if len(self.items) < MAX_DISTINCT and item not in self.items:
            self.items += (item,)


class RunFindings:
    def __init__(self, server: PreviewServer) -> None:
        self._server = server
        self._faults = DistinctItems[GameError]()
        self._errors = DistinctItems[GameError]()  # These two have addresses for files.
        self._logged = DistinctItems[GameError]()
        self.missing, self.blocked = DistinctItems[str](), DistinctItems[str]()

    def note_error(self, text: str, url: str, line: int) -> None:
        self._note(self._errors, text, url, line)

    def note_logged(self, text: str, url: str, line: int) -> None:
        self._note(self._logged, text, url, line)

    def note_fault(self, fault: GameError) -> None:
        self._faults.add(fault)

    def note_missing(self, path: str) -> None:
        self.missing.add(clip(path))

    def note_blocked(self, url: str) -> None:
        self.blocked.add(clip(url))

    async def errors(self) -> tuple[GameError, ...]:
        """List the errors, with a dev server's first: they cause the others."""
        return (*self._faults.items, *await self._placed(self._errors))[:MAX_DISTINCT]

    async def logged(self) -> tuple[GameError, ...]:
        return await self._placed(self._logged)

    def _note(self, among: DistinctItems[GameError], text: str, url: str, line: int) -> None:
        if self._server.file_of(url) == url:  # It is no file of the game.
            url, line = "", 0
        if sum((each.file, each.line) == (url, line) for each in among.items) < MAX_AT_ONE_LINE:
            among.add(GameError(clip(text), url, line))

    async def place(self, message: str, url: str, line: int) -> GameError:
        """Give a message the game's file and line behind a script's address and line."""
        if self._server.file_of(url) == url:
            return GameError(message, "", 0)
        if (path := unquote(urlsplit(url).path)) in self._server.own_files:
            return GameError(message, path.lstrip("/"), line)
        file, line = await self._server.place_of(url, line)
        return GameError(message, clip(file), line)

    async def _placed(self, errors: DistinctItems[GameError]) -> tuple[GameError, ...]:
        placed = DistinctItems[GameError]()
        for error in errors.items:
            placed.add(await self.place(error.message, error.file, error.line))
        return placed.items
