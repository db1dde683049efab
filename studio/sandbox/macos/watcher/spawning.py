"""Starts a program with chosen descriptors, without forking the caller."""

import fcntl
import os
import signal
from collections.abc import Mapping, Sequence


def spawn(argv: list[str], env: Mapping[str, str], fds: Sequence[int], *, group: bool) -> int:
    """Start a program with `fds` at 0, 1, 2 and on. With `group`, it leads a process group."""
    copies = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, len(fds)) for fd in fds]
    try:
        actions = [(os.POSIX_SPAWN_DUP2, copy, number) for number, copy in enumerate(copies)]
        ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
        if group:
            return os.posix_spawn(
                argv[0], argv, env, file_actions=actions, setsigdef=ignored_by_python, setpgroup=0
            )
        return os.posix_spawn(argv[0], argv, env, file_actions=actions, setsigmask=())
    finally:
        for copy in copies:
            os.close(copy)


def keep_descriptors_private() -> None:
    """Keep children from inheriting anything that a library of the studio left open."""
    for fd in map(int, os.listdir("/dev/fd")):
        try:
            os.set_inheritable(fd, False)
        except OSError:
            continue  # The listing's own.
