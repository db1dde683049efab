"""Fetches the library's packages, and makes its packs."""

from collections.abc import Callable
from pathlib import Path

from studio.art.packs import packs_folder
from studio.art.sources import build_packs, read_sources
from studio.base.errors import StudioError
from studio.base.temp_files import temporary_directory
from studio.files.threads import in_thread
from studio.npm.download import download, find_registries
from studio.npm.registries import Registries


def describe_library() -> str:
    size = max(1, round(read_sources().size / 10**6))
    return f"Thousands of free sprites and icons, and a few game fonts: a download of {size} MB."


async def library_registries() -> Registries:
    return await find_registries(packs_folder())


async def install_library(
    on_progress: Callable[[str, float | None], object],
    registries: Registries | None = None,
    folder: Path | None = None,
) -> str:
    """Install the library, and return a sentence for the creator. Raises StudioError.

    `on_progress` gets a text and the part that is done. Canceling leaves nothing behind.
    """
    sources, folder, count = read_sources(), folder or packs_folder(), 0

    def count_bytes(more: int) -> None:
        nonlocal count
        count += more
        text = f"Downloading the art library… {count / 10**6:.0f} of {sources.size / 10**6:.0f} MB"
        on_progress(text, count / sources.size)

    count_bytes(0)
    tarballs = await download(
        registries or await find_registries(folder), sources.packages, count_bytes
    )
    on_progress("Unpacking the art library…", None)
    try:
        with temporary_directory(".new-", folder) as staging:
            items = await in_thread(build_packs, sources, tarballs, staging)
            for pack in list(staging.glob("*.pack")):
                pack.replace(folder / pack.name)
    except OSError as error:
        raise StudioError(
            f"The art library could not be saved: {error.strerror}.",
            "Check that the disk has room.",
            code="storage_failed",
        ) from None
    return f"The art library is ready, with {items:,} pictures, icons and fonts."
