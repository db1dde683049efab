"""The process that decodes pictures, and what it tells of one."""

import base64

import pytest
from PySide6.QtGui import QImage

from studio.base.errors import StudioError
from studio.pictures import worker
from studio.pictures.frames import find_grid
from studio.pictures.inspection import Grid, Inspect
from studio.pictures.worker import PictureWorker
from tests.support.samples.art import png, sheet, svg


def colour_at(data, x, y):
    return QImage.fromData(data).pixelColor(x, y).name()


async def test_pictures_are_measured_and_shown_and_a_bad_one_costs_only_its_own_job():
    async with PictureWorker() as pictures:
        strip = await pictures.run(Inspect(sheet(4, 1, 16)))
        assert (strip.width, strip.height, strip.grid) == (64, 16, Grid(4, 1, 4))
        assert (strip.is_transparent, strip.shown_width) == (True, 1280)
        # The edge is sharp, and the checkerboard lies right beside it.
        assert colour_at(strip.shown, 40, 160) == "#ff0000"
        assert colour_at(strip.shown, 39, 160) in ("#b4b4b4", "#9c9c9c")
        for data, why in (
            (b"not a picture", "not a PNG"),
            (sheet(4, 1, 16)[:60], "damaged"),
            (b"<svg><g></svg>", "has a mistake"),
            (png(1, 1, lambda x, y: None, claims=(20000, 20000)), "20000×20000"),
        ):
            with pytest.raises(StudioError, match=why) as raised:
                await pictures.run(Inspect(data))
            assert raised.value.code == "bad_picture"
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            drawn = await pictures.run(Inspect(svg("#00ff00").encode(encoding)))
            assert (drawn.width, drawn.is_vector, drawn.shown_width) == (32, True, 512)
            assert colour_at(drawn.shown, 256, 256) == "#00ff00"


async def test_an_svg_shows_a_picture_inside_it_but_none_from_the_disk(tmp_path, monkeypatch):
    red = png(8, 8, lambda x, y: (255, 0, 0))
    (canary := tmp_path / "canary.png").write_bytes(red)
    monkeypatch.setattr(
        worker, "python_paths", lambda p, real=worker.python_paths: [*real(p), canary]
    )
    inside = f"data:image/png;base64,{base64.b64encode(red).decode()}"
    async with PictureWorker() as pictures:
        for address, is_shown in ((inside, True), (canary, False)):
            drawing = svg("none").replace("<rect", f'<image href="{address}"')
            shown = (await pictures.run(Inspect(drawing.encode()))).shown
            assert (colour_at(shown, 256, 256) == "#ff0000") == is_shown


async def test_a_job_that_takes_too_long_is_ended_and_the_next_one_works(monkeypatch):
    async with PictureWorker() as pictures:
        with monkeypatch.context() as patch:
            patch.setattr(worker, "TIME_LIMIT", 0)
            with pytest.raises(StudioError, match="took over"):
                await pictures.run(Inspect(sheet(2, 2, 16)))
        assert (await pictures.run(Inspect(sheet(2, 2, 16)))).grid == Grid(2, 2, 4)


@pytest.mark.parametrize(
    ("width", "height", "is_solid", "grid"),
    [
        (96, 64, lambda x, y: 4 < x % 32 < 28 and y % 32 > 2, Grid(3, 2, 6)),
        (96, 64, lambda x, y: 4 < x % 32 < 28 and y % 32 > 2 and x + y < 96, Grid(3, 2, 5)),
        (96, 32, lambda x, y: 9 < x % 24 < 16 and y > 3, Grid(4, 1, 4)),
        (64, 64, lambda x, y: (x - 32) ** 2 + (y - 32) ** 2 < 400, None),
        (64, 64, lambda x, y: True, None),
        (64, 64, lambda x, y: False, None),
    ],
)
def test_a_grid_is_found_only_in_a_sheet(width, height, is_solid, grid):
    alpha = bytes(255 * is_solid(x, y) for y in range(height) for x in range(width))
    assert find_grid(alpha, width) == grid
