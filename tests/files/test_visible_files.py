"""What may be opened in a game folder, by both ways of opening."""

import os
import socket
from pathlib import Path
from typing import Any

import pytest

from studio.files import folder, visible_files
from studio.files.visible_files import open_file
from studio.runtimes.web.preview.entry_page import page_in


@pytest.fixture(params=[True, False], ids=["by descriptor", "by path"])
def game(request: pytest.FixtureRequest, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setattr(visible_files, "WALKS_BY_DESCRIPTOR", request.param)
    monkeypatch.setattr(folder, "HOLDS_FOLDERS", request.param)
    for name in ("game/art/hero", "game/.env", "game/.git/config", "game-other/hero"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    return (tmp_path / "game").resolve()


def read(root: Path, path: str) -> str | None:
    try:
        with open_file(root, path.split("/")) as file:
            return file.readall().decode()
    except OSError:
        return None


@pytest.mark.parametrize(
    ("target", "rest", "stays_inside"),
    [
        ("hero", "", True),
        ("./../art/hero", "", True),
        ("..", "/art/hero", True),
        ("{game}/art/hero", "", True),
        ("../../game-other/hero", "", False),
        ("../..", "/game-other/hero", False),
        ("{game}-other/hero", "", False),
        ("{game}/../game-other", "/hero", False),
        ("../.env", "", False),
        ("../.git", "/config", False),
        ("link", "", False),
    ],
)
def test_a_link_is_followed_only_to_what_could_be_asked_for_directly(
    game: Path, target: str, rest: str, stays_inside: bool
) -> None:
    (game / "art/link").symlink_to(target.format(game=game))
    assert read(game, "art/link" + rest) == ("game/art/hero" if stays_inside else None)


@pytest.mark.parametrize(
    "path", [".env", ".git/config", "../game-other/hero", "art/../.env", "art/hero\0", "x" * 999]
)
def test_hidden_and_impossible_names_are_refused(game: Path, path: str) -> None:
    assert read(game, path) is None
    assert read(game, "art/hero")


def test_a_fifo_or_socket_is_refused_without_waiting_or_leaking(
    game: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    os.mkfifo(game / "pipe")
    monkeypatch.chdir(game)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    before = set(os.listdir("/dev/fd"))
    found = [read(game, path) for path in ("pipe", "socket", "art", "art/none", "art/hero")]
    assert found == [None, None, None, None, "game/art/hero"]
    assert set(os.listdir("/dev/fd")) <= before


@pytest.mark.parametrize("swapped", ["file", "folder"])
def test_a_link_swapped_in_just_before_the_open_is_not_followed(
    game: Path, monkeypatch: pytest.MonkeyPatch, swapped: str
) -> None:
    victim = game / ("art/hero" if swapped == "file" else "art")
    outside = game.with_name("game-other") / ("hero" if swapped == "file" else "")
    real_open = os.open

    def swap_then_open(path: Any, *arguments: Any, **options: Any) -> int:
        if victim.name in Path(path).parts[-2:] and not victim.is_symlink():
            victim.rename(game / "moved")
            victim.symlink_to(outside)
        return real_open(path, *arguments, **options)

    assert read(game, "art/hero")
    monkeypatch.setattr(os, "open", swap_then_open)
    assert read(game, "art/hero") is None
    assert victim.is_symlink()


def test_the_entry_page_is_found_in_any_letter_case_if_it_can_be_served(game: Path) -> None:
    assert page_in(game / "none", []) is None
    (game / "INDEX.html").mkdir()
    (game / "index.HTML").symlink_to("../game-other/hero")
    os.mkfifo(game / "inDex.html")
    assert page_in(game, []) is None
    (game / "Index.html").touch()
    assert page_in(game, []) == "Index.html"
    (game / "index.html").touch()
    assert page_in(game, []) == "index.html"
