"""The sandbox's speed, beside bare bubblewrap and npm's @anthropic-ai/sandbox-runtime ("srt").

    .venv/bin/python -m tests.bench.sandbox

srt needs socat and ripgrep, and is installed into .tools on first use. Exits 1 if an aim is missed.
"""

import asyncio
import compileall
import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from studio.sandbox import ProcessSandbox
from studio.sandbox.linux.launcher.kernel import memfd_create
from tests.bench.measuring import Table, medians, timed
from tests.support.machine import SYSTEM_PATH, put
from tests.support.paths import CHECKOUT

SRT, SRT_VERSION = "@anthropic-ai/sandbox-runtime", "0.0.78"
TOOLS = CHECKOUT / ".tools" / f"srt-{SRT_VERSION}"
SECRETS = [".ssh", ".aws", ".config/gh", ".gnupg", ".pki", ".claude", ".codex"]
BARE = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-all", "true"]
LIMITS = {"memory_mib": 4096, "max_processes": 512, "disk_reserve_mib": 1024}
GIGABYTE, BLOCK = 10**9, 4 * 10**6


def install_peer():
    if missing := [name for name in ("socat", "rg", "npm") if not shutil.which(name)]:
        sys.exit(f"The peer needs {', '.join(missing)}. Install socat, ripgrep and npm.")
    if not (TOOLS / "node_modules" / SRT).exists():
        install = ["npm", "install", "--ignore-scripts", "--prefix", TOOLS, f"{SRT}@{SRT_VERSION}"]
        subprocess.run(install, check=True, stdout=sys.stderr)


def make_game(folder, files=0, per_folder=1000):
    """Make a repository with editor settings, so that every kind of protection is at work."""
    put(folder / ".vscode/settings.json", "{}")
    subprocess.run(["git", "init", "-q", folder], check=True)
    for number in range(files):
        place = folder / str(number // per_folder) if per_folder else folder
        place.mkdir(exist_ok=True)
        (place / f"{number}.js").touch()
    return folder


def start_origin():
    """Start a site that sends a gigabyte at almost no cost to the processor."""
    listener, block = socket.create_server(("127.0.0.2", 0)), memfd_create("block")
    os.write(block, bytes(BLOCK))

    def serve():
        while True:
            with listener.accept()[0] as client, contextlib.suppress(OSError):
                client.recv(4096)
                client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % GIGABYTE)
                sent = 0
                while sent < GIGABYTE:
                    sent += os.sendfile(client.fileno(), block, sent % BLOCK, BLOCK - sent % BLOCK)
                client.recv(1)  # Hanging up first can make the peer lose the last bytes.

    threading.Thread(target=serve, daemon=True).start()
    return f"127.0.0.2:{listener.getsockname()[1]}"


def process(*argv, cwd):
    return timed(lambda: subprocess.run(argv, cwd=cwd, check=True))


def in_ours(sandbox, command):
    async def run():
        result = await sandbox.run(command)
        assert result.exit_code == 0, result

    return timed(run)


def in_peer(library, command):
    async def seconds():
        print(command, file=library.stdin, flush=True)
        return float(await asyncio.to_thread(library.stdout.readline))

    return seconds


async def measure(home, stack):
    for name in SECRETS:
        put(home / name / "file")
    root, origin = home / "AI Games", start_origin()
    games = [make_game(root / "empty"), make_game(root / "nested", 100_000)]
    games.append(make_game(root / "flat", 100_000, per_folder=None))
    os.sync()
    boxes = []
    for game in games:
        box = await ProcessSandbox.create(
            writable_roots=[game], games_root=root, allowed_domains=[origin], **LIMITS
        )
        boxes.append(await stack.enter_async_context(box))
    files = {"allowWrite": [str(games[0])], "denyWrite": [str(games[0] / ".claude")]}
    files["denyRead"] = [str(home / name) for name in SECRETS]
    network = {"allowedDomains": [origin], "deniedDomains": []}
    settings = put(home / "srt.json", json.dumps({"filesystem": files, "network": network}))
    entry = TOOLS / "node_modules" / SRT / "dist/index.js"
    driver = ["node", Path(__file__).with_name("srt_library.mjs"), entry, settings]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    peer = stack.enter_context(subprocess.Popen(driver, cwd=make_game(root / "peer"), **pipes))

    table = Table()
    empty, nested, flat = (in_ours(box, ["true"]) for box in boxes)
    rivals = {"bare": process(*BARE, cwd=home), "srt": in_peer(peer, "true")}
    took = await medians(500, ours=empty, nested=nested, flat=flat, **rivals)
    work = '`run(["true"])` on a live sandbox'
    table.row(work, took["ours"], "bwrap with no policy", took["bare"], at_most=1.6)
    table.row("the same", took["ours"], "srt as a library", took["srt"], at_most=0.33)
    for name, where in (("nested", "in 100 folders"), ("flat", "in its top folder")):
        table.row(f"100,000 files {where}", took[name], "an empty game", took["ours"], at_most=1.1)

    studio, srt = Path(sys.executable).with_name("studio"), TOOLS / "node_modules/.bin/srt"
    took = await medians(
        30,
        ours=process(studio, "exec", "--", "true", cwd=games[0]),
        srt=process(srt, "--settings", settings, "--", "true", cwd=games[0]),
    )
    table.row("`studio exec -- true`", took["ours"], "srt", took["srt"], at_most=0.6)

    download = f"curl -sSfp -o /dev/null http://{origin}/"
    took = await medians(5, ours=in_ours(boxes[0], download), srt=in_peer(peer, download))
    speeds = (1 / took["ours"], "srt", 1 / took["srt"])
    table.row("1 GB through CONNECT", *speeds, at_least=4, unit="GB/s")
    return table.all_met


async def main():
    install_peer()
    compileall.compile_dir(CHECKOUT / "studio", quiet=1)
    with tempfile.TemporaryDirectory(prefix="bench", dir="/var/tmp") as home:
        os.environ.clear()
        os.environ.update(HOME=home, PATH=SYSTEM_PATH, LANG="C.UTF-8")
        async with contextlib.AsyncExitStack() as stack:
            return 0 if await measure(Path(home), stack) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
