"""The parts of the shared kit that work without a page."""

import json

import pytest

pytestmark = pytest.mark.parametrize("name", ["platformer"])

KEYBOARD = """
import { createInput, listenToKeys } from "./kit/input.js";
const page = new EventTarget();
globalThis.addEventListener = page.addEventListener.bind(page);
const send = (type, code) => page.dispatchEvent(Object.assign(new Event(type), { code }));
const input = createInput();
listenToKeys(input, settings.keys);
const settle = () => Array.from({ length: 30 }, input.read).at(-1);
"""


def test_the_rules_run_equally_fast_at_any_refresh_rate(run):
    steps = run("""
        import { runLoop } from "./kit/loop.js";
        report([24, 60, 75, 144, 240].map((rate) => {
          let frame, steps = 0;
          globalThis.requestAnimationFrame = (callback) => (frame = callback);
          runLoop(() => steps++, () => {});
          for (let i = 0; i <= rate * 5; i++) frame(7000 + (i * 1000) / rate);
          return steps;
        }));
    """)
    assert steps == [600] * 5


def test_a_tap_between_two_steps_is_seen_once(run):
    script = """
        send("keydown", "Space");
        send("keyup", "Space");
        report([input.read(), input.read().pressed, settle().held]);
    """
    assert run(KEYBOARD + script) == [{"held": ["jump"], "pressed": ["jump"]}, [], []]


def test_an_action_stays_held_until_its_last_key_or_the_focus_goes(run):
    script = """
        send("keydown", "KeyA");
        send("keydown", "ArrowLeft");
        send("keyup", "KeyA");
        const before = settle().held;
        send("blur");
        report([before, settle().held]);
    """
    assert run(KEYBOARD + script) == [["left"], []]


def test_missing_or_damaged_storage_gives_the_fallback(run):
    assert run("""
        import { load, save } from "./kit/storage.js";
        save("best", 5);
        const missing = load("best", 0);
        report([missing, ...["70", "{", '"text"'].map((stored) => {
          globalThis.localStorage = { getItem: () => stored };
          return load("best", 0);
        })]);
    """) == [0, 70, 0, 0]


def test_a_level_gets_defaults_rows_of_one_length_and_its_missing_start(run, game):
    legend = {".": {}, "0": {}, "S": {"one": True}}
    levels = [{"rows": ["00", "0", ""]}, {"name": "Mine", "sky": "dawn", "rows": ["S"]}]
    (game / "other.json").write_text(json.dumps({"legend": legend, "levels": levels}), "utf-8-sig")
    assert run("""
        import { loadLevels } from "./kit/kit.js";
        const read = fetch;
        globalThis.fetch = () => read("other.json");
        report(await loadLevels({ sky: "dusk" }));
    """) == [{"name": "Level 1", "sky": "dusk", "rows": ["00", "0S", ".."]}, levels[1]]


def test_a_score_is_read_into_steps_and_a_mistake_in_it_is_named(run):
    steps, *mistakes = run("""
        import { readScore } from "./kit/music.js";
        const mistake = (score) => { try { readScore(score); } catch (e) { return e.message; } };
        const wrong = [{ flute: "C4 H4" }, { tuba: "C4" }, { drums: "k C4" }, { tempo: 0 }];
        report([readScore({ bell2: "C4+Eb4:2 | . F#3" }).tracks[0].steps, ...wrong.map(mistake)]);
    """)
    assert steps == [{"notes": [0, 3], "steps": 2}, None, None, {"notes": [-6], "steps": 1}]
    for word, message in zip(['"H4"', '"tuba"', '"C4"', "tempo"], mistakes, strict=True):
        assert word in message
