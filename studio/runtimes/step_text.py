"""A step of play in few words, for a model: only what is new since the step before."""

import json
from collections.abc import Iterator

from studio.base.records.play import Step, StepResult
from studio.base.records.playtest import GameError

MAX_CHANGES = 25
MAX_VALUE = 200
MAX_STATE = 4000
MAX_SCREEN_TEXT = 800
MAX_LISTED = 5

_MISSING = object()


def name_of(step: Step) -> str:
    given = [each for each in (step.keys, step.text, step.at, step.to, step.by) if each]
    return _cut(" ".join([step.do, *map(_json, given)]), 80)


def describe_step(
    heading: str,
    now: StepResult,
    before: StepResult | None,
    step: Step | None,
    *,
    is_last: bool,
) -> str:
    """Describe a step, or with none the start.

    Where there is a state, the screen's text comes only with a picture or a call's last step.
    """
    lines = []
    if now.failure:
        lines.append(f"Failed: {_placed(now.failure)}")
    if now.is_over:
        lines.append("The game has stopped. The next call starts it again.")
    if now.value is not None:
        lines.append(f"Value: {_cut(now.value, MAX_STATE)}")
    lines += _about_state(now, before if step is None or step.do != "state" else None)
    if now.scenes and (before is None or now.scenes != before.scenes):
        lines.append(f"Scenes: {', '.join(now.scenes)}")
    is_new_text = before is None or now.text != before.text
    if now.text and (is_last or bool(now.pictures) if now.state else is_new_text):
        lines.append(f"On the screen: {_cut(' | '.join(now.text.splitlines()), MAX_SCREEN_TEXT)}")
    for kind, items in (
        ("Uncaught error", [*map(_placed, now.errors)]),
        ("Logged", [*map(_placed, now.logged)]),
        ("Missing file", now.missing),
        ("Blocked", now.blocked),
    ):
        lines += [f"{kind}: {_cut(item, 400)}" for item in items[:MAX_LISTED]]
    lines += [f"Picture: {picture.label or 'no label'}" for picture in now.pictures]
    # Text from the game stays on its own line, so that it cannot pass for a step.
    return "\n  ".join(
        [f"{heading} (at {now.game_seconds:g} s)", *(" ".join(line.split()) for line in lines)]
    )


def _about_state(now: StepResult, before: StepResult | None) -> list[str]:
    if now.state_problem:
        return [now.state_problem] * (before is None or before.state_problem != now.state_problem)
    if now.state is None:
        return ["The game offers no state."] * (before is None and not now.is_over)
    if before is None or before.state is None:
        return [f"State: {_cut(_json(_parsed(now.state)), MAX_STATE)}"]
    changes = list(_changes("", _parsed(before.state), _parsed(now.state)))
    more = [f"and {len(changes) - MAX_CHANGES} more"] * (len(changes) > MAX_CHANGES)
    return [f"Changed: {'; '.join([*changes[:MAX_CHANGES], *more])}"] if changes else []


def _parsed(text: str) -> object:
    """Parse JSON, with fractions rounded: further digits cost tokens and tell nothing."""
    try:
        return json.loads(text, parse_float=lambda digits: round(float(digits), 3))
    except (ValueError, RecursionError):
        return text


def _changes(path: str, old: object, new: object) -> Iterator[str]:
    if old == new and type(old) is type(new):
        return
    is_shallow = path.count(".") + path.count("[") < 4
    if is_shallow and isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            inner = f"{path}.{key}" if path else key
            yield from _changes(inner, old.get(key, _MISSING), new.get(key, _MISSING))
    elif is_shallow and isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(f"{path}[{index}]", *pair)
    elif isinstance(old, list) and isinstance(new, list):
        yield f"{path or 'state'} {len(old)} → {len(new)} items: {_short(new)}"
    else:
        yield f"{path or 'state'} {_short(old)} → {_short(new)}"


def _short(value: object) -> str:
    return "none" if value is _MISSING else _cut(_json(value), MAX_VALUE)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _placed(error: GameError) -> str:
    place = f"{error.file}:{error.line}" if error.line else error.file
    return f"{place}: {error.message}" if place else error.message


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 1]}…"
