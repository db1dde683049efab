"""Remembers the output of commands that was too much to copy, so that no later scan copies it."""

import contextlib
import os
from pathlib import Path

import msgspec

from studio.games.checkpoints.storage.store_folder import replace_file

Stamps = dict[str, tuple[int, ...]]

_FILE = "uncopied"
_DECODER = msgspec.msgpack.Decoder(dict[bytes, tuple[int, ...]])


def load(store: Path) -> Stamps:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        found = _DECODER.decode((store / _FILE).read_bytes())
        return dict(zip(map(os.fsdecode, found), found.values(), strict=True))
    return {}


def keep(store: Path, stamps: Stamps) -> None:
    if stamps:
        encoded = dict(zip(map(os.fsencode, stamps), stamps.values(), strict=True))
        replace_file(store / _FILE, msgspec.msgpack.encode(encoded))
    else:
        (store / _FILE).unlink(missing_ok=True)
