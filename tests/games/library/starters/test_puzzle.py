"""The rules of Penguin Pier."""

import pytest

pytestmark = pytest.mark.parametrize("name", ["puzzle"])


def test_running_out_of_moves_three_times_loses(run):
    status, hearts, events = run("""
        const state = newGame();
        const events = [];
        for (let i = 0; i < 200; i++) events.push(...play(state, 12, [i % 2 ? "right" : "left"]));
        report([state.status, state.hearts, events]);
    """)
    assert (status, hearts, events.count("failed")) == ("lost", 0, 3)


def test_undo_and_reset_give_back_the_board_and_the_moves(run):
    start, first, second, undone, reset = run("""
        import { movesLeft } from "./rules.js";
        const state = newGame();
        report(["undo", "right", "right", "undo", "reset"].map((action) => {
          play(state, 1, [action]);
          return { ...state.board, left: movesLeft(state) };
        }));
    """)
    assert second["crates"] != first["crates"]
    assert second["left"] == start["left"] - 2
    assert (undone, reset) == (first, start)


def test_solving_with_the_very_last_move_counts(run):
    assert run("""
        levels[0] = { rows: ["PC.*"], moves: 2 };
        const state = newGame();
        play(state, 1, [], ["right", "right"]);
        report([state.outcome, state.hearts, state.score]);
    """) == ["solved", 3, 100]


def test_what_a_push_does_on_each_kind_of_ground(run):
    # Each answer is the penguin's column, the first crate's column and whether it sank.
    expected = {
        "PC...": [3, 4, False],
        "PC____.": [3, 6, False],
        "PC___#": [3, 4, False],
        "PC__C.": [2, 3, False],
        "PC ..": [3, 2, True],
        "PC#": [0, 1, False],
        "PCC.": [0, 1, False],
        "P C.": [0, 2, False],
    }
    assert run(f"""
        import {{ move, newBoard }} from "./board.js";
        report({list(expected)}.map((row) => {{
          let board = newBoard([row]);
          for (let i = 0; i < 3; i++) board = move([row], board, "right") ?? board;
          return [board.penguin.x, board.crates[0].x, board.crates[0].sunk];
        }}));
    """) == list(expected.values())
