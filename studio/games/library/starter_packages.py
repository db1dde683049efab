"""Finds the files of three.js and Phaser for their starters. They come with the art library."""

import tomllib
from pathlib import Path
from typing import Any

from studio.base.paths import data_folder
from studio.base.resources import resource


def pinned_version(package: str) -> str:
    return str(_sources()["packages"][package]["version"])


def package_folder(library: Path, package: str, version: str) -> Path:
    return library / f"{package}-{version}"


def package_files(package: str) -> dict[str, Path]:
    """Map each path in the package to its file. The map is empty unless all of them are there."""
    version, paths = pinned_version(package), _sources()["starter_files"][package]
    for library in (resource("art"), data_folder("art", "1")):
        files = {path: package_folder(library, package, version) / path for path in paths}
        if all(map(Path.is_file, files.values())):
            return files
    return {}


def _sources() -> dict[str, Any]:
    return tomllib.loads(resource("art.toml").read_text("utf-8"))
