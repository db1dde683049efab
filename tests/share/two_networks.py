"""Shares a game in one network namespace, and plays it from another. Run it in a new one.

It prints what happened, as JSON.
"""

import asyncio
import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

PAGE = """<!doctype html><body style="margin:0;height:100vh"><script type="module">
import {name} from "./name.js";
document.title = `${name} waits`;
addEventListener("pointerdown", () => { document.title = `${name} jumped`; fly(); });
</script>"""


def ip(*words):
    subprocess.run(["ip", *words], check=True)


async def computer(folder):
    from studio.core import Studio
    from studio.share.phone import PhoneShare
    from studio.ui.share.networks import local_networks
    from tests.support.machine import put
    from tests.support.waiting import until

    async def heard():
        return (await asyncio.wait_for(phone.stdout.readline(), 90)).decode().strip()

    put(folder / "index.html", PAGE)
    put(folder / "name.js", "export const name = 'fox'")
    put(folder / ".env", "A=1")
    ip("link", "set", "lo", "up")
    seen, reports = {"alone": local_networks()}, []
    command = ("unshare", "--net", sys.executable, "-m", __spec__.name)
    phone = await asyncio.create_subprocess_exec(*command, stdin=-1, stdout=-1)
    try:
        await heard()
        ip("link", "add", "home0", "type", "veth", "peer", "air0", "netns", str(phone.pid))
        ip("address", "add", "192.168.77.1/24", "dev", "home0")
        ip("link", "set", "home0", "up")
        phone.stdin.write(b"join\n")
        seen["networks"] = await until(local_networks)
        async with Studio() as studio:
            share = PhoneShare(
                studio.workspace(studio.open_game(folder)),
                is_changing=lambda: False,
                on_report=reports.append,
                on_change=lambda: None,
            )
            await share.start(seen["networks"][0].address, None, lambda *_: None)
            phone.stdin.write(f"{share.address}\n".encode())
            seen["refused"] = json.loads(await heard())
            seen["titles"] = [await heard()]
            await until(lambda: len(reports) > 1)
            put(folder / "name.js", "export const name = 'hare'")
            seen["titles"].append(await heard())
            await share.stop()
            phone.stdin.write(b"again\n")
            seen["after"] = await heard()
    finally:
        phone.kill()
        await phone.wait()
    print(json.dumps(seen | {"reports": reports[:2]}))


def answer_to(address):
    try:
        return urllib.request.urlopen(address, timeout=20).status
    except urllib.error.HTTPError as error:
        return [error.code, error.read().decode()]
    except urllib.error.URLError as error:
        return type(error.reason).__name__


def phone():
    print("apart", flush=True)
    input()
    ip("address", "add", "192.168.77.2/24", "dev", "air0")
    ip("link", "set", "air0", "up")
    os.environ.update(QT_QPA_PLATFORM="offscreen", QTWEBENGINE_DISABLE_SANDBOX="1")
    os.environ["QTWEBENGINE_CHROMIUM_FLAGS"] = "--disable-gpu"
    from PySide6.QtCore import Qt, QUrl
    from PySide6.QtTest import QTest
    from PySide6.QtWebEngineWidgets import QWebEngineView
    from PySide6.QtWidgets import QApplication

    app, view, address = QApplication(["phone"]), QWebEngineView(), input()
    wrong = (address.rsplit("/", 2)[0], f"{address[:-2]}~/", f"{address}.env")
    print(json.dumps([answer_to(each) for each in wrong]), flush=True)
    view.resize(390, 844)
    view.load(QUrl(address))
    view.show()
    for name in ("fox", "hare"):
        while view.title() != f"{name} jumped":
            if view.title() == f"{name} waits":
                QTest.mouseClick(view.focusProxy(), Qt.MouseButton.LeftButton)
            QTest.qWait(100)
        print(view.title(), flush=True)
    input()
    print(answer_to(address), flush=True)
    app.exec()


if __name__ == "__main__":
    asyncio.run(computer(Path(sys.argv[1]))) if sys.argv[1:] else phone()
