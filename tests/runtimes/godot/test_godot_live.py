"""What the studio takes from a game in the Play tab, however that game treats it."""

import os

import pytest

from studio.runtimes.godot.live.framebuffer import Framebuffer

HEADER, PIXELS = b"header", bytes(range(16))


def test_a_screen_that_is_cut_short_gives_no_picture_until_it_is_whole(tmp_path):
    (file := tmp_path / "Xvfb_screen0").write_bytes(HEADER + PIXELS)
    screen = Framebuffer(tmp_path, 2, 2)
    assert screen.rows(1, 1) == PIXELS[8:]
    os.truncate(file, 9)
    assert screen.rows(0, 2) is None
    file.write_bytes(HEADER + PIXELS)
    assert screen.rows(0, 2) == PIXELS
    screen.close()


@pytest.mark.parametrize("make", [lambda file: file.symlink_to("other"), os.mkfifo, os.mkdir, id])
def test_a_screen_that_is_no_plain_file_is_not_read(tmp_path, make):
    (tmp_path / "other").write_bytes(HEADER + PIXELS)
    make(tmp_path / "Xvfb_screen0")
    assert Framebuffer(tmp_path, 2, 2).rows(0, 2) is None
