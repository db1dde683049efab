"""Fetches the library's packages, and makes its packs."""

from collections.abc import Callable
from pathlib import Path

from studio.art.packs import packs_folder
from studio.art.sources import build_packs, read_sources, unpack_starter_files
from studio.base.errors import StudioError
from studio.base.temp_files import temporary_directory
from studio.files.threads import in_thread
from studio.npm.download import download, find_registries
from studio.npm.node_download import ABOUT, download_node
from studio.npm.registries import Registries

ABOUT_NODE = f"To find the library, the studio first needs one more free tool. {ABOUT}"

OnProgress = Callable[[str, float | None], object]
"""Gets a text and the part that is done."""


def describe_library() -> str:
    size = max(1, round(read_sources().size / 10**6))
    return (
        "Thousands of free sprites and icons, a few game fonts, and what the 3D and Arcade "
        f"starters are built on: a download of {size} MB."
    )


async def library_registries() -> Registries | None:
    """Find where the library comes from. With None, it takes `registries_by_node` to find out."""
    return await find_registries(packs_folder())


async def registries_by_node(on_progress: OnProgress) -> Registries:
    """Download Node.js, and ask its npm. The creator must have agreed to `ABOUT_NODE`."""
    await download_node(on_progress)
    if registries := await library_registries():
        return registries
    raise StudioError(
        "Node.js was downloaded, but it does not start on this computer.",
        "Use one of the studio’s installers, which come with the art library.",
        code="node_missing",
    )


async def install_library(
    on_progress: OnProgress, registries: Registries | None = None, folder: Path | None = None
) -> str:
    """Install the library, and return a sentence for the creator. Raises StudioError.

    Canceling leaves nothing behind.
    """
    sources, folder, count = read_sources(), folder or packs_folder(), 0

    def count_bytes(more: int) -> None:
        nonlocal count
        count += more
        text = f"Downloading the art library… {count / 10**6:.0f} of {sources.size / 10**6:.0f} MB"
        on_progress(text, count / sources.size)

    if not (registries := registries or await library_registries()):
        raise StudioError(
            "To find the art library, the studio needs Node.js with its npm.",
            "Run `studio doctor` for the command that installs it, and then try again.",
            code="node_missing",
        )
    count_bytes(0)
    tarballs = await download(registries, sources.packages, count_bytes)
    on_progress("Unpacking the art library…", None)
    try:
        with temporary_directory(".new-", folder) as staging:
            items = await in_thread(build_packs, sources, tarballs, staging)
            await in_thread(unpack_starter_files, sources, tarballs, staging)
            for file in list(filter(Path.is_file, staging.rglob("*"))):
                place = folder / file.relative_to(staging)
                place.parent.mkdir(parents=True, exist_ok=True)
                file.replace(place)
    except OSError as error:
        raise StudioError(
            f"The art library could not be saved: {error.strerror}.",
            "Make room on the disk, and try again.",
            code="storage_failed",
        ) from None
    return f"The art library is ready, with {items:,} pictures, icons and fonts."
