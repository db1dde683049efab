import asyncio
import contextlib
import os
import shutil
import threading

import pytest

from studio.base.config.rules import load_rules, rules_path
from studio.base.errors import StudioError
from studio.base.sqlite.database import Database
from studio.games.access.game_access import GameAccess
from studio.games.access.restrictions import Restrictions
from studio.games.library import folder_identity
from studio.games.library.library import MIGRATIONS, Library
from studio.games.library.locate import look_for
from studio.workspace.duplicate import duplicate
from studio.workspace.workspace import Workspace
from tests.support.machine import put


@pytest.fixture
def game(library, home):
    made = library.open(put(home / "AI Games/Fox/index.html", "fox").parent)
    library.permits(made).give("site", "example.test")
    return made


def allowed(library, game):
    return library.permits(game).of("site")


@pytest.mark.parametrize("removed", [False, True])
async def test_another_folder_at_a_games_path_inherits_nothing(library, game, removed):
    library.set_removed(game, removed)
    assert library.open(game.folder).id == game.id
    assert [each.id for each in library.listed()] == [game.id]
    library.set_removed(game, removed)
    workspace = Workspace(
        GameAccess(game, library.permits(game), mask=str, profile_restrictions=Restrictions),
        library,
    )
    assert (await workspace.live.start()).folder == game.folder
    shutil.rmtree(game.folder)
    put(game.folder / "index.html", "a stranger's")
    for use in (workspace.sandboxes.main, workspace.live.start):
        with pytest.raises(StudioError, match="Another folder has taken the place"):
            await use()
    other = library.open(game.folder)
    assert other.id != game.id
    assert allowed(library, other) == ()
    assert library.games() == [other]
    assert [each.is_there() for each in library.listed()] == [True] + [False] * (not removed)


def test_on_a_disk_that_ignores_case_each_spelling_is_one_game(library, home, monkeypatch):
    """A link that is hidden from listings and never resolved behaves as "FOX" does on exFAT."""
    fox, shouted = put(home / "stick/fox/index.html").parent, home / "stick/FOX"
    shouted.symlink_to("fox")
    listdir = os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: [e for e in listdir(path) if e != "FOX"])
    monkeypatch.setattr(os.path, "realpath", lambda path, strict=False: os.path.abspath(path))
    game = library.open(fox)
    assert library.open(shouted)[:2] == game[:2]
    library._database.query("UPDATE games SET folder = ?, mark = ''", bytes(shouted))
    assert library.open(fox)[:2] == game[:2]


def test_folders_that_differ_only_in_case_are_two_games(library, home):
    folders = [put(home / name / "index.html").parent for name in ("fox", "FOX")]
    assert [library.open(each).folder for each in folders] == folders
    assert len(library.games()) == 2


def test_a_disk_with_no_marks_trusts_no_folder_that_was_gone(library, home, monkeypatch):
    for name in ("_born", "_generation"):
        monkeypatch.setattr(folder_identity, name, lambda _: None, raising=False)
    folder = put(home / "stick/index.html", "").parent
    first = library.open(folder)
    assert library.open(folder).id == first.id
    library.note_missing(first)
    second = library.open(folder)
    library.set_removed(second, True)
    assert len({first.id, second.id, library.open(folder).id}) == 3


def test_a_moved_folder_is_found_and_a_copy_is_not_taken_for_it(library, game, home):
    root = library.games_root()
    shutil.copytree(game.folder, root / "A copy")
    (root / "Old").mkdir()
    moved = game.folder.rename(root / "Old/Vixen")
    assert look_for([game], root) == ({game: moved}, [])
    far = moved.rename(home / "far away")
    (root / "link").symlink_to(far)
    assert look_for([game], root) == ({}, [game])
    assert library.open(game.folder.with_name("A copy")).id != game.id
    again = library.open(far)
    assert (again.id, allowed(library, again)) == (game.id, ("example.test",))


def test_locating_a_copy_keeps_the_history_and_drops_the_permits(library, game, home):
    copy = shutil.copytree(game.folder, home / "restored")
    shutil.rmtree(game.folder)
    opened = library.open(copy)
    with pytest.raises(StudioError, match="already in your games"):
        library.relocate(game, copy)
    with pytest.raises(StudioError, match="cannot be a game"):
        library.relocate(game, home)
    assert allowed(library, game)
    library.set_removed(opened, True)
    found = library.relocate(game, copy)
    assert (found.id, found.is_there(), allowed(library, found)) == (game.id, True, ())
    assert library.open(copy).id == game.id


def test_a_name_is_one_line_and_makes_a_safe_file_name(library, game):
    for typed, name, file_name in [
        ("  Fox:\n the ../Return\u202e ", "Fox: the ../Return", "Fox the .. Return"),
        ("con", "con", "Game con"),
        ("..", "..", "Game"),
        ("猫" * 80, "猫" * 80, "猫" * 66),
    ]:
        renamed = library.rename(game, typed)
        assert (renamed.name, renamed.file_name, renamed.folder) == (name, file_name, game.folder)
    for bad in ("", " \u200d\0", "x" * 81, "x" + " " * 10**6 + "y"):
        with pytest.raises(StudioError, match="1 to 80"):
            library.rename(game, bad)


def test_a_library_from_before_marks_keeps_its_games(home):
    folder = put(home / "old/index.html", "").parent
    with contextlib.closing(Database("library.db", MIGRATIONS[:3])) as old:
        old.query("INSERT INTO games VALUES ('kept', ?, 1)", bytes(folder))
    with contextlib.closing(Library()) as library:
        game = library.open(folder)
    assert (game.id, game.mark) == ("kept", folder_identity.mark_of(folder))


async def test_a_duplicate_has_the_sources_and_follows_no_link(library, game, home):
    secret = put(home / "private/diary", "canary")
    for name in ("src/a.js", ".git/HEAD", "node_modules/x/i.js", "src/node_modules/y.js"):
        put(game.folder / name, name)
    (game.folder / "out").symlink_to(secret.parent)
    (game.folder / "own").symlink_to(game.folder / "src/a.js")
    os.mkfifo(game.folder / "pipe")
    put(rules_path(game.id), 'version = 1\ndeny = ["Read(./src)"]\n')
    steps = []
    copy, left_out = await duplicate(library, game, steps.append)
    files = {
        os.path.relpath(f"{at}/{n}", copy.folder) for at, _, ns in os.walk(copy.folder) for n in ns
    }
    assert files == {"index.html", "src/a.js", ".git/HEAD", "own"}
    assert (copy.folder / "out").is_symlink()
    assert (copy.folder / "own").resolve() == copy.folder / "src/a.js"
    assert (copy.name, left_out, steps[-1]) == ("Fox copy", ["pipe"], 1)
    assert allowed(library, copy) == ()
    assert load_rules(copy.id, copy.folder).targets("deny", "Read") == (str(copy.folder / "src"),)


async def test_a_duplicate_that_is_stopped_leaves_nothing(library, game):
    put(game.folder / "later.js", "")
    under_way, go_on = threading.Event(), threading.Event()
    task = asyncio.create_task(duplicate(library, game, lambda _: under_way.set() or go_on.wait()))
    await asyncio.to_thread(under_way.wait)
    task.cancel()
    go_on.set()
    await asyncio.wait([task])
    assert (os.listdir(library.games_root()), library.listed()) == (["Fox"], [game])
