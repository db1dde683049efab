"""Whether Qt can open a window. Qt aborts the process when it cannot, so ask first."""

import ctypes
import os
import socket
import sys

from studio.setup.libraries import library_remedy, missing_libraries
from studio.setup.problems import Problem, Remedy


def find_screen_problem() -> Problem | None:
    if sys.platform != "linux":
        return None
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    uses_x11 = platform == "xcb" or not (platform or _wayland_answers())
    if missing := missing_libraries("window", "x11") if uses_x11 else missing_libraries("window"):
        return Problem(
            "window",
            "qt_library_missing",
            "The window needs system libraries that are missing",
            f"They are {', '.join(missing)}. The commands work without them.",
            (library_remedy(missing),),
        )
    if uses_x11 and not _display_answers():
        return Problem(
            "window",
            "no_display",
            "There is no screen to open the window on",
            "The commands work without one.",
            (Remedy("Start Playpen from a desktop, or use 'studio make' in this terminal."),),
        )
    return None


def _wayland_answers() -> bool:
    """Whether the Wayland socket accepts a connection. If not, Qt goes on to X11."""
    name = os.environ.get("WAYLAND_DISPLAY")
    if sys.platform != "linux" or not name:
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        return (
            probe.connect_ex(os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), name)[:107]) == 0
        )


def _display_answers() -> bool:
    """Whether the X server accepts a connection.

    A good connection is left open, as an X server may reset when its only client leaves.
    """
    if not os.environ.get("DISPLAY"):
        return False
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
