import asyncio
import os
import random
import resource
import zipfile

import pytest

from studio.base.errors import StudioError
from studio.runtimes.export_result import Prepared
from studio.workspace.export.writer import write
from tests.runtimes.web.export.games import lay, texts
from tests.support.machine import CANARY, put
from tests.support.waiting import until


@pytest.fixture
def prepared(folder):
    files = {"index.html": "page", "é/noise.bin": random.Random(1).randbytes(300_000)}
    lay(folder, files | {"cover": "cover", "shot": "shot"})
    return Prepared(
        folder, tuple(files), 0, (), (), (), (), None, folder / "cover", (folder / "shot",)
    )


async def test_the_zip_replaces_a_link_and_its_pictures_are_named_after_it(prepared, home):
    place = put(home / "out/precious").parent
    (place / "Fox 1.2.zip").symlink_to("precious")
    written = await write(prepared, place / "Fox 1.2.zip", pictures=True)
    with zipfile.ZipFile(written.path) as archive:
        assert (archive.namelist(), archive.testzip()) == (["index.html", "é/noise.bin"], None)
    beside = {"Fox 1.2-cover.png": "cover", "Fox 1.2-screenshot-1.png": "shot", "precious": CANARY}
    assert {name: text for name, text in texts(place).items() if name[-3:] != "zip"} == beside


async def test_running_out_of_room_leaves_what_was_there_and_nothing_else(prepared, home):
    before = texts(place := lay(home / "out", {"fox.zip": "old", "fox-cover.png": "old"}))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(StudioError, match="no room"):
            await write(prepared, place / "fox.zip", pictures=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert texts(place) == before


async def test_canceling_leaves_no_half_of_a_zip(prepared, folder, home):
    os.truncate(folder / "é/noise.bin", 1_900_000_000)
    place = put(home / "out/fox.zip", "old").parent
    work = asyncio.create_task(write(prepared, place / "fox.zip"))
    await until(lambda: len(os.listdir(place)) > 1)
    work.cancel()
    await asyncio.wait([work])
    assert texts(place) == {"fox.zip": "old"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("folder.zip", "is a folder"), ("file/a.zip", "Not a directory"), ("file", r"ends in \.zip")],
)
async def test_a_place_that_will_not_do_is_explained(prepared, home, name, cause):
    before = texts(place := lay(home / "out", {"folder.zip/a": "", "file": "mine"}))
    with pytest.raises(StudioError, match=cause):
        await write(prepared, place / name)
    assert texts(place) == before
    assert (await write(prepared, place / "new/fox.zip")).path.is_file()
