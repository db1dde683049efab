"""Runs the `studio` command in a forked process for each line read, and kills it at a given point.

All is loaded before the fork, so no kill is spent on Python's start-up. A step is anything that
changes a file, a database or a process, and is named by the studio's code that takes it. A point is
a step's name, how many of that name go before, and the seconds after its start.
"""

import collections
import contextlib
import ctypes
import gc
import glob
import importlib
import json
import os
import select
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import NamedTuple

import studio
from studio.__main__ import main
from tests.support.machine import descendants
from tests.support.paths import CHECKOUT

_LOADED = (
    "studio.cli.arguments",
    "studio.cli.dispatch",
    *(f"studio.cli.commands.{name}" for name in ("make", "checkpoints", "export")),
    *(f"studio.sandbox.{name}" for name in ("local", "runner", "host.recovery", "linux.backend")),
    *(f"studio.runtimes.web.{name}" for name in ("session", "export.build_export")),
    *("studio.chat.chat", "studio.engines.builtin.engine"),
    *("studio.workspace.tweaks.tweak_controller", "dotenv", "httpcore2", "keyring"),
    *("studio.models.connect", "studio.models.apis.openai_chat", "openai.resources.chat"),
)
_CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.chmod", "os.symlink"}
_CHANGES |= {"fcntl.flock", "subprocess.Popen", "socket.sendmsg", "socket.connect"}
_WRITING = os.O_WRONLY | os.O_RDWR
_SOURCE = os.path.dirname(studio.__file__) + os.sep
_FRAMES = 3
_SET_CHILD_SUBREAPER = 36


class Point(NamedTuple):
    step: str
    after: int
    delay: float = 0


class Outcome(NamedTuple):
    status: int
    steps: list[tuple[str, int, float]]
    """Each with its count and its time. The last stands for the end."""
    survivors: list[str]
    output: str
    errors: str

    @property
    def killed(self):
        return self.status == -signal.SIGKILL


@contextlib.contextmanager
def victims(folder):
    """Yield a function that runs one command. `folder` is for what that prints."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", __spec__.name, str(folder)]
    with subprocess.Popen(command, cwd=CHECKOUT, **pipes) as parent:

        def run(words, point=None, *, patience=30, orphan=None, on_sight=None):
            """Run and kill at `point`, or once the glob `on_sight` matches.

            `orphan` is a program to leave running.
            """
            order = [list(map(str, words)), dict(os.environ), point, patience, orphan, on_sight]
            print(json.dumps(order), file=parent.stdin, flush=True)
            status, survivors = json.loads(parent.stdout.readline())
            steps = list(map(json.loads, (folder / "steps").read_text().splitlines()))
            printed = ((folder / name).read_text(errors="replace") for name in ("out", "errors"))
            return Outcome(status, steps, survivors, *printed)

        yield run


def _name_of(event):
    frame, places = sys._getframe(), []
    while (frame := frame.f_back) and len(places) < _FRAMES:
        if frame.f_code.co_filename.startswith(_SOURCE):
            places.append(f"{frame.f_code.co_filename.removeprefix(_SOURCE)}:{frame.f_lineno}")
    return " ".join([event, *places])


def _follow_steps(log, point, alarm):
    counts, connect = collections.Counter(), sqlite3.connect

    def step(event):
        name = _name_of(event)
        os.write(log, json.dumps([name, counts[name], time.monotonic()]).encode() + b"\n")
        if point and (point.step, point.after) == (name, counts[name]):
            os.write(alarm, b"!") if point.delay else os.kill(os.getpid(), signal.SIGKILL)
        counts[name] += 1

    def on_event(event, given):
        if event in _CHANGES or (event == "open" and given[2] & _WRITING):
            step(event)

    def on_statement(statement):
        if statement.startswith(("INSERT", "UPDATE", "DELETE", "COMMIT")):
            step("sql")

    def traced(*given, **how):
        connection = connect(*given, **how)
        connection.set_trace_callback(on_statement)
        return connection

    sqlite3.connect = traced
    sys.addaudithook(on_event)
    return step


def _be_the_studio(folder, words, point, alarm, orphan):
    how = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
    for number, name in enumerate(("out", "errors"), 1):
        os.dup2(os.open(folder / name, how), number)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if orphan:
        os.posix_spawnp(orphan[0], orphan, {}, setsid=True)
    step = _follow_steps(os.open(folder / "steps", how), point, alarm)
    sys.argv = ["studio", *words]
    try:
        status = main()
        step("end")
        sys.stdout.flush()
    except BaseException:
        status = 70
        traceback.print_exc()
    os._exit(status)


def _run(folder, words, environment, point, patience, orphan, on_sight):
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    point = point and Point(*point)
    heard, alarm = os.pipe()
    if not (child := os.fork()):
        _be_the_studio(folder, words, point, alarm, orphan)
    os.close(alarm)
    if on_sight:
        while not (glob.glob(on_sight) or select.select([heard], [], [], 1e-3)[0]):
            pass
    elif os.read(heard, 1):
        select.select([heard], [], [], point.delay)
    os.kill(child, signal.SIGKILL)
    os.close(heard)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), _survivors(patience)


def _survivors(patience):
    """List and kill what outlives the studio. Every orphan becomes this process's child."""
    deadline, left = time.monotonic() + patience, {}
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            if time.monotonic() > deadline:
                for pid, words in descendants(os.getpid()).items():
                    left.setdefault(pid, words.replace("\0", " ").strip())
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            time.sleep(0.005)
    return list(left.values())


if __name__ == "__main__":
    assert ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    for module in _LOADED:
        importlib.import_module(module)
    gc.freeze()
    for line in sys.stdin:
        print(json.dumps(_run(Path(sys.argv[1]), *json.loads(line))), flush=True)
