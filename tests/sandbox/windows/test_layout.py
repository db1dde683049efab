import os
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.sandbox.windows import machine
from studio.sandbox.windows.distribution import Distribution
from studio.sandbox.windows.path_mapping import OutOfReach, WslPaths
from studio.sandbox.windows.plan import describe

LAYOUT = WslPaths("Ubuntu", {"C": "/mnt/c", "D": "/d"})


@pytest.mark.parametrize(
    ("windows", "linux"),
    [
        (r"C:\Users\Zoë\My Games\fox", "/mnt/c/Users/Zoë/My Games/fox"),
        ("c:/Users//a/./b/", "/mnt/c/Users/a/b"),
        ("D:\\", "/d"),
        (r"D:\a\..\..\..\etc", "/d/etc"),
        (r"\\?\C:\a\b", "/mnt/c/a/b"),
        (r"\\.\d:\a", "/d/a"),
        (r"\\wsl.localhost\Ubuntu\home\a", "/home/a"),
        (r"\\WSL$\ubuntu\home\A", "/home/A"),
        (r"\\?\UNC\wsl.localhost\Ubuntu\home", "/home"),
        (r"\\wsl$\Ubuntu", "/"),
        ("C:\\what\uf03f", "/mnt/c/what?"),
    ],
)
def test_every_spelling_of_a_place_leads_to_it(windows, linux):
    assert LAYOUT.to_linux(PureWindowsPath(windows)) == linux


@pytest.mark.parametrize(
    ("windows", "why"),
    [
        (r"\\nas\games\fox", "network"),
        (r"\\?\UNC\nas\games", "network"),
        (r"\\wsl.localhost.example\Ubuntu\a", "network"),
        (r"Z:\fox", "drive"),
        (r"\\wsl$\Debian\home", "distribution"),
        ("C:fox", "foreign"),
        ("/home/fox", "foreign"),
    ],
)
def test_a_place_that_wsl_cannot_see_has_no_translation(windows, why):
    with pytest.raises(OutOfReach) as raised:
        LAYOUT.to_linux(PureWindowsPath(windows))
    assert raised.value.why == why


LETTERS = st.characters(exclude_characters="/\0", exclude_categories=["Co", "Cs"])
NAMES = st.text(LETTERS, min_size=1, max_size=8).filter(lambda name: name not in (".", ".."))


@given(st.sampled_from(["/mnt/c", "/d", "/home", "/mnt/cd"]), st.lists(NAMES, max_size=4))
def test_any_linux_path_comes_back_from_windows_as_it_was(top, names):
    path = "/".join([top, *names])
    on_windows = LAYOUT.to_windows(path)
    assert on_windows.is_absolute()
    assert len(on_windows.drive) == 2 or top not in LAYOUT.drives.values()
    assert LAYOUT.to_linux(on_windows) == path


def test_a_sentence_gets_the_paths_that_the_creator_knows():
    said = "/mnt/c/My Games/fox cannot be opened: /mnt/cd and /usr/d are not /d."
    expected = r"C:\My Games\fox cannot be opened: /mnt/cd and /usr/d are not D:\."
    assert Distribution.reworded(LAYOUT, said) == expected


def test_a_spelling_is_followed_only_as_far_as_the_first_link(tmp_path):
    (tmp_path / "real").mkdir()
    os.symlink("real", tmp_path / "link")
    assert machine.true_spelling(f"{tmp_path}/./link/a") == f"{tmp_path}/link/a"


def test_the_policy_translates_windows_paths_and_prints_foreign_ones_as_they_are():
    text = describe(r"D:\Games\fox", "/home/a/Games")
    assert "D:\\Games\\fox -> /mnt/d/Games/fox\n" in text
    assert "  /home/a/Games\n" in text
    assert all(
        part in text for part in ("wsl.exe --distribution", "/run/WSL", r"%\Microsoft\Protect")
    )
