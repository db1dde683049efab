"""Reads macOS programs and libraries for Apple silicon, and renews their ad hoc signatures.

A signature holds a hash of each page, and macOS kills a process that loads a page which differs.
"""

import hashlib
import struct
from collections.abc import Iterator

from terminal import BootstrapError

UNIVERSAL, THIN = b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe"

_ARM64 = 0x0100000C
_CODE_SIGNATURE, _BUILD_VERSION = 0x1D, 0x32
_CODE_DIRECTORY, _AD_HOC = 0xFADE0C02, 0x2
_HASHES = {1: "sha1", 2: "sha256", 3: "sha256", 4: "sha384"}


def oldest_macos(content: bytes) -> tuple[int, int]:
    """Return the oldest macOS that a file runs on, or (0, 0) if it names none."""
    for at in _commands(content, _BUILD_VERSION):
        (version,) = struct.unpack_from("<I", content, at + 12)
        return version >> 16, version >> 8 & 0xFF
    return 0, 0


def has_broken_signature(content: bytes) -> bool:
    return any(content[at : at + len(due)] != due for at, due, _ in _page_hashes(content))


def signed_again(content: bytes) -> bytes:
    """Return a patched file with its signature renewed. Other kinds of file stay as they are."""
    renewed = bytearray(content)
    for at, due, is_ad_hoc in _page_hashes(content):
        if not is_ad_hoc:
            raise BootstrapError("A file that has to be patched bears its maker's signature.")
        renewed[at : at + len(due)] = due
    return bytes(renewed)


def _page_hashes(content: bytes) -> Iterator[tuple[int, bytes, bool]]:
    """Yield where each page's hash is kept, what it should be, and whether it is ad hoc."""
    start = _arm64_start(content) or 0
    for command in _commands(content, _CODE_SIGNATURE):
        signature = start + struct.unpack_from("<I", content, command + 8)[0]
        for index in range(struct.unpack_from(">I", content, signature + 8)[0]):
            blob = signature + struct.unpack_from(">I", content, signature + 16 + 8 * index)[0]
            if struct.unpack_from(">I", content, blob)[0] != _CODE_DIRECTORY:
                continue
            fields = struct.unpack_from(">2I8x2I2BxB", content, blob + 12)
            flags, hashes, pages, limit, size, kind, page_bits = fields
            for page in range(pages):
                first, last = page << page_bits, min((page + 1) << page_bits, limit)
                digest = hashlib.new(_HASHES[kind], content[start + first : start + last]).digest()
                yield blob + hashes + page * size, digest[:size], bool(flags & _AD_HOC)


def _commands(content: bytes, wanted: int) -> Iterator[int]:
    """Yield the position of each load command of one kind."""
    if (start := _arm64_start(content)) is None:
        return
    at = start + 32
    for _ in range(struct.unpack_from("<I", content, start + 16)[0]):
        kind, size = struct.unpack_from("<2I", content, at)
        if kind == wanted:
            yield at
        at += size


def _arm64_start(content: bytes) -> int | None:
    if content.startswith(THIN):
        return 0
    if content.startswith(UNIVERSAL):
        for index in range(struct.unpack_from(">I", content, 4)[0]):
            processor, start = struct.unpack_from(">I4xI", content, 8 + 20 * index)
            if processor == _ARM64:
                return int(start)
    return None
