"""The watcher's main loop.

Descriptor 3 is a socket to the studio: a request comes in, then any byte means stop and its end
means that the studio has gone; the ending goes out. 4 is the journal's lock, 5 to 7 the streams.
"""

import contextlib
import marshal
import os
import select
import signal
import time
from typing import NamedTuple

from .processes import Processes, system_library
from .spawning import keep_descriptors_private, spawn
from .tree import MacProcessTree

_STUDIO, _JOURNAL, _STREAMS = 3, 4, (5, 6, 7)
_LENGTH_BYTES = 4
_GRACE_SECONDS = 0.5  # Between TERM and KILL; Stop should feel immediate.
_LIMITS_SECONDS = 0.1  # Each look goes through every process of the machine.
_JOURNAL_SECONDS = 0.2
_OWNER_WRITE = 0o200  # Any studio process can stop a run, by making its journal entry read-only.
_KILLED = 128 + signal.SIGKILL
_END_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)

# sandbox-exec's own failures have statuses that a program could have too. So a shell inside says on
# descriptor 3 that the sandbox is up, and then becomes the program.
REPORT_START = ("/bin/sh", "-c", 'printf . >&3 && exec "$@" 3>&-', "sh")


class WatchRequest(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    mark: str
    timeout: float | None
    memory_mib: int | None
    max_processes: int | None

    def encode(self) -> bytes:
        data = marshal.dumps(tuple(self))
        return len(data).to_bytes(_LENGTH_BYTES) + data


def main() -> None:
    serve(Processes(system_library()))


def serve(processes: Processes) -> None:
    os.setsid()  # Keeps Ctrl-C away, and leaves the run no terminal to type into.
    keep_descriptors_private()
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, *_END_SIGNALS):
        signal.signal(number, lambda *_: None)
    try:
        request = WatchRequest(*marshal.loads(_read(int.from_bytes(_read(_LENGTH_BYTES)))))
        ending = _run(request, MacProcessTree(processes, os.getpid(), request.mark), woken)
    except (OSError, EOFError) as error:
        ending = _KILLED, "failed", f"{error}."
    with contextlib.suppress(OSError):
        os.write(_STUDIO, marshal.dumps(ending))
    os._exit(0)


def _read(count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (more := os.read(_STUDIO, count - len(data))):
            raise EOFError("The studio has gone")
        data += more
    return data


def _run(request: WatchRequest, tree: MacProcessTree, woken: int) -> tuple[int, str, str]:
    started_read, started_write = os.pipe()
    os.chdir(request.cwd)
    command = spawn(request.argv, request.env, [*_STREAMS, started_write], group=True)
    try:
        for fd in (*_STREAMS, started_write):
            os.close(fd)
        status, cause = _supervise(command, request, tree, woken)
    except OSError:
        os.killpg(command, signal.SIGKILL)
        raise
    finally:
        tree.kill()
    code = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1] if status is None else status)
    if cause == "exited" and not os.read(started_read, 1):
        return _KILLED, "failed", "sandbox-exec could not set it up."
    return code if code >= 0 else 128 - code, cause, ""


def _supervise(
    command: int, request: WatchRequest, tree: MacProcessTree, woken: int
) -> tuple[int | None, str]:
    """Wait until it is time to kill. Returns the command's status, if it ended, and the cause."""
    deadline = time.monotonic() + (request.timeout or float("inf"))
    interval = _LIMITS_SECONDS if request.memory_mib or request.max_processes else _JOURNAL_SECONDS
    cause = "exited"
    while True:
        ended, status = os.waitpid(command, os.WNOHANG)
        if ended:
            return status, cause
        wait = max(0.0, min(interval, deadline - time.monotonic()))
        ready = select.select([_STUDIO, woken], [], [], wait)[0]
        if _STUDIO in ready and not os.read(_STUDIO, 4096):
            return None, "stopped"
        if woken in ready and set(os.read(woken, 4096)).intersection(_END_SIGNALS):
            return None, "stopped"
        is_late = time.monotonic() >= deadline
        if cause != "exited":
            if is_late:
                return None, cause
        elif is_late or _STUDIO in ready or not os.fstat(_JOURNAL).st_mode & _OWNER_WRITE:
            cause = "timeout" if is_late else "stopped"
            deadline = time.monotonic() + _GRACE_SECONDS
            tree.send(signal.SIGTERM)
        elif request.max_processes and len(tree.members()) > request.max_processes:
            return None, "processes"
        elif request.memory_mib and tree.exceeds(request.memory_mib * 2**20):
            return None, "memory"
