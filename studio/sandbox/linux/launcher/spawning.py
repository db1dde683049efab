"""Starts bubblewrap with exactly the descriptors that it should have."""

import fcntl
import os

_SIGPIPE, _SIGXFSZ = 13, 25  # Python ignores these, and a child would inherit that.


def spawn(argv: list[str], fds: dict[int, int]) -> int:
    """Start a program with no environment. `fds` maps each of its numbers to one of ours."""
    clear, copies = max(fds) + 1, {}
    try:
        for number, fd in fds.items():
            if fd <= number:  # The child takes its numbers in order, and would lose this one.
                copies[number] = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, clear)
        moves = sorted((fds | copies).items())
        actions = [(os.POSIX_SPAWN_DUP2, fd, number) for number, fd in moves]
        return os.posix_spawn(
            argv[0], argv, {}, file_actions=actions, setsigdef=(_SIGPIPE, _SIGXFSZ)
        )
    finally:
        for copy in copies.values():
            os.close(copy)


def number_after(label: bytes, text: bytes) -> int | None:
    """Pick a number out of bubblewrap's JSON or a file in /proc; `json` is slow to import."""
    words = text.partition(label)[2].split(maxsplit=1)
    digits = words[0].rstrip(b",") if words else b""
    return int(digits) if digits.isdigit() else None
