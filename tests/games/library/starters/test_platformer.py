"""The rules of Firefly Fox."""

import pytest

pytestmark = pytest.mark.parametrize("name", ["platformer"])


def test_running_off_the_edge_again_and_again_loses(run):
    status, hearts, events = run("""
        const state = newGame();
        const events = play(state, seconds(20), ["right"]);
        report([state.status, state.hearts, events]);
    """)
    assert (status, hearts, events.count("hurt")) == ("lost", 0, 3)


def test_holding_jump_goes_higher_than_tapping_it(run):
    tapped, held = run("""
        report([[], ["jump"]].map((held) => {
          const state = newGame();
          play(state, 5);
          const ground = state.fox.y;
          play(state, 1, held, ["jump"]);
          while (state.fox.vy < 0) play(state, 1, held, []);
          return (ground - state.fox.y) / settings.tile;
        }));
    """)
    assert 1 < tapped < 2
    assert held > 3


def test_a_jump_works_just_after_leaving_an_edge_but_not_later(run):
    assert run("""
        report([0.08, 0.2].map((delay) => {
          const state = newGame();
          do play(state, 1, ["right"]); while (state.fox.island !== null);
          play(state, seconds(delay), ["right"]);
          return play(state, 1, ["jump"]).includes("jump");
        }));
    """) == [True, False]


def test_a_jump_pressed_just_before_landing_is_remembered(run):
    assert run("""
        report([8, 80].map((height) => {
          const state = newGame();
          state.fox.y -= height;
          return play(state, seconds(0.6), ["jump"]).includes("jump");
        }));
    """) == [True, False]


def test_the_air_jumps_setting_gives_a_double_jump(run):
    assert run("""
        report([0, 1].map((airJumps) => {
          settings.fox.airJumps = airJumps;
          const state = newGame();
          play(state, 5);
          const events = [1, 2, 3].flatMap(() => play(state, seconds(0.2), ["jump"]));
          return events.filter((event) => event === "jump").length;
        }));
    """) == [1, 2]


def test_a_beetle_hurts_from_the_side_and_scores_from_above(run):
    assert run("""
        report([0, 40].map((height) => {
          const state = newGame();
          const [beetle] = state.beetles;
          state.fireflies = [];
          Object.assign(state.fox, { x: beetle.x - 10, y: beetle.y - height });
          play(state, seconds(0.2));
          return [state.hearts, state.score];
        }));
    """) == [[2, 0], [3, 25]]
