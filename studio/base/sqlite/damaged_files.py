"""Keeps a damaged database aside, with a notice that waits until the creator has seen it."""

import contextlib
import os
import time
from pathlib import Path

from studio.base.paths import data_folder
from studio.sandbox.host.locations import locations

_FOLDER = "damaged"
_UNSHOWN = ".untold"


def damaged_folder() -> Path:
    """Return the folder of damaged files, whose list of names changes with each new notice."""
    return data_folder(_FOLDER)


def swap(path: Path, mended: Path, outcome: str) -> None:
    """Put `mended` in a database's place, with no moment when neither is there. Raises OSError."""
    import shutil

    name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}"
    kept = data_folder(_FOLDER, name) / path.name
    draft = kept.with_name("what-happened.txt")
    log, index = (path.with_name(path.name + ending) for ending in ("-wal", "-shm"))
    try:
        words = f"{path.name} was damaged. {outcome}\nThe damaged file is kept in {kept.parent}."
        draft.write_bytes(words.encode(errors="replace"))
        try:
            os.link(path, kept)
        except OSError:
            shutil.copyfile(path, kept)
        index.unlink(missing_ok=True)  # Windows refuses while another studio has it open.
    except OSError:
        shutil.rmtree(kept.parent, ignore_errors=True)
        raise
    with contextlib.suppress(FileNotFoundError):
        log.replace(kept.with_name(log.name))
    mended.replace(path)
    draft.replace(damaged_folder() / f"{name}{_UNSHOWN}")


def take_notices() -> list[str]:
    """Return and remove the waiting notices. Each goes to one caller, who must show it."""
    notices = []
    for note in sorted(Path(locations().data, _FOLDER).glob(f"*{_UNSHOWN}")):
        with contextlib.suppress(OSError):
            words = note.read_bytes().decode(errors="replace")
            note.unlink()
            notices.append(words)
    return notices
