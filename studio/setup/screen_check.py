"""Whether Qt can open a window. Qt aborts the process when it cannot, so ask first."""

import ctypes
import os
import sys

from studio.base.errors import StudioError

_EVERY_WINDOW = ("libEGL.so.1", "libGL.so.1", "libxkbcommon.so.0", "libfontconfig.so.1")
_X11 = (
    *("libxcb-cursor.so.0", "libxcb-icccm.so.4", "libxcb-keysyms.so.1", "libxcb-shape.so.0"),
    "libxkbcommon-x11.so.0",
)


def check_screen() -> None:
    """Raises StudioError."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    uses_x11 = platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))
    missing = [name for name in _EVERY_WINDOW + _X11 * uses_x11 if not _loads(name)]
    if missing:
        raise StudioError(
            f"The window needs system libraries that are missing: {', '.join(missing)}.",
            "Start Playpen with ./packaging/run, which offers to install them.",
            code="qt_library_missing",
        )
    if uses_x11 and not _display_answers():
        raise StudioError(
            "There is no screen to open the window on.",
            "Start Playpen from a desktop, or use 'studio make' in this terminal.",
            code="no_display",
        )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    """A good connection is left open: an X server may reset when its only client leaves."""
    if not os.environ.get("DISPLAY"):
        return False
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
