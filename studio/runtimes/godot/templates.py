"""Finds the export templates: the builds of Godot, without its editor, that games ship in."""

import os
import platform
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.runtimes.godot.launch import Launcher
from studio.runtimes.godot.program import own_folder
from studio.runtimes.interface import ExportTarget

PROCESSOR = "arm64" if platform.machine().lower() == "aarch64" else "x86_64"
"""That of a Linux build. One that is made on Linux suits the same computer."""
TEMPLATES: dict[ExportTarget, str] = {
    "linux": f"linux_release.{PROCESSOR}",
    "windows": "windows_release_x86_64.exe",
    "macos": "macos.zip",
    "web": "web_nothreads_release.zip",  # It needs no isolation headers.
}

_OF_THE_SYSTEM = "godot-template-release"  # Debian's name for it.


class Template(NamedTuple):
    file: Path
    is_official: bool
    """A system's own template needs that system's libraries wherever the game is played."""


def downloaded_templates(version: Sequence[int]) -> Path:
    return own_folder() / f"templates-{'.'.join(map(str, version))}"


def find_template(launcher: Launcher, target: ExportTarget) -> Template:
    """Look in the studio's folder, in the editor's, and beside Godot. Raises StudioError."""
    for folder in (downloaded_templates(launcher.version), _editors_folder(launcher.version)):
        if (file := folder / TEMPLATES[target]).is_file():
            return Template(Path(os.path.realpath(file)), is_official=True)
    if target == "linux" and (file := launcher.godot.file.with_name(_OF_THE_SYSTEM)).is_file():
        return Template(Path(os.path.realpath(file)), is_official=False)
    raise StudioError(
        "This export needs Godot’s export templates, which are not installed.",
        "Export from the window to download them, or run "
        "`studio doctor --fix godot_templates_missing`.",
        code="godot_templates_missing",
    )


def _editors_folder(version: Sequence[int]) -> Path:
    import platformdirs

    name = "godot" if sys.platform == "linux" else "Godot"
    data = platformdirs.user_data_path(name, appauthor=False, roaming=True)
    number = ".".join(map(str, version if version[2] else version[:2]))
    return data / "export_templates" / f"{number}.stable"
