"""A stand-in for itch.io's butler, after cmd/push and comm of its source in August 2026.

With --json it prints a message a line. An error has a stack trace, is repeated on standard error,
and ends it with status 1. `program` gives its text; it keeps what it is sent in `folder`.
"""

import json
import os
import sys
import time
import zipfile
from pathlib import Path

KEY = "canary+itch7f3a9c41"


def program(folder):
    folder.mkdir(exist_ok=True)
    return f"#!{sys.executable} -IS\nFOLDER = {str(folder)!r}\n{Path(__file__).read_text()}"


def send(kind, **fields):
    print(json.dumps({"type": kind, "time": int(time.time()), **fields}), flush=True)


def die(cause):
    send("error", message=f"{cause}\ngithub.com/itchio/butler/cmd/push.Do\n\tpush.go:1")
    sys.exit(f"bailing out: {cause}")


def main(folder):
    started = {"argv": sys.argv[1:], "env": list(os.environ), "pid": os.getpid()}
    (folder / "started.json").write_text(json.dumps(started))
    command, source, target, flag = sys.argv[1:]
    assert (command, flag) == ("push", "--json")
    if os.environ["BUTLER_API_KEY"] != KEY:
        die("itch.io API error (403): /wharf/builds: invalid key")
    if target != "ada/fox:html5":
        die("itch.io API error (400): /wharf/builds: invalid target (bad game)")
    send("buildCreated", buildId=7, channel="html5")
    send("log", level="info", message="∙ Pushing 1 KiB")
    send("progress", progress=0.5, eta=1, bps=1)
    if (fault := folder / "fault").exists():
        time.sleep(300) if fault.read_text() == "hang" else die(fault.read_text())
    with zipfile.ZipFile(source) as files:
        live = {name: files.read(name).decode() for name in files.namelist()}
    (folder / "live.json").write_text(json.dumps(live))
    send("result", value={"buildId": 7, "channel": "html5", "dryRun": False, "skipped": False})


if __name__ == "__main__":
    main(Path(globals()["FOLDER"]))
