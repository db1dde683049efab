import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QComboBox, QLineEdit, QScrollArea

from studio.guard.guardrails import load_guardrails
from studio.guard.guardrails.index import own_folder, read_guardrails, shipped_guardrails
from studio.ui.settings.guardrails_page import GuardrailsPage
from tests.support.settings_pages import open_page
from tests.support.verdicts import INSTRUCTIONS, add_guardrail

pytestmark = pytest.mark.usefixtures("qapp")

CHILDREN = "Suitable for children"


def names():
    return [each.name for each in read_guardrails()]


async def tick(creator, name):
    box = await creator.find(name, QCheckBox)
    QTest.mouseClick(box, Qt.MouseButton.LeftButton, pos=box.rect().adjusted(8, 8, 0, 0).topLeft())


async def test_the_shipped_guardrail_is_switched_on_deleted_and_brought_back():
    async with open_page(GuardrailsPage) as creator:
        await creator.sees("costs extra model calls")
        assert not own_folder().exists()
        await tick(creator, f"{CHILDREN} is on")
        assert load_guardrails().at("input")

        await creator.click(f"Delete {CHILDREN}")
        await creator.click("Keep it")
        assert names() == [CHILDREN]
        await creator.click(f"Delete {CHILDREN}")
        await creator.click("Delete it")
        await creator.sees("There are no guardrails.")
        assert names() == []

        await creator.click(f"Bring back “{CHILDREN}”")
        assert read_guardrails() == shipped_guardrails()


async def test_a_guardrail_is_added_moved_and_edited():
    async with open_page(GuardrailsPage) as creator:
        await creator.click("Add a guardrail")
        await creator.click("Save")
        await creator.sees("Give the guardrail a name.")
        await creator.type("Name", CHILDREN.upper())
        await creator.type("Instructions", "Speak like a pirate.")
        await creator.click("Save")
        await creator.sees("have the same name")
        (await creator.find("Name", QLineEdit)).clear()
        await creator.type("Name", "<b>Pirate</b>")
        await tick(creator, "Your messages")
        QTest.keyClick(await creator.find("What it does", QComboBox), Qt.Key.Key_Down)
        await creator.click("Save")
        await creator.sees("Rewrite: the agent’s answers")
        added = read_guardrails()[1]
        assert (added.on, added.stages, added.mode) == (True, ("output",), "transform")
        assert added.instructions == "Speak like a pirate."

        await creator.click("Move <b>Pirate</b> up")
        assert names() == ["<b>Pirate</b>", CHILDREN]
        assert not creator.visible("Move <b>Pirate</b> up")
        await creator.click("Move <b>Pirate</b> down")
        assert names() == [CHILDREN, "<b>Pirate</b>"]

        await creator.click("Edit <b>Pirate</b>")
        await creator.type("Name", " given up")
        await creator.click("Cancel")
        await creator.click("Discard them")
        await creator.click("Edit <b>Pirate</b>")
        await creator.type("Name", " talk")
        await creator.click("Done")
        assert names() == [CHILDREN, "<b>Pirate</b> talk"]
        assert read_guardrails()[1].instructions == "Speak like a pirate."


async def test_a_list_that_cannot_be_read_is_named_and_left_alone_until_it_is_mended():
    index = add_guardrail("W" * 60, ["input", "pre_tool", "post_tool", "output"])
    good = index.read_text()
    async with open_page(GuardrailsPage) as creator:
        await creator.find(f"Edit {'W' * 60}")
        page = creator.front.findChild(GuardrailsPage)
        assert page.minimumSizeHint().width() <= 600
        assert page.width() <= creator.front.findChild(QScrollArea).viewport().width()
        assert all(each.accessibleName() for each in page.findChildren(QAbstractButton))

        broken = good.replace("mode =", "mood =")
        index.write_text(broken)
        await tick(creator, f"{'W' * 60} is on")
        await creator.sees("there is no setting `mood` (at line 8)")
        assert not creator.visible("Add a guardrail")
        assert index.read_text() == broken

        index.write_text(good)
        await creator.click("Try again")
        assert "mood" not in creator.words()
        await creator.click(f"Edit {'W' * 60}")
        await creator.sees(INSTRUCTIONS)
