"""What each command needs of a Linux system, how to see that it is there, and who packages it."""

import ctypes
import glob
import importlib.util
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple


class Need(NamedTuple):
    name: str
    is_met: Callable[[], object]
    packages: dict[str, str]
    """The name to install, by package manager."""
    optional: bool = False
    """Not every release packages it, so it is installed apart and tried only once."""


# What Qt, WebEngine and the X11 and Wayland plugins link to: library, apt's package, pacman's.
# dnf and zypper are asked for the library itself. {t64} stands where newer Debians add "t64".
_LIBRARIES = """
    libEGL.so.1              libegl1             libglvnd
    libGL.so.1               libgl1              libglvnd
    libX11-xcb.so.1          libx11-xcb1         libx11
    libXcomposite.so.1       libxcomposite1      libxcomposite
    libXdamage.so.1          libxdamage1         libxdamage
    libXext.so.6             libxext6            libxext
    libXfixes.so.3           libxfixes3          libxfixes
    libXrandr.so.2           libxrandr2          libxrandr
    libXtst.so.6             libxtst6            libxtst
    libasound.so.2           libasound2{t64}     alsa-lib
    libbrotlidec.so.1        libbrotli1          brotli
    libdbus-1.so.3           libdbus-1-3         dbus
    libfontconfig.so.1       libfontconfig1      fontconfig
    libgbm.so.1              libgbm1             mesa
    libgssapi_krb5.so.2      libgssapi-krb5-2    krb5
    libgthread-2.0.so.0      libglib2.0-0{t64}   glib2
    libnss3.so               libnss3             nss
    libudev.so.1             libudev1            systemd-libs
    libwayland-cursor.so.0   libwayland-cursor0  wayland
    libwayland-egl.so.1      libwayland-egl1     wayland
    libxcb-cursor.so.0       libxcb-cursor0      xcb-util-cursor
    libxcb-dri3.so.0         libxcb-dri3-0       libxcb
    libxcb-glx.so.0          libxcb-glx0         libxcb
    libxcb-icccm.so.4        libxcb-icccm4       xcb-util-wm
    libxcb-image.so.0        libxcb-image0       xcb-util-image
    libxcb-keysyms.so.1      libxcb-keysyms1     xcb-util-keysyms
    libxcb-randr.so.0        libxcb-randr0       libxcb
    libxcb-render-util.so.0  libxcb-render-util0 xcb-util-renderutil
    libxcb-shape.so.0        libxcb-shape0       libxcb
    libxcb-sync.so.1         libxcb-sync1        libxcb
    libxcb-util.so.1         libxcb-util1        xcb-util
    libxcb-xfixes.so.0       libxcb-xfixes0      libxcb
    libxcb-xkb.so.1          libxcb-xkb1         libxcb
    libxkbcommon-x11.so.0    libxkbcommon-x11-0  libxkbcommon-x11
    libxkbfile.so.1          libxkbfile1         libxkbfile
    libzstd.so.1             libzstd1            zstd
"""

# Program, then its package for apt, dnf, pacman and zypper; or one name for them all.
_PROGRAMS = "bwrap bubblewrap"
_TEST_PROGRAMS = """
    Xvfb                 xvfb          xorg-x11-server-Xvfb xorg-server-xvfb xorg-x11-server-Xvfb
    node                 nodejs        nodejs               nodejs           nodejs-default
    npm                  npm           npm                  npm              npm-default
    ip                   iproute2      iproute              iproute2         iproute2
    git                  git           git                  git              git
    curl                 curl          curl                 curl             curl
    dbus-run-session     dbus          dbus-daemon          dbus             dbus-1-daemon
    gnome-keyring-daemon gnome-keyring gnome-keyring        gnome-keyring    gnome-keyring
"""
_BUILD_PROGRAMS = """
    strip                 binutils
    xz                    xz-utils  xz        xz        xz
    rpmbuild              rpm       rpm-build rpm-tools rpm-build
    appstreamcli          appstream appstream appstream AppStream
    desktop-file-validate desktop-file-utils
"""
_CHECK_PROGRAMS = """
    debootstrap debootstrap
    ar          binutils
    dpkg-deb    dpkg
    Xvfb        xvfb        xorg-x11-server-Xvfb xorg-server-xvfb xorg-x11-server-Xvfb
    xdotool     xdotool
    dbus-daemon dbus        dbus-daemon          dbus             dbus-1-daemon
"""
_PROGRAMS_OF = {"test": _TEST_PROGRAMS, "build": _BUILD_PROGRAMS, "check-deb": _CHECK_PROGRAMS}

_FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")


def needs_of(job: str, *, lacks_pip: bool) -> list[Need]:
    needs = [
        Need(name, partial(shutil.which, name), _named(*packages))
        for name, *packages in _rows(_PROGRAMS + _PROGRAMS_OF.get(job, ""))
    ]
    for name, apt, pacman in _rows(_LIBRARIES):
        rpm = f"{name}()(64bit)"
        needs.append(Need(name, partial(library_loads, name), _named(apt, rpm, pacman, rpm)))
    needs += [
        Need("Mesa", _has_mesa, _named("libgl1-mesa-dri", "mesa-dri-drivers", "mesa", "Mesa-dri")),
        Need(
            "a font",
            partial(_has_font, ""),
            _named("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu", "dejavu-fonts"),
        ),
        Need(
            "the Inter font",
            partial(_has_font, ("inter-", "inter.", "inter[", "intervariable")),
            _named("fonts-inter", "rsms-inter-fonts", "inter-font", "inter-fonts"),
            optional=True,
        ),
    ]
    if job == "run":  # Only Godot games need it, for a screen of their own.
        packages = ("xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb", "xorg-x11-server-Xvfb")
        needs.append(Need("Xvfb", partial(shutil.which, "Xvfb"), _named(*packages), optional=True))
    if lacks_pip:  # Only Debian and its children ship Python without the means to get pip.
        package = f"python3.{sys.version_info.minor}-venv"
        needs.append(Need("Python's venv", has_ensurepip, {"apt-get": package}))
    return needs


def library_loads(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


def has_ensurepip() -> bool:
    importlib.invalidate_caches()
    return importlib.util.find_spec("ensurepip") is not None


def _has_mesa() -> bool:
    """Look for the software driver's file, since loading it would load all of LLVM."""
    folders = ("/usr/lib", "/usr/lib64", "/usr/lib/*-linux-gnu")
    return any(glob.glob(f"{folder}/dri/swrast_dri.so") for folder in folders)


def _has_font(beginning: str | tuple[str, ...]) -> bool:
    return any(
        name.startswith(beginning) and name.endswith((".ttf", ".otf", ".ttc"))
        for folder in _FONT_FOLDERS
        for _, _, names in os.walk(os.path.expanduser(folder))
        for name in map(str.lower, names)
    )


def _named(*packages: str) -> dict[str, str]:
    names = packages * 4 if len(packages) == 1 else packages
    return dict(zip(("apt-get", "dnf", "pacman", "zypper"), names, strict=True))


def _rows(table: str) -> list[list[str]]:
    return [line.split() for line in table.splitlines() if line.strip()]
