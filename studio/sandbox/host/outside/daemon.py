"""Starts a server of the creator's own, such as Ollama, outside the sandbox and detached."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

from ...environment import without_model_keys

LOG_TAIL_BYTES = 4096


class Daemon:
    def __init__(self, process: "subprocess.Popen[bytes]", log: str) -> None:
        self._process = process
        self._log = log

    @property
    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        return self._process.returncode

    def kill(self) -> None:
        self._process.kill()

    def last_lines(self) -> list[str]:
        """Read the end of its log, without the blank lines."""
        try:
            with open(self._log, "rb") as log:
                log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
                text = log.read(LOG_TAIL_BYTES).decode(errors="replace")
        except OSError:
            return []
        return [line for line in text.splitlines() if line.strip()]


def start_daemon(argv: Sequence[str], variables: Mapping[str, str], log: str) -> Daemon:
    """Run an argv that no game, model or agent had a say in. It outlives the studio.

    Its output replaces the file `log`. Blocks briefly. Raises OSError if it cannot start.
    """
    env = without_model_keys(os.environ)
    flags = 0
    if sys.platform == "win32":  # A hidden console, which its own children share.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with contextlib.suppress(OSError):  # An earlier daemon may still write to the old file.
        os.unlink(log)
    with open(log, "wb") as output:
        process = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=os.path.abspath(os.sep),
            env={**env, **variables},
            start_new_session=True,
            creationflags=flags,
        )
    threading.Thread(target=process.wait, name="daemon", daemon=True).start()
    return Daemon(process, log)
