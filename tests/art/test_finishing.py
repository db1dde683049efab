import random

import pytest
from PySide6.QtGui import QImage

from studio.pictures.finishing import Finish
from studio.pictures.qt.finishing import run
from studio.pictures.qt.images import BadPicture
from studio.pictures.regions import regions_of
from tests.support.samples.art import png
from tests.support.servers.picture_server import MAGENTA, YELLOW, figure

WHITE, BLUE = (255, 255, 255), (20, 90, 200)


def pixels(finished):
    image = QImage.fromData(finished.png)
    return lambda x, y: image.pixelColor(x, y).getRgb()


def drawing(width, height, boxes, behind=MAGENTA):
    """Each box is left, top, right, bottom and a colour. The first one wins."""

    def colour_at(x, y):
        return next((c for a, b, r, d, c in boxes if a <= x < r and b <= y < d), behind)

    return png(width, height, colour_at)


@pytest.mark.parametrize("behind", [None, MAGENTA, (0, 255, 0), WHITE])
def test_a_sprite_is_cut_out_and_trimmed_whatever_is_behind_it(behind):
    finished = run(Finish(figure(behind=behind), cut_out=True))
    at = pixels(finished)
    assert (finished.width, finished.height, finished.kept_background) == (22, 32, False)
    assert (at(0, 0)[3], at(1, 1), at(20, 30)) == (0, (*YELLOW, 255), (*YELLOW, 255))


def test_a_noisy_background_goes_and_a_soft_edge_keeps_none_of_its_colour():
    chance = random.Random(1)

    def disc(x, y):
        share = min(1, max(0, (21 - ((x - 32) ** 2 + (y - 32) ** 2) ** 0.5) / 2))
        behind = [value + chance.randint(-6, 6) for value in (240, 20, 235)]
        return [round(a * share + b * (1 - share)) for a, b in zip(YELLOW, behind, strict=True)]

    finished = run(Finish(png(64, 64, disc), cut_out=True))
    at, side = pixels(finished), range(finished.width)
    seen = [at(x, y) for x in side for y in side if at(x, y)[3] > 24]
    assert 41 <= finished.width == finished.height <= 43
    assert any(alpha < 200 for *_, alpha in seen)
    assert max(blue for _, _, blue, _ in seen) < 80


@pytest.mark.parametrize(("behind", "alpha"), [(MAGENTA, 0), (WHITE, 255)])
def test_a_hole_of_the_asked_colour_is_cut_and_white_eyes_stay(behind, alpha):
    ring = drawing(40, 40, [(16, 16, 24, 24, behind), (5, 5, 35, 35, BLUE)], behind)
    assert pixels(run(Finish(ring, cut_out=True)))(16, 16)[3] == alpha


def test_a_pale_figure_stays_on_white_and_pink_cheeks_stay_on_magenta():
    grey, pink = (224, 224, 224), (230, 30, 225)
    ghost = drawing(40, 40, [(16, 16, 24, 24, BLUE), (5, 5, 35, 35, grey)], WHITE)
    pig = drawing(40, 40, [(16, 16, 24, 24, pink), (5, 5, 35, 35, YELLOW)])
    assert pixels(run(Finish(ghost, cut_out=True)))(6, 6) == (*grey, 255)
    assert pixels(run(Finish(pig, cut_out=True)))(16, 16) == (*pink, 255)


def test_a_shadow_on_the_floor_goes_and_a_purple_hat_and_belt_stay():
    purple = (170, 0, 170)
    hat, belt, shadow = (24, 5, 40, 20, purple), (20, 30, 44, 37, purple), (8, 50, 56, 60, purple)
    standing = drawing(64, 64, [hat, belt, (20, 20, 44, 52, YELLOW), shadow])
    finished = run(Finish(standing, cut_out=True))
    assert (finished.width, finished.height) == (26, 49)
    assert [pixels(finished)(12, y) for y in (8, 29)] == [(*purple, 255)] * 2


def test_lines_around_and_between_frames_are_left_out():
    lines = [(x, 0, x + 1, 100, BLUE) for x in (0, 60, 119)]
    lines += [(0, y, 120, y + 1, BLUE) for y in (0, 50, 99)]
    frames = [(x, y, x + 20, y + 30, YELLOW) for x in (20, 80) for y in (10, 60)]
    finished = run(Finish(drawing(120, 100, [*lines, *frames]), cut_out=True, frames=4))
    assert (finished.frames, finished.width, finished.height) == (4, 22, 32)


def test_a_drawn_checkerboard_is_kept_and_said_so_and_a_blank_picture_is_refused():
    checked = png(64, 64, lambda x, y: WHITE if (x // 8 + y // 8) % 2 else (190, 190, 190))
    finished = run(Finish(checked, cut_out=True, side=32))
    assert (finished.kept_background, finished.width) == (True, 32)
    with pytest.raises(BadPicture, match="blank"):
        run(Finish(png(8, 8, lambda *_: MAGENTA), cut_out=True))


def test_frames_off_the_grid_come_out_in_order_with_their_feet_on_one_line():
    colours = [(0, 60 * n, 0) for n in range(4)]
    places = [(4, 9, 30), (58, 3, 26), (20, 55, 30), (52, 60, 28)]  # One crosses the middle.
    boxes = [(x, y, x + 20, y + h, c) for (x, y, h), c in zip(places, colours, strict=True)]
    spark, speck = (60, 54, 64, 58, BLUE), (98, 45, 99, 46, BLUE)
    finished = run(Finish(drawing(120, 100, [*boxes, spark, speck]), cut_out=True, frames=4))
    at, width, height = pixels(finished), finished.width, finished.height
    assert (finished.frames, width, height) == (4, 22, 36)
    assert [at(n * width + 11, height - 2)[:3] for n in range(4)] == colours
    assert at(3 * width + 10, 2) == (*BLUE, 255)


@pytest.mark.parametrize("drawn", [3, 5])
def test_the_frames_are_counted_when_the_model_drew_another_number(drawn):
    boxes = [(5 + 20 * n, 10, 17 + 20 * n, 30, BLUE) for n in range(drawn)]
    assert run(Finish(drawing(110, 40, boxes), cut_out=True, frames=4)).frames == drawn


def test_frames_that_touch_or_fill_the_picture_are_cut_on_the_grid():
    touching = drawing(60, 30, [(5, 5, 30, 25, BLUE), (30, 5, 55, 25, YELLOW)])
    for cut_out, width in ((True, 27), (False, 30)):
        finished = run(Finish(touching, cut_out, frames=2))
        assert (finished.frames, finished.width) == (2, width)
        assert pixels(finished)(width + 12, 10) == (*YELLOW, 255)


def test_regions_join_round_a_bend_and_not_across_a_corner_or_the_edge():
    mask = bytes(int(mark == "#") for mark in "#.#.#" "#.#.." "###.#" "...#.")  # fmt: skip
    assert sorted(sum(run.area for run in runs) for runs in regions_of(mask, 5)) == [1, 1, 1, 7]
