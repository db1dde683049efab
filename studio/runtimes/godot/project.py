"""Reads a project.godot, which is untrusted, and says why a project cannot be played."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from studio.base.errors import StudioError
from studio.files.game_files import GameFiles

PROJECT_FILE = "project.godot"
_FORMAT_OF_GODOT_4 = 5
_LINE = re.compile(r"^(?:\[([\w ]+)\]|([\w/.]+) *= *(.*?))[ \t]*$", re.MULTILINE)


class Project(NamedTuple):
    settings: Mapping[str, str]
    """The first line of each value as it is written, by "section/key"."""

    def text(self, key: str) -> str:
        return self.settings.get(key, "").strip('"')

    def number(self, key: str, default: int) -> int:
        return int(found[0]) if (found := re.match(r"[0-9]{1,6}", self.text(key))) else default

    @property
    def features(self) -> list[str]:
        return re.findall(r'"([^"]*)"', self.settings.get("application/config/features", ""))

    @property
    def version(self) -> tuple[int, int]:
        """The version of Godot that last saved it, or 4.0 if it does not say."""
        found = (re.fullmatch(r"([0-9]{1,3})\.([0-9]{1,3})", each) for each in self.features)
        return max(((int(each[1]), int(each[2])) for each in found if each), default=(4, 0))

    @property
    def is_before_godot_4(self) -> bool:
        return self.number("config_version", _FORMAT_OF_GODOT_4) < _FORMAT_OF_GODOT_4

    @property
    def main_scene(self) -> str:
        return self.text("application/run/main_scene")

    @property
    def window_size(self) -> tuple[int, int]:
        """The size in which the game's window opens."""

        def side(name: str, default: int) -> int:
            viewport = self.number(f"display/window/size/viewport_{name}", default)
            return self.number(f"display/window/size/window_{name}_override", 0) or viewport

        return max(side("width", 1152), 64), max(side("height", 648), 64)


def read_project(folder: Path) -> Project | None:
    """Read the project at the top of a folder, if there is one. Blocks."""
    files = GameFiles(folder)
    if not files.has(PROJECT_FILE):
        return None
    settings, section = {}, ""
    for heading, key, value in _LINE.findall(files.text(PROJECT_FILE)):
        if heading:
            section = f"{heading}/"
        else:
            settings[section + key] = value
    return Project(settings)


def playable_project(folder: Path) -> Project:
    """Read the project, and raise StudioError if no Godot here could play it. Blocks."""
    project = read_project(folder)
    if project is None:
        raise StudioError(f"The game has no {PROJECT_FILE}.", code="no_main_scene")
    if "C#" in project.features:
        raise StudioError(
            "This Godot game is written in C#, and only GDScript games play here.",
            "Keep working on it in Godot, or make a new game here.",
            code="other_engine",
        )
    if not project.main_scene:
        raise StudioError(
            f"The game has no main scene: {PROJECT_FILE} does not set run/main_scene.",
            "Ask the agent to choose the scene that the game starts with.",
            code="no_main_scene",
        )
    return project


def check_version(project: Project, installed: tuple[int, ...]) -> None:
    """Raise StudioError if the project is from a newer Godot, whose files this one may misread."""
    if project.version > installed[:2]:
        wanted, here = ("{}.{}".format(*each) for each in (project.version, installed))
        raise StudioError(
            f"This game was made with Godot {wanted}, and this computer has Godot {here}.",
            f"Install Godot {wanted} or newer.",
            code="godot_too_old",
        )
