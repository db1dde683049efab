import os
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import platformdirs
import pytest

from studio.base.errors import StudioError
from studio.files.names import literal_on_windows, ordinary_on_windows
from studio.games.library.forbidden_roots import forbidden_roots
from studio.games.library.library import check_place, game_folder
from studio.sandbox.host.locations import APP_NAME, locations

WIDE = {
    "win32": [
        *("C:/", "d:/", "//server/share/", "C:/Users", "c:/users/ada/DOCUMENTS", "C:/Windows"),
        *("C:/Users/Ada/Desktop", "C:/Program Files", "C:/Users/Ada/OneDrive"),
    ],
    "darwin": [
        *("/", "/Users", "/Applications", "/Volumes", "/Volumes/USB", "/System/Volumes/Data"),
        *("/Users/ada/Documents", "/Users/ada/Desktop", "/Users/ada/Library"),
    ],
}
HOMES = {"win32": PureWindowsPath("C:/Users/Ada"), "darwin": PurePosixPath("/Users/ada")}


@pytest.mark.parametrize(("system", "place"), [(s, p) for s in WIDE for p in WIDE[s]])
def test_a_wide_place_is_known_and_a_game_inside_it_is_not(system, place, monkeypatch):
    monkeypatch.setenv("PROGRAMFILES", "C:/Program Files")
    monkeypatch.setenv("ONEDRIVE", "C:/Users/Ada/OneDrive")

    def is_wide(folder):
        return any(e.is_relative_to(folder) for e in forbidden_roots(system, HOMES[system], folder))

    folder = type(HOMES[system])(place)
    assert (is_wide(folder), is_wide(folder / "games/fox")) == (True, False)


def test_this_computers_wide_places_are_refused_however_they_are_spelt(home):
    fox = home / "Documents/fox"
    fox.mkdir(parents=True)
    for place in (home, home / "Documents", home / "DOCUMENTS", Path(home.anchor)):
        with pytest.raises(StudioError, match=r"cannot be a game|does not exist"):
            game_folder(place)
    with pytest.raises(StudioError, match="cannot be a game"):
        check_place(home.resolve() / "Desktop")
    assert game_folder(fox) == fox.resolve()


@pytest.mark.parametrize("cache", [None, f"Caches/{APP_NAME}", f"{APP_NAME}/Cache"])
def test_none_of_the_studios_folders_lies_in_another(monkeypatch, home, cache):
    monkeypatch.delenv("STUDIO_HOME")
    if cache:  # As on macOS, and on Windows.
        one = str(home / APP_NAME)
        usual = SimpleNamespace(user_config_dir=one, user_data_dir=one, user_cache_dir=home / cache)
        monkeypatch.setattr(platformdirs, "PlatformDirs", lambda *_, **__: usual)
    folders = [Path(each) for each in locations()]
    assert [sum(map(each.is_relative_to, folders)) for each in folders] == [1] * 3
    assert all(APP_NAME in os.fspath(each) for each in folders)


@pytest.mark.parametrize(
    ("ordinary", "literal"),
    [(r"C:\a b", r"\\?\C:\a b"), (r"\\wsl.localhost\U\a", r"\\?\UNC\wsl.localhost\U\a")],
)
def test_a_windows_path_has_a_literal_form(ordinary, literal):
    assert literal_on_windows(ordinary) == literal_on_windows(literal) == literal
    assert ordinary_on_windows(literal) == ordinary_on_windows(ordinary) == ordinary
