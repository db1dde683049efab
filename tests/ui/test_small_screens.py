"""What must be in sight on a laptop, in both themes."""

import json

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QApplication, QHeaderView, QToolButton

from studio.ui.widgets.basic import OneLine
from studio.ui.widgets.fitted_lines import FoldingLine
from studio.ui.widgets.theme import choose_theme, colour
from tests.support.machine import put
from tests.support.waiting import until


def is_in_sight(widget):
    return widget.visibleRegion().boundingRect() == QRect(QPoint(), widget.size())


async def test_the_first_row_of_games_is_whole_on_a_laptop(talker):
    talker.window.resize(1280, 680)  # 768 high, less a panel and a title bar.
    await talker.click("Games")
    tile = await talker.find("plans")
    await until(lambda: is_in_sight(tile), 3)


async def test_no_starters_name_is_cut_in_a_wide_font(talker):
    await talker.click("Games")
    starters = (await talker.find("Platformer")).parentWidget()
    starters.setStyleSheet("QLabel { font-family: DejaVu Sans }")
    lines = starters.findChildren(OneLine)
    await until(lambda: [each.fitted()[1] for each in lines] == [each.text() for each in lines], 3)


def test_a_narrow_status_line_loses_whole_parts_and_then_takes_two_lines(qtbot):
    qtbot.addWidget(line := FoldingLine("Click to play · 60 fps"))
    line.resize(line.sizeHint())
    assert line.fitted()[1] == line.text()
    line.resize(line.width() - 5, line.height())
    assert line.fitted()[1] == "Click to play"
    line.resize(line.fontMetrics().horizontalAdvance("Click to pl"), line.height())
    assert line.fitted()[1] == "Click to\nplay"


async def test_the_last_colour_opens_in_sight(talker):
    colours = {f"c{number}": {"value": "#223344"} for number in range(30)}
    tweaks = json.dumps({"version": 1, "tweaks": colours})
    put(talker.window.workspace.game.folder / "tweaks.json", tweaks)
    await talker.click("Tweaks")
    await talker.click("C29")
    for name in ("C29, lightness", "C29, as a colour code"):
        part = await talker.find(name)
        await until(lambda part=part: is_in_sight(part), 3)


@pytest.fixture
def dark(qapp):
    before = qapp.property("theme")
    yield lambda: choose_theme("dark")
    choose_theme(before or "system")


async def test_qts_own_file_picker_can_be_read_in_the_dark(dark, talker):
    dark()
    await talker.click("Attach pictures or files")
    dialog = await until(lambda: talker.front is not talker.window and talker.front)
    header = dialog.findChild(QHeaderView)
    await until(lambda: header.viewport().height() >= header.fontMetrics().height(), 3)

    def has_the_texts_colour():
        arrow = dialog.findChild(QToolButton, "toParentButton").icon().pixmap(48).toImage()
        pixels = (arrow.pixel(x, y) for x in range(arrow.width()) for y in range(arrow.height()))
        return colour("text").rgba() in pixels

    await until(has_the_texts_colour, 3)
    dialog.reject()


async def test_a_report_carries_what_the_creator_says_happened(talker):
    next(each for each in talker.window.actions() if each.text() == "Report a problem…").trigger()
    await talker.type("What happened", "The moon went missing.")
    await talker.click("Copy the report")
    assert QApplication.clipboard().text().startswith("What happened:\nThe moon went missing.\n")
    await talker.click("Carry on")
