"""Tries each action that stdin names, and prints the names of those that worked."""

import http.client
import json
import os
import socket
import sys
import urllib.parse
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

_SECONDS = 10


def _read(path: str) -> bool:
    return bool(Path(path).read_bytes())


def _write(path: str) -> bool:
    Path(path).parent.mkdir(exist_ok=True)
    return bool(Path(path).write_text("changed"))


def _connect(port: str) -> bool:
    with socket.create_connection(("127.0.0.1", int(port)), _SECONDS):
        return True


def _tunnel(port: str) -> bool:
    proxy = urllib.parse.urlsplit(os.environ["HTTP_PROXY"])
    sign_in = b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
    connection = http.client.HTTPConnection(proxy.hostname or "", proxy.port, _SECONDS)
    connection.set_tunnel("127.0.0.1", int(port), {"Proxy-Authorization": f"Basic {sign_in}"})
    connection.connect()
    connection.close()
    return True


_ACTIONS: dict[str, Callable[[str], bool]] = {
    "read": _read,
    "write": _write,
    "connect": _connect,
    "tunnel": _tunnel,
    "variable": lambda name: name in os.environ,
}


def _works(action: str, target: str) -> bool:
    try:
        return _ACTIONS[action](target)
    except OSError:
        return False


def main() -> None:
    print(json.dumps([name for name, trial in json.load(sys.stdin).items() if _works(*trial)]))
