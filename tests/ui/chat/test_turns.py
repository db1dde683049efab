"""Talking to the agent while it works: steering, the queue, its questions and slash commands."""

import threading

from PySide6.QtCore import Qt

from studio.base.records import events
from studio.guard.profiles import load_profile
from studio.skills.commands import slash_commands
from tests.support.servers.model_server import Call, Say
from tests.support.waiting import until

LOOK = Call("list_files")


async def held_turn(talker, server, *calls):
    server.steps = [Say("The first words and the rest", calls, hold=(hold := threading.Event()))]
    await talker.say("go")
    await talker.sees("The first")
    return hold


def messages(talker):
    history = talker.window.workspace.chat.history()
    return [(e.text, e.steers) for e in history if isinstance(e, events.UserMessage)]


async def test_enter_steers_and_queue_waits_for_a_turn_of_its_own(talker, server):
    hold = await held_turn(talker, server, LOOK)
    await talker.type("Message", "later")
    talker.window.workspace.setSizes([1, 999])
    buttons = [await talker.find(name) for name in ("Queue", "Send", "Stop")]
    await until(lambda: all(each.width() >= each.sizeHint().width() for each in buttons))
    await talker.click("Queue")
    await talker.sees("Queued\nlater")
    await talker.type("Message", "blue")
    await talker.press(Qt.Key.Key_Return)
    await talker.sees("Next step\nblue")
    hold.set()
    await until(lambda: len(server.requests) == 3)
    await talker.turn_ends()
    assert messages(talker) == [("go", False), ("blue", True), ("later", False)]
    assert not talker.visible("Waiting messages")


async def test_waiting_messages_outlast_stop_and_are_edited_removed_or_sent(talker, server):
    await held_turn(talker, server)
    for text in ("a moon", "a sun"):
        await talker.type("Message", text)
        await talker.press(Qt.Key.Key_Return, Qt.KeyboardModifier.AltModifier)
        await talker.sees(f"Queued\n{text}")
    await talker.click("Stop")
    await talker.sees("On hold\na moon")
    await talker.click("Remove message")
    await talker.click("Remove it")
    await until(lambda: "a sun" not in talker.words())
    await talker.click("Edit message")
    await talker.fill("Waiting message", " ")
    await talker.click("Save")
    await talker.sees("The message is empty")
    await talker.fill("Waiting message", "two moons")
    await talker.click("Save")
    await talker.click("Send now")
    await talker.sees("Done.")
    await talker.turn_ends()
    assert messages(talker) == [("go", False), ("two moons", False)]
    assert not talker.visible("Waiting messages")


async def test_a_waiting_message_that_cannot_be_sent_shows_its_text_and_why(talker, server):
    hold = await held_turn(talker, server)
    await talker.type("Message", "a moon")
    await talker.click("Queue")
    await talker.click("Edit message")
    await talker.fill("Waiting message", "/balancee the jump")
    await talker.click("Save")
    hold.set()
    await talker.sees("Did you mean /balance?")
    assert (await talker.find("Not sent")).toPlainText() == "/balancee the jump"


async def test_a_question_is_answered_by_a_choice_by_typing_or_not_at_all(talker, server):
    long = "<b>Calm</b> & slow, " + "with a lot of room to wander " * 2 + "in"
    asks = [Call("ask", {"question": f"Mood {n}?", "choices": [long, "Fast"]}) for n in range(3)]
    server.steps = [*asks, "Built."]
    await talker.say("go")
    await talker.find(long)
    chat = await talker.find("Chat")
    assert chat.widget().width() <= chat.viewport().width()
    await talker.click(long)
    await talker.sees("Mood 1?")
    await talker.say("Spooky")
    await talker.sees("Mood 2?")
    await talker.click("You choose")
    await talker.sees("Built.")
    await talker.turn_ends()
    for words in (f"You said: {long}", "You said: Spooky", "You left it to the agent."):
        assert words in talker.words()
    assert "Spooky" in server.requests[2]["messages"][-1]["content"]
    assert messages(talker) == [("go", False)]
    assert not talker.visible("Fast")


async def test_a_slash_offers_the_commands_and_keys_pick_one(talker, server):
    names = sorted(each.name for each in slash_commands(load_profile("default")))
    await talker.type("Message", "/")
    listed = await talker.find("Commands")
    assert listed.model().rowCount() == len(names)
    await talker.type("Message", "checks")
    row = listed.visualRect(listed.currentIndex())
    assert listed.viewport().rect().contains(row)
    assert row.height() >= 2 * listed.fontMetrics().height(), "A long line is cut, not wrapped."
    await talker.fill("Message", "/")
    await talker.press(Qt.Key.Key_Down)
    await talker.press(Qt.Key.Key_Return)
    assert (await talker.find("Message")).toPlainText() == f"/{names[1]} "
    assert not talker.visible("Commands")
    assert not messages(talker)
    await talker.fill("Message", f"/{names[0].upper()}")
    assert (await talker.find("Commands")).currentIndex().data().startswith(f"/{names[0]} ")
    await talker.press(Qt.Key.Key_Escape)
    assert not talker.visible("Commands")
