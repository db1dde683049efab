"""Downloads one large file of a program's own release."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx


class DownloadFailed(Exception):
    """Its text says why, as a clause."""


async def download(
    client: "httpx.AsyncClient",
    url: str,
    target: Path,
    *,
    max_bytes: int,
    algorithm: str = "sha256",
    on_progress: Callable[[int, float | None], object] = lambda count, share: None,
) -> str:
    """Save `url` as `target`, and return its digest. `on_progress` gets the bytes so far."""
    digest, count = hashlib.new(algorithm), 0
    async with client.stream("GET", url) as response:
        if response.status_code != 200:
            raise DownloadFailed(f"its site answered with status {response.status_code}")
        length = response.headers.get("content-length", "")
        total = int(length) if length.isdecimal() else 0
        with target.open("wb") as file:
            async for piece in response.aiter_bytes(1 << 19):
                count += file.write(piece)
                if max(count, total) > max_bytes:
                    raise DownloadFailed("the file is far larger than it should be")
                digest.update(piece)
                on_progress(count, min(count / total, 1) if total else None)
    return digest.hexdigest()
