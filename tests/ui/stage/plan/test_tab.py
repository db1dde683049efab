"""The Plan tab, the plan's card, the review's card and the next steps, by clicks."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLineEdit

from studio.base.config.settings import load_settings
from studio.ui.settings.forms.tester_fields import TesterFields as Fields
from studio.workspace.plan.store import PlanStore
from tests.support.inspection import SMALLEST, flaws
from tests.support.machine import put
from tests.support.samples.plans import PAGE, lay_shop, put_plan, set_plan
from tests.support.servers.model_server import Call
from tests.support.waiting import until


@pytest.fixture
def folder(home):
    lay_shop(home / "game", wrong="play.expect(false, 'it rains');")
    return put(
        home / "game/index.html", f'<body style="background:#12ab34; padding:60px">{PAGE}'
    ).parent


async def test_the_creator_edits_the_plan_and_approves_it(talker, server):
    store = PlanStore(talker.window.workspace.game)
    await talker.open_tab("Plan")
    await talker.sees("No plan yet")
    for title in ("A cat", "<b>A dog</b>"):
        await talker.type("A new wish", title)
        await talker.click("Add")
        await talker.find(f"To do: {title}")
    await talker.click("Change: <b>A dog</b>")
    await talker.choose("Reword")
    await talker.fill("New words", "A pug")
    QTest.keyClick(await talker.find("New words"), Qt.Key.Key_Return)
    await talker.click("Change: A pug")
    await talker.choose("Move up")
    await until(lambda: store.read().features[0].title == "A pug")
    await talker.click("I saw it work: A pug")
    await talker.find("Seen: A pug")
    await talker.click("Change: A cat")
    await talker.choose("Strike out")
    await talker.find("Struck out: A cat")
    switch = await talker.find("Let me approve new features before they are built")
    QTest.keyClick(switch, Qt.Key.Key_Space)
    await until(lambda: store.read().ask_first)

    server.steps = [set_plan({"A cat": "", "A bone to fetch": ""}), "Shall I?\n→ Add rain", "Ok?"]
    await talker.say("a game about pets?")
    await talker.sees("• A pug\n• A bone to fetch")
    await talker.find("To do: A bone to fetch")
    await talker.click("Build it")
    await talker.find("Work on this: A bone to fetch")
    assert "→" not in talker.words()
    assert flaws(talker.window) == []
    await talker.click("Add rain")
    await until(lambda: len(server.requests) == 3)
    await talker.turn_ends()
    assert "Add rain" in str(server.requests[-1]["messages"][-1])
    assert not talker.visible("Add rain")


async def test_a_rewording_can_be_undone_and_a_damaged_plan_goes_only_if_asked(talker):
    store = PlanStore(game := talker.window.workspace.game)
    put_plan(game, {"It rains": "rain"})
    before = store.read().features
    await talker.open_tab("Plan")
    await talker.click("Change: It rains")
    await talker.choose("Reword")
    await talker.fill("New words", "It snows")
    QTest.keyClick(await talker.find("New words"), Qt.Key.Key_Return)
    await talker.sees("It was “It rains”.")
    assert store.read().features[0].check == ""
    await talker.click("Undo")
    await talker.sees("It was “It snows”.")
    assert store.read().features == before

    put(store.path, "{")
    await talker.open_tab("Play")
    await talker.open_tab("Plan")
    await talker.click("Start a new plan")
    await talker.click("Cancel")
    assert store.path.exists()
    await talker.click("Start a new plan")
    await talker.click("Start it")
    await talker.find("Ask the agent for a plan")


async def test_check_now_proves_a_click_plays_and_a_review_shows_its_pictures(creator, server):
    creator.window.resize(*SMALLEST)
    features = {"Tea costs twelve": "tea", "It rains": "wrong", "A big purse": "", "A boss": ""}
    put_plan(creator.window.workspace.game, features)
    await creator.open_tab("Plan")
    await creator.find("Not checked yet: Tea costs twelve")
    await creator.click("Check now")
    await until(lambda: "1 of 4 proven" in creator.words(), 90)
    await creator.sees("Not true: it rains")
    await creator.click("Proven: Tea costs twelve")
    await creator.sees("PASSED")

    await creator.open_tab("Plan")
    wishes = [
        {"feature": 2, "verdict": "broken", "picture": 1, "note": "I waited, and no rain fell."},
        {"feature": 3, "verdict": "seen", "picture": 1, "note": "The purse is at the top."},
    ]
    looks = [{"aspect": "looks", "note": "Plain green.", "picture": 1}]
    server.steps = [
        Call("play", {"steps": [{"do": "picture"}]}),
        Call("verdict", {"score": 9, "summary": "A start.", "wishes": wishes, "aspects": looks}),
    ]
    await creator.click("Review")
    await until(lambda: "Wishes seen working: 1 of 4" in creator.words(), 90)
    await creator.find("Seen: A big purse")
    await creator.sees("The tester gave 9")
    await creator.turn_ends()
    before = len(creator.visible("Picture"))
    await creator.click("Picture: It rains")
    await until(lambda: len(creator.visible("Picture")) == before + 1)
    assert flaws(creator.window) == []


def test_the_tester_is_chosen_in_settings(qtbot, server):
    qtbot.addWidget(fields := Fields(lambda action: action()))
    fields.show_settings()
    fields.show()
    service, name = fields.findChild(QComboBox), fields.findChild(QLineEdit)
    QTest.keyClick(service, Qt.Key.Key_Down)
    QTest.keyClicks(name, "-large\r")
    assert (load_settings().tester.model, load_settings().models[0].model) == ("m-large", "m")
    QTest.keyClick(service, Qt.Key.Key_Up)
    assert not load_settings().tester
