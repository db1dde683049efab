"""Says what this computer lacks for Godot games, and how to get it."""

import asyncio
import shutil
import sys
from functools import partial

from studio.base.errors import StudioError
from studio.base.needs import Need
from studio.base.temp_files import temporary_directory
from studio.runtimes.godot import releases
from studio.runtimes.godot.launch import Launcher, find_godot
from studio.runtimes.godot.templates import TEMPLATES, find_template
from studio.runtimes.interface import MissingProgram
from studio.sandbox import ProcessSandbox

_WHERE = "into the studio’s own folder. Nothing else on your computer changes."
_NO_GODOT = MissingProgram(
    "godot_missing",
    "Godot isn’t installed yet",
    "A Godot game needs Godot 4.5 or newer, which is free. Browser games work without it.",
    "Download Godot",
    "Godot {}.{}.{}, about 70 MB, comes from its makers ".format(*releases.TESTED) + _WHERE,
    releases.download_godot,
)
_NO_SCREEN = MissingProgram(
    "godot_screen_missing",
    "Godot games need one more program",
    "A Godot game plays on a private screen, so that it cannot see yours. A free program called "
    "Xvfb makes that screen. Without it the game cannot be shown, and is tested without pictures.",
    "Install it for me",
    packages={
        "apt": "xvfb",
        "dnf": "xorg-x11-server-Xvfb",
        "pacman": "xorg-server-xvfb",
        "zypper": "xorg-x11-server-Xvfb",
    },
)


async def find_missing(need: Need) -> MissingProgram | None:
    """Probe "godot" or "godot_templates". Raises SandboxError if nothing can be run."""
    try:
        with temporary_directory() as no_game:
            async with await ProcessSandbox.create() as sandbox:
                launcher = await find_godot(sandbox, no_game)
    except StudioError as error:
        if error.code != "godot_missing":
            raise
        return _NO_GODOT
    if need == "godot_templates":
        return await asyncio.to_thread(_missing_templates, launcher)
    return _NO_SCREEN if sys.platform == "linux" and not shutil.which("Xvfb") else None


def _missing_templates(launcher: Launcher) -> MissingProgram | None:
    try:
        for target in TEMPLATES:
            find_template(launcher, target)
    except StudioError:
        return MissingProgram(
            "godot_templates_missing",
            "Godot’s export templates aren’t installed yet",
            "Godot needs them to turn a game into a web page, or into a program for Windows, "
            "macOS or Linux. They are free.",
            "Download the templates",
            f"The templates, about 1.2 GB, come from Godot’s makers {_WHERE}",
            partial(releases.download_templates, launcher.version),
        )
    return None
