"""Telling the creator's changes from the agent's, and keeping them through a rewind."""

import os

import pytest

from tests.games.checkpoints.games import picture, remove, save_as_agents
from tests.support.machine import put


@pytest.fixture
def start(game, checkpoints):
    for name in ("game.js", "notes.txt", "sounds/a.ogg", "sounds/b.ogg"):
        put(game / name, "start")
    return checkpoints.save("Start", "turn").id


@pytest.fixture
def turn(game, checkpoints):
    def run(files):
        checkpoints.save("Before", "turn")
        for name, text in files.items():
            remove(game / name) if text is None else put(game / name, text)
        return save_as_agents(checkpoints).id

    return run


def texts(game):
    return {path: what[2].decode() for path, what in picture(game).items() if what[0] == "file"}


def test_saved_and_unsaved_changes_by_hand_are_listed_and_kept(game, checkpoints, start, turn):
    odd = os.fsdecode(b"art/\xff.png")
    put(game / odd, "mine")
    remove(game / "sounds")
    turn({"game.js": "agent", "art/agent.svg": "agent"})
    put(game / "notes.txt", "mine")
    (game / "levels").mkdir()
    mine = checkpoints.changed_by_hand(start)
    assert mine == [odd, "levels", "notes.txt", "sounds/a.ogg", "sounds/b.ogg"]
    assert len(checkpoints.history()) == 3
    checkpoints.rewind(start, keep=mine)
    assert texts(game) == {"game.js": "start", "notes.txt": "mine", odd: "mine"}
    assert sorted(os.listdir(game)) == ["art", "game.js", "levels", "notes.txt"]
    assert checkpoints.changed_by_hand(start) == mine


def test_only_the_chosen_paths_are_kept(game, checkpoints, start):
    remove(game / "sounds")
    put(game / "notes.txt", "mine")
    checkpoints.rewind(start, keep=["sounds/a.ogg"])
    assert texts(game) == dict.fromkeys(["game.js", "notes.txt", "sounds/b.ogg"], "start")


def test_a_kept_file_loses_the_agents_later_edits(game, checkpoints, start, turn):
    put(game / "game.js", "mine")
    turn({"game.js": "mine, then broken", "notes.txt": "agent"})
    assert checkpoints.changed_by_hand(start) == ["game.js"]
    undo = checkpoints.rewind(start, keep=["game.js", "notes.txt"])
    assert (texts(game)["game.js"], texts(game)["notes.txt"]) == ("mine", "agent")
    assert checkpoints.changed_by_hand(start) == ["game.js"]
    checkpoints.rewind(undo.id)
    assert texts(game)["game.js"] == "mine, then broken"
    checkpoints.rewind(start, keep=checkpoints.changed_by_hand(start))
    assert texts(game)["game.js"] == "mine"


def test_a_file_that_the_agent_removed_is_listed_and_a_change_taken_back_is_not(
    game, checkpoints, start, turn
):
    put(game / "notes.txt", "mine")
    put(game / "hero.png", "mine")
    turn({"hero.png": None})
    put(game / "notes.txt", "start")
    turn({"notes.txt": "agent"})
    assert checkpoints.changed_by_hand(start) == ["hero.png"]
    checkpoints.rewind(start, keep=["hero.png"])
    assert texts(game)["hero.png"] == "mine"


def test_a_rewind_is_not_the_creators_work_but_an_undo_gives_it_back(
    game, checkpoints, start, turn
):
    put(game / "hero.png", "mine")
    later = turn({"game.js": "agent"})
    undo = checkpoints.rewind(start)
    assert checkpoints.changed_by_hand(later) == []
    turn({"hero.png": "agent"})
    assert checkpoints.changed_by_hand(start) == []
    checkpoints.rewind(undo.id)
    assert checkpoints.changed_by_hand(start) == ["hero.png"]


def test_swaps_of_files_and_folders_are_kept(game, checkpoints, start):
    remove(game / "sounds")
    put(game / "sounds", "mine")
    remove(game / "notes.txt")
    put(game / "notes.txt/monday", "mine")
    present = picture(game)
    checkpoints.rewind(start, keep=["sounds", "notes.txt/monday"])
    assert picture(game) == present
