"""Checks a script of moves. A model wrote it, so each refusal says how to put it right."""

from collections.abc import Sequence

from studio.base.errors import StudioError
from studio.base.records.playtest import MAX_MOVES, Move
from studio.runtimes.playing.keys import KEY_NAMES, KEYS

MAX_SECONDS = 30  # In all. They are played, and then again without the input.
MAX_MOVE_SECONDS = 10
MAX_KEYS = 6


def check_moves(moves: Sequence[Move]) -> None:
    if len(moves) > MAX_MOVES:
        raise _bad(f"{len(moves)} moves are too many.", f"Give at most {MAX_MOVES}.")
    for number, move in enumerate(moves, 1):
        _check(f"Move {number}", move)
    seconds = round(sum(move.seconds for move in moves), 3)
    if seconds > MAX_SECONDS:
        raise _bad(f"The moves last {seconds:g} s.", f"Keep them to {MAX_SECONDS} s in all.")


def _check(name: str, move: Move) -> None:
    for key in move.keys:
        if key not in KEYS:
            raise _bad(
                f"{name} has the unknown key {key[:40]!r}.",
                f"Name keys as KeyboardEvent.code does: {KEY_NAMES}.",
            )
    if len(move.keys) > MAX_KEYS:
        raise _bad(f"{name} holds {len(move.keys)} keys.", f"Hold at most {MAX_KEYS} together.")
    if move.click and (len(move.click) != 2 or not all(0 <= part <= 1 for part in move.click)):
        raise _bad(
            f"{name} has a click that is not two numbers from 0 to 1.",
            "Give [x, y] as parts of the screen: [0.5, 0.5] is its middle.",
        )
    if not 0 <= move.seconds <= MAX_MOVE_SECONDS:
        raise _bad(
            f"{name} lasts {move.seconds:g} s.", f"Give from 0 to {MAX_MOVE_SECONDS} seconds."
        )


def _bad(message: str, next_step: str) -> StudioError:
    return StudioError(message, next_step, code="bad_moves")
