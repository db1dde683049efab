"""Text size, searching the chat and the guide, by keys and clicks."""

import re
import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

from studio.base.config.settings import load_settings
from studio.base.records import events
from studio.ui.shell.guide import docs_folder
from studio.ui.widgets.text_block import TextBlock
from studio.ui.widgets.theme import choose_text_size, style_application
from tests.support.inspection import flaws
from tests.support.servers.model_server import Say
from tests.support.waiting import until

Key, CTRL = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def usual_size_afterwards():
    yield
    choose_text_size(100)


async def shortcut(creator, key, modifier=CTRL):
    creator.window.activateWindow()
    await until(creator.window.isActiveWindow)
    await creator.press(key, modifier)


async def test_text_grows_to_a_limit_and_its_size_is_remembered(
    qapp, usual_size_afterwards, talker, server
):
    server.steps = [Say("Hello.")]
    await talker.say("hi")
    await talker.turn_ends()
    reply, control = await talker.find("Reply"), await talker.find("Settings")

    def sizes():
        return reply.font().pixelSize(), control.font().pixelSize(), load_settings().text_size

    for key in (Key.Key_Plus, Key.Key_Equal, Key.Key_Plus, Key.Key_Plus):
        await shortcut(talker, key)
    assert sizes() == (21, 15, 150)
    await until(lambda: not flaws(talker.window))
    message = await talker.find("Message")
    await until(lambda: message.height() > 2 * message.fontMetrics().lineSpacing())
    await shortcut(talker, Key.Key_Minus)
    choose_text_size(100)
    style_application(qapp)  # As at a start.
    assert sizes() == (18, 15, 125)
    await shortcut(talker, Key.Key_0)
    assert sizes() == (14, 14, 100)


async def test_the_search_steps_through_turns_that_were_not_drawn(talker, server):
    server.steps = [Say("The **Moon** is up.")]
    await talker.say("a moon")
    await talker.turn_ends()
    chat, store = talker.window.workspace.chat, talker.studio.store
    kinds = (events.TurnStarted, events.UserMessage, events.AssistantMessage, events.TurnFinished)
    turn = [each for each in chat.history() if isinstance(each, kinds)]
    with store.database.transaction():
        for number in range(45):
            text = "A moon again" if number == 44 else "More"
            for event in (turn[0], events.UserMessage(text), turn[-1]):
                store.append(chat.id, f"turn-{number}", event)
    talker.window.workspace.pane.catch_up()
    await talker.sees("A moon again")
    assert "Moon is up" not in talker.words()
    view = await talker.find("Chat")

    def marked():
        """Return the text around the current match, if that is in sight."""
        for block in view.findChildren(TextBlock):
            is_current = any(
                m.format.background().color().alpha() == 255 for m in block.extraSelections()
            )
            if is_current and not block.visibleRegion().isEmpty():
                return block.toPlainText()
        return None

    await shortcut(talker, Key.Key_F)
    field = await talker.find("Find in the chat")
    assert field.hasFocus()
    QTest.keyClicks(field, "MOON")
    await talker.sees("3 of 3")
    await until(lambda: marked() == "A moon again")
    QTest.keyClick(field, Key.Key_Return)
    await until(lambda: marked() == "The Moon is up.")
    await talker.click("Earlier match")
    await talker.sees("1 of 3")
    await until(lambda: marked() == "a moon")
    await talker.click("Earlier match")
    await until(lambda: marked() == "A moon again")
    await talker.click("Later match")
    await talker.sees("1 of 3")
    assert flaws(talker.window) == []
    QTest.keyClicks(field, "s")
    await talker.sees("No matches")
    QTest.keyClick(field, Key.Key_Escape)
    assert (field.isVisible(), marked()) == (False, None)


async def test_the_guide_opens_from_help_and_its_links_lead_to_their_sections(talker):
    await shortcut(talker, Key.Key_F1, Qt.KeyboardModifier.NoModifier)
    text, sections = await talker.find("The guide"), await talker.find("Sections")

    def top_lines():
        cursor = text.cursorForPosition(QPoint(5, 5))
        cursor.movePosition(QTextCursor.MoveOperation.Down, QTextCursor.MoveMode.KeepAnchor, 3)
        return cursor.selectedText()

    [item] = sections.findItems("Tweaks", Qt.MatchFlag.MatchExactly)
    QTest.mouseClick(
        sections.viewport(), Qt.MouseButton.LeftButton, pos=sections.visualItemRect(item).center()
    )
    assert "Tweaks" in top_lines()
    await talker.type("Find on this page", "checkpoint before and after")
    (link := text.textCursor()).setPosition(text.textCursor().selectionStart() + 3)
    QTest.mouseClick(text.viewport(), Qt.MouseButton.LeftButton, pos=text.cursorRect(link).center())
    assert "The Changes tab" in top_lines()
    await talker.click("Back")
    assert text.toPlainText().startswith("A guide for creators")
    assert text.verticalScrollBar().value() > 0
    assert flaws(text.window()) == []
    await talker.click("Close")
    assert not text.isVisible()


def test_every_page_that_the_guide_links_to_is_shipped_with_it():
    docs = docs_folder()
    links = re.findall(r"\]\(([^):#]+)[#)]", (docs / "guide.md").read_text())
    assert links
    assert [each for each in links if not (docs / each).is_file() or ".." in each] == []


def test_opening_a_game_loads_none_of_the_editors_and_aids():
    script = (
        "import sys, studio.ui.shell.window, studio.ui.shell.workspace_page; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    late = r"assets\.(edit|picture_)|\.(guide|text_size|search_bar|side_by_side|picture_row)$"
    assert "studio.ui.stage.assets.controller" in loaded
    assert [name for name in loaded if re.search(late, name)] == []
