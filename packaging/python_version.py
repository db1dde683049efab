"""Finds a Python that is new enough. Every Python 3 must be able to run this file."""

import os
import shutil
import sys

# The range that the locked PySide6 installs on, best tested first.
SUPPORTED = ("3.11", "3.12", "3.13", "3.14", "3.15")
_TRIED = "STUDIO_BOOTSTRAP_PYTHON"


def require() -> None:
    """Returns on a supported Python. Otherwise starts again on one, or exits with a sentence."""
    version = ".".join(str(part) for part in sys.version_info[:2])
    already_tried = os.environ.pop(_TRIED, None)
    if version in SUPPORTED:
        return
    import subprocess

    for wanted in () if already_tried else SUPPORTED:
        program = shutil.which("python" + wanted)
        # A version manager leaves stand-ins on PATH for versions that are not switched on.
        if program and subprocess.call([program, "-c", ""], stderr=subprocess.DEVNULL) == 0:
            os.environ[_TRIED] = program
            os.execv(program, [program, *sys.argv])
    needs = "Playpen Studio needs Python " + SUPPORTED[0] + " to " + SUPPORTED[-1]
    sys.exit(needs + ", and this is Python " + version + ". Install one of those and try again.")
