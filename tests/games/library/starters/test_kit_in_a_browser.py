"""The parts of the kit that need a page, played by the checks in kit_game/."""

import json
import shutil
import wave
from pathlib import Path

import pytest
import qtawesome
from PySide6.QtGui import QColor, QImage

from tests.support.machine import put, studio_command

FONT = min(Path(qtawesome.__file__).parent.glob("fonts/phosphor*.ttf"))
ICON = """<svg xmlns="http://www.w3.org/2000/svg" width="1em" height="1em" viewBox="0 0 8 8">
<path fill="currentColor" d="M0 0h4v8H0z"/></svg>"""
SHEET = {
    "frames": {
        f"sheet {x}.aseprite": {"frame": {"x": x, "y": 0, "w": 2, "h": 2}, "duration": 500}
        for x in (0, 2)
    },
    "meta": {"image": "C:\\art\\two #1.png", "frameTags": [{"name": "blink", "from": 0, "to": 1}]},
}
NEW_LEVEL = """export default async function (play) {
  await play.scene("level-%d");
  await play.press(["ArrowRight", "Space"], 1);
  play.expect((await play.text()).includes("Mine"), "the level is named");
}"""


def failures(game, *names):
    done = studio_command("check", game, *names, "--json", seconds=300)
    checks = json.loads(done.stdout)["checks"]
    assert len(checks) == len(names)
    return [(each["message"], each["file"], each["line"]) for each in checks if not each["ok"]]


@pytest.mark.parametrize("name", ["bare"])
def test_files_tweaks_music_gamepad_pause_and_dialogue(game):
    shutil.copytree(Path(__file__).with_name("kit_game"), game, dirs_exist_ok=True)
    assets = put(game / "assets/icon.svg", ICON).parent
    put(assets / "sheet.json", json.dumps(SHEET))
    shutil.copy(FONT, assets / "font.ttf")
    picture = QImage(4, 2, QImage.Format.Format_RGB32)
    for x, colour in enumerate(["#f00", "#0f0", "#00f", "#00f"]):
        for y in (0, 1):
            picture.setPixelColor(x, y, QColor(colour))
    picture.save(str(assets / "two #1.png"))
    with wave.open(str(assets / "beep.wav"), "wb") as sound:
        sound.setparams((1, 1, 44100, 0, "NONE", ""))
        sound.writeframes(b"\x40\xc0" * 11025)
    assert failures(game, "files", "flow") == []


@pytest.mark.full
@pytest.mark.parametrize("name", ["platformer", "top-down", "puzzle", "tower-defence"])
def test_a_level_with_only_a_name_and_empty_rows_has_a_scene_and_runs(game):
    file = json.loads((game / "levels.json").read_bytes())
    file["levels"].append({"name": "Mine", "rows": [next(iter(file["legend"])) * 8] * 5})
    put(game / "levels.json", json.dumps(file))
    put(game / "checks/mine.check.js", NEW_LEVEL % len(file["levels"]))
    assert failures(game, "mine") == []


RETRY = """export default async function (play) {
  for (const [retry, level] of [[false, 1], [true, 2]]) {
    const settings = "import(location.origin + '/settings.js').then((all) => all.settings)";
    await play.evaluate(`${settings}.then((each) => (each.retryLevel = ${retry}))`);
    await play.scene("level-2");
    await play.scene("lose-screen");
    await play.wait(1);
    await play.click("Play again");
    play.expect((await play.state()).level === level, `level ${level} follows`);
  }
}"""


@pytest.mark.parametrize("name", ["platformer"])
def test_a_loss_leads_to_the_first_level_or_with_retry_level_to_the_same(game):
    put(game / "checks/retry.check.js", RETRY)
    assert failures(game, "retry") == []
