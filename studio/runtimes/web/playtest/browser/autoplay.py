"""Plays a game that has begun: with a given script, or with what steers most games."""

import re
from collections.abc import Sequence

from PySide6.QtGui import QImage

from studio.base.records.playtest import Move
from studio.runtimes.playing import choices
from studio.runtimes.playing.view import Control, View
from studio.runtimes.web.playtest.browser.entering import MIDDLE, is_playing
from studio.runtimes.web.playtest.browser.recording import TAP, PlayRecorder
from studio.runtimes.web.playtest.browser.shapes import unlabelled_shapes

LATER_SECONDS = 3  # At the end a game runs on for so long, to meet what goes wrong a little later.
MAX_TARGETS = 3
MAX_TYPED = 30

# Opposite directions are held for different times, so that they do not cancel out. Jumps come early
# and often, as a game may end at once without them.
STEERING = (
    (0.1, "Space", "ArrowUp", "KeyW", "MouseLeft"),
    (0.3, "ArrowRight", "KeyD"),
    (0.1, "Space", "ArrowUp", "KeyW", "MouseLeft"),
    (0.15, "ArrowLeft", "KeyA"),
    (0.1, "ArrowDown", "KeyS"),
    (0.3, "ArrowRight", "KeyD"),
    (0.1, "Space", "MouseLeft"),
    (0.2, "KeyX", "KeyZ", "KeyE", "KeyF", "Digit1"),
)
_ELSEWHERE = ((0.25, 0.3), (0.7, 0.4))
_OTHER_SIDE = (0.99, 0.98)  # A paddle follows the mouse there, and no button lights up.
_ASKS_FOR_WORDS = re.compile(r"\b(typ(e|ing)|spell|guess|words?)\b", re.I)


async def follow(run: PlayRecorder, moves: Sequence[Move]) -> int:
    """Play exactly these moves. Returns the number of steps recorded before the first."""
    await run.hold(0.1)
    await run.look()
    play_at = len(run.steps)
    for number, move in enumerate(moves, 1):
        if move.click:
            await run.do("move", move.click)
        await run.hold(move.seconds, *dict.fromkeys(move.keys), *["MouseLeft"] * bool(move.click))
        await run.look(keep=move.picture or number == len(moves))
    return play_at


async def steer(run: PlayRecorder, steps: Sequence[tuple[float, *tuple[str, ...]]]) -> View:
    """Hold each step's keys, and read the screen after each. A page of buttons gets no clicks."""
    view = await _reveal_canvas(run, await run.read())
    if view.has_canvas and not view.is_locked:
        await run.do("move", MIDDLE)
    for seconds, *keys in steps:
        held = [key for key in keys if view.has_canvas or key != "MouseLeft"]
        view = await run.press(seconds, *held)
    return view


async def play(run: PlayRecorder) -> None:
    """Use keys, the mouse and typing for a few seconds, and keep two pictures of that."""
    view = await steer(run, STEERING[:3])
    if not run.paints_slowly:
        await _move_aside(run, view)
        await run.look(keep=True)
    view = await steer(run, STEERING[3:])
    if not view.is_locked:
        await _move_aside(run, view)
        await _use_mouse(run, (await run.look()).picture)
        await _type(run)
    view = await run.read(with_controls=True)
    if view.phase != "play" and choices.awaits_start(view):  # It came late, or the game ended.
        await run.click(choices.start_buttons(view)[0])
        await _reveal_canvas(run, view)
    for _ in range(0 if is_playing(view) else 2):  # It may be counting down.
        await run.hold(0.4)
        view = await steer(run, STEERING[:3])
    if not run.paints_slowly:
        await _move_aside(run, view)
        await run.look(keep=view.phase != "ended" or len(run.screenshots) < 2)
    await run.press(TAP, "Enter")
    await run_on(run, LATER_SECONDS)


async def run_on(run: PlayRecorder, seconds: int) -> None:
    for _ in range(seconds):
        await run.hold(1)
        await run.read()


async def wait_then_steer(run: PlayRecorder) -> None:
    """Take three pictures, with a wait between the first two and input between the last two."""
    await run.look(keep=len(run.screenshots) < 2)
    await run.hold(0.3)
    await run.look()
    view = await run.press(0.3, "ArrowLeft", "KeyA")
    await _move_aside(run, view)
    await run.look(keep=len(run.screenshots) < 3)


async def _reveal_canvas(run: PlayRecorder, view: View) -> View:
    """Scroll to the game, which may lie below a heading or above a button that was clicked."""
    if not view.has_canvas or view.scroll is None:
        return view
    await run.do("revealCanvas", has_input=False)
    return await run.read()


async def _move_aside(run: PlayRecorder, view: View) -> None:
    if view.is_locked:
        await run.do("look", 120, 0, 0.03)
    elif view.has_canvas:
        await run.do("move", _OTHER_SIDE)


async def _use_mouse(run: PlayRecorder, picture: QImage) -> None:
    """Drag things and click them."""
    view = await run.read(with_controls=True)
    shapes = [each for each in unlabelled_shapes(view, picture) if each.at[1] < 0.88]
    pieces = [each for each in view.controls if each.kind == "piece"]
    places = [each.at for each in (*pieces, *shapes, *_buttons(view))]
    ends = [*places[1:2], (0.35, 0.65), (0.7, 0.5)]
    for start, end in zip([*places[:1], MIDDLE], ends, strict=False):
        await run.do("drag", start, end, TAP)
        await run.read()
    for number in range(MAX_TARGETS):
        if targets := _buttons(view) or shapes:
            await run.click(targets[-number % len(targets)])
            await run.hold(0.1 if view.has_canvas else 0.5)
            view = await run.read(with_controls=view.phase != "play" or not view.has_canvas)
    await _reveal_canvas(run, view)
    for place in _ELSEWHERE:
        await run.click(place)
    await run.read()


def _buttons(view: View) -> list[Control]:
    found = [each for each in choices.other_controls(view) if each.kind != "drawn"]
    return [each for each in found if not (view.has_canvas and choices.is_in_top_corner(each))]


async def _type(run: PlayRecorder) -> None:
    """Type words from the screen, if it has a text field or speaks of typing."""
    view = await run.read(with_controls=True)
    fields = [each for each in view.controls if each.kind == "field" and not view.has_canvas]
    lone_words = [line for line in view.lines if re.fullmatch(r"[a-z]{3,12}", line)]
    if not (fields or lone_words or any(map(_ASKS_FOR_WORDS.search, view.lines))):
        return
    for each in fields[:1]:
        await run.click(each)
    typed = "".join(f"{word}\n" for word in (*lone_words[:2], "stare", "50"))
    await run.do("type", typed[:MAX_TYPED])
