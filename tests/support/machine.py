"""Files and processes, as the tests see them from outside the sandbox."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

CANARY = "canary-51c9e07b"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
STUDIO = [sys.executable, "-m", "studio"]


def put(path, content=CANARY, mode=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if mode is not None:
        path.chmod(mode)
    return path


def mark():
    """Make a unique number of seconds to sleep, by which a test finds its own processes."""
    return f"77.{int.from_bytes(os.urandom(4))}"


def processes_with(word):
    """List the ids of the processes that have `word` as a whole argument."""
    found = []
    for cmdline in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if word.encode() in cmdline.read_bytes().split(b"\0"):
                found.append(int(cmdline.parent.name))
    return found


def descendants(pid):
    """Map the id of each process below `pid` to its arguments."""
    found = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, children.read_text().split()):
                with contextlib.suppress(OSError):
                    found[child] = os.fsdecode(Path(f"/proc/{child}/cmdline").read_bytes())
                    found |= descendants(child)
    return found


def studio_command(*words, seconds=60, **how):
    return subprocess.run(
        [*STUDIO, *map(str, words)],
        capture_output=True,
        text=True,
        timeout=seconds,
        input="",
        **how,
    )


@contextlib.contextmanager
def studio_process(*words, **how):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*STUDIO, *map(str, words)], text=True, **pipes, **how) as process:
        try:
            yield process
        finally:
            process.kill()
