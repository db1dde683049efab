"""Cross-origin isolation, without which a browser gives a page no SharedArrayBuffer."""

import functools
import itertools
import re
from pathlib import Path

from studio.files.walk import WalkEntry, open_in, walk

HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    # Unlike require-corp, this lets pictures and scripts of allowed sites load as before.
    "Cross-Origin-Embedder-Policy": "credentialless",
}

# The search comes before each load of a game, so it is bounded.
MAX_ENTRIES = 3000
MAX_FILE_BYTES = 16 << 20

_CODE = (".html", ".htm", ".js", ".mjs", ".cjs", ".ts", ".jsx", ".tsx", ".vue", ".svelte")
_ASKS = re.compile(rb"""crossOriginIsolated|(?:typeof\s|\.|["'])SharedArrayBuffer""")
_USES = re.compile(rb"new\s+(?:\w+\.)?SharedArrayBuffer|Memory\(\{[^{}]{0,200}shared\W+(?:true|0)")


def may_need_isolation(folder: Path) -> bool:
    """Whether the game's code makes shared memory, or asks whether it is isolated. Blocks."""
    return any(uses or is_curious for uses, _, is_curious in _findings(folder))


def takes_isolation_for_granted(folder: Path) -> bool:
    """Whether its code makes shared memory, and nowhere asks first whether it can. Blocks."""
    found = _findings(folder)
    return any(uses for uses, _, _ in found) and not any(asks for _, asks, _ in found)


def _findings(folder: Path) -> list[tuple[bool, bool, bool]]:
    def skip(found: WalkEntry) -> bool:
        return found.name.startswith(".") or found.name == "node_modules"

    return [
        _search(folder, found.path, found.status.st_size, found.status.st_mtime_ns)
        for found in itertools.islice(walk(folder, skip), MAX_ENTRIES)
        if found.is_file and found.name.lower().endswith(_CODE)
    ]


@functools.lru_cache(MAX_ENTRIES)
def _search(folder: Path, path: str, *version: int) -> tuple[bool, bool, bool]:
    """Say whether a file makes shared memory, asks for it in any way, and asks about isolation."""
    try:
        with open_in(folder, path) as file:
            code = file.read(MAX_FILE_BYTES)
    except OSError:
        return False, False, False
    is_curious = b"crossOriginIsolated" in code
    if b"SharedArrayBuffer" not in code and b"Memory({" not in code:
        return False, is_curious, is_curious
    return bool(_USES.search(code)), bool(_ASKS.search(code)), is_curious
