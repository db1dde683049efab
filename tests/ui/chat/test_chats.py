"""A game's several chats, a long one, and what one spends."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.conversation import File
from studio.hooks.index import index_path
from studio.ui.setup.prices import DollarField
from tests.hooks.scripts import add
from tests.support.machine import put
from tests.support.servers.model_server import Call, Say
from tests.support.turns import choice_for
from tests.support.waiting import until


async def exchange(talker, server, said, reply):
    server.steps = [reply]
    await talker.say(said)
    await talker.sees(getattr(reply, "text", reply))
    await talker.turn_ends()


async def more(talker, action):
    await talker.click("More for this chat")
    await talker.choose(action)


async def named(talker, name):
    await until(lambda: [w for w in talker.visible("Chats") if name in w.accessibleDescription()])


async def test_a_chat_is_renamed_exported_forked_cloned_deleted_and_brought_back(
    talker, server, tmp_path
):
    await exchange(talker, server, "a moon", "Moon made.")
    await exchange(talker, server, "a sun", "Sun made.")
    await more(talker, "Rename")
    await talker.fill("Name of the chat", "Sky/sea & <b>")
    await talker.click("Save")
    await named(talker, "Sky/sea & <b>")
    await more(talker, "Save as a text")
    await talker.pick_file(tmp_path / "sky")
    await talker.sees("The chat is saved")
    assert "Sun made." in (tmp_path / "sky.md").read_text()

    await talker.click("New chat from here")
    await until(lambda: talker.window.workspace.composer.text == "a sun")
    assert ("Moon made." in talker.words(), "Sun made." in talker.words()) == (True, False)
    fork = talker.window.workspace.chat
    await more(talker, "Make a copy")
    await until(lambda: talker.window.workspace.chat is not fork)
    assert "Moon made." in talker.words()
    clone = talker.window.workspace.chat.id
    await more(talker, "Delete")
    await talker.sees("Deleted “")
    assert len(talker.studio.chats.list(fork.game)) == 2
    await talker.click("Undo deleting the chat")
    await until(lambda: talker.window.workspace.chat.id == clone)
    assert len(talker.studio.chats.list(fork.game)) == 3
    await more(talker, "Save as skill")
    await until(lambda: len(server.requests) > 2 and talker.front.windowTitle() == "Save as skill")
    await talker.click("Cancel")


async def test_a_message_keeps_its_files_and_each_chat_its_draft(talker, server, tmp_path):
    composer, folder = talker.window.workspace.composer, talker.window.workspace.game.folder
    attached = [File("map.txt", b"###")]
    add("turn-start", "gone.sh", "true")
    index_path(None).with_name("gone.sh").unlink()
    await talker.drop("Chat", put(tmp_path / "map.txt", "###"))
    await talker.find("Remove map.txt")
    await talker.say("a moon")
    await talker.click("Open Settings")
    await talker.sees("gone.sh")
    await until(lambda: talker.visible("Hooks") and talker.visible("Hooks")[-1].isChecked())
    await talker.click("Done")
    index_path(None).unlink()
    (folder / "attachments/map.txt").unlink()
    await talker.click("Try again")
    await talker.sees("Done.")
    await talker.turn_ends()
    assert (folder / "attachments/map.txt").read_text() == "###"

    await talker.type("Message", "half a wish")
    await talker.click("New chat from here")
    await until(lambda: (composer.text, composer.files) == ("a moon", attached))
    await talker.click("Chats")
    await talker.choose("a moon\t")
    await until(lambda: (composer.text, composer.files) == ("half a wish", []))
    await talker.click("Rewind to here")
    await talker.click("Rewind")
    await until(lambda: (composer.text, composer.files) == ("a moon\nhalf a wish", attached))


async def test_another_chat_is_used_while_one_works_and_waits_its_turn(talker, server):
    ask = Call("ask", {"question": "Which?", "choices": ["Red", "Blue"]})
    server.steps = [Say("The first words", [ask], hold=(hold := threading.Event())), "Red it is."]
    await talker.say("a moon")
    await talker.sees("The first")
    await talker.click("New chat")
    await talker.sees("The agent works in another chat.")
    await talker.say("a sun")
    await talker.sees("Queued\na sun")
    for name in ("Games", "plans"):
        await talker.click(name)
    hold.set()
    await talker.click("Chats")
    await talker.choose("(?i)a moon\tWorking")
    await talker.find("Red")
    await talker.click("Chats")
    await talker.choose("Untitled")
    await talker.sees("Another chat waits for your answer.")
    await talker.click("Show it")
    await talker.click("Red")
    await talker.sees("Red it is.")
    await until(lambda: "a sun" in server.heard())
    await until(lambda: not talker.studio.is_working_on(talker.window.workspace.game))
    assert "Done." not in talker.words()


async def test_scrolling_back_loads_earlier_turns_and_keeps_the_place(talker, server):
    chat = talker.window.workspace.chat
    await talker.click("Games")
    for n in range(25):
        chat.record(events.TurnStarted(choice_for(server)))
        chat.record(events.UserMessage(f"wish {n}."))
        if n == 2:
            chat.record(events.Compacted("They want a moon.", 1))
        chat.record(events.TurnFinished("completed"))
    await talker.click("plans")
    await talker.sees("wish 24.")
    assert ("wish 5." in talker.words(), "wish 4." in talker.words()) == (True, False)
    view, first = await talker.find("Chat"), talker.visible("Your message")[0]
    await until(view.verticalScrollBar().value)
    QTest.keyClick(view.verticalScrollBar(), Qt.Key.Key_Home)
    await talker.sees("wish 0.")
    await until(lambda: view.verticalScrollBar().value() and not first.visibleRegion().isEmpty())
    assert len(talker.visible("Your message")) == 25
    assert not talker.visible("Show earlier messages")
    assert "They want a moon." not in talker.words()
    await talker.click("Earlier messages were summarised here")
    await talker.sees("They want a moon.")


async def test_prices_give_a_cost_and_a_cap_is_raised_from_its_card(talker, server):
    await talker.click("Model: m")
    await talker.choose("Choose another")
    await talker.type("Input price", "10")
    await talker.click("Use this model")
    await talker.sees("Give both In and Out")
    await talker.type("Output price", "$100,0")
    await talker.click("Use this model")
    await exchange(talker, server, "a moon", Say("Made.", input_tokens=18_000, output_tokens=200))
    assert (await talker.find("Usage")).text() == "$0.20 so far"
    await talker.click("Usage")
    await talker.sees("Cost\n$0.20")
    await talker.sees("memory in use\n18%")
    await talker.type("Cap in US dollars", "0.10")
    await talker.click("Save")
    server.steps = [Say("Looking.", [Call("list_files")], input_tokens=18_000)]
    await talker.say("a sun")
    await talker.sees("reached its cap of $0.10")
    await talker.fill("Cap in US dollars", "0.30")
    await talker.click("Save")
    await talker.click("Raise the cap")
    assert len(server.requests) == 2
    await talker.fill("Cap in US dollars", "5")
    await talker.click("Save")
    await talker.click("Try again")
    await talker.sees("Done.")
    await talker.turn_ends()


def test_an_amount_of_dollars_is_read_as_people_type_it_or_refused(qtbot):
    qtbot.addWidget(field := DollarField("Price", ""))
    for typed, amount in (("", None), ("$2.50", 2.5), ("0,075", 0.075), (".5", 0.5), ("0", 0)):
        field.setText(typed)
        assert field.amount() == amount
        field.show_amount(amount)
        assert field.amount() == amount
    for typed in ("1,000", "-1", "nan", "1e9", "five"):
        field.setText(typed)
        with pytest.raises(StudioError, match="not an amount"):
            field.amount()
