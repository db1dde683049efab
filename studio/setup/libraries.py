"""The Linux system libraries that Qt loads, and who packages them."""

import ctypes
from collections.abc import Sequence
from typing import Literal

from studio.sandbox.host.system_packages import install_fix, system_manager
from studio.setup.problems import Remedy

User = Literal["window", "x11", "preview"]

# Who needs it, the library, apt's package and pacman's. dnf and zypper take the library's name.
# Where newer Debians have added "t64" to a name, the old one still leads to it, but for ALSA's.
_LIBRARIES = """
    window   libEGL.so.1              libegl1              libglvnd
    window   libGL.so.1               libgl1               libglvnd
    window   libdbus-1.so.3           libdbus-1-3          dbus
    window   libfontconfig.so.1       libfontconfig1       fontconfig
    window   libglib-2.0.so.0         libglib2.0-0         glib2
    window   libxkbcommon.so.0        libxkbcommon0        libxkbcommon
    x11      libX11-xcb.so.1          libx11-xcb1          libx11
    x11      libxcb-cursor.so.0       libxcb-cursor0       xcb-util-cursor
    x11      libxcb-icccm.so.4        libxcb-icccm4        xcb-util-wm
    x11      libxcb-keysyms.so.1      libxcb-keysyms1      xcb-util-keysyms
    x11      libxcb-shape.so.0        libxcb-shape0        libxcb
    x11      libxkbcommon-x11.so.0    libxkbcommon-x11-0   libxkbcommon-x11
    preview  libXcomposite.so.1       libxcomposite1       libxcomposite
    preview  libXdamage.so.1          libxdamage1          libxdamage
    preview  libXrandr.so.2           libxrandr2           libxrandr
    preview  libXtst.so.6             libxtst6             libxtst
    preview  libasound.so.2           libasound2-plugins   alsa-lib
    preview  libgbm.so.1              libgbm1              mesa
    preview  libnss3.so               libnss3              nss
    preview  libxkbfile.so.1          libxkbfile1          libxkbfile
"""
_ROWS = {row[1]: row for row in map(str.split, _LIBRARIES.strip().splitlines())}


def missing_libraries(*users: User) -> list[str]:
    return [name for name, row in _ROWS.items() if row[0] in users and not _loads(name)]


def library_remedy(names: Sequence[str]) -> Remedy:
    manager = system_manager()
    if manager is None:
        return Remedy("Install them with your system’s software manager.")
    column = {"apt": 2, "pacman": 3}.get(manager)
    packages = (_ROWS[name][column] if column else f"{name}()(64bit)" for name in names)
    return Remedy(*install_fix(manager, "Install them for me", *dict.fromkeys(packages)))


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
