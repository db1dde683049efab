"""A creator's zip as a pack of the art library."""

import pytest
from PySide6.QtGui import QImage

from studio.art.packs import load_packs, packs_folder
from studio.art.search import find, search
from studio.base.errors import StudioError
from studio.workspace.assets.pack_import import add_pack
from tests.support.samples.art import make_zip, png, sheet

LICENCE = "\r\n\tCreated/distributed by Pack Maker (example.test)\r\n\tLicense: (Zero, CC0)\r\n"
ATLAS = """<TextureAtlas imagePath="old-name.png">
  <SubTexture name="alienGreen_walk1.png" x="0" y="0" width="8" height="8"/>
  <SubTexture name="../coinGold.png" x="8" y="0" width="8" height="6"/>
  <SubTexture name="beyond.png" x="12" y="0" width="800" height="8"/>
</TextureAtlas>"""


async def add(path):
    return await add_pack(path, lambda _: None)


async def test_pictures_atlases_sounds_and_the_licence_become_a_pack(tmp_path):
    files = {
        "License.txt": LICENCE.encode("utf-16"),
        "PNG/Players/alienGreen_walk1.png": sheet(1, 1, 16),
        "PNG/Double/alienGreen_walk1.png": sheet(1, 1, 32),
        "Sheets/all.png": png(16, 8, lambda x, y: (0, 0, 255) if x < 8 else (255, 255, 0)),
        "Sheets/all.xml": "\ufeff" + ATLAS,
        "Sheets/broken.xml": "<a>",
        "Audio/jump 01.ogg": b"OggS",
        "../outside.png": sheet(1, 1, 16),
        "run.js": "1",
    }
    added = await add(make_zip(tmp_path / "Tiny_Platformer.zip", files))
    assert added[:2] == ("tiny-platformer", "Added Tiny_Platformer, with 5 items.")
    assert "leads out of the zip" in added.warnings[0]
    packs = load_packs()

    def names(query):
        return [art.item.name for art in search(packs, query, 9)]

    assert names("green aliens") == ["alienGreen_walk1", "Double-alienGreen_walk1"]
    assert (names("players"), names("sound")) == (["alienGreen_walk1"], ["jump-01"])
    coin = find(packs, "tiny-platformer/coinGold")
    cut = QImage.fromData(coin.read())
    assert (cut.width(), cut.height(), cut.pixelColor(0, 0).name()) == (8, 6, "#ffff00")
    assert (coin.credit.author, coin.credit.licence) == ("Pack Maker (example.test)", "CC0")


async def test_a_zip_that_cannot_be_a_pack_says_why_and_leaves_the_earlier_one(tmp_path):
    good = make_zip(path := tmp_path / "icon.zip", {"a.png": sheet(1, 1, 16)}).read_bytes()
    added = await add(path)
    assert (added.name, added.warnings[0][:22]) == ("my-icon", "It has no licence file")
    before = {file: file.read_bytes() for file in packs_folder().iterdir()}
    for data, why in (
        (make_zip(tmp_path / "x", {"a.png": bytes(60 << 20)}).read_bytes(), "over 100 times"),
        (make_zip(tmp_path / "x", {"/etc/a.png": "x"}).read_bytes(), "leads out of the zip"),
        (good[:-30], "damaged, or not a zip"),
        (good[:45] + bytes(8) + good[53:], "could not be read"),
    ):
        path.write_bytes(data)
        with pytest.raises(StudioError, match=why):
            await add(path)
    assert {file: file.read_bytes() for file in packs_folder().iterdir()} == before
