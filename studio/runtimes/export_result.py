"""What an export found. Paths are as in the zip, with "/". No text here holds a key."""

from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from studio.base.records.playtest import Report

ONE_FILE_MARK = '<meta name="generator" content="Playpen Studio, one file, format 1">'


def is_exported_page(file: BinaryIO) -> bool:
    return ONE_FILE_MARK.encode() in file.read(1024)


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
    one_file: Path | None = None
    """The page that holds `files`, if one was asked for."""
    needs_isolation: bool = False
    """Whether it plays only with the headers that give a page SharedArrayBuffer."""
    program_advice: tuple[str, ...] = ()
    """What to do with it, if it is a program and not a web site."""


class WrittenExport(Struct, frozen=True):
    path: Path
    size: int
    cover: Path | None
    screenshots: tuple[Path, ...]
