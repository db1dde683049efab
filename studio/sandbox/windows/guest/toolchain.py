"""The distribution's drives and programs. The calls block."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

from ...errors import SandboxError
from ...host.interpreter import python_executable
from ...host.locations import APP_NAME, locations, make_private_folder
from ...host.search_path import ask_login_shell, toolchain_folders
from ...policy.paths import inside_any

_PROGRAMS = ("node", "npm", "yarn", "pnpm", "claude", "codex", "opencode")
_ANSWER_SECONDS = 45


def facts(letters: Sequence[str]) -> dict[str, Any]:
    """Find where these drives are mounted, and the distribution's Python, PATH and programs."""
    ask_login_shell()
    drives = {}
    for letter in letters:  # WSL's own tool knows of a moved automount root, and of fstab.
        for mount in ask(["wslpath", "-u", f"{letter}:\\"], {}, os.get_exec_path())[:1]:
            if os.path.isdir(mount):
                drives[letter] = os.path.realpath(mount)
    mounts = set(drives.values())
    folders = dict.fromkeys([f"{_node_folder()}/bin", *toolchain_folders()])
    path = [each for each in folders if not inside_any(os.path.realpath(each), mounts)]
    found = {name: shutil.which(name, path=":".join(path)) for name in _PROGRAMS}
    programs = {name: (at, os.path.realpath(at)) for name, at in found.items() if at}
    return {
        "drives": drives,
        "python": python_executable(),
        "path": path,
        "programs": programs,
        "data": locations().data,
    }


def ask(argv: Sequence[str], env: Mapping[str, str], path: Sequence[str]) -> list[str]:
    """Run one of the studio's own fixed commands. Returns its lines, or none if it fails."""
    try:
        return subprocess.check_output(
            argv,
            cwd="/",
            env={**os.environ, **env, "PATH": ":".join(path)},
            stderr=subprocess.DEVNULL,
            errors="replace",
            timeout=_ANSWER_SECONDS,
        ).splitlines()
    except (OSError, subprocess.SubprocessError):
        return []


def node_platform() -> str:
    return "linux-arm64" if os.uname().machine == "aarch64" else "linux-x64"


def install_node(archive: str) -> None:
    place = _node_folder()
    with tempfile.TemporaryDirectory(dir=make_private_folder(os.path.dirname(place))) as staging:
        fresh = make_private_folder(f"{staging}/new")
        unpack = ["tar", "-xf", archive, "-C", fresh, "--strip-components=1", "--no-same-owner"]
        unpacked = subprocess.run(unpack, capture_output=True, errors="replace")
        if unpacked.returncode:
            raise SandboxError(f"Node.js could not be unpacked in WSL: {unpacked.stderr[-300:]}")
        if not ask([f"{fresh}/bin/node", "--version"], {}, os.get_exec_path()):
            raise SandboxError("The Node.js in this archive does not start in WSL’s Linux.")
        if os.path.lexists(place):
            os.rename(place, f"{staging}/old")
        os.rename(fresh, place)


def _node_folder() -> str:
    return os.path.expanduser(f"~/.local/share/{APP_NAME}-tools/node")
