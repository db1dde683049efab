import os
import shutil
import threading

from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.ui.home.tiles import Tile
from studio.workspace import duplicate
from tests.support.creator import open_window
from tests.support.machine import put
from tests.support.turns import write
from tests.support.waiting import until

Key, CTRL = Qt.Key, Qt.KeyboardModifier.ControlModifier


async def note_on(creator, name, note):
    await until(
        lambda: [t for t in creator.visible(name, Tile) if note in t.accessibleDescription()]
    )


async def key_on(creator, name, key, *modifier):
    tile = await creator.find(name, Tile)
    creator.window.activateWindow()
    tile.setFocus()
    await until(tile.hasFocus)
    QTest.keyClick(tile, key, *modifier)


async def test_the_welcome_is_shown_until_it_is_dismissed(qtbot):
    async with open_window() as creator:
        await creator.sees("kept in that game’s folder")
        await creator.click("Got it")
        assert "Welcome" not in creator.words()
    async with open_window() as creator:
        await creator.find("Message")
        assert "Welcome" not in creator.words()


async def test_a_game_is_renamed_duplicated_removed_moved_and_located(
    talker, server, home, monkeypatch
):
    creator, game = talker, talker.window.workspace.game
    put(game.folder / "notes.txt", "levels")
    server.steps[:] = ["A plan it is."]
    await creator.say("plan a game")
    await creator.turn_ends()
    await creator.click("Games")
    await until(lambda: creator.window.workspace is None)

    await creator.click("More for plans")
    await creator.choose("Rename")
    await creator.fill("Name of the game", "<b>Fox</b> & Co")
    await creator.click("Save")
    await key_on(creator, "<b>Fox</b> & Co", Key.Key_F2)
    await creator.fill("Name of the game", " ")
    await creator.click("Save")
    await creator.sees("A name has 1 to 80")
    await creator.fill("Name of the game", "Fox")
    await creator.click("Save")

    shown = []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: not shown.append(url.toLocalFile())
    )
    tile = await creator.find("Fox", Tile)
    at = tile.rect().center()
    QApplication.sendEvent(
        tile, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, tile.mapToGlobal(at))
    )
    await creator.choose("Show folder")
    await until(lambda: shown == [str(game.folder)])

    go_on, copy = threading.Event(), duplicate.copy_sources
    monkeypatch.setattr(duplicate, "copy_sources", lambda *words: go_on.wait(30) and copy(*words))
    await key_on(creator, "Fox", Key.Key_D, CTRL)
    await creator.find("Copied so far")
    go_on.set()
    await creator.find("Fox copy", Tile)
    assert (home / "AI Games/Fox copy/notes.txt").read_text() == "levels"

    await key_on(creator, "Fox", Key.Key_Delete)
    await creator.sees("Removed “Fox”. Its folder is still there.")
    assert (creator.visible("Fox", Tile), os.listdir(game.folder)) == ([], ["notes.txt"])
    await creator.click("Undo removing the game")

    nearby = game.folder.rename(home / "nearby")
    await key_on(creator, "Fox", Key.Key_Return)
    await creator.sees("A plan it is.")
    assert creator.window.workspace.chat.game.folder == nearby
    await creator.click("Games")
    await until(lambda: creator.window.workspace is None)

    elsewhere = shutil.copytree(nearby, home / "disk/fox")
    shutil.rmtree(nearby)
    put(nearby / "stranger.txt")
    await creator.click("Fox")
    await creator.sees("folder is missing")
    await creator.click("Cancel")
    await note_on(creator, "Fox", "Its folder is missing")
    await creator.click("Fox")
    await creator.click("Locate…")
    await creator.pick_file(elsewhere)
    await creator.sees("A plan it is.")
    server.steps[:] = [write("more.txt"), "Written."]
    await creator.say("go on")
    await creator.sees("Written.")
    await creator.turn_ends()
    assert ((elsewhere / "more.txt").exists(), os.listdir(nearby)) == (True, ["stranger.txt"])
    chat = creator.window.workspace.chat
    assert (chat.game.id, chat.game.name) == (game.id, "Fox")


async def test_of_many_games_only_those_in_sight_are_made_and_all_are_found(qtbot, server, home):
    async with open_window() as creator:
        for name in ["Café Rush", *(f"Game {number}" for number in range(499))]:
            (home / "many" / name).mkdir(parents=True)
            creator.studio.open_game(home / "many" / name)
        creator.window.home.refresh()
        games = creator.window.home.games
        assert len(games.findChildren(Tile)) == 15
        await key_on(creator, "Game 498", Key.Key_Down)
        assert QApplication.focusWidget().accessibleName() == "Game 493"
        bar = creator.window.home.verticalScrollBar()
        await until(lambda: bar.setValue(bar.maximum()) or creator.visible("Game 480"))
        await creator.type("Search your games", "RUSH cafe")
        assert [t.accessibleName() for t in games.findChildren(Tile) if t.isVisible()] == [
            "Café Rush"
        ]
        QTest.keyClick(games.search, Key.Key_Return)
        await creator.sees("Nothing to play yet")


async def test_a_game_that_was_never_on_show_gets_its_play_tests_picture(qtbot, server, home):
    page = '<body style="background:#12ab34"><h1>Fox</h1>'
    server.steps[:] = [write("index.html", page), "Done."]
    async with open_window() as creator:
        (home / "fox").mkdir()
        chat = creator.studio.chat_for(creator.studio.open_game(home / "fox"))
        ended = chat.send("a fox", model=creator.studio.saved_models()[0])
        await note_on(creator, "fox", "The agent is working")
        await key_on(creator, "fox", Key.Key_Delete)
        await creator.sees("“fox” is being worked on")
        assert (await ended).playtest_ok
        tile = await creator.find("fox", Tile)
        await until(lambda: tile.grab().toImage().pixelColor(90, 60).name() == "#12ab34")
        assert tile.accessibleDescription() == "Just now"
