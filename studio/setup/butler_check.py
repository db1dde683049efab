"""Finds butler, itch.io's uploader, or installs it into the studio's folder."""

import asyncio
import io
import os
import platform
import sys
import zipfile
import zlib
from pathlib import Path

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.sandbox import SandboxError
from studio.sandbox.host.locations import make_private_folder, tools_folder
from studio.sandbox.host.search_path import toolchain_folders
from studio.setup.problems import Problem, Progress, Remedy, ReportProgress

DOWNLOADS = "https://broth.itch.zone/butler"
MAX_BYTES = 200 * 10**6

_PROGRAM = "butler.exe" if sys.platform == "win32" else "butler"
_SYSTEM = "windows" if sys.platform == "win32" else sys.platform
_ABOUT = "It comes from itch.io into the studio’s own folder. Nothing else changes."


def find_butler(game: Path | None = None) -> Path | None:
    """Find the studio's own butler, or else one on the PATH that is not in the game. Blocks."""
    for folder in (os.path.join(tools_folder(), "butler"), *toolchain_folders()):
        program = Path(folder, _PROGRAM)
        is_games = game and any(each.is_relative_to(game) for each in (program, program.resolve()))
        if not is_games and os.path.isfile(program) and os.access(program, os.X_OK):
            return program
    return None


async def find_butler_problem(game: Path | None = None) -> Problem | None:
    if await asyncio.to_thread(find_butler, game):
        return None
    return Problem(
        "butler",
        "butler_missing",
        "itch.io’s uploader isn’t installed yet",
        "itch.io takes games through its own free program, butler. Every other way to share "
        "works without it.",
        (Remedy("Download butler", action=download_butler, about=_ABOUT),),
    )


async def download_butler(report: ReportProgress) -> None:
    import httpx

    is_arm = platform.machine().lower() in ("arm64", "aarch64") and _SYSTEM != "windows"
    address = f"{DOWNLOADS}/{_SYSTEM}-{'arm64' if is_arm else 'amd64'}/LATEST/archive/default"
    archive = io.BytesIO()
    report(Progress("Asking for the newest version…"))
    try:
        async with (
            httpx.AsyncClient(follow_redirects=True, timeout=60) as client,
            client.stream("GET", address) as answer,
        ):
            if answer.status_code != 200:
                raise _failure(f"its site answered with status {answer.status_code}")
            # No checksum is published, so only the connection vouches for the file.
            if any(
                not address.startswith(each.url.scheme + ":") for each in (*answer.history, answer)
            ):
                raise _failure("its site offered it over a connection that is not secure")
            async for piece in answer.aiter_bytes(1 << 19):
                if archive.tell() + archive.write(piece) > MAX_BYTES:
                    raise _failure("the file is far larger than butler")
                report(Progress(f"Downloading butler… {archive.tell() // 10**6} MB"))
        await asyncio.to_thread(_unpack, archive)
    except httpx.HTTPError as error:
        raise _failure(f"its site could not be reached ({type(error).__name__})") from None
    except (zipfile.BadZipFile, zlib.error, KeyError):
        raise _failure("what arrived is damaged") from None
    except (OSError, SandboxError) as error:
        raise _failure(str(getattr(error, "strerror", None) or error)) from None


def _unpack(archive: io.BytesIO) -> None:
    """Keep the program alone. The libraries beside it are not needed to push."""
    with zipfile.ZipFile(archive) as files:
        if files.getinfo(_PROGRAM).file_size > MAX_BYTES:
            raise _failure("the file is far larger than butler")
        program = Path(make_private_folder(tools_folder()), "butler", _PROGRAM)
        write_whole(program, files.read(_PROGRAM))
    program.chmod(0o700)


def _failure(why: str) -> StudioError:
    return StudioError(
        f"butler could not be installed: {why}.",
        "Check your connection and try again, or install it from itchio.itch.io/butler.",
        code="fix_failed",
    )
