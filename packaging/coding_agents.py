"""Installs the coding agents that the tests run, at the versions that the studio installs."""

import json
import shutil
import sys
import tomllib
from pathlib import Path

from terminal import BootstrapError, say, succeeds


def are_ready(checkout: Path) -> bool:
    """Tell whether the agents are installed. Only Linux runs their tests, and needs them."""
    stamp, wanted = _folder(checkout) / "installed.stamp", _wanted(checkout)
    if sys.platform != "linux" or not wanted:
        return True
    return stamp.is_file() and stamp.read_text().split() == wanted


def install(checkout: Path) -> None:
    say("Installing the coding agents that the tests run.")
    folder, wanted = _folder(checkout), _wanted(checkout)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    scripts = {each.rpartition("@")[0]: True for each in wanted}  # npm 12 runs no others.
    (folder / "package.json").write_text(json.dumps({"allowScripts": scripts}))
    npm = ["npm", "install", f"--prefix={folder}", "--no-package-lock", "--no-audit", "--no-fund"]
    if not succeeds([*npm, "--save-exact", *wanted], folder=folder):
        raise BootstrapError(
            "The coding agents could not be installed; the reason is above. "
            "Check the connection and the free disk space, then run this again."
        )
    (folder / "installed.stamp").write_text("\n".join(wanted))


def _folder(checkout: Path) -> Path:
    return checkout / ".tools" / "agents"


def _wanted(checkout: Path) -> list[str]:
    listed = checkout / "resources" / "agents.toml"
    entries = tomllib.loads(listed.read_text("utf-8")).values() if listed.exists() else ()
    return [f"{each['package']}@{each['tested']}" for each in entries]
