"""Each starter's own checks pass, and catch bugs that are planted in it."""

import json
import zipfile

import pytest

from studio.games.library.starters import find_starter, starters
from tests.support.machine import studio_command
from tests.support.samples.godot import use_godot
from tests.support.servers.registry import use_real_registry

# The check that must fail, the file, its right text, and the wrong text.
BUGS = {
    "platformer": [
        ("levels", "rules.js", "launch(fox, MUSHROOM.bounceSpeed)", "launch(fox, FOX.hopSpeed)"),
        ("fireflies", "rules.js", "firefly, points.firefly)", "firefly)"),
        ("losing", "rules.js", "state.hearts -= 1", "state.hearts -= 0"),
        ("best-score", "kit/flow.js", 'save("best score", best);', ""),
        ("phone", "kit/touch.js", 'x < 0 ? "left"', 'x > 0 ? "left"'),
    ],
    "top-down": [
        ("levels", "levels.json", "###..########...######", "#" * 22),
        ("gems", "rules.js", "state.gems.length || distance", "distance"),
        ("losing", "rules.js", 'state.status = "lost"', "state.hearts = 0"),
        ("phone", "settings.js", 'dash: ["Space"]', 'hop: ["Space"]'),
    ],
    "puzzle": [
        ("levels", "levels.json", '"moves": 22', '"moves": 5'),
        ("ice", "board.js", '=== "_"', '=== "-"'),
        ("undo", "rules.js", "state.history.length - 1", "0"),
        ("losing", "rules.js", "movesLeft(state) <= 0", "movesLeft(state) < 0"),
    ],
    "tower-defence": [
        ("levels", "rules.js", "bug.health -= power", "bug.health -= power / 4"),
        ("planting", "rules.js", "state.seeds -= settings.plants[kind].cost;", ""),
        ("losing", "rules.js", 'state.status = "lost"', "state.hearts = 0"),
        ("phone", "tray.js", " ?? state.held?.kind", ""),
    ],
    "story": [
        ("levels", "rules.js", "state.bag.push(give);", ""),
        ("bag", "rules.js", "!need || state.bag.includes(need)", "true"),
        ("endings", "rules.js", 'save("endings", found);', ""),
    ],
    "three": [
        ("levels", "rules.js", "duck.vy = JUMP.speed", "duck.vy = JUMP.speed / 3"),
        ("stars", "rules.js", "points.star * combo.count", "0"),
        ("losing", "rules.js", "state.hearts -= 1", "state.hearts -= 2"),
        ("best-score", "kit/flow.js", 'load("best score", 0)', "0"),
    ],
    "phaser": [
        ("levels", "rules.js", 'state.status = "won"', 'state.status = "lost"'),
        ("fish", "rules.js", "state.cat.fedAt = state.time;", ""),
        ("losing", "rules.js", "if (isRecovering(state))", "if (!isRecovering(state))"),
        ("phone", "kit/touch.js", "() => [action]", "() => []"),
    ],
    "godot": [
        ("levels", "things/clam.gd", "\treached.emit()", ""),
        ("pearls", "level/level.gd", "pearls_found == pearl_count", "pearls_found > 0"),
        ("puffing", "fish/fish.gd", "Swimmer and is_puffed()", "Swimmer"),
        ("losing", "fish/fish.gd", "_safe_left = SAFE_SECONDS", "_safe_left = 0"),
        ("best-score", "main.gd", "_save.save(SAVE_FILE)", ""),
        ("gamepad", "main.gd", "get_tree().paused = is_paused", ""),
        ("phone", "ui/touch_controls.gd", '"right": tilt.x', '"right": -tilt.x'),
    ],
}


@pytest.fixture
def check(game, name, full, monkeypatch):
    """A function that runs `studio check` on the game, and gives each result by its name."""
    use_godot(monkeypatch)
    if find_starter(name).needs_packages:
        if not full:
            pytest.skip("It installs packages, so it runs with --full.")
        use_real_registry(monkeypatch)
        installed = studio_command("install", game, seconds=300)
        assert installed.returncode == 0, installed.stderr

    def run_checks(*names):
        done = studio_command("check", game, *names, "--json", seconds=300)
        assert done.stdout, done.stderr
        return {each["name"]: each for each in json.loads(done.stdout)["checks"]}

    return run_checks


@pytest.mark.parametrize(
    "name",  # Each check takes a Godot of its own, so test_godot.py runs only one by default.
    [
        pytest.param(each.name, marks=[pytest.mark.full] * (each.runtime == "godot"))
        for each in starters()
    ],
)
def test_a_new_game_passes_its_checks(check, name):
    results = check()
    assert results
    assert [each for each in results.values() if not each["ok"]] == []
    if name not in ("bare", "story"):
        assert {"levels", "losing", "best-score", "phone"} < results.keys()
        assert results["levels"]["game_seconds"] > 10


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_fails_the_check_for_its_rule(full, request, game, name):
    if not full and name != "puzzle":
        pytest.skip("It runs with --full.")
    check = request.getfixturevalue("check")
    for failing, path, right, wrong in BUGS[name][: None if full else 1]:
        healthy = (game / path).read_text("utf-8")
        assert healthy.count(right) == 1, right
        (game / path).write_text(healthy.replace(right, wrong), "utf-8")
        result = check(failing)[failing]
        assert not result["ok"], right
        assert result["file"].startswith("checks/"), result
        assert result["game_seconds"] > 0, result
        (game / path).write_text(healthy, "utf-8")


@pytest.mark.full
@pytest.mark.parametrize("name", ["puzzle", "three"])
def test_an_export_leaves_the_checks_out(check, game, tmp_path):
    done = studio_command("export", game, tmp_path / "out.zip", seconds=300)
    assert done.returncode == 0, done.stdout + done.stderr
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        files = {path: archive.read(path) for path in archive.namelist()}
    assert "index.html" in files
    assert [path for path in files if "check" in path or b"can be won" in files[path]] == []
