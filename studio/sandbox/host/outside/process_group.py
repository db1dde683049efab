"""Ties a trusted process and all that it starts to the studio's life, even if that is killed.

On Windows a job object does it. Elsewhere the tree is one process group, led by a shell that kills
the group when its pipe from the studio closes; a process that leaves the group is not followed.
"""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence

_WATCHER = ("/bin/sh", "-c", "read nothing; kill -s KILL 0")


class ProcessGroup:
    """One process and all that it starts."""

    _process: subprocess.Popen[bytes]

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_killed = False
        self._ending = contextlib.ExitStack()
        self._reap: Callable[[], object] = lambda: None

    def start(
        self, argv: Sequence[str], cwd: str, env: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        """Start the process, with a pipe for each of its three streams. Raises OSError."""
        try:
            return self._start(argv, cwd, env)
        except OSError:
            self._reap()
            raise

    def _start(
        self, argv: Sequence[str], cwd: str, env: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        with contextlib.ExitStack() as undo:
            group, flags = None, 0
            if sys.platform == "win32":
                flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            else:
                group = self._new_group(undo)
            pipe = subprocess.PIPE
            self._process = process = subprocess.Popen(
                argv,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=cwd,
                env=env,
                process_group=group,
                creationflags=flags,
            )
            if sys.platform == "win32":
                from ...windows.job import hold

                undo.callback(process.kill)
                undo.callback(hold(process.pid))
            with self._lock:
                if not self._is_killed:
                    self._ending = undo.pop_all()
        return process

    def wait(self) -> int:
        """Wait until the process ends, then end whatever it left behind."""
        status = self._process.wait()
        self.kill()
        self._reap()
        return status

    def kill(self) -> None:
        """Kill the tree without waiting. Any thread may call this, even before `start`."""
        with self._lock:
            self._is_killed = True
            self._ending.close()

    def _new_group(self, undo: contextlib.ExitStack) -> int:
        theirs, ours = os.pipe()
        undo.callback(os.close, ours)
        try:
            watcher = subprocess.Popen(_WATCHER, stdin=theirs, cwd="/", env={}, process_group=0)
        finally:
            os.close(theirs)
        self._reap = watcher.wait
        return watcher.pid
