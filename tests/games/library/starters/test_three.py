"""The rules of Rapid Duck."""

import pytest

pytestmark = pytest.mark.parametrize("name", ["three"])

# Puts the duck at full speed, some way before the first thing of a kind.
APPROACH = """
import { things } from "./course.js";
function before(kind, distance) {
  const state = newGame();
  const { x, z } = things.filter((thing) => thing.kind === kind).sort((a, b) => b.z - a.z)[0];
  Object.assign(state.duck, { x, z: z + distance, speed: levels[0].speed });
  return state;
}
"""


def test_drifting_is_safe_at_first_and_then_loses(run):
    assert run("""
        const state = newGame();
        report([5, 90].map((time) => (play(state, seconds(time)), [state.status, state.hearts])));
    """) == [["playing", 3], ["lost", 0]]


def test_a_jump_clears_a_log_but_not_a_rock(run):
    script = """
        report([["log", []], ["log", ["jump"]], ["rock", ["jump"]]].map(([kind, held]) => {
          const state = before(kind, 4.2);
          play(state, seconds(0.7), held);
          return state.hearts;
        }));
    """
    assert run(APPROACH + script) == [2, 3, 2]


def test_every_lily_pad_throws_the_duck_to_its_star(run):
    assert (
        run("""
        import { gates, things } from "./course.js";
        report(things.filter(({ kind }) => kind === "lily").map(({ x, z }) => {
          const state = { ...newGame(), level: gates.findIndex((gate) => gate < z) };
          Object.assign(state.duck, { x, z: z + 2, speed: levels[state.level].speed });
          play(state, seconds(1));
          return [state.hearts, state.taken.some((id) => things[id].y === settings.star.sky)];
        }));
    """)
        == [[3, True]] * 4
    )


def test_stars_in_a_row_are_worth_more_and_count_once(run):
    script = """
        const state = before("star", 2);
        play(state, seconds(1));
        report(state.score);
    """
    assert run(APPROACH + script) == 10 + 20 + 30
