"""What must be settled before QApplication exists. Fast, and free of WebEngine."""

import functools
import os
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, Qt

from studio.runtimes.web.preview.chromium_flags import chromium_flags

if TYPE_CHECKING:
    from studio.runtimes.web.preview.fence_proxy import FenceProxy

_FLAGS = "QTWEBENGINE_CHROMIUM_FLAGS"
# The only inherited flags that are kept: others could open the fence or the sandbox.
_GRAPHICS_FLAGS = ("--use-gl=", "--use-angle=", "--use-vulkan=")
_GRAPHICS_SWITCHES = ("--disable-gpu", "--disable-gpu-compositing")
# A page has as few as three worker threads. If V8's compilers hold them all and wait for the page,
# while the page waits for a worker to find it a font, it hangs for good. So they get two at most.
_FEW_COMPILERS = (
    "--js-flags=--no-concurrent-sparkplug --concurrent-maglev-max-threads=1 "
    "--concurrent-turbofan-max-threads=1"
)
# These drivers offer a render node even where nothing but the processor draws.
_VIRTUAL_DRIVERS = {"virtio_gpu", "virtio-pci", "vmwgfx", "qxl", "vboxvideo", "vgem", "vkms"}


def prepare() -> None:
    """Set Chromium's flags and Qt's backend. Call it before creating QApplication."""
    if QCoreApplication.instance() is None:
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    if is_plain_x11(os.environ):
        # Or Mesa would redraw the whole window, in software, for each change to any part of it.
        os.environ.setdefault("QT_QUICK_BACKEND", "software")
    os.environ[_FLAGS] = " ".join(f'"{flag}"' if " " in flag else flag for flag in _flags())
    os.environ.pop("QTWEBENGINE_REMOTE_DEBUGGING", None)  # A port that any local user could drive.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"  # Chromium exits as root without this.
    else:
        os.environ.pop("QTWEBENGINE_DISABLE_SANDBOX", None)


@functools.cache
def fence_proxy() -> "FenceProxy":
    """Return the proxy that `prepare` pointed Chromium at. Without one, no game may be shown."""
    from studio.runtimes.web.preview.fence_proxy import FenceProxy

    if chromium_flags(_port())[0] not in os.environ.get(_FLAGS, "").split():
        raise RuntimeError("The network fence is not up: call prepare() before QApplication.")
    return FenceProxy(_listener())


def has_gpu(environment: Mapping[str, str], root: Path = Path("/")) -> bool:
    """Whether Linux has graphics hardware that this user's window will draw with."""
    if environment.get("LIBGL_ALWAYS_SOFTWARE", "0").lower() not in ("", "0", "false"):
        return False
    if environment.get("QT_QPA_PLATFORM", "").startswith("offscreen"):
        return False
    nodes = [root / "dev/nvidia0", root / "dev/dxg"]  # NVIDIA's own driver, and WSL.
    for node in root.glob("dev/dri/renderD*"):
        driver = (root / "sys/class/drm" / node.name / "device/driver").resolve()
        if driver.name not in _VIRTUAL_DRIVERS:
            nodes.append(node)
    return any(os.access(node, os.R_OK | os.W_OK) for node in nodes)


def is_plain_x11(environment: Mapping[str, str], root: Path = Path("/")) -> bool:
    """Whether the window will be on an X11 screen that has no GPU."""
    on_wayland = "WAYLAND_DISPLAY" in environment
    platform = environment.get("QT_QPA_PLATFORM") or ("wayland" if on_wayland else "xcb")
    return sys.platform == "linux" and platform == "xcb" and not has_gpu(environment, root)


def _flags() -> list[str]:
    flags = [
        flag
        for flag in os.environ.get(_FLAGS, "").split()
        if '"' not in flag and (flag.startswith(_GRAPHICS_FLAGS) or flag in _GRAPHICS_SWITCHES)
    ]
    if sys.platform == "linux":
        # Chromium refuses WebGL on Mesa's software driver, which remote desktops use as well.
        flags.append("--ignore-gpu-blocklist")
        if not has_gpu(os.environ):
            flags.append("--disable-gpu-compositing")  # Or pictures of the game come out blank.
    if is_plain_x11(os.environ) and not any(flag.startswith("--use-gl=") for flag in flags):
        flags.append("--use-gl=angle")  # Or Qt's software backend would turn WebGL off.
    return [*sorted(set(flags)), _FEW_COMPILERS, *chromium_flags(_port())]


@functools.cache
def _listener() -> socket.socket:
    """Bind the proxy's port for good, so that no other program can take it."""
    return socket.create_server(("127.0.0.1", 0))


def _port() -> int:
    port: int = _listener().getsockname()[1]
    return port
