"""Turns the play-test process's answer into a report.

On Linux that process runs the game with Chromium's own sandbox off, so its answer is untrusted:
it is checked and bounded here, and it names no file of the host.
"""

import re
import struct
from pathlib import Path

import msgspec

from studio.base.playtest import GameError, Report
from studio.base.temp_files import draft_in
from studio.base.text import one_line
from studio.runtimes.web.player.protocol import SIZE, Findings, failure

_PICTURE_NAME = re.compile(r"picture-[0-9]+\.png")


def make_report(answer: str, pictures: Path, size: tuple[int, int] = SIZE) -> Report:
    try:
        found = msgspec.json.decode(answer, type=Findings)
    except (msgspec.DecodeError, RecursionError) as error:
        raise failure("its browser gave an answer that makes no sense") from error
    start = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII", 13, b"IHDR", *size)
    most = size[0] * size[1] * 4  # More than a picture that does not compress at all.
    if not all(p.startswith(start) and len(p) <= most for p in found.pictures):
        raise failure("its browser gave something else for a picture")
    try:
        screenshots = _keep(found.pictures, pictures.absolute())
    except OSError as error:
        raise failure(f"its pictures cannot be saved in {pictures}: {error.strerror}") from error
    return Report(
        ok=not (found.blank or found.frozen or found.errors),
        blank=found.blank,
        frozen=found.frozen,
        responds_to_input=found.responds_to_input,
        fps=round(found.fps, 1),
        errors=tuple(map(_error, found.errors)),
        missing=tuple(map(one_line, found.missing)),
        blocked=tuple(map(one_line, found.blocked)),
        screenshots=screenshots,
        logged=tuple(map(_error, found.logged)),
    )


def _error(error: GameError) -> GameError:
    line = error.line if 0 < error.line < 1 << 31 else 0
    return GameError(one_line(error.message), one_line(error.file), line)


def _keep(pictures: tuple[bytes, ...], folder: Path) -> tuple[str, ...]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"picture-{number}.png" for number in range(1, len(pictures) + 1)]
    for path, picture in zip(paths, pictures, strict=True):
        with draft_in(folder) as draft:
            draft.write_bytes(picture)
            draft.replace(path)  # A reader never sees half a picture.
    for path in folder.iterdir():
        if _PICTURE_NAME.fullmatch(path.name) and path not in paths:
            path.unlink(missing_ok=True)
    return tuple(map(str, paths))
