"""Checks and bounds what a player has answered.

The game runs in that process, or can take it over, so its answers are untrusted.
They name no file of the host.
"""

import asyncio
import math
import re
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

from studio.base.errors import StudioError
from studio.base.rate_limit import MAX_DISTINCT
from studio.base.records.checks import CheckResult
from studio.base.records.play import LabelledPicture, StepResult
from studio.base.records.playtest import GameError
from studio.base.temp_files import draft_in
from studio.base.text import one_line, without_escapes

_MAX_TITLE = 200
_MAX_JSON = 256 * 1024  # The probe's own limit is lower, and has a sentence for the agent.
_MAX_SIDE = 1920
_PICTURE_NAME = re.compile(r"picture-[0-9]+\.png")


def clean_error(error: GameError) -> GameError:
    line = error.line if 0 < error.line < 1 << 31 else 0
    return GameError(one_line(error.message), one_line(error.file), line)


def keep_pictures(
    pictures: Sequence[bytes], folder: Path, sizes: Iterable[Sequence[int]]
) -> tuple[str, ...]:
    """Save PNG files, each of one of these sizes, in place of the folder's earlier ones."""
    known = {(size[0], size[1]) for size in sizes}
    if not all(any(_is_png(picture, *size) for size in known) for picture in pictures):
        raise failure("its browser gave something else for a picture")
    try:
        return _save(pictures, folder.absolute())
    except OSError as error:
        raise failure(f"its pictures cannot be saved in {folder}: {error.strerror}") from error


def size_of(picture: bytes) -> tuple[int, int]:
    """Read the width and height that a PNG file claims."""
    return int.from_bytes(picture[16:20]), int.from_bytes(picture[20:24])


def _is_png(picture: bytes, width: int, height: int) -> bool:
    start = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII", 13, b"IHDR", width, height)
    most = width * height * 4  # More than a picture that does not compress at all.
    return picture.startswith(start) and len(picture) <= most


def _save(pictures: Sequence[bytes], folder: Path) -> tuple[str, ...]:
    if pictures:
        folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"picture-{number}.png" for number in range(1, len(pictures) + 1)]
    for path, picture in zip(paths, pictures, strict=True):
        with draft_in(folder) as draft:
            draft.write_bytes(picture)
            draft.replace(path)  # A reader never sees half a picture.
    for path in folder.glob("picture-*.png"):
        if _PICTURE_NAME.fullmatch(path.name) and path not in paths:
            path.unlink(missing_ok=True)
    return tuple(map(str, paths))


async def keep_any_size(pictures: Sequence[bytes], folder: Path) -> tuple[str, ...]:
    # A replay has the size that the creator's view had.
    sizes = [size for size in map(size_of, pictures) if max(size) <= _MAX_SIDE]
    return await asyncio.to_thread(keep_pictures, pictures, folder, sizes)


def _seconds(given: float) -> float:
    return round(given, 2) if math.isfinite(given) and given > 0 else 0


def clean_check(name: str, found: CheckResult, pictures: tuple[str, ...]) -> CheckResult:
    error = clean_error(GameError(found.message, found.file, found.line))
    return CheckResult(
        name=name,
        title=one_line(found.title)[:_MAX_TITLE] or name,
        ok=found.ok,
        message=error.message,
        file=error.file,
        line=error.line,
        game_seconds=_seconds(found.game_seconds),
        pictures=pictures,
        gave_input=found.gave_input,
    )


def clean_step(found: StepResult, pictures: tuple[LabelledPicture, ...]) -> StepResult:
    return StepResult(
        game_seconds=_seconds(found.game_seconds),
        failure=found.failure and clean_error(found.failure),
        is_over=found.is_over,
        replay_matches=found.replay_matches,
        value=found.value and found.value[:_MAX_JSON],
        state=found.state and found.state[:_MAX_JSON],
        state_problem=one_line(found.state_problem),
        text=without_escapes(found.text[:_MAX_JSON]),
        scenes=tuple(map(one_line, found.scenes[:MAX_DISTINCT])),
        errors=tuple(map(clean_error, found.errors[:MAX_DISTINCT])),
        logged=tuple(map(clean_error, found.logged[:MAX_DISTINCT])),
        missing=tuple(map(one_line, found.missing[:MAX_DISTINCT])),
        blocked=tuple(map(one_line, found.blocked[:MAX_DISTINCT])),
        pictures=pictures,
    )


def failure(why: str) -> StudioError:
    return StudioError(
        f"The game could not be played: {why.rstrip('.')}.",
        "This says nothing about the game. Try again.",
        code="playtest_failed",
    )
