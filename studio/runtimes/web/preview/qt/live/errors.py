"""A shown game's errors: each is told once a load, with its place in the game's own files."""

import asyncio
from collections.abc import Callable

from studio.base.rate_limit import FirstFew
from studio.base.text import clip
from studio.runtimes.web.preview.server import PreviewServer


class ErrorReporter:
    def __init__(self, tell: Callable[[str, str, int], None]) -> None:
        """`tell` takes the message, the game-relative file and the line."""
        self._tell = tell
        self._seen = FirstFew()
        self._placing: set[asyncio.Task[None]] = set()

    def hear(self, server: PreviewServer, text: str, source: str, line: int) -> None:
        if not self._seen.passes((clip(text), clip(source), line)):
            return
        if server.source.ports:
            task = asyncio.ensure_future(self._place(server, text, source, line))
            self._placing.add(task)
            task.add_done_callback(self._placing.discard)
        else:
            self._tell(clip(text), clip(server.file_of(source)), line)

    def forget(self) -> None:
        self._seen.clear()
        for task in self._placing:
            task.cancel()

    async def _place(self, server: PreviewServer, text: str, source: str, line: int) -> None:
        file, line = await server.place_of(source, line)
        self._tell(clip(text), clip(file), line if 0 < line < 1 << 31 else 0)
