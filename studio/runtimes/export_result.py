"""What an export found. Paths are as in the zip, with "/". No text here holds a key."""

from pathlib import Path

from msgspec import Struct

from studio.base.playtest import Report


class LeftOut(Struct, frozen=True):
    path: str
    code: str
    reason: str


class RewrittenPath(Struct, frozen=True):
    file: str
    before: str
    after: str


class FailedCheck(Struct, frozen=True):
    code: str
    message: str


class Prepared(Struct, frozen=True):
    """The checked files of an export. They exist until the `prepare` block ends."""

    folder: Path
    """Holds exactly `files`."""
    files: tuple[str, ...]
    size: int
    """Of the files, in bytes, before they are compressed."""
    left_out: tuple[LeftOut, ...]
    mended: tuple[RewrittenPath, ...]
    warnings: tuple[FailedCheck, ...]
    sites: tuple[str, ...]
    """The allowed outside sites that its files name."""
    report: Report | None
    """None if the play-test itself broke, which is a warning."""
    cover: Path | None
    screenshots: tuple[Path, ...]


class Written(Struct, frozen=True):
    zip: Path
    size: int
    cover: Path | None
    screenshots: tuple[Path, ...]
