import asyncio

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from tests.share.test_film import frames_of
from tests.support.machine import put
from tests.support.samples.art import png

GAME = """<!doctype html><title>Slide</title><meta name="description" content="A box slides.">
<body style="margin:0;background:#12ab34"><p hidden><kbd>→</kbd>Slide</p>
<div id="box" style="position:fixed;top:100px;width:100px;height:100px;background:#f00"></div>
<script>
let x = 0, isHeld = false;
onkeydown = () => (isHeld = true);
const tint = (colour) => () => (document.body.style.background = colour);
window.playpen = { state: () => ({ x }), scenes: { Night: tint("#003"), Same: tint("#003") } };
(function step() {
  box.style.left = `${(x += isHeld * 4) % 400}px`;
  requestAnimationFrame(step);
})();
</script>"""
CHECK = """export const title = "The box slides";
export default async (play) => {
  await play.press("ArrowRight", %s); await play.picture(); play.expect((await play.state()).x %s);
};"""


@pytest.fixture
def folder(home):
    put(home / "game/checks/slides.check.js", CHECK % (1, "> 0"))
    put(home / "game/checks/longer.check.js", CHECK % (2, "< 0"))
    put(home / "game/ART-CREDITS.txt", "== Foxes ==\nBy: Ada\nLicence: CC BY 3.0\n")
    return put(home / "game/index.html", GAME).parent


def box_places(gif):
    rows = ([f.pixelColor(x, 110).red() > 200 for x in range(f.width())] for f in frames_of(gif))
    return [row.index(True) for row in rows]


async def test_a_kit_has_the_chosen_cover_different_scenes_and_a_passing_checks_gif(
    creator, page, home
):
    await creator.click("Share")
    await creator.click("The page kit")
    await page("Cut the GIF from")
    await creator.click("Make it")
    await page("Your page kit")
    await creator.click("Use my own…")
    await creator.pick_file(put(home / "notes.png", "no picture"))
    await creator.sees("The picture could not be read")
    (home / "mine.png").write_bytes(png(4, 9, lambda x, y: (0, 0, 255)))
    await creator.click("Use my own…")
    await creator.pick_file(home / "mine.png")
    await creator.sees("Its middle is cut out")
    for tab, words in (
        ("GIF", "From the check “The box slides”"),
        ("Credits", "Foxes by Ada, CC BY 3.0"),
        ("About AI", "Text & Dialog: No"),
        ("Description", "Slide\n\nA box slides.\n\nControls\n- →: Slide"),
    ):
        await creator.click(tab)
        await page(words)
    await creator.fill("Description", "Mine.")
    await creator.click("Back")
    await creator.sees("Discard your text?")
    await creator.click("Cancel")
    put(home / "game-page/earlier.txt")
    await creator.click("Save the kit")
    await page("The page kit is saved")
    await creator.click("Done")

    kit = home / "game-page-2"
    cover = QImage(str(kit / "cover.png"))
    assert (cover.size().toTuple(), cover.pixelColor(9, 9).name()) == ((630, 500), "#0000ff")
    shots = [QImage(str(path)).pixelColor(9, 9).name() for path in sorted(kit.glob("screen*"))]
    assert shots == ["#12ab34", "#000033"]
    assert (kit / "description.txt").read_text() == "Mine.\n"
    places = box_places((kit / "play.gif").read_bytes())
    assert len(places) == 10
    assert places == sorted(set(places))


@pytest.mark.full
async def test_the_gif_can_be_of_the_creators_own_play(creator, page, home):
    await creator.plays_until(Qt.Key.Key_Right, lambda: creator.pixel(150, 150) == "#ff0000")
    await asyncio.sleep(2)  # The GIF leaves out the last moments.
    await creator.click("Share")
    await creator.click("The page kit")
    QTest.keyClick(await creator.find("Cut the GIF from"), Qt.Key.Key_Down)
    await creator.click("Make it")
    await page("Your page kit")
    await creator.click("GIF")
    await creator.sees("From your own play.")
    await creator.click("Save the kit")
    await creator.click("Done")
    assert len(set(box_places((home / "game-page/play.gif").read_bytes()))) > 1
