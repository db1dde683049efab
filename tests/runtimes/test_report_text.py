import pytest
from msgspec.structs import replace

from studio.base.records import events
from studio.base.records.playtest import PlayWarning, Report
from studio.chat.markdown import as_markdown
from studio.cli.turn_printer import TurnPrinter
from studio.runtimes.report_text import describe

QUIET = Report(True, False, False, None, 60, (), (), (), ())
FALLS = PlayWarning("ends_by_itself", "The hero falls.")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, ["It starts without errors."]),
        ({"reached_play": False}, ["found no way into play"]),
        (
            {"reached_play": False, "responds_to_input": False},
            ["found no way into play", "tried changed nothing"],
        ),
        ({"reached_play": True, "warnings": (FALLS,)}, ["a few seconds of play", FALLS.message]),
        ({"reached_play": True, "missing": ("hero.png",)}, ["could not load all"]),
    ],
)
def test_every_account_of_a_play_test_says_only_what_was_seen(fields, words, capsys):
    report = replace(QUIET, **fields)
    event = events.Playtested(report, "", (), ())
    TurnPrinter()(event)
    for text in (describe(report), as_markdown("Fox", [event]), capsys.readouterr().err):
        assert [each for each in words if each not in text] == []
        assert [each for each in ("passed", "works", "changed what") if each in text] == []


def test_a_report_that_cannot_tell_whether_play_began_says_so():
    assert "whether it got into play" in describe(QUIET)
    assert "whether it got into play" not in describe(replace(QUIET, reached_play=True))
