"""Runs a dev server, and asks the studio before each change that it makes to the game.

The arguments are the game, the endings of the paths of folders that can be made again, as JSON, and
the command. All that the command prints goes to stderr. Each line on stdout is a word and paths:

- `["supervised", []]` or `["unsupervised", []]` comes first, and says whether it will ask.
- `["take", paths]` asks to change them.
- `["release", paths]` says that it has finished with them. With none, it only shows life.

All but a release wait for a byte on stdin, which is "y" for yes.
"""

import contextlib
import errno
import json
import os
import select
import signal
import stat
import sys
import time
from collections.abc import Iterator

from . import write_calls
from .write_calls import HeldCall, Listener

_PATHS_A_LINE = 40
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.2  # Between looks at whether it has finished with a path.


def main() -> None:
    game, endings, *command = sys.argv[1:]
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):  # A server may save its cache as it is stopped.
        signal.signal(number, lambda *_: None)
    listener = write_calls.listen()
    if not _ask("supervised" if listener else "unsupervised", []):
        sys.exit(1)
    no_input, _kept_open = os.pipe()  # Many servers stop when their input ends.
    child = os.posix_spawnp(  # noqa: TID251  This is inside the sandbox.
        command[0],
        command,
        os.environ,
        file_actions=[(os.POSIX_SPAWN_DUP2, no_input, 0), (os.POSIX_SPAWN_DUP2, 2, 1)],
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
    )
    if listener:
        supervisor = _Supervisor(listener, os.path.realpath(game), tuple(json.loads(endings)))
        status = supervisor.serve(child, woken)
    else:
        status = os.waitpid(child, 0)[1]
    code = os.waitstatus_to_exitcode(status)
    sys.exit(code if code >= 0 else 128 - code)


class _Supervisor:
    def __init__(self, listener: Listener, game: str, endings: tuple[str, ...]) -> None:
        self._listener, self._top, self._endings = listener, f"{game}/", endings
        self._held: set[str] = set()
        self._in_calls: dict[int, tuple[HeldCall, list[str]]] = {}
        self._pause, self._look_at = _FIRST_PAUSE, 0.0

    def serve(self, child: int, woken: int) -> int:
        """Answer calls until the child ends, and return its status."""
        while True:
            pause = max(0, self._look_at - time.monotonic()) if self._held else None
            ready = select.select([self._listener.descriptor, woken], [], [], pause)[0]
            if woken in ready:
                os.read(woken, 4096)
                while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                    if ended[0] == child:
                        return ended[1]
            if self._listener.descriptor in ready and (call := self._listener.receive()):
                self._listener.answer(call, self._judge(call))
            if self._held and time.monotonic() >= self._look_at:
                self._release_finished()

    def _judge(self, call: HeldCall) -> int:
        """Return the errno with which a call must fail, or 0."""
        self._in_calls.pop(call.thread, None)
        try:
            kind, targets = self._listener.targets(call)
        except OSError as error:
            return errno.EBADF if error.errno == errno.ENOENT else errno.EFAULT
        if kind == "move":  # An exchange moves both.
            inside = {rest for each in targets for rest in self._inside(each)}
            targets = [each + rest for each in targets for rest in ("", *inside)]
        paths = [each.removeprefix(self._top) for each in targets if self._is_saved(each)]
        if not paths:
            return 0
        if kind in ("make", "remove") and os.path.lexists(targets[0]) == (kind == "make"):
            return errno.EEXIST if kind == "make" else errno.ENOENT
        new = [path for path in paths if path not in self._held]
        soon = time.monotonic() + _FIRST_PAUSE
        self._pause, self._look_at = _FIRST_PAUSE, min(soon, self._look_at) if self._held else soon
        for start in range(0, len(new), _PATHS_A_LINE):
            if not _ask("take", some := new[start : start + _PATHS_A_LINE]):
                return errno.EROFS
            self._held.update(some)
        self._in_calls[call.thread] = call, paths
        return 0

    def _is_saved(self, path: str) -> bool:
        above = os.path.dirname(path[len(self._top) - 1 :]) + "/"
        return path.startswith(self._top) and not any(f"{e}/" in above for e in self._endings)

    def _inside(self, folder: str) -> Iterator[str]:
        """Yield what is in a folder, each with a "/" first, but for what can be made again."""
        for above, folders, files in () if os.path.islink(folder) else os.walk(folder):
            yield from (f"{above[len(folder) :]}/{name}" for name in (*folders, *files))
            folders[:] = [each for each in folders if not f"{above}/{each}".endswith(self._endings)]

    def _release_finished(self) -> None:
        """Give up each path that no call is changing, and that nothing holds open to write."""
        self._in_calls = {t: each for t, each in self._in_calls.items() if not each[0].is_over()}
        done = self._held.difference(*(paths for _, paths in self._in_calls.values()))
        for _ in range(2):  # A shell may hand a file to a child that one look does not find.
            if done:
                done -= {each.removeprefix(self._top) for each in _open_to_write(self._top)}
        self._held -= done
        paths = sorted(done)
        for start in range(0, len(paths) or 1, _PATHS_A_LINE):
            _tell("release", paths[start : start + _PATHS_A_LINE])
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        self._look_at = time.monotonic() + self._pause


def _open_to_write(top: str) -> Iterator[str]:
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            for number in os.listdir(f"/proc/{pid}/fd"):
                with contextlib.suppress(OSError):
                    path = os.readlink(link := f"/proc/{pid}/fd/{number}")
                    if path.startswith(top) and os.lstat(link).st_mode & stat.S_IWUSR:
                        yield path


def _tell(word: str, paths: list[str]) -> None:
    print(json.dumps([word, paths]), flush=True)


def _ask(word: str, paths: list[str]) -> bool:
    _tell(word, paths)
    if not (answer := os.read(0, 1)):
        sys.exit(1)
    return answer == b"y"
