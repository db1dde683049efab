"""JSON lines to and from an agent, which may crash, hang or never end a line."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from typing import Any

from studio.base.errors import StudioError
from studio.base.jsonrpc import decode_object, encode_ascii
from studio.engines.external.failures import SEND_AGAIN
from studio.sandbox import Child

MAX_LINE_BYTES = 64 << 20  # An agent may echo a whole message, with its pictures.
SILENT_SECONDS = 900.0  # Longer than any agent lets one command run.
START_SECONDS = 90.0
_TAIL_BYTES = 2000
_PARTING_SECONDS = 3.0
_FATAL = ("memory", "protection")


class JsonLines:
    def __init__(self, child: Child, title: str) -> None:
        self._child, self.title = child, title
        self._tail = b""
        self._complaints = asyncio.create_task(self._keep_complaints())
        self._heard, self._patience, self._excuses = time.monotonic(), START_SECONDS, 0

    def send(self, message: object) -> None:
        """If the agent has gone, the next `receive` says so."""
        if not self._child.stdin.is_closing():
            self._child.stdin.write(encode_ascii(message) + b"\n")

    async def receive(self) -> dict[str, Any]:
        """The next JSON object; other lines are skipped. One task at a time may wait here.

        Raises StudioError with the code agent_crashed, agent_hung or agent_misbehaved.
        """
        self.stir()
        while True:
            await asyncio.sleep(0)  # Or a flood would leave no room for Stop.
            if (message := decode_object(await self._line())) is not None:
                self._patience = SILENT_SECONDS
                return message

    def stir(self) -> None:
        """The agent has shown a sign of life."""
        self._heard = time.monotonic()

    @contextlib.contextmanager
    def excused(self) -> Iterator[None]:
        """The agent is waiting for the studio, so its silence is no hang."""
        self._excuses += 1
        try:
            yield
        finally:
            self._excuses -= 1
            self.stir()

    async def part(self) -> None:
        """Close its stdin, and wait a moment for it to end by itself."""
        self._child.stdin.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PARTING_SECONDS):
                while await self._child.stdout.read(1 << 16):
                    await asyncio.sleep(0)

    def close(self) -> None:
        self._complaints.cancel()

    async def _line(self) -> bytes:
        while True:
            left = self._heard + self._patience - time.monotonic()
            if left <= 0 and not self._excuses:
                text = f"{self.title} said nothing for {self._patience:.0f} seconds."
                raise StudioError(f"{text} It was stopped.", SEND_AGAIN, code="agent_hung")
            try:
                async with asyncio.timeout(left if left > 0 else self._patience):
                    line = await self._child.stdout.readline()
            except TimeoutError:
                continue
            except ValueError:
                text = f"{self.title} sent a line of over {MAX_LINE_BYTES >> 20} MiB."
                raise StudioError(text, SEND_AGAIN, code="agent_misbehaved") from None
            if not line:
                raise await self._crash()
            return line

    async def _crash(self) -> StudioError:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PARTING_SECONDS):
                await self._child.wait()
                await asyncio.shield(self._complaints)
        result = await self._child.stop()
        causes = [each.detail for each in result.violations if each.kind in _FATAL]
        why = " ".join(causes) or " ".join(self._tail.decode(errors="replace").split())[-400:]
        text = f"{self.title} ended unexpectedly, with exit status {result.exit_code}. {why}"
        return StudioError(text.strip(), SEND_AGAIN, code="agent_crashed")

    async def _keep_complaints(self) -> None:
        while data := await self._child.stderr.read(1 << 16):
            self._tail = (self._tail + data)[-_TAIL_BYTES:]
