"""Each browser starter's tweaks.json really drives it."""

import json

import pytest

from studio.games.access.restrictions import Restrictions
from studio.games.library.starters import starters
from studio.workspace.tweaks.file import find_tweaks

EVERY_STARTER = pytest.mark.parametrize(
    "name", [each.name for each in starters() if each.on_home and each.runtime == "web"]
)
NEEDS_THREE_JS = {"colours.duck", "colours.beak", "camera.height", "camera.fieldOfView"}

CANVAS = """
import { draw } from "./draw.js";
import { resetCamera } from "./kit/camera.js";
import { beginFrame, openStage, stage } from "./kit/stage.js";
openStage(document.body);
const paint = (state) => [beginFrame(), resetCamera(), draw(stage, state, 1, 0.02)];
"""
PAINTERS = {
    "three": "const paint = () => {};",
    "phaser": """import { pictures } from "./art.js";
        const paint = () => Object.values(pictures).map((each) => each.paint(document.body));""",
}
EACH_LEVEL = "levels.map((_, level) => newGame(level))"
STARTS = {
    "story": "[newGame(0), newGame(1)]",
    "tower-defence": """[0, 1].map((level) => {
        const state = newGame(level);
        const plant = (kind, y) => ({ kind, x: 2, y, size: 1, plantedAt: 0, firedAt: 0 });
        return level ? state : { ...state, plants: [plant("sunflower", 0), plant("toadstool", 2)] };
    })""",
    "platformer": f"""{EACH_LEVEL}.map((state) => {{
        if (state.mushrooms.length) Object.assign(state.fox, {{ x: state.mushrooms[0].x, y: 0 }});
        return state;
    }})""",
    "three": """(await import("./course.js")).things
        .filter((thing, i, all) => all.findIndex(({ kind }) => kind === thing.kind) === i)
        .map(({ x, z }) => ({ ...newGame(), duck: { ...newGame().duck, x, z } }))""",
}
# From each start, keys are held at random until the hero runs into trouble.
TRACE = """
const actions = Object.keys(settings.keys).filter((each) => !["undo", "reset"].includes(each));
function trace() {
  recorded();
  record(newGame());
  for (const start of starts) {
    const state = structuredClone(start);
    for (let i = 0; i < 50; i++) {
      const held = i % 7 ? [actions[Math.floor(scatter(i) * actions.length)]] : [];
      record(play(state, i % 4 ? 20 : 100, held), state);
    }
  }
  return recorded();
}
function look() {
  tweak({ "theme.accent": settings.theme.accent }); // Has the cached scenery painted anew.
  recorded();
  for (const start of starts.slice(0, 2)) {
    const state = structuredClone(start);
    paint(state);
    play(state, 20, ["right"]);
    paint(state);
  }
  return recorded();
}
"""


def another(tweak):
    if tweak.choices:
        return next(each for each in tweak.choices if each != tweak.value)
    if isinstance(tweak.value, float):
        return tweak.least if tweak.value == tweak.most else tweak.most
    return "#010203" if isinstance(tweak.value, str) else not tweak.value


@EVERY_STARTER
def test_each_tweak_changes_the_running_game_and_can_be_taken_back(run, game, name):
    found = find_tweaks(game, Restrictions())
    assert found.mistakes == ()
    assert found.path == "tweaks.json"
    assert {type(each.value) for each in found.tweaks.values()} == {float, str, bool}
    plain = [each for each in found.tweaks.values() if each.type in (None, "choice")]
    changes = [(each.name, each.value, another(each)) for each in plain]
    idle = run(
        f"""import {{ scatter }} from "./kit/maths.js";
        const starts = {STARTS.get(name, EACH_LEVEL)};
        {PAINTERS.get(name, CANVAS)}{TRACE}
        look();
        const [played, seen] = [trace(), look()];
        const idle = {json.dumps(changes)}.filter(([name, was, value]) => {{
          const isTaken = tweak({{ [name]: value }});
          const changes = (typeof value !== "string" && trace() !== played) || look() !== seen;
          tweak({{ [name]: was }});
          return !(isTaken && changes);
        }});
        const isBack = trace() === played && look() === seen;
        report({{ names: idle.map(([name]) => name), isBack }});
        """,
        in_page=True,
    )
    assert idle["isBack"]
    assert set(idle["names"]) == (NEEDS_THREE_JS if name == "three" else set())


@EVERY_STARTER
def test_the_file_agrees_with_the_settings_that_stand_in_for_it(run, game):
    values = {name: each.value for name, each in find_tweaks(game, Restrictions()).tweaks.items()}
    lookup = "(name) => name.split('.').reduce((part, key) => part[key], settings)"
    assert run(f"report({json.dumps(list(values))}.map({lookup}))") == list(values.values())


@pytest.mark.parametrize("name", ["platformer"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_values_hold_from_the_start_and_unfit_ones_are_passed_over(run, game, encoding):
    values = {"gravity": "heavy", "fox.speed": 300, "colours.fur": "#0F8", "__proto__.x": 1}
    tweaks = {name: {"value": value} for name, value in values.items()}
    (game / "tweaks.json").write_text(json.dumps({"tweaks": tweaks}), encoding)
    script = "report([settings.gravity, settings.fox.speed, settings.colours.fur, tweak({no: 1})])"
    assert run(script, in_page=True) == [1800, 300, "#00FF88", False]
