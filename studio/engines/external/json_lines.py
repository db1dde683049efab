"""JSON lines to and from an agent, which may crash, hang or never end a line."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from typing import Any

from studio.base.errors import StudioError
from studio.base.jsonrpc import decode_object, encode_ascii
from studio.engines.external.failures import SEND_AGAIN, over_limit
from studio.sandbox import Child
from studio.sandbox.host.stops import LIMIT_KINDS, why_stopped

MAX_LINE_BYTES = 64 << 20  # An agent may echo a whole message, with its pictures.
SILENT_SECONDS = 900.0  # Longer than any agent lets one command run.
START_SECONDS = 90.0
_TAIL_BYTES = 2000
_EXIT_SECONDS = 3.0


class JsonLines:
    def __init__(self, child: Child, title: str) -> None:
        self._child, self.title = child, title
        self._tail = b""
        self._stderr_reader = asyncio.create_task(self._read_stderr())
        self._last_activity, self._timeout, self._pauses = time.monotonic(), START_SECONDS, 0

    def send(self, message: object) -> None:
        """Send one line. If the agent has gone, the next `receive` says so."""
        if not self._child.stdin.is_closing():
            self._child.stdin.write(encode_ascii(message) + b"\n")

    async def receive(self) -> dict[str, Any]:
        """Return the next JSON object, skipping other lines. One task at a time may wait here.

        Raises StudioError with the code agent_crashed, agent_over_limit, agent_hung or
        agent_misbehaved.
        """
        self.reset_timeout()
        while True:
            await asyncio.sleep(0)  # Or a flood would leave no room for Stop.
            if (message := decode_object(await self._line())) is not None:
                self._timeout = SILENT_SECONDS
                return message

    def reset_timeout(self) -> None:
        """Restart the silence timeout, as the agent has shown a sign of life."""
        self._last_activity = time.monotonic()

    @contextlib.contextmanager
    def timeout_paused(self) -> Iterator[None]:
        """Suspend the silence timeout, as the agent is waiting for the studio."""
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            self.reset_timeout()

    async def shut_down(self) -> None:
        """Close its stdin, and wait a moment for it to end by itself."""
        self._child.stdin.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                while await self._child.stdout.read(1 << 16):
                    await asyncio.sleep(0)

    def close(self) -> None:
        self._stderr_reader.cancel()

    async def _line(self) -> bytes:
        while True:
            left = self._last_activity + self._timeout - time.monotonic()
            if left <= 0 and not self._pauses:
                text = f"{self.title} said nothing for {self._timeout:.0f} seconds."
                raise StudioError(f"{text} It was stopped.", SEND_AGAIN, code="agent_hung")
            try:
                async with asyncio.timeout(left if left > 0 else self._timeout):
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
        """Stop the agent, whose output has ended, and build the error that says why."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                await self._child.wait()
                await asyncio.shield(self._stderr_reader)
        result = await self._child.stop()
        if limit := next((each for each in result.violations if each.kind in LIMIT_KINDS), None):
            return over_limit(self.title, limit)
        causes = why_stopped(result.violations)
        why = " ".join(causes) or " ".join(self._tail.decode(errors="replace").split())[-400:]
        text = f"{self.title} ended unexpectedly, with exit status {result.exit_code}. {why}"
        return StudioError(text.strip(), SEND_AGAIN, code="agent_crashed")

    async def _read_stderr(self) -> None:
        while data := await self._child.stderr.read(1 << 16):
            self._tail = (self._tail + data)[-_TAIL_BYTES:]
