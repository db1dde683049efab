"""Runs Python as somebody other than root, for whom Chromium has a sandbox."""

import os
import sys

IS_ROOT = sys.platform != "win32" and os.geteuid() == 0
# In a namespace of its own root goes by another number, and can still read what it could.
ORDINARY = ["unshare", "--map-user=1000", "--map-group=1000"] if IS_ROOT else []
# On Windows a virtual environment's python.exe only starts the real one.
PYTHON = getattr(sys, "_base_executable", sys.executable)
