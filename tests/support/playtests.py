"""Puts the result of a play-test into the chat on show, without the cost of a turn."""

from studio.base.records import events
from studio.base.records.checks import TurnChecks
from studio.base.records.playtest import Report

CLEAN = Report(True, False, False, True, 60, (), (), (), ())


def show_playtest(creator, *results, report=CLEAN, new=(), content="", **checks):
    played = events.Playtested(report, content, new, (), TurnChecks(results, **checks))
    creator.studio.store.append(creator.window.workspace.chat.id, "turn", played)
    creator.window.workspace.pane.catch_up()
