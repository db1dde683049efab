"""What holds for every starter in the catalog."""

import json
import re
import struct
import tomllib

import pytest

from studio.games.access.restrictions import Restrictions
from studio.games.library.starters import find_starter
from studio.workspace.tweaks.file import find_tweaks
from tests.support.paths import CHECKOUT

CATALOG = CHECKOUT / "resources" / "starters" / "catalog.toml"
ENTRIES = {entry["name"]: entry for entry in tomllib.loads(CATALOG.read_text("utf-8"))["starter"]}

IN_BROWSER = [name for name in ENTRIES if find_starter(name).runtime == "web"]
ON_HOME = [name for name in ENTRIES if find_starter(name).on_home]

EVERY = pytest.mark.parametrize("name", IN_BROWSER)
WITH_KEYS = pytest.mark.parametrize("name", ["platformer", "top-down", "puzzle", "three", "phaser"])


@WITH_KEYS
def test_a_bot_wins_without_losing_a_heart_and_a_new_game_starts_afresh(run, name):
    result = run(f"""
        import {{ planLevel }} from "./scripts/{name}-bot.js";
        const fresh = structuredClone(newGame());
        const state = newGame();
        const scores = [0];
        const events = [];
        for (const level of levels.keys()) {{
          for (const {{ steps, held, pressed }} of planLevel(state)) {{
            events.push(...play(state, steps, held, pressed));
          }}
          for (let i = 0; i < seconds(3) && state.level === level; i++) play(state, 1);
          scores.push(state.score);
        }}
        report({{ status: state.status, scores, events, fresh, again: newGame() }});
    """)
    assert result["status"] == "won"
    assert not {"hurt", "failed"} & set(result["events"])
    assert len(result["scores"]) > 3
    assert result["scores"] == sorted(set(result["scores"]))
    assert result["again"] == result["fresh"]
    assert result["again"]["score"] == 0


@pytest.mark.parametrize("name", [name for name in ON_HOME if name in IN_BROWSER])
def test_the_catalog_names_the_game_as_its_title_screen_does(run, name):
    assert run("report(settings.title)") == ENTRIES[name]["game_name"]


@EVERY
def test_the_tracks_of_its_tune_stay_in_step(run):
    lengths = run("""
        import { readScore } from "./kit/music.js";
        report(readScore(settings.music).tracks.map(({ steps }) => steps.length));
    """)
    assert [each for each in lengths if max(lengths) % each] == []


@WITH_KEYS
def test_every_action_can_be_reached_by_touch(run):
    keys, touch = run("""
        import { touchControls } from "./kit/touch.js";
        report([settings.keys, touchControls(settings)]);
    """)
    pad = {"left", "right"} if touch["pad"] == "sides" else {"left", "right", "up", "down"}
    assert pad | set(touch["buttons"]) == set(keys)


@EVERY
def test_the_page_and_the_checks_load_every_file_of_the_game_and_nothing_else(game, name):
    manifest = game / "package.json"
    declared = json.loads(manifest.read_bytes())["dependencies"] if manifest.exists() else {}
    unloaded = {"NOTES.md", "kit/README.md", find_tweaks(game, Restrictions()).path}
    unloaded |= {path.name for path in game.glob("levels.json")}
    if find_starter(name).needs_packages:
        unloaded |= {"package.json", ".gitignore"}
    reference = re.compile(r'(?:from |src=|href=)"(?!data:)([^"]+)"')
    loaded, packages = [game / "index.html", *game.glob("checks/*.check.js")], set()
    for file in loaded:
        for target in reference.findall(file.read_text("utf-8")):
            path = (file.parent / target).resolve()
            if file.suffix == ".js" and not target.startswith("."):
                packages.add(target.split("/")[0])
            elif path not in loaded:
                loaded.append(path)
    files = {path for path in game.rglob("*") if path.is_file()}
    assert {*loaded, *(game / each for each in unloaded)} == files
    assert packages == set(declared)


@pytest.mark.parametrize("name", ENTRIES)
def test_the_notes_mention_every_module(game):
    notes = (game / "NOTES.md").read_text("utf-8")
    modules = [
        each for each in (*game.rglob("*.js"), *game.rglob("*.gd")) if each.parent.name != "kit"
    ]
    assert [path.name for path in modules if not re.search(f"[`/]{path.name}`", notes)] == []


@pytest.mark.parametrize("name", ON_HOME)
def test_the_thumbnail_is_a_small_png(starters, name):
    picture = (starters / "thumbnails" / f"{name}.png").read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert struct.unpack(">II", picture[16:24]) == (640, 360)
    assert len(picture) < 80_000
