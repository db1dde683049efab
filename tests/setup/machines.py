"""Machines that lack something, made of stand-ins in a folder."""

import hashlib
import io
import os
import platform
import shutil
import tarfile
from pathlib import Path

from studio.npm.node_download import MAJOR
from tests.support.machine import put


def path_without(folder, *missing):
    """A PATH with the usual programs, but for these."""
    folder.mkdir(exist_ok=True)
    for name in {"sh", "ln", "cat", "sleep", "printenv", "bwrap", "node", "npm"} - set(missing):
        (folder / name).symlink_to(shutil.which(name))
    return str(folder)


def stand_in(folder, name, script):
    (folder / name).unlink(missing_ok=True)
    return put(folder / name, f"#!/bin/sh\n{script}\n", 0o755)


def publish_node(site, *extra, corrupt=False, npm_says="11.2.0"):
    """A stand-in for Node's download site. Gives its address."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content, link in (
            ("bin/node", f"#!/bin/sh\necho v{MAJOR}.1.0\n", ""),
            ("lib/node_modules/npm/bin/npm-cli.js", f"#!/bin/sh\necho '{npm_says}'\n", ""),
            ("bin/npm", "", "../lib/node_modules/npm/bin/npm-cli.js"),
            *extra,
        ):
            entry = tarfile.TarInfo(f"node-v{MAJOR}.1.0/{name}")
            entry.size, entry.mode, entry.linkname = len(content), 0o755, link
            entry.type = tarfile.SYMTYPE if link else tarfile.REGTYPE
            archive.addfile(entry, io.BytesIO(content.encode()))
    processor = {"x86_64": "x64"}.get(platform.machine(), "arm64")
    name = f"node-v{MAJOR}.1.0-linux-{processor}.tar.gz"
    sums = f"{'0' * 64}  node-v{MAJOR}.1.0-aix-ppc64.tar.gz\n"
    sums += f"{hashlib.sha256(buffer.getvalue()).hexdigest()}  {name}\n"
    site.files[f"/latest-v{MAJOR}.x/SHASUMS256.txt"] = sums.encode()
    site.files[f"/latest-v{MAJOR}.x/{name}"] = buffer.getvalue() + b"x" * corrupt
    return site.url


def everything_in(folder):
    return sorted(
        Path(root, name) for root, dirs, files in os.walk(folder) for name in dirs + files
    )
