"""Finds a way past a game's menus, and gives the input that most games answer to."""

from collections.abc import Iterator

from studio.runtimes.godot.playtest.script import Script
from studio.runtimes.godot.probed_game import Survey
from studio.runtimes.playing import choices
from studio.runtimes.playing.view import View

MAX_SCREENS = 8
_MAX_OTHER_BUTTONS = 4
_SETTLE_SECONDS = (0.5, 1.0, 2.0)  # A fade, or "Get ready", may come first.

Order = tuple[object, ...]

ROUNDS: tuple[tuple[Order, ...], ...] = (
    (
        ("press", ["ArrowRight", "KeyD"], 0.6),
        ("press", ["ArrowUp", "KeyW"], 0.4),
        ("press", ["Space", "ArrowRight", "KeyD"], 0.25),
    ),
    (
        ("press", ["ArrowLeft", "KeyA"], 0.4),
        ("press", ["ArrowDown", "KeyS"], 0.25),
        *(("press", key, 0.1) for key in ("KeyX", "KeyZ", "KeyE", "KeyF", "Digit1")),
        ("look", 60, 0, 0.2),
        ("gamepad", {"axes": [0.8, 0]}, 0.2),
    ),
)
"""A picture is taken after each round."""
_PLACES = ([0.5, 0.5], [0.3, 0.4], [0.7, 0.6], [0.4, 0.7])
_BUTTON_REACH = 0.15


def is_menu(view: View) -> bool:
    if view.phase == "play" or view.is_locked:
        return False
    return view.phase == "menu" or choices.asks_to_start(view) or bool(_starts(view))


async def enter(script: Script) -> Survey:
    """Get past the titles and menus as far as that goes, and return the last screen."""
    seen = await script.game.survey()
    for _ in range(MAX_SCREENS):
        if seen.view.phase == "play" or seen.view.is_locked:
            break
        for tried, order in enumerate(_ways_on(seen.view)):
            await script.do(str(order[0]), *order[1:])
            if after := await _next_screen(script, seen, is_sure=tried == 0):
                seen = after
                break
        else:
            break
    return seen


def pointer_orders(view: View) -> list[Order]:
    """List clicks and a drag, away from buttons such as Quit."""
    avoided = [each.at for each in view.controls if choices.leads_away(each)]
    places = [
        [x, y]
        for x, y in _PLACES
        if all(max(abs(x - a), abs(y - b)) > _BUTTON_REACH for a, b in avoided)
    ]
    drags: list[Order] = [("drag", places[0], places[1], 0.3)] if len(places) > 1 else []
    return [*drags, *(("click", place) for place in places)]


def _starts(view: View) -> list[Order]:
    buttons = (each for each in choices.start_buttons(view) if each.kind == "button")
    keys: list[Order] = [("press", key) for key in choices.named_keys(view)]
    return [*keys, *(("click", list(each.at)) for each in buttons)]


def _ways_on(view: View) -> Iterator[Order]:
    """Yield what may lead on from a screen, the surest first."""
    yield from _starts(view)
    buttons = [each for each in choices.other_controls(view) if each.kind == "button"]
    if is_menu(view):
        yield from (("press", "Space"), ("press", "Enter"), *pointer_orders(view)[-1:])
        yield "gamepad", {"buttons": ["A"]}
    if not any(map(choices.leads_away, view.controls)) and not is_menu(view) and len(buttons) < 2:
        return
    for each in buttons[:_MAX_OTHER_BUTTONS]:
        if not choices.is_in_top_corner(each):
            yield "click", list(each.at)


async def _next_screen(script: Script, before: Survey, *, is_sure: bool) -> Survey | None:
    def essence(seen: Survey) -> object:
        buttons = {each.label for each in seen.view.controls if each.kind == "button"}
        return seen.current_scene, seen.view.screen_name, is_menu(seen.view), buttons

    for seconds in _SETTLE_SECONDS if is_sure else _SETTLE_SECONDS[:1]:
        await script.do("wait", seconds)
        if essence(after := await script.game.survey()) != essence(before):
            return after
    return None
