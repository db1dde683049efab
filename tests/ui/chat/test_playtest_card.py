"""The card after a turn, and the other places that say how the game stands."""

import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QLabel, QPushButton

from studio.base.records import events
from studio.base.records.checks import ChangedCheck, CheckNames, CheckResult
from studio.base.records.playtest import PlayWarning
from studio.chat.console.user_commands import save_checkpoint
from studio.runtimes.detect import checkpoints_of
from studio.ui.chat.cards.playtest_text import ending_of, what_was_seen
from tests.support.inspection import flaws
from tests.support.machine import put
from tests.support.playtests import CLEAN, show_playtest
from tests.support.waiting import until


def passing(count):
    return [CheckResult(f"c{n}", f"Thing {n} works", True) for n in range(count)]


def rows(creator):
    shown = [b for b in creator.window.findChildren(QPushButton) if b.isVisible()]
    checks = sorted((b for b in shown if b.property("kind") == "check"), key=QPushButton.y)
    return [each.accessibleName() for each in checks]


def test_a_speed_that_was_not_measured_is_left_out():
    assert what_was_seen(replace(CLEAN, reached_play=True, fps=0)) == ["Got into play"]


async def test_without_checks_the_card_claims_only_that_the_game_starts(talker, server):
    show_playtest(talker, report=replace(CLEAN, reached_play=False))
    await talker.sees("It starts without errors\nFound no way into play · 60 fps\nHow it plays was")
    assert "passed" not in talker.words()
    assert not talker.visible("Fix this")
    server.steps = ["Soon."]
    await talker.click("Ask the agent to add checks")
    await talker.sees("Soon.")
    assert "Add a check for each thing" in server.heard()


async def test_failures_and_changes_lead_a_long_list_and_can_be_sent_to_the_agent(talker, server):
    report = replace(
        CLEAN,
        reached_play=True,
        scenes=("shop", "cave"),
        warnings=(PlayWarning("tiny_on_phone", "The text is tiny on a phone."),),
    )
    show_playtest(
        talker,
        *passing(30),
        CheckResult("old", "x" * 200, False, "y" * 2000),
        CheckResult("tea", "<b>Tea</b> & cake", False, "Not true: 8 are left", "checks/tea.js", 7),
        report=report,
        broken=("tea",),
        changed=(
            ChangedCheck("c20", "Thing 20 works", False, True),
            ChangedCheck("c21", "Thing 21 is fast", False, False),
            ChangedCheck("gone", "The fox can swim", True, False),
        ),
    )
    await talker.sees("2 of 32 checks failed")
    await until(lambda: not flaws(talker.window))
    assert rows(talker) == [
        "Failed: <b>Tea</b> & cake",
        f"Failed: {'x' * 119}…",
        "Changed: Thing 21 works",
        "Passed: Thing 20 works",
    ]
    for words in (
        "It starts without errors · Got into play · Opened 2 scenes",
        "The text is tiny on a phone.",
        "It passed before. Not true: 8 are left",
        "The earlier version, “Thing 21 is fast”, now fails.",
        "The agent edited this check. The earlier version still passes.",
        "The fox can swim\nThe agent removed this check. It would now fail.",
    ):
        assert words in talker.words()
    await talker.click("Show 28 more")
    assert len(rows(talker)) == 32
    await talker.click("Show fewer")
    assert len(rows(talker)) == 4

    server.steps = ["Soon."]
    await talker.click("Fix this")
    await talker.sees("Soon.")
    assert "fails: Not true: 8 are left (checks/tea.js, line 7)" in server.heard()
    assert "tiny on a phone" in server.heard()


async def test_changes_says_what_is_known_of_each_version(talker):
    game = talker.window.workspace.game
    put(game.folder / "notes.txt")
    await save_checkpoint(game, "First")
    await talker.open_tab("Changes")
    await talker.sees("This version was not play-tested.")
    content = checkpoints_of(game).moments()[0].checkpoint.content
    for results, words in (
        ((), "It starts without errors. How it plays was not checked."),
        (passing(2), "2 checks passed."),
    ):
        await talker.open_tab("Play")
        show_playtest(talker, *results, content=content)
        show_playtest(talker, content="other files", new=("The screen is blank.",))
        await talker.open_tab("Changes")
        await talker.sees(words)


@pytest.mark.parametrize(
    ("playtest_ok", "checks", "words"),
    [
        (None, CheckNames(), "."),
        (True, CheckNames(), ". It starts without errors. How it plays was not checked."),
        (False, CheckNames(("a",)), ", but the game has a fault."),
        (True, CheckNames(("a",), ("b", "c")), ", but 2 checks failed."),
        (True, CheckNames(("a",), (), ("a",)), ". 1 check passed. It changed 1 check."),
    ],
)
def test_a_notification_claims_no_more_than_was_seen(playtest_ok, checks, words):
    ending = events.TurnFinished("completed", None, playtest_ok, checks)
    assert ending_of(ending) == f"The agent has finished{words}"


async def test_a_fault_is_marked_as_fixed_once_a_later_play_test_finds_none(talker):
    show_playtest(talker, CheckResult("c0", "Thing 0 works", False, "No."))
    show_playtest(talker)  # With no checks, it shows nothing of the one that failed.
    await talker.sees("It starts without errors")
    assert "since fixed" not in talker.words()
    show_playtest(talker, *passing(1))
    await talker.sees("Its one check failed (since fixed)")
    assert [w for w in talker.window.findChildren(QLabel) if w.property("tone") == "bad"] == []
