"""The player's start. It speaks `protocol` on stdin and stdout.

Arguments: the game, and then the folders of the libraries.
"""

import gc
import os
import sys
import traceback
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

_FLAGS = (
    "--ignore-gpu-blocklist",  # There is no screen, on any system.
    "--disable-gpu-compositing",
    "--disable-accelerated-2d-canvas",  # Skia alone is faster than Skia through Mesa.
    "--disable-gpu-rasterization",
    # The first drops touches until a page has painted, or for 0.5 s. The second holds the game's
    # frames back after each key or click, until the screen's next one.
    "--disable-features=PaintHolding,DeferRendererTasksAfterInput",
    # Each of these would let real time into a picture.
    "--disable-checker-imaging",
    "--disable-smooth-scrolling",
    "--disable-partial-raster",
    "--disable-lcd-text",
)


def main() -> None:
    """Serve until stdin ends, and exit at once: Chromium's own exit waits for a frozen page."""
    folder, *libraries = sys.argv[1:]
    sys.path.extend(libraries)
    gc.set_threshold(200_000)  # Loading modules makes many objects and no garbage.
    try:
        with open(os.dup(1), "wb") as answers:
            os.dup2(2, 1)  # Whatever a library prints must stay out of the answers.
            _serve(Path(folder), sys.stdin.buffer, answers)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)
    os._exit(0)


def _load_web_server() -> None:
    """Import aiohttp without the trusted certificates, which it would read twice for nothing."""
    before = dict(os.environ)
    os.environ["SSL_CERT_FILE"] = os.devnull
    import aiohttp  # noqa: F401

    del os.environ["SSL_CERT_FILE"]
    os.environ.update(before)


def _serve(folder: Path, orders: BinaryIO, answers: BinaryIO) -> None:
    _load_web_server()
    import msgspec
    import qasync
    from PySide6.QtWidgets import QApplication

    from studio.runtimes.web.player.orders import serve
    from studio.runtimes.web.player.protocol import Job
    from studio.runtimes.web.preview.fence import ProxyAddress
    from studio.runtimes.web.preview.qt.environment import prepare

    job = msgspec.json.decode(orders.readline(), type=Job)
    # The filtering proxy is for the fence's use alone: Qt would find it in these variables.
    proxy = urlsplit(os.environ.get("HTTP_PROXY", ""))
    egress = ProxyAddress(proxy.port, proxy.password) if proxy.port and proxy.password else None
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.makedirs(os.environ["HOME"], 0o700, exist_ok=not job.in_sandbox)
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"  # Or D-Bus would start a helper from PATH.
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    prepare()
    os.environ["QTWEBENGINE_CHROMIUM_FLAGS"] += " " + " ".join(_FLAGS)
    if job.in_sandbox:
        os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"  # It cannot nest in the one around us.
    elif "QTWEBENGINE_DISABLE_SANDBOX" in os.environ:
        raise PermissionError("No sandbox would hold the game.")
    app = QApplication(["playtest"])
    app.setQuitOnLastWindowClosed(False)
    qasync.QEventLoop(app).run_until_complete(serve(folder, job, egress, orders, answers))
