"""A scripted Ollama on loopback, and a stand-in `ollama` program that serves it.

Its pull stream has the real one's shape: layers are named one by one, the figures repeat while
nothing arrives, errors come as a line of a 200 answer, and what has arrived is kept.
"""

import contextlib
import json
import os
import shlex
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal, Self

TOOLS = ["completion", "tools"]
STEPS = 100  # Lines for each layer.


@dataclass(frozen=True)
class Trouble:
    """A fault in one pull, once `at` percent of the first layer has arrived."""

    kind: Literal["drop", "end", "stall", "silence", "garble", "error", "refuse"]
    at: int = 0
    words: str = ""
    status: int = 500


class OllamaServer:
    def __init__(self, models: dict[str, list[str]] | None = None, *, port: int = 0) -> None:
        self.models = dict(models or {})
        """Each name, with its capabilities."""
        self.version = "0.24.0"
        self.layers = [3_000_000_000, 400_000_000]
        self.pulled_can = TOOLS
        self.troubles: list[Trouble] = []
        self.pulls: list[tuple[str, int]] = []
        """Each pull's model, and the percent of the first layer from which it began."""
        self.arrived: dict[int, int] = {}
        self.requests: list[str] = []
        self.hung_up = threading.Event()
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", port), lambda *given: _Handler(self, *given))
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, script: OllamaServer, *arguments: Any) -> None:
        self.script = script
        super().__init__(*arguments)

    def log_message(self, *_: Any) -> None:
        pass

    def do_GET(self) -> None:
        self.script.requests.append(self.path)
        if self.path == "/api/version":
            self.whole(200, {"version": self.script.version})
        elif self.path == "/api/tags":
            self.whole(200, {"models": [{"name": n, "model": n} for n in self.script.models]})
        else:
            self.whole(404, "404 page not found")

    def do_POST(self) -> None:
        self.script.requests.append(self.path)
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["model"]
        name = asked.lower() if ":" in asked else f"{asked.lower()}:latest"
        if self.path == "/api/pull":
            self.close_connection = True
            try:
                self.pull(name)
            except OSError:
                self.script.hung_up.set()
        elif " " in name:
            self.whole(400, {"error": "invalid model name"})
        elif name in self.script.models:
            self.whole(200, {"capabilities": self.script.models[name]})
        else:
            self.whole(404, {"error": f"model '{asked}' not found"})

    def whole(self, status: int, body: object) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def line(self, **fields: object) -> None:
        self.chunk(json.dumps({k: v for k, v in fields.items() if v}).encode() + b"\n")

    def pull(self, name: str) -> None:
        script = self.script
        script.pulls.append((name, script.arrived.get(0, 0)))
        trouble = script.troubles.pop(0) if script.troubles else None
        if trouble and trouble.kind == "refuse":
            self.whole(trouble.status, {"error": trouble.words})
            return
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.line(status="pulling manifest")
        for layer, size in enumerate(script.layers):
            for step in range(script.arrived.get(layer, 0), STEPS + 1):
                script.arrived[layer] = step
                figures = {"total": size, "completed": size * step // STEPS}
                figures |= {"status": f"pulling {layer:012}", "digest": f"sha256:{layer:064}"}
                self.line(**figures)
                if trouble and step >= trouble.at:
                    self.suffer(trouble, figures)
                    return
        self.line(status="verifying sha256 digest")
        self.line(status="writing manifest")
        script.models[name] = script.pulled_can
        self.line(status="success")
        self.chunk(b"")

    def suffer(self, trouble: Trouble, figures: dict[str, Any]) -> None:
        while trouble.kind == "stall" and not self.script.closing.wait(0.02):
            self.line(**figures)
        if trouble.kind == "silence":
            self.rfile.read()
        if trouble.kind == "garble":
            self.chunk(b"\xff{not json\n")
        if trouble.kind == "error":
            self.line(error=trouble.words)
        if trouble.kind != "drop":
            self.chunk(b"")


def install_stand_in(folder: Path, script: Iterable[str] = ()) -> Path:
    """Write `folder/ollama`, which notes its id in `folder/pids` and its variables in
    `folder/env`. It then runs the shell lines of `script`, or else serves at OLLAMA_HOST."""
    serve = f'exec {shlex.join([sys.executable, "-I", "-S", __file__])} "$@"'
    here = shlex.quote(str(folder))
    lines = ["#!/bin/sh", f"echo $$ >>{here}/pids", f"export -p >{here}/env", *(script or [serve])]
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / "ollama"
    program.write_text("\n".join(lines) + "\n")
    program.chmod(0o755)
    return program


def stop_stand_ins(folder: Path) -> None:
    for pids in folder.rglob("pids"):
        for pid in map(int, pids.read_text().split()):
            with contextlib.suppress(OSError):
                if os.waitpid(pid, os.WNOHANG) == (0, 0):  # Still our child, and not a reused id.
                    os.kill(pid, 9)


if __name__ == "__main__":
    host, _, port = os.environ["OLLAMA_HOST"].rpartition(":")
    assert (sys.argv[1:], host) == (["serve"], "127.0.0.1")
    with OllamaServer(port=int(port)) as server:
        print("Listening on", server.url, flush=True)
        server.closing.wait(120)
