"""Writes an export and its pictures. Each appears whole, by a rename, once all are ready."""

import contextlib
import errno
import os
import stat
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from studio.base.errors import StudioError
from studio.base.temp_files import draft_in
from studio.base.text import whole_text
from studio.files.names import objection
from studio.files.threads import in_thread, stop_if_canceled
from studio.files.walk import pieces_of
from studio.runtimes.export_result import Prepared, WrittenExport, is_exported_page

_COMPRESSED = (".png", ".jpg", ".jpeg", ".webp", ".avif", ".ogg", ".mp3", ".m4a", ".mp4", ".webm")
_UNIX = 3
_FULL = (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", errno.ENOSPC))


async def write(prepared: Prepared, out: Path, *, pictures: bool = False) -> WrittenExport:
    """Save the export and pictures, replacing files of those names. Raises `not_written`."""
    return await in_thread(_write, prepared, out, pictures)


def would_replace(prepared: Prepared, out: Path, *, pictures: bool = False) -> list[Path]:
    """List the files that `write` would replace."""
    cover, shots = _pictures_beside(prepared, out) if pictures else (None, {})
    return [each for each in (out, cover, *shots) if each and os.path.isfile(each)]


def is_one_file(out: Path) -> bool:
    return out.suffix.lower() in (".html", ".htm")


def check_not_the_games_own(out: Path, game: Path) -> None:
    """Refuse to put one file in place of a page of the game, or where it would become its page."""
    if not (
        is_one_file(out) and any(each.exists() and each.samefile(game) for each in out.parents)
    ):
        return
    with _explained(out):
        if out.is_file():
            with out.open("rb") as file:
                is_free = is_exported_page(file)
        else:
            is_free = out.stem.lower() != "index"
    if not is_free:
        raise StudioError(
            f"{whole_text(str(out))} would take the place of the game’s own page.",
            "Choose another name, or a place outside the game.",
            code="not_written",
        )


def check_place(out: Path) -> Path:
    """Return the export's full path, if one can be written there. A link is not followed."""
    with _explained(out):
        out = Path(os.path.expanduser(out))
        place = Path(os.path.realpath(out.parent), out.name)
        if why := objection(out.name):
            raise ValueError(f"on Windows a name {why}")
        _check_free(place)
        if place.suffix.lower() != ".zip" and not is_one_file(place):
            raise StudioError(
                f"{whole_text(str(out))} is not the name of a zip file or a web page.",
                "Choose a name that ends in .zip, or in .html for one file.",
                code="not_written",
            )
        nearest = next((each for each in place.parents if os.path.lexists(each)), place.parent)
        with contextlib.ExitStack() as stack:
            _draft(nearest / place.name, stack)[0].close()
    return place


def _write(prepared: Prepared, out: Path, pictures: bool) -> WrittenExport:
    out = check_place(out)
    if is_one_file(out) != bool(prepared.one_file):
        raise StudioError(
            f"{whole_text(str(out))} is not a name for this kind of export.",
            f"Choose a name that ends in {'.html' if prepared.one_file else '.zip'}.",
            code="not_written",
        )
    cover, shots = _pictures_beside(prepared, out) if pictures else (None, {})
    sources = shots | ({cover: prepared.cover} if cover and prepared.cover else {})
    with _explained(out), contextlib.ExitStack() as stack:
        out.parent.mkdir(parents=True, exist_ok=True)
        drafts = {}
        for target in (*sources, out):
            _check_free(target)
            file, drafts[target] = _draft(target, stack)
            with file:
                if target == out and prepared.one_file:
                    with prepared.one_file.open("rb") as page:
                        file.writelines(pieces_of(page))
                elif target == out:
                    _zip(prepared, file)
                else:
                    file.write(sources[target].read_bytes())
                file.flush()
                os.fsync(file.fileno())
        size = drafts[out].stat().st_size
        stop_if_canceled()
        for target in reversed(drafts):
            os.replace(drafts[target], target)
    return WrittenExport(out, size, cover, tuple(shots))


def _pictures_beside(prepared: Prepared, out: Path) -> tuple[Path | None, dict[Path, Path]]:
    """Return where the cover goes, and the source of each screenshot by where it goes."""
    cover = out.with_name(f"{out.stem}-cover.png") if prepared.cover else None
    return cover, {
        out.with_name(f"{out.stem}-screenshot-{number}.png"): source
        for number, source in enumerate(prepared.screenshots, 1)
    }


def _zip(prepared: Prepared, file: BinaryIO) -> None:
    now = max(time.localtime()[:6], (1980, 1, 1, 0, 0, 0))
    with zipfile.ZipFile(file, "w") as archive:
        for path in prepared.files:
            entry = zipfile.ZipInfo(path, now)
            runs = prepared.program_advice and os.access(prepared.folder / path, os.X_OK)
            entry.create_system = _UNIX  # Or no system would read the mode.
            entry.external_attr = (stat.S_IFREG | (0o755 if runs else 0o644)) << 16
            if not path.lower().endswith(_COMPRESSED):
                entry.compress_type = zipfile.ZIP_DEFLATED
            with (prepared.folder / path).open("rb") as source, archive.open(entry, "w") as member:
                member.writelines(pieces_of(source))


def _check_free(target: Path) -> None:
    if os.path.lexists(target) and not (target.is_symlink() or target.is_file()):
        what = "a folder" if target.is_dir() else "not an ordinary file"
        raise StudioError(
            f"{whole_text(str(target))} is {what}.",
            "Choose another name for the export.",
            code="not_written",
        )


def _draft(target: Path, stack: contextlib.ExitStack) -> tuple[BinaryIO, Path]:
    path = stack.enter_context(draft_in(target.parent, ".export-"))
    return path.open("xb"), path


@contextlib.contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        is_full = getattr(error, "errno", None) in _FULL
        why = (
            "its disk has no room for it" if is_full else getattr(error, "strerror", None) or error
        )
        raise StudioError(
            f"{whole_text(str(out))} could not be written: {why}.",
            "Free some space, or choose another place." if is_full else "Choose another place.",
            code="not_written",
        ) from error
