"""Where the three policies differ, and what none of them opens."""

import os

import pytest

from studio.files import folder
from studio.files.lookup import NO_LINKS, PROJECT, VISIBLE, folder_at, open_file_at
from tests.support.machine import put

POLICIES = {"no links": NO_LINKS, "project": PROJECT, "visible": VISIBLE}


@pytest.fixture(params=[True, False], ids=["by descriptor", "by path"])
def game(request, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "HOLDS_FOLDERS", request.param)
    game = tmp_path.resolve() / "game"
    for name in ("art/hero", ".hidden/hero", "../other/hero"):
        put((game / name).resolve(), name)
    targets = {"in": "art", "round": "../game/art", "to-hidden": ".hidden", "out": "../other"}
    for name, target in (targets | {"loop": "loop"}).items():
        (game / name).symlink_to(target)
    return game


def opens(opener, *arguments):
    try:
        with opener(*arguments):
            return True
    except OSError:
        return False


@pytest.mark.parametrize(
    ("way", "allowed"),
    [
        ("art", {"no links", "project", "visible"}),
        (".hidden", {"no links", "project"}),
        ("in", {"project", "visible"}),
        ("round", {"project"}),
        ("to-hidden", {"project"}),
        ("out", set()),
        ("../other", set()),
        ("loop", set()),
    ],
)
def test_each_policy_allows_what_it_states_and_leaks_no_descriptor(game, way, allowed):
    before = set(os.listdir("/dev/fd"))
    for opener, path in ((folder_at, way), (open_file_at, f"{way}/hero")):
        assert {
            name for name, each in POLICIES.items() if opens(opener, game, path, each)
        } == allowed
    assert set(os.listdir("/dev/fd")) <= before


@pytest.mark.parametrize("policy", POLICIES.values(), ids=POLICIES)
def test_no_policy_waits_on_a_fifo(game, policy):
    os.mkfifo(game / "pipe")
    assert not any(
        opens(open_file_at, game, path, policy) for path in ("pipe", "pipe/x", "art", "")
    )
    assert not opens(folder_at, game, "pipe", policy)
