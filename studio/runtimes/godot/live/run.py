"""One run of a game in real time, on a private display. All that comes from it is untrusted."""

import asyncio
import base64
import contextlib
import os
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import NamedTuple

import msgspec

from studio.base.text import one_line, without_escapes
from studio.runtimes.godot.launch import PACKAGE, Display
from studio.runtimes.godot.live.framebuffer import Framebuffer, new_framebuffer
from studio.runtimes.godot.live.messages import DECODER, Ended, Message
from studio.runtimes.godot.target import GodotTarget
from studio.sandbox import Child
from studio.sandbox.host.guest_paths import path_inside
from studio.sandbox.host.locations import RUN_SAVES, make_private_folder

_CHUNK = 1 << 16
_MAX_LINE = 1 << 20
_MAX_LINES_A_CHUNK = 1000
_FLOOD_PAUSE = 0.02  # After a full chunk, so that a flood cannot starve the window.
_MAX_UNSENT = 1 << 20  # A game that has stopped reading gets no more.
_MAX_SIDE = 4096
_MAX_STRETCHED_SIDE = 1920


class Ending(NamedTuple):
    headline: str
    advice: str


class LiveRun:
    def __init__(self, child: Child, screen: Framebuffer) -> None:
        self._child, self.screen = child, screen
        self._last_words = b""

    @property
    def is_running(self) -> bool:
        return not self._child.stdin.is_closing()

    def order(self, *words: object) -> None:
        stdin = self._child.stdin
        if not stdin.is_closing() and stdin.transport.get_write_buffer_size() < _MAX_UNSENT:
            stdin.write(base64.encodebytes(msgspec.json.encode(words)) + b".\n")

    async def follow(self, hear: Callable[[Message], object]) -> Ending:
        """Pass on each message until the game ends, and say why it did."""
        draining, unread, has_spoken = asyncio.create_task(self._drain()), b"", False
        try:
            while piece := await self._child.stdout.read(_CHUNK):
                *lines, unread = (unread[-_MAX_LINE:] + piece).split(b"\n")
                for message in filter(None, map(_decoded, lines[-_MAX_LINES_A_CHUNK:])):
                    has_spoken = True
                    if isinstance(message, Ended):
                        return _ended_by_itself(message)
                    hear(message)
                await asyncio.sleep(_FLOOD_PAUSE if len(piece) == _CHUNK else 0)
            return await self._why_it_ended(has_spoken)
        finally:
            draining.cancel()

    async def _drain(self) -> None:
        while piece := await self._child.stderr.read(_CHUNK):
            self._last_words = (self._last_words + piece)[-400:]
            await asyncio.sleep(_FLOOD_PAUSE if len(piece) == _CHUNK else 0)

    async def _why_it_ended(self, has_spoken: bool) -> Ending:
        result = await self._child.wait()
        for violation in result.violations:
            if violation.kind in ("memory", "processes", "disk"):
                return Ending("The game was stopped", violation.detail)
        if has_spoken:
            return Ending("The game crashed", "Your files and your chat are safe.")
        said = one_line(without_escapes(self._last_words.decode(errors="replace")))
        return Ending("The game could not start", said or "Godot ended without a word.")


def stretches(target: GodotTarget) -> bool:
    """Say whether the game fits itself to a window of any size."""
    mode, scale = (
        target.project.text(f"display/window/stretch/{key}") for key in ("mode", "scale_mode")
    )
    return mode not in ("", "disabled") and scale != "integer"


def screen_size(target: GodotTarget) -> tuple[int, int]:
    width, height = target.project.window_size
    shrink = min(1, (_MAX_STRETCHED_SIDE if stretches(target) else _MAX_SIDE) / max(width, height))
    return max(64, round(width * shrink)), max(64, round(height * shrink))


@contextlib.asynccontextmanager
async def live_run(target: GodotTarget, saves: Path | None) -> AsyncIterator[LiveRun]:
    """Start the game, and end it with the block. With no `saves`, `user://` does not last."""
    width, height = screen_size(target)
    kept = [_private(saves / RUN_SAVES)] if saves else []
    variables = {"PLAYPEN_LIVE": "1"} | ({"XDG_DATA_HOME": path_inside(kept[0])} if kept else {})
    options = ("--audio-driver", "Dummy", "--disable-vsync", "--resolution", f"{width}x{height}")
    with new_framebuffer(width, height) as screen:
        child = await target.spawn(
            [*options, "--script", PACKAGE / "live/main.gd"],
            display=Display(width, height, screen.folder),
            writable=[screen.folder, *kept],
            env=variables,
            label="the game",
        )
        async with child:
            yield LiveRun(child, screen)


def _private(folder: Path) -> Path:
    return Path(os.path.realpath(make_private_folder(str(folder))))


def _decoded(line: bytes) -> Message | None:
    with contextlib.suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return DECODER.decode(line)
    return None


def _ended_by_itself(message: Ended) -> Ending:
    if message.has_failed:
        return Ending("The game could not start", "Its main scene could not be loaded.")
    return Ending("The game has ended", "It closed itself, as it does after Quit.")
