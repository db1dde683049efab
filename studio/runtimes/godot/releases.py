"""Installs files of Godot's official releases into the studio's own folder.

Each archive is held against the sum that its release publishes, and appears whole or not at all.
"""

import asyncio
import os
import platform
import re
import shutil
import sys
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from studio.base.download import DownloadFailed, download
from studio.base.errors import StudioError
from studio.base.temp_files import temporary_directory
from studio.runtimes.godot.program import own_folder
from studio.runtimes.godot.templates import TEMPLATES, downloaded_templates
from studio.runtimes.interface import OnDownload
from studio.sandbox import SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.locations import make_private_folder

TESTED = (4, 6, 3)
MAX_BYTES = 3 * 10**9  # The templates are about 1.2 GB, packed and unpacked.

_RELEASES = "https://github.com/godotengine/godot/releases/download"


def release_name(version: Sequence[int]) -> str:
    """Spell a version as its release does: 4.6.0 is "4.6-stable"."""
    return ".".join(map(str, version if version[2] else version[:2])) + "-stable"


async def download_godot(report: OnDownload) -> None:
    """Install the editor. On Windows it is the one for Linux, where the sandbox is."""
    is_arm = platform.machine().lower() in ("aarch64", "arm64")
    linux = "linux.arm64" if is_arm else "linux.x86_64"
    ending = f"{'macos.universal' if sys.platform == 'darwin' else linux}.zip"
    place = own_folder() / release_name(TESTED)
    await _install("Godot", TESTED, ending, place, lambda path: path, report)


async def download_templates(version: Sequence[int], report: OnDownload) -> None:
    """Install the export templates of that version, but only those that the studio uses."""

    def kept_as(path: PurePosixPath) -> PurePosixPath | None:
        return PurePosixPath(path.name) if path.name in TEMPLATES.values() else None

    place = downloaded_templates(version)
    await _install("Godot’s templates", version, "export_templates.tpz", place, kept_as, report)


async def _install(
    what: str,
    version: Sequence[int],
    ending: str,
    place: Path,
    kept_as: Callable[[PurePosixPath], PurePosixPath | None],
    report: OnDownload,
) -> None:
    import httpx

    release = release_name(version)
    site = f"{(os.environ.get('STUDIO_GODOT_MIRROR') or _RELEASES).rstrip('/')}/{release}"
    name = f"Godot_v{release}_{ending}"
    report(f"Downloading {what}…", None)
    try:
        with temporary_directory(".godot-", Path(make_private_folder(str(own_folder())))) as holder:
            sums, archive = holder / "sums", holder / "archive"
            async with httpx.AsyncClient(follow_redirects=True, timeout=60) as client:
                await download(client, f"{site}/SHA512-SUMS.txt", sums, max_bytes=10**6)
                wanted = _sum_of(name, sums.read_text(errors="replace"))
                digest = await download(
                    client,
                    f"{site}/{name}",
                    archive,
                    max_bytes=MAX_BYTES,
                    algorithm="sha512",
                    on_progress=lambda n, done: report(f"Downloading… {n // 10**6} MB", done),
                )
            if digest != wanted:
                raise DownloadFailed("what arrived does not match its checksum")
            report("Unpacking…", None)
            await uninterrupted(asyncio.to_thread(_unpack, archive, place, kept_as))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _failure(what, f"its site could not be reached ({type(error).__name__})") from None
    except (OSError, zipfile.BadZipFile, DownloadFailed, SandboxError) as error:
        raise _failure(what, str(getattr(error, "strerror", None) or error)) from None


def _sum_of(name: str, sums: str) -> str:
    if found := re.search(rf"(?m)^([0-9a-f]{{128}}) +\*?{re.escape(name)}\s*$", sums):
        return found[1]
    raise DownloadFailed("its release has no such file for this computer")


def _unpack(
    archive: Path, place: Path, kept_as: Callable[[PurePosixPath], PurePosixPath | None]
) -> None:
    top = archive.with_name("unpacked")
    top.mkdir()
    with zipfile.ZipFile(archive) as files:
        for member in files.infolist():
            if member.is_dir() or (path := kept_as(PurePosixPath(member.filename))) is None:
                continue
            if ".." in path.parts or not (target := top / path).is_relative_to(top):
                raise DownloadFailed("its archive names a place outside its own folder")
            target.parent.mkdir(parents=True, exist_ok=True)
            with files.open(member) as source, target.open("wb") as file:
                shutil.copyfileobj(source, file)
            target.chmod(0o755)
    if place.exists():
        place.rename(archive.with_name("old"))
    top.rename(place)


def _failure(what: str, why: str) -> StudioError:
    return StudioError(
        f"{what} could not be installed: {why}.",
        "Check your connection and try again, or get it from godotengine.org.",
        code="fix_failed",
    )
