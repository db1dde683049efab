"""The parts of the shared kit that work without a page."""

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
