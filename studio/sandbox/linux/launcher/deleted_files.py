"""Spares the studio the wait for the disk when it deletes a run's journal entry and placeholders.

The kernel frees a deleted file's blocks in whichever process closes it last. So the launcher holds
them open, and closes them once nobody waits for it.
"""

import os

_MAX_PLACEHOLDERS = 4  # Most runs have one.


def hold(journal: int, placeholders: list[str]) -> list[int]:
    """Open what the studio deletes after a run. The descriptors hold no lock."""
    held = []
    named = [(path, os.O_NOFOLLOW) for path in placeholders[:_MAX_PLACEHOLDERS]]
    for path, flags in [(f"/proc/self/fd/{journal}", 0), *named]:
        try:
            held.append(os.open(path, os.O_PATH | flags))
        except OSError:
            continue
    return held


def close_all(held: list[int]) -> None:
    while held:
        os.close(held.pop())
