"""Installs Node.js's own build into the studio's folder. It needs no password."""

import asyncio
import os
import platform
import posixpath
import re
import shutil
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

from studio.base.download import DownloadFailed, download
from studio.base.errors import StudioError
from studio.base.temp_files import temporary_directory
from studio.sandbox import SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.locations import make_private_folder, tools_folder

MAJOR = 24
MAX_BYTES = 300 * 10**6  # Five times the archive.
ABOUT = (
    f"Node.js {MAJOR}, about 60 MB, comes from nodejs.org into the studio’s own folder. "
    "Nothing else on your computer changes."
)

_PROCESSORS = {"x86_64": "x64", "aarch64": "arm64", "arm64": "arm64"}


def node_site() -> str:
    return (os.environ.get("NODEJS_ORG_MIRROR") or "https://nodejs.org/dist").rstrip("/")


async def download_node(report: Callable[[str, float | None], object]) -> None:
    """Download Node.js, and `report` each step with the part that is done. Raises StudioError."""
    import httpx

    def tell(count: int, done: float | None) -> None:
        report(f"Downloading Node.js… {count // 10**6} MB", done)

    release = f"{node_site()}/latest-v{MAJOR}.x"
    report("Asking for the newest Node.js…", None)
    try:
        tools = Path(make_private_folder(tools_folder()))
        with temporary_directory(".node-", tools) as holder:
            sums, archive = Path(holder, "sums"), Path(holder, "node.tar.gz")
            async with httpx.AsyncClient(follow_redirects=True, timeout=60) as client:
                await download(client, f"{release}/SHASUMS256.txt", sums, max_bytes=MAX_BYTES)
                digest, name = _build_for(await _platform(), sums.read_text(errors="replace"))
                arrived = await download(
                    client, f"{release}/{name}", archive, max_bytes=MAX_BYTES, on_progress=tell
                )
                if arrived != digest:
                    raise _failure("what arrived does not match its checksum")
            report("Unpacking Node.js…", None)
            if sys.platform == "win32":
                from studio.sandbox.host.wsl_node import install_node

                await install_node(archive)
            else:
                await uninterrupted(asyncio.to_thread(_unpack, archive, tools / "node"))
    except (httpx.HTTPError, httpx.InvalidURL):
        raise _failure("its site could not be reached") from None
    except (OSError, tarfile.TarError, DownloadFailed, SandboxError) as error:
        raise _failure(str(getattr(error, "strerror", None) or error)) from None


async def _platform() -> str:
    if sys.platform == "win32":
        from studio.sandbox.host.wsl_node import archive_platform

        return await archive_platform()
    return f"{sys.platform}-{_PROCESSORS.get(platform.machine().lower())}"


def _build_for(system: str, sums: str) -> tuple[str, str]:
    """Find the checksum and the file name of a system's build in the list of sums."""
    found = re.search(
        rf"(?m)^([0-9a-f]{{64}}) +(node-v[0-9.]+-{re.escape(system)}\.tar\.gz)$", sums
    )
    if found is None:
        raise _failure("there is no build for this computer")
    return found[1], found[2]


def _unpack(archive: Path, place: Path) -> None:
    """Unpack the archive to `place`, whole or not at all.

    Links are made last, so nothing is written through one.
    """
    top, links = archive.with_name("unpacked"), []
    with tarfile.open(archive) as files:
        for member in files:
            name = posixpath.normpath(member.name).partition("/")[2]
            leads_to = posixpath.join(posixpath.dirname(name), member.linkname)
            if any(posixpath.normpath(each).startswith(("/", "..")) for each in (name, leads_to)):
                raise _failure("its archive names a place outside its own folder")
            target = top / name
            if member.issym():
                links.append((target, member.linkname))
            elif member.isfile() and (source := files.extractfile(member)):
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    shutil.copyfileobj(source, file)
                target.chmod(0o755 if member.mode & 0o100 else 0o644)
    for target, text in links:
        target.symlink_to(text)
    if place.exists():
        place.rename(archive.with_name("old"))
    top.rename(place)


def _failure(why: str) -> StudioError:
    return StudioError(
        f"Node.js could not be installed: {why}.",
        "Check your connection and try again, or install Node.js yourself.",
        code="fix_failed",
    )
