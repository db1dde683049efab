"""Small games, and ways to look at what became of them."""

import json
import os
import tempfile
from pathlib import Path

from studio.cli.open_workspace import workspace_at
from studio.files.temp_folder import PREFIX
from studio.runtimes.web.export.pack import Pack
from studio.workspace.export.preparation import prepare
from studio.workspace.export.writer import write
from tests.support.machine import put

# Put together here, so that no scanner takes this file for a leak.
KEY = "sk-ant-" + "api03-" + "Canary51c9e07b" * 6

_WRITE = """const fs = require('fs'), path = require('path');
function write(name, text) {
  fs.mkdirSync(path.dirname(name), {recursive: true});
  fs.writeFileSync(name, text);
}
"""


def lay(folder, files):
    for name, content in files.items():
        put(folder / name, content)
    return folder


def with_build(folder, script, files=None, **manifest):
    """A game whose build script is Node code with `fs` and `write(name, text)` at hand."""
    manifest = {"scripts": {"build": "node make.cjs"}, **manifest}
    own = {"package.json": json.dumps(manifest), "make.cjs": _WRITE + script}
    return lay(folder, own | (files or {}))


def packed(folder, page="index.html", out=None):
    return Pack(folder, folder, page, Path(tempfile.mkdtemp()) / "site", out)


def texts(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder).as_posix(): p.read_text(errors="replace") for p in files}


def why(pack):
    return {each.path: each.code for each in pack.left_out}


def state_of(folder):
    """Changes with any write, even one that is undone."""
    found = {path: os.lstat(path) for path in (folder, *folder.rglob("*"))}
    return {path: (s.st_ino, s.st_mtime_ns, s.st_ctime_ns) for path, s in found.items()}


def copies_in(temporary):
    return list(temporary.glob(f"{PREFIX}*"))


async def exported(folder, out):
    """Prepare an export as the command does, and write it whatever the warnings are."""
    async with workspace_at(folder) as workspace, prepare(workspace, out) as prepared:
        await write(prepared, out)
    return prepared


def said(prepared):
    return [f"{each.code}: {each.message}" for each in prepared.warnings]
