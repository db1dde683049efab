"""The starters that are built on a package, with the art library and without it."""

import json
import re
import zipfile

import pytest

from studio.art.install import install_library
from studio.art.packs import packs_folder
from studio.art.sources import read_sources
from studio.games.library.create import create_at
from studio.games.library.starter_packages import package_folder, pinned_version
from studio.games.library.starters import find_starter, starters
from studio.runtimes.web.project import read_project
from tests.support.machine import put, studio_command
from tests.support.servers.registry import use_real_registry

NAMES = [each.name for each in starters() if each.package]


@pytest.mark.parametrize("name", NAMES)
def test_it_has_to_install_its_package_unless_the_library_has_all_its_files(name, tmp_path):
    starter = find_starter(name)
    version = pinned_version(starter.package)
    library = package_folder(packs_folder(), starter.package, version)
    *most, last = read_sources().starter_files[starter.package]
    for path in most:
        put(library / path, "// made up")
    without = create_at(tmp_path / "without", starter)
    manifest = json.loads((without / "package.json").read_text())
    assert manifest["dependencies"] == {starter.package: version}
    assert (read_project(without).needs_packages, (without / "vendor").exists()) == (True, False)

    put(library / last, "// made up")
    game = create_at(tmp_path / "with", starter)
    assert (read_project(game).needs_packages, starter.needs_packages) == (False, False)
    mapped = re.findall(r'"\./(vendor/[^"]+)"', (game / "index.html").read_text())
    assert {(game / each).exists() for each in mapped} == {True}
    assert not (game / "package.json").exists()


@pytest.mark.full
async def test_with_the_real_library_each_is_checked_and_exported_with_its_licence(
    monkeypatch, tmp_path
):
    use_real_registry(monkeypatch)
    await install_library(lambda *_: None)
    for name in NAMES:
        game, out = create_at(tmp_path / name, find_starter(name)), tmp_path / f"{name}.zip"
        for command in (("check", game), ("export", game, out)):
            done = studio_command(*command, seconds=300)
            assert done.returncode == 0, done.stdout + done.stderr
        with zipfile.ZipFile(out) as archive:
            assert any(each.startswith(f"vendor/{name}/LICENSE") for each in archive.namelist())
