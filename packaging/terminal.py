"""How the bootstrap talks and runs programs. Stdin and stdout are the studio's, and stay unused."""

import sys
from collections.abc import Sequence
from pathlib import Path


class BootstrapError(Exception):
    """A failure, in sentences that say what to do next."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def ask(question: str) -> bool | None:
    """Ask a yes-or-no question. Return None if nobody is there to answer."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    print(f"{question} [Y/n] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    return answer.strip().lower() in ("", "y", "yes") if answer else None


def succeeds(
    command: Sequence[str | Path],
    *,
    folder: Path | None = None,
    quiet: bool = False,
    holding: Sequence[int] = (),
) -> bool:
    """Run a program with its output on stderr. It inherits the descriptors in `holding`."""
    import subprocess  # Late: a call with nothing to install never gets here.

    output = subprocess.DEVNULL if quiet else 2
    try:
        status = subprocess.call(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=() if sys.platform == "win32" else holding,
        )
    except OSError as error:
        if not quiet:
            say(f"{command[0]} could not be started: {error.strerror}.")
        return False
    return status == 0
