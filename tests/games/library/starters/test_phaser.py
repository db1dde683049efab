"""The rules of Comet Cat."""

import pytest

pytestmark = pytest.mark.parametrize("name", ["phaser"])


def test_staying_still_is_safe_at_first_and_then_loses_in_every_wave(run):
    assert (
        run("""
        report(levels.map((_, level) => {
          const state = newGame(level);
          const hearts = [3, 60].map((time) => (play(state, seconds(time)), state.hearts));
          return [...hearts, state.status];
        }));
    """)
        == [[3, 0, "lost"]] * 4
    )


def test_holding_fire_without_moving_does_not_win(run):
    assert run("""
        const state = newGame();
        play(state, seconds(180), ["fire"]);
        report([state.status === "won", state.score > 0]);
    """) == [False, True]


def test_a_fish_gives_three_lasers_for_a_while(run):
    assert run("""
        report([0.1, settings.fish.seconds + 0.1].map((wait) => {
          const state = newGame();
          state.fish.push({ ...state.cat, vy: 0 });
          play(state, seconds(wait));
          play(state, 1, ["fire"]);
          return state.lasers.length;
        }));
    """) == [3, 1]


def test_a_diving_bat_hurts_a_cat_that_stays_and_misses_one_that_moves(run):
    assert run("""
        report([[], ["right"]].map((held) => {
          const state = newGame(1);
          state.aliens = [state.aliens.find((alien) => alien.kind === "bat")];
          while (!state.aliens[0].dive) play(state, 1);
          play(state, seconds(settings.aliens.bat.dive), held);
          return state.hearts;
        }));
    """) == [2, 3]
