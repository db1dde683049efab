"""Whole play-tests that choose their own moves. Each mostly waits, so several run at once."""

import asyncio
from pathlib import Path

import pytest
from PySide6.QtGui import QImage

from studio.cli.arguments import parse_arguments
from studio.cli.dispatch import run_command
from studio.games.library.starters import starters
from tests.runtimes.web.playtest.games import CANVAS, FAULTY, HEALTHY, SCENE, SCRIPT, STEERING, Game
from tests.runtimes.web.playtest.ways_in import WAYS_IN

GAMES = FAULTY | HEALTHY | WAYS_IN
ALWAYS = [
    *FAULTY,
    *HEALTHY,
    "a long splash, and then a picture for a button",
    "a story outside the body and below the fold",
    "a title whose buttons light up and lead nowhere",
    "faults in scenes and on a phone",
]


def batches(names, marks=()):
    fours = [names[first : first + 4] for first in range(0, len(names), 4)]
    return [pytest.param(four, id=", ".join(four), marks=marks) for four in fours]


@pytest.mark.parametrize(
    "names",
    batches(ALWAYS) + batches([name for name in GAMES if name not in ALWAYS], pytest.mark.full),
)
async def test_a_game_is_reported_rightly(play, names):
    reports = await asyncio.gather(*(play(GAMES[name]) for name in names))
    wrong = [
        f"{name}: {mistakes} in {report}"
        for name, report in zip(names, reports, strict=True)
        if (mistakes := GAMES[name].mistakes(report))
    ]
    assert not wrong, "\n".join(wrong)


async def test_every_starter_without_packages_passes_and_responds(play, home):
    folders = [home / "Games" / each.name for each in starters() if each.runtime == "web"]
    for folder in folders:
        assert run_command(parse_arguments(["new", str(folder), "--starter", folder.name])) == 0
    folders = [folder for folder in folders if not (folder / "package.json").exists()]
    assert len(folders) >= 3
    for report in await asyncio.gather(*map(play, folders)):
        assert (report.ok, report.responds_to_input, report.reached_play) == (True, True, True), (
            report
        )
        assert report.missing + report.blocked + report.logged + report.warnings == ()
        assert len(report.scene_pictures) == len(report.scenes) > 0
        assert Path(report.phone_picture).is_file()
        assert len({Path(path).read_bytes() for path in report.screenshots}) == 3


async def test_pictures_of_play_show_the_game_on_a_page_that_scrolls(play):
    gap = '<div style="height: 900px"></div>'
    page = f"<!doctype html>{gap}{CANVAS}{gap}<button>Like</button>{SCRIPT}"
    offer = "window.playpen = { state: () => ({ screen: 'play' }) };"
    report = await play(Game(SCENE + STEERING + offer, page))
    assert report.responds_to_input
    shown = [QImage(path).pixelColor(20, 300).name() for path in report.screenshots[1:]]
    assert shown == ["#112244"] * 2
