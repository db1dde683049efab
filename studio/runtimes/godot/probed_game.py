"""One run of a game under the probe. All that comes from it is untrusted, and bounded here."""

import asyncio
import base64
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from studio.base.rate_limit import MAX_DISTINCT
from studio.base.records.play import SCREENS, Device
from studio.base.records.playtest import GameError
from studio.base.text import one_line, without_escapes
from studio.runtimes.godot.launch import PACKAGE, Display, failure
from studio.runtimes.godot.target import GodotTarget
from studio.runtimes.playing.keys import KEYS, TYPED_BY
from studio.runtimes.playing.steps import STEP_SECONDS
from studio.runtimes.playing.view import View
from studio.sandbox import Child

_MARK = b"@playpen "
_MAX_LINE = 48 << 20  # Nine pictures that do not compress.
_MAX_STRETCHED_SIDE = 1280  # A game that fits itself to its window is drawn no larger.
_MAX_SIDE = 4096
_ARGUMENTS = ("--fixed-fps", "60", "--disable-vsync", "--audio-driver", "Dummy", "--language", "en")
_GODOTS_NAMES = {
    "Backquote": "QuoteLeft",
    "Quote": "Apostrophe",
    **{f"Control{side}": "Ctrl" for side in ("Left", "Right")},
    **{f"{name}{side}": name for name in ("Shift", "Alt") for side in ("Left", "Right")},
    "NumpadDecimal": "Kp Period",
}

_Pixel = Annotated[float, Meta(ge=-1e6, le=1e6)]


class Picture(Struct, frozen=True):
    label: str
    digest: int
    is_flat: bool
    small: bytes
    """Its red, green and blue at a small, fixed size."""
    png: bytes = b""


class Answer(Struct, frozen=True):
    """A line from the probe. The three lists hold only what is new."""

    kind: Literal["progress", "answer", "paused", "frozen", "quit"]
    frames: Annotated[int, Meta(ge=0, le=1 << 31)]
    file: str
    line: int
    errors: list[GameError]
    logged: list[GameError]
    missing: list[str]
    title: str = ""
    failure: GameError | None = None
    value: str = "null"
    pictures: Annotated[list[Picture], Meta(max_length=9)] = []
    gave_input: bool = False
    held: Annotated[list[str], Meta(max_length=len(KEYS) + 3)] = []
    """The keys and mouse buttons that a paused check holds."""
    pointer: tuple[_Pixel, _Pixel] | None = None


class Survey(Struct, frozen=True):
    view: View
    scenes: list[str]
    current_scene: str
    can_draw: bool


class GameOver(Exception):
    """The game's process has ended, or must be ended."""

    def __init__(self, cause: Literal["frozen", "quit", "crashed", "slow"], message: str) -> None:
        super().__init__(message)
        self.cause, self.message = cause, message


