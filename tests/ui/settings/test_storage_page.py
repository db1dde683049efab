"""Settings, Storage."""

import os

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.base.paths import data_folder
from studio.engines.external.programs import installed_folder
from studio.runtimes.detect import checkpoints_of
from studio.sandbox.host.locations import package_cache
from studio.ui.settings.storage_page import StoragePage
from studio.workspace.turn_lock import TurnLock
from tests.support.machine import put
from tests.support.settings_pages import open_page
from tests.support.stand_in_agent import put_installed
from tests.support.waiting import until


async def delete_first(creator, title):
    await creator.click(f"Free space: {title}")
    listing = await creator.find("What to delete")
    assert not creator.visible("Delete for good")
    listing.setCurrentRow(0)
    QTest.keyClick(listing, Qt.Key.Key_Space)
    await creator.click("Delete for good")


async def test_space_is_freed_but_never_what_is_in_use(qtbot, home, folder):
    other = put(home / "other/index.html", "mine").parent
    precious = put(home / "precious/big.txt", "x" * 5_000_000)
    async with open_page(StoragePage, folder) as creator:
        studio, dialog = creator.studio, creator.front
        opened, game = studio.open_game(folder), studio.open_game(other)
        cached = put(home / package_cache(str(other)) / "npm/a", "x" * 2_000_000)
        (cached.parent.parent / "link").symlink_to(precious.parent)
        os.mkfifo(cached.parent / "pipe")
        save = put(opened.saves / "Local Storage/a", "x" * 3000)
        picture = put(data_folder("playtests", game.id) / "chat/1/a.png", "x" * 40_000)
        checkpoints_of(game).save("One", "manual")
        kept, gone = studio.chats.create(game), studio.chats.create(game)
        await studio.chats.delete(gone.id)
        put_installed()
        dialog.show_page("Page")
        await creator.sees("2 MB")
        await creator.sees("40 kB")

        turn = TurnLock.take(game.id)
        await creator.click("Free space: Downloaded packages")
        await creator.sees("The agent is working on “other”")
        assert cached.exists()
        turn.release()
        await creator.click("Free space: Downloaded packages")
        await creator.sees("2 MB freed.")
        assert not cached.exists()
        assert precious.exists()

        await delete_first(creator, "Saved games")
        await creator.sees("“game” is open.")
        assert save.exists()

        await creator.click("Free space: Play-test pictures")
        await creator.click("Cancel")
        assert picture.exists()
        await delete_first(creator, "Play-test pictures")
        await creator.sees("40 kB freed.")

        await delete_first(creator, "Checkpoints")
        await until(lambda: checkpoints_of(game).history() == [])
        first = checkpoints_of(game).save("Anew", "manual")
        put(other / "index.html", "changed")
        checkpoints_of(game).rewind(first.id)
        assert (other / "index.html").read_text() == "mine"

        await delete_first(creator, "Chats")
        await until(lambda: studio.store.database.query("SELECT id FROM sessions") == [(kept.id,)])

        await delete_first(creator, "Installed programs")
        await until(lambda: not installed_folder("claude").exists())

        await creator.click("Change the games folder")
        await creator.pick_file(precious.parent)
        await creator.sees("~/precious/AI Games")
        assert studio.game_from_idea("a maze").folder.parent == precious.parent / "AI Games"
