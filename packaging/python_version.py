"""Finds a Python that is new enough. Every Python 3 must be able to run this file."""

import os
import shutil
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# The range that the locked PySide6 installs on, best tested first.
SUPPORTED = ("3.11", "3.12", "3.13", "3.14", "3.15")
_TRIED = "STUDIO_BOOTSTRAP_PYTHON"


def require() -> None:
    """Return on a supported Python. Otherwise start again on one, or exit with a sentence."""
    version = ".".join(str(part) for part in sys.version_info[:2])
    already_tried = os.environ.pop(_TRIED, None)
    if version in SUPPORTED:
        return
    import subprocess

    for wanted in () if already_tried else SUPPORTED:
        name, *choice = ["py", "-" + wanted] if sys.platform == "win32" else ["python" + wanted]
        program = shutil.which(name)
        # A version manager leaves stand-ins on PATH for versions that are not switched on.
        if program and not subprocess.call([program, *choice, "-c", ""], stderr=subprocess.DEVNULL):
            os.environ[_TRIED] = program
            become([program, *choice, *sys.argv])
    needs = "Playpen Studio needs Python " + SUPPORTED[0] + " to " + SUPPORTED[-1]
    sys.exit(needs + ", and this is Python " + version + ". Install one of those and try again.")


def become(command: "list[str]") -> "NoReturn":
    """Replace this process. On Windows wait instead, as `exec` there loses the exit status."""
    if sys.platform != "win32":
        os.execv(command[0], command)
    import signal
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)  # The program gets Ctrl-C too, and decides.
    sys.exit(subprocess.call(command))
