"""With the largest text, nothing is clipped at the smallest size either."""

import pytest

from studio.ui.widgets.theme import choose_text_size, style_application
from tests.ui import test_every_screen as every_screen


@pytest.mark.full
async def test_every_screen_holds_the_largest_text(qapp, qtbot, tmp_path):
    style_application(qapp)
    choose_text_size(150)
    try:
        await every_screen.test_every_screen_can_be_read_and_reached_at_the_smallest_size(
            qtbot, tmp_path
        )
    finally:
        choose_text_size(100)
