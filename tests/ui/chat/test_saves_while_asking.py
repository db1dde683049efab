"""What the creator saves in another program while a dialog asks is not lost by the answer."""

import pytest
from PySide6.QtCore import Qt

from tests.support.machine import put
from tests.support.turns import choice_for, run, write
from tests.support.waiting import until


async def test_a_rewind_and_its_undo_keep_what_is_saved_while_they_ask(talker, server, home):
    game = home / "plans"
    for name in ("levels", "again", "synced", "deleted"):
        put(game / name, "old")

    def files():
        return {each.name: each.read_text() for each in game.iterdir() if each.is_file()}

    server.steps = [write("agents"), "Done."]
    await talker.say("Go")
    await talker.turn_ends()
    for name in ("again", "synced"):
        put(game / name, "unwanted")
    await talker.click("Rewind to here")
    mine = await talker.find("Your own changes")
    for row in range(2):
        mine.item(row).setCheckState(Qt.CheckState.Unchecked)
    saves = {"levels": "mine", "new": "mine", "again": "wanted"}
    for name, text in {**saves, "synced": "unwanted"}.items():
        put(game / name, text)
    (game / "deleted").unlink()
    await talker.click("Rewind")
    await talker.sees("4 of your own changes were kept")
    assert files() == {**saves, "synced": "old"}

    await until(lambda: talker.window.workspace.composer.text == "Go")  # The rewind is over.
    put(game / "levels", "later")
    await talker.click("Undo")
    await talker.sees("It goes back to how it was before that rewind.")
    put(game / "new", "latest")
    await talker.click("Rewind")
    await talker.sees("2 of your own changes were kept")
    assert files() == {
        **saves,
        "levels": "later",
        "new": "latest",
        "synced": "unwanted",
        "agents": "x",
    }


@pytest.mark.full
async def test_the_dialog_comes_again_if_a_command_ran_while_it_was_open(talker, server, home):
    server.steps = [write("first"), "Done.", run("touch second"), "Done."]
    await talker.say("Go")
    await talker.turn_ends()
    await talker.click("Rewind to here")
    await talker.sees("Rewind the game?")
    await talker.window.workspace.chat.send("More", model=choice_for(server))
    await talker.click("Rewind")
    await talker.sees("Changed while a command ran: second.")
    assert (home / "plans/first").exists()
    await talker.click("Rewind")
    await talker.sees("were rewound")
    assert not (home / "plans/second").exists()
