"""Seeded runs of edits, saves and rewinds, checked against pictures of the folder."""

import os
import random
import sys

import pytest

from tests.games.checkpoints.games import new_game, picture, remove, save_as_agents
from tests.support.machine import put

ODD = os.fsdecode(b"\xff") if sys.platform == "linux" else "é"


def mutate(game, chance):
    """Few names, so that files, folders and links keep taking each other's places."""
    path = game
    for name in chance.choices(["a", "A", "a.b", ODD], k=chance.randint(1, 3)):
        if path.is_symlink() or not path.is_dir():
            remove(path)
            path.mkdir()
        path.chmod(0o755)
        path /= name
    action = chance.choice(["file", "file", "link", "folder", "remove", "lock"])
    if action == "lock":
        path.parent.chmod(chance.choice([0o555, 0o500, 0o700]))
        return
    remove(path)
    if action == "file":
        put(path, chance.choice(["", "1", "2"]), chance.choice([0o644, 0o755, 0o600, 0o444]))
    elif action == "link":
        path.symlink_to(chance.choice(["a", "..", "nowhere"]))
    elif action == "folder":
        path.mkdir()


@pytest.mark.parametrize("seed", range(12))
def test_any_run_of_edits_saves_rewinds_and_undos_is_exact(tmp_path, seed):
    chance, (game, checkpoints) = random.Random(seed), new_game(tmp_path / "game")
    pictures = {checkpoints.save("Empty", "manual"): {}}
    for _ in range(30):
        for _ in range(chance.randrange(6)):
            mutate(game, chance)
        present, target = picture(game), chance.choice(list(pictures))
        action = chance.choice(["save", "save", "rewind", "keep"])
        if action == "save":
            is_agents = chance.choice([False, True])
            saved = save_as_agents(checkpoints) if is_agents else checkpoints.save("Step", "turn")
            pictures[saved] = present
        elif action == "rewind":
            pictures[checkpoints.rewind(target.id)] = present
            assert picture(game) == pictures[target]
        else:
            mine = checkpoints.changed_by_hand(target.id)
            then, states = pictures[target], (present, *pictures.values())
            assert all(any(e.get(path) != then.get(path) for e in states) for path in mine)
            undo = checkpoints.rewind(target.id, keep=mine)
            pictures[undo] = present
            assert checkpoints.changed_by_hand(undo.id) == []
            checkpoints.rewind(undo.id)
            assert picture(game) == present
    for one, its_picture in pictures.items():
        for other in pictures:
            assert (one.content == other.content) == (its_picture == pictures[other])


@pytest.mark.parametrize("seed", range(8))
def test_keeping_everything_changes_nothing_if_only_the_creator_worked(tmp_path, seed):
    chance, (game, checkpoints) = random.Random(seed), new_game(tmp_path / "game")
    for _ in range(6):
        saved = checkpoints.save("Step", "manual")
        for _ in range(8):
            mutate(game, chance)
        present = picture(game)
        checkpoints.rewind(saved.id, keep=checkpoints.changed_by_hand(saved.id))
        assert picture(game) == present
