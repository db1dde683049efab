"""Turns the steps of the agent's tool into orders."""

from typing import Any

from studio.base.records.play import Step
from studio.base.records.playtest import GameError

STEP_SECONDS = 120  # Of real time.
NO_PICTURES = GameError("No picture can be taken, as this sandbox has no display (Xvfb).", "", 0)


def order_of(step: Step) -> tuple[Any, ...]:
    """Turn a step into a probe's verb and its arguments, which that checks."""
    seconds = (step.seconds,) if step.seconds else ()
    keys = step.keys or step.text
    place = step.at or step.text
    match step.do:
        case "wait":
            return "wait", step.seconds or 1
        case "until":
            return "untilTrue", step.text, *seconds
        case "press":
            return "press", keys, *seconds
        case "down" | "up":
            return step.do, keys
        case "click" | "move":
            return step.do, place
        case "drag":
            return "drag", step.at, [*step.via, step.to], *seconds
        case "wheel":
            return "wheel", step.by[0] if len(step.by) == 1 else step.by, *filter(None, [step.at])
        case "look":
            return "look", *[*step.by, None, None][:2], *seconds
        case "touch":
            return "touch", [each for each in (place, step.to) if each], *seconds
        case "gamepad":
            return "gamepad", {"buttons": keys or [], "axes": step.by}, *seconds
        case _:
            return step.do, step.text