class ProbedGame:
    """It keeps what the probe has said so far, which outlasts a crash."""

    def __init__(self, child: Child) -> None:
        self._child, self._unread, self._last_words = child, bytearray(), b""
        self._has_spoken = False
        self.errors: list[GameError] = []
        self.logged: list[GameError] = []
        self.missing: list[str] = []
        self.frames, self.title = 0, ""
        self.place = ("", 0)
        """The file and line of a check's last call that was heard of."""

    @property
    def game_seconds(self) -> float:
        return self.frames / 60

    async def order(self, verb: str, *arguments: object) -> Answer:
        """Give an order, and wait for its answer. Raises GameOver, or StudioError."""
        self.send([verb, *arguments])
        try:
            async with asyncio.timeout(STEP_SECONDS):
                while (answer := await self._next()).kind == "progress":
                    pass
        except TimeoutError:
            raise GameOver("slow", f"It took over {STEP_SECONDS} s of real time.") from None
        if answer.kind == "frozen":
            raise GameOver("frozen", "The game froze, as it does in an endless loop.")
        if answer.kind == "quit":
            raise GameOver("quit", "The game closed itself.")
        return answer

    async def survey(self) -> Survey:
        try:
            found = msgspec.json.decode((await self.order("survey")).value, type=Survey)
            msgspec.json.decode(found.view.state)
        except (msgspec.DecodeError, RecursionError):
            raise GameOver("crashed", "The game’s state or screen could not be read.") from None
        return found

    def send(self, value: object) -> None:
        self._child.stdin.write(base64.encodebytes(msgspec.json.encode(value)) + b".\n")

    async def _next(self) -> Answer:
        while True:
            with contextlib.suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                answer = msgspec.json.decode(await self._marked_line(), type=Answer)
                break
        self._has_spoken, self.title = True, answer.title or self.title
        self.frames, self.place = answer.frames, (answer.file, answer.line)
        self.errors += answer.errors[: MAX_DISTINCT - len(self.errors)]
        self.logged += answer.logged[: MAX_DISTINCT - len(self.logged)]
        self.missing += answer.missing[: MAX_DISTINCT - len(self.missing)]
        return answer

    async def _marked_line(self) -> bytes:
        """Read on to the probe's next line. What the game prints is passed over in bulk."""
        unread = self._unread
        while True:
            if (start := unread.find(_MARK)) < 0 or len(unread) > _MAX_LINE:
                del unread[: -len(_MARK)]
            elif (end := unread.find(b"\n", start)) >= 0:
                line = bytes(unread[start + len(_MARK) : end])
                del unread[:end]
                return line
            await asyncio.sleep(0)  # A flood must not starve the window, or the time limit.
            if not (piece := await self._child.stderr.read(1 << 20)):
                raise await self._why_it_ended()
            unread += piece
            self._last_words = (self._last_words + piece[-400:])[-400:]

    async def _why_it_ended(self) -> Exception:
        result = await self._child.wait()
        for violation in result.violations:
            if violation.kind in ("memory", "processes", "disk"):
                return GameOver("crashed", violation.detail)
        if result.signal:
            return GameOver("crashed", f"Godot crashed with signal {result.signal}.")
        said = one_line(without_escapes(self._last_words.decode(errors="replace")))
        if not self._has_spoken:
            return failure(said or f"it ended with status {result.exit_code}")
        return GameOver("crashed", f"Godot ended with status {result.exit_code}.")


@contextlib.asynccontextmanager
async def probed(
    target: GodotTarget,
    device: Device,
    *,
    draws: bool = True,
    without_input: bool = False,
    reseeds: bool = False,
    framebuffer: Path | None = None,
) -> AsyncIterator[ProbedGame]:
    """Start Godot, and end it with the block. The order `load_game` starts the main scene.

    With `reseeds`, every frame has a seed of its own, whatever the game does to the seed.
    `framebuffer` is a folder in which the display then keeps its screen.
    """
    width, height = window_size(target, device)
    script = ("--script", PACKAGE / "probe/main.gd")
    child = await target.spawn(
        [*_ARGUMENTS, "--resolution", f"{width}x{height}", *script],
        display=Display(*display_size(width, height), framebuffer) if draws else None,
        writable=[framebuffer] if framebuffer else [],
        label="play-test",
        line_limit=1 << 20,
    )
    draining = asyncio.create_task(_drain(child.stdout))
    try:
        async with child:
            game = ProbedGame(child)
            game.send(
                _keyboard()
                | {"size": (width, height), "touch": SCREENS[device].touch}
                | {"without_input": without_input, "reseeds": reseeds}
            )
            yield game
    finally:
        draining.cancel()


def display_size(width: int, height: int) -> tuple[int, int]:
    """Return a size whose middle, where the pointer starts, lies outside such a window.

    While the pointer is inside, Godot asks the display for its place in every frame, which is slow.
    """
    return width, 2 * height + 4


def window_size(target: GodotTarget, device: Device) -> tuple[int, int]:
    """On the desktop a game has the window that it asks for, as it has for its players."""
    if device != "desktop":
        return SCREENS[device][:2]
    width, height = target.project.window_size
    stretches = target.project.text("display/window/stretch/mode") not in ("", "disabled")
    shrink = min(1, (_MAX_STRETCHED_SIDE if stretches else _MAX_SIDE) / max(width, height))
    return max(64, round(width * shrink)), max(64, round(height * shrink))


def _keyboard() -> dict[str, Any]:
    def name_of(code: str) -> str:
        bare = code.removeprefix("Key").removeprefix("Digit").removeprefix("Arrow")
        return _GODOTS_NAMES.get(code, bare.replace("Numpad", "Kp "))

    keys = {code: (name_of(code), key.text) for code, key in KEYS.items()}
    return {"keys": keys, "typed_by": TYPED_BY}


async def _drain(stream: asyncio.StreamReader) -> None:
    while await stream.read(1 << 20):
        await asyncio.sleep(0)
