"""What the studio takes from a game in the Play tab, however that game treats it."""

import contextlib
import os

import pytest

from studio.runtimes.godot.live.framebuffer import Framebuffer
from studio.sandbox import Overlay, SandboxError
from studio.sandbox.host.locations import RUN_SAVES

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


async def test_a_run_can_write_only_its_own_part_of_the_saves(workspace):
    sandbox, saves = await workspace.sandboxes.main(), workspace.game.saves

    async def writes(folder, *roots):
        folder.mkdir(exist_ok=True)
        with contextlib.suppress(SandboxError):
            await sandbox.run(["touch", f"{folder}/a"], overlay=Overlay(writable_roots=roots))
        return (folder / "a").exists()

    assert not await writes(saves, saves)
    assert not await writes(saves / "browser", saves / "browser")
    assert not await writes(saves / RUN_SAVES)
    assert await writes(saves / RUN_SAVES, saves / RUN_SAVES)
