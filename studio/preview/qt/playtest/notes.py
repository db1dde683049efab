"""What went wrong in one run of a game: each thing once, and only the first few."""

from typing import Generic, TypeVar

from studio.base.playtest import GameError
from studio.preview.flood import MAX_DISTINCT, clip
from studio.preview.server import PreviewServer

T = TypeVar("T")

MAX_AT_ONE_LINE = 5  # A message that holds a counter must not crowd out the other errors.


class Few(Generic[T]):
    def __init__(self) -> None:
        self.items: tuple[T, ...] = ()

    def add(self, item: T) -> None:
        if len(self.items) < MAX_DISTINCT and item not in self.items:
            self.items += (item,)


class Notes:
    def __init__(self, server: PreviewServer) -> None:
        self._server = server
        self.errors, self.logged = Few[GameError](), Few[GameError]()
        self.missing, self.blocked = Few[str](), Few[str]()

    def note_error(self, text: str, url: str, line: int) -> None:
        self._note(self.errors, text, url, line)

    def note_logged(self, text: str, url: str, line: int) -> None:
        self._note(self.logged, text, url, line)

    def note_missing(self, path: str) -> None:
        self.missing.add(clip(path))

    def note_blocked(self, url: str) -> None:
        self.blocked.add(clip(url))

    def _note(self, among: Few[GameError], text: str, url: str, line: int) -> None:
        file = clip(self._server.file_of(url)) if url.startswith(self._server.url) else ""
        line = line if file else 0
        if sum((each.file, each.line) == (file, line) for each in among.items) < MAX_AT_ONE_LINE:
            among.add(GameError(clip(text), file, line))
