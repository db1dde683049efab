"""The rules of Glimmer Grotto."""

import pytest

pytestmark = pytest.mark.parametrize("name", ["top-down"])


def test_standing_among_slimes_loses(run):
    assert run("""
        const state = newGame();
        play(state, seconds(0.5), ["right"]);
        play(state, seconds(60));
        report([state.status, state.hearts]);
    """) == ["lost", 0]


def test_every_level_starts_with_a_safe_moment(run):
    assert (
        run("""
        report(levels.some((_, level) => play(newGame(level), seconds(2)).includes("hurt")));
    """)
        is False
    )


def test_walking_into_a_slime_hurts_once_and_dashing_pops_it(run):
    assert run("""
        report([["right"], ["right", "dash"]].map((held) => {
          const state = newGame();
          state.gems = state.gems.slice(-1);
          Object.assign(state.slimes[0], { x: state.bunny.x + 50, y: state.bunny.y });
          play(state, seconds(0.4), held);
          return [state.hearts, state.score];
        }));
    """) == [[2, 0], [3, 25]]


def test_quick_gems_are_worth_more(run):
    assert run("""
        report([0.5, 3].map((gap) => {
          const state = Object.assign(newGame(), { slimes: [] });
          for (const gem of state.gems.slice(0, 2)) {
            Object.assign(gem, { x: state.bunny.x, y: state.bunny.y });
            play(state, seconds(gap));
          }
          return state.score;
        }));
    """) == [30, 20]


def test_the_portal_opens_only_when_no_gem_is_left(run):
    assert run("""
        report([1, 0].map((left) => {
          const state = newGame();
          state.gems.length = left;
          Object.assign(state.bunny, { x: state.portal.x, y: state.portal.y });
          return play(state, 1).includes("portal");
        }));
    """) == [False, True]


def test_a_dash_does_not_pass_through_rock(run):
    assert (
        run("""
        const state = newGame();
        for (let i = 0; i < 3; i++) play(state, seconds(0.6), ["left", "dash"]);
        report(Math.floor(state.bunny.x / settings.tile));
    """)
        == 1
    )
