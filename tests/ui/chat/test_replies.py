"""Links and checklists in replies, and what the chat does once something is answered or fixed."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDesktopServices, QTextBlockFormat
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFrame

from studio.ui.chat.reply import ReplyText
from tests.support.servers.model_server import Call, Fail, Say
from tests.support.waiting import until

ADDRESS = "https://docs.example.test/jump?how=high"


@pytest.mark.parametrize(
    ("markdown", "shown", "is_link"),
    [
        (f"[the manual]({ADDRESS})", "the manual (docs.example.test)", True),
        (f"[https://itch.io]({ADDRESS})", "https://itch.io (docs.example.test)", True),
        (f"<{ADDRESS}>", ADDRESS, True),
        ("see [main.js](src/main.js)", "see main.js", False),
        ("[Allow](ssh://example.test)", "Allow", False),
        ("[a shop](https://itch.io@example.test)", "a shop", False),
        (f"![a fox]({ADDRESS})", "a fox", False),
        ('<a href="x">b</a>', '<a href="x">b</a>', False),
    ],
)
def test_a_link_shows_its_words_and_its_real_site(qtbot, markdown, shown, is_link):
    (reply := ReplyText()).set_markdown(markdown)
    assert (reply.toPlainText(), "<a href" in reply.toHtml()) == (shown, is_link)
    assert "<img" not in reply.toHtml()


def test_a_checklist_has_boxes(qtbot):
    (reply := ReplyText()).set_markdown("- [x] Jump\n- [ ] Swim\n- `[x]` Fly")
    blocks = [reply.document().findBlockByNumber(number) for number in range(3)]
    marks = QTextBlockFormat.MarkerType
    assert [(each.text(), each.blockFormat().marker()) for each in blocks] == [
        *(("Jump", marks.Checked), ("Swim", marks.Unchecked), ("[x] Fly", marks.NoMarker))
    ]


async def test_a_link_opens_only_once_its_whole_address_was_shown(talker, server, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not opened.append(url.toString()))
    server.steps[:] = [Say(f"[The manual]({ADDRESS}) says how.")]
    await talker.say("How do I jump?")
    await talker.turn_ends()
    reply = await talker.find("Reply")
    place = QPoint(12, 9)
    QTest.mouseClick(reply.viewport(), Qt.MouseButton.LeftButton, pos=place)
    await talker.sees(ADDRESS)
    await talker.click("Cancel")
    await until(lambda: talker.front is talker.window)
    assert opened == []
    QTest.keyClick(reply, Qt.Key.Key_Return)
    await talker.choose("https")
    await talker.click("Open it")
    await until(lambda: opened == [ADDRESS])


async def test_typing_reaches_the_message_box_after_any_click_in_the_chat(talker, server):
    server.steps[:] = [Call("ask", {"question": "Which mood?", "choices": ["Calm", "Spooky"]})]
    await talker.say("What would suit it?")
    await talker.click("Spooky")
    assert talker.window.focusWidget().accessibleName() == "Message"
    await talker.turn_ends()
    for name in ("Your message", "Chat"):
        (clicked := await talker.find(name)).setFocus()
        QTest.keyClick(clicked, "a")
        QTest.keyClicks(talker.window.focusWidget(), "h ")
    assert talker.window.workspace.composer.text == "ah ah"


async def test_a_failure_is_no_longer_red_once_a_turn_has_worked(talker, server):
    def red_cards():
        cards = talker.window.findChildren(QFrame)
        return [each for each in cards if each.isVisible() and each.property("tone") == "bad"]

    server.steps[:] = [Fail(401), Say("Hello.")]
    await talker.say("Hello?")
    await until(red_cards)
    await talker.click("Try again")
    await talker.sees("Hello.")
    await until(lambda: not red_cards())


async def test_a_problem_of_one_line_takes_one_line(talker):
    talker.window.workspace.context.operations.present("That folder is gone.")
    words = await talker.find("Problem")
    await until(lambda: 0 < words.parentWidget().height() < 50, 3)
