"""What a tweaks.json means. The game reads the same file, so only what it can read is taken."""

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal, NamedTuple, get_args

from studio.workspace.tweaks.json_spans import (
    Member,
    TweakMistake,
    UnreadableJson,
    line_at,
    members,
    parse,
)

VERSION = 1
MAX_TWEAKS = 100  # Each is a row of widgets.
MAX_NAME = 60
MAX_NUMBER = 1e9
MAX_DECIMALS = 6
MAX_TEXT = 500
MAX_CHOICES = 50

Value = bool | float | str
WordType = Literal["text", "choice", "picture"]

_COLOUR = re.compile(r"#(?:[0-9a-f]{3}){1,2}", re.IGNORECASE)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_LEAVES_THE_GAME = re.compile(r"^/|[\\:\x00-\x1f]|(^|/)\.\.(/|$)")
_JOINERS = "\u200c\u200d"  # Emoji and some scripts need these.
_SHAPE = 'It should look like {"version": 1, "tweaks": {"speed": {"value": …}}}.'


class Tweak(NamedTuple):
    name: str
    label: str
    group: str
    value: Value
    """A colour is "#rrggbb", in small letters."""
    least: float = 0
    most: float = 0
    step: float = 0
    type: WordType | None = None
    """What a value in quotes is, unless it is a colour."""
    choices: tuple[str, ...] = ()

    def allows(self, value: Value) -> bool:
        if type(value) is not type(self.value):
            return False
        if isinstance(value, str):
            return not (self.type and _objection(value, self.type, self.choices))
        return isinstance(value, bool) or self.least <= value <= self.most

    @property
    def decimals(self) -> int:
        """The number of decimals that shows each step, and the value as it is written."""
        numbers = (self.least, self.most, self.step, float(self.value))
        exponents = (Decimal(repr(each)).normalize().as_tuple().exponent for each in numbers)
        return min(MAX_DECIMALS, max(0, *(-int(each) for each in exponents)))


class TweakSet(NamedTuple):
    tweaks: dict[str, Tweak]
    mistakes: tuple[TweakMistake, ...] = ()


def read_tweaks(text: str) -> TweakSet:
    """Read the tweaks, without any that has a mistake. Raises UnreadableJson for a bad file."""
    tweaks: dict[str, Tweak] = {}
    mistakes, seen = [], set()
    for count, entry in enumerate(_entries(text)):
        line = line_at(text, entry.start)
        if count == MAX_TWEAKS:
            mistakes.append(TweakMistake(f"Only the first {MAX_TWEAKS} tweaks are shown.", line))
            break
        try:
            if entry.name in seen:
                tweaks.pop(entry.name, None)
                raise _BadEntry("is there twice")
            seen.add(entry.name)
            tweaks[entry.name] = _tweak(entry)
        except _BadEntry as wrong:
            if wrong.field:
                line = line_at(text, _field(text, entry, wrong.field).start)
            mistakes.append(TweakMistake(f"“{_plain(entry.name)}” {wrong}.", line))
    return TweakSet(tweaks, tuple(mistakes))


def with_values(text: str, values: Mapping[str, Value]) -> str:
    """Put new values into the text, and keep every other character.

    Each name must be that of a valid entry.
    """
    for entry in reversed([each for each in _entries(text)[:MAX_TWEAKS] if each.name in values]):
        old, new = _field(text, entry, "value"), values[entry.name]
        is_whole = isinstance(new, float) and new.is_integer()
        written = json.dumps(int(new) if is_whole else new, ensure_ascii=False)
        text = text[: old.start] + written + text[old.end :]
    return text


def as_colour(text: str) -> str | None:
    """Return a colour as "#rrggbb" in small letters, or None if the text is not one."""
    if not _COLOUR.fullmatch(text):
        return None
    return "#" + "".join(digit * (2 if len(text) == 4 else 1) for digit in text[1:].lower())


class _BadEntry(Exception):
    def __init__(self, what: str, field: str = "") -> None:
        super().__init__(what)
        self.field = field


def _entries(text: str) -> list[Member]:
    if not isinstance(parse(text), dict):
        raise UnreadableJson(_SHAPE, 1)
    top = {each.name: each for each in members(text, 0)}
    if (version := top.get("version")) and version.value not in (VERSION, str(VERSION)):
        is_newer = isinstance(version.value, float) and version.value > VERSION
        what = f'This Playpen Studio reads only "version": {VERSION}.'
        raise UnreadableJson(
            what + " A newer one may read it." * is_newer, line_at(text, version.start)
        )
    if not (tweaks := top.get("tweaks")) or not isinstance(tweaks.value, dict):
        raise UnreadableJson(_SHAPE, line_at(text, tweaks.start) if tweaks else 1)
    return list(members(text, tweaks.start))


def _field(text: str, entry: Member, name: str) -> Member:
    """Find the last field of that name, which is the one that a browser takes."""
    return [each for each in members(text, entry.start) if each.name == name][-1]


def _tweak(entry: Member) -> Tweak:
    fields = entry.value
    if not 0 < len(entry.name) <= MAX_NAME or not entry.name.isprintable():
        raise _BadEntry(f"needs a name of 1 to {MAX_NAME} plain characters")
    if not isinstance(fields, dict) or "value" not in fields:
        raise _BadEntry('needs a "value", in small letters, inside { }')
    for field in ("label", "group"):
        if not isinstance(fields.get(field, ""), str):
            raise _BadEntry(f'needs a "{field}" in quotes', field)
    label = _plain(fields.get("label", "")) or _spelled_out(entry.name)
    value, named = fields["value"], (entry.name, label, _plain(fields.get("group", "")))
    if isinstance(value, float):
        return Tweak(*named, value, *_range(fields))
    if isinstance(value, bool):
        return Tweak(*named, value)
    kind: Any = fields.get("type")
    if isinstance(value, str) and kind in get_args(WordType):
        choices = _choices(fields) if kind == "choice" else ()
        if objection := _objection(value, kind, choices):
            raise _BadEntry(objection, "value")
        return Tweak(*named, value, type=kind, choices=choices)
    if isinstance(value, str) and (colour := as_colour(value)):
        return Tweak(*named, colour)
    raise _BadEntry(
        'needs a number, a colour such as "#ff8800", true or false, or words with "type": "text"',
        "value",
    )


def _choices(fields: dict[str, Any]) -> tuple[str, ...]:
    choices = fields.get("choices")
    if not (
        isinstance(choices, list)
        and 0 < len(choices) <= MAX_CHOICES
        and all(isinstance(each, str) and not _objection(each, "text", ()) for each in choices)
    ):
        what = f'needs "choices", a list of 1 to {MAX_CHOICES} texts'
        raise _BadEntry(what, "choices" if "choices" in fields else "")
    return tuple(dict.fromkeys(choices))


def _objection(value: str, kind: WordType, choices: tuple[str, ...]) -> str:
    """Say why a tweak of this type cannot have this value, or return ""."""
    if len(value) > MAX_TEXT or _HALF_CHARACTER.search(value):
        return f"needs a text of at most {MAX_TEXT} whole characters"
    if kind == "choice" and value not in choices:
        return 'needs a "value" that is one of its "choices"'
    if kind == "picture" and _LEAVES_THE_GAME.search(value):
        return 'needs the path of a picture in the game, such as "assets/hero.png", or ""'
    return ""


def _range(fields: dict[str, Any]) -> tuple[float, float, float]:
    if "min" not in fields or "max" not in fields:
        raise _BadEntry('is a number, and needs a "min" and a "max"')
    for field in ("value", "min", "max", "step"):
        number = fields.get(field, 0.0)
        if not isinstance(number, float) or abs(number) > MAX_NUMBER:
            raise _BadEntry(f'needs a "{field}" that is a number, a billion at most', field)
    value, least, most = fields["value"], fields["min"], fields["max"]
    finest = 10.0**-MAX_DECIMALS
    if most - least < finest:
        raise _BadEntry('needs a "max" above its "min"', "max")
    if not least <= value <= most:
        raise _BadEntry(f"is {value:g}, which is not from {least:g} to {most:g}", "value")
    if "step" in fields:
        if not finest <= fields["step"] <= most - least + finest:
            raise _BadEntry(f'needs a "step" from {finest:f} to {most - least:g}', "step")
        return least, most, fields["step"]
    if most - least > 1 and all(each.is_integer() for each in (value, least, most)):
        return least, most, 1.0  # It may be a count.
    return least, most, max(finest, 10.0 ** math.floor(math.log10(most - least) - 1.5))


def _plain(text: str) -> str:
    shown = "".join(
        each for each in " ".join(text.split()) if each.isprintable() or each in _JOINERS
    )
    return shown if len(shown) <= MAX_NAME else f"{shown[: MAX_NAME - 1]}…"


def _spelled_out(name: str) -> str:
    """Make a label from a name, such as "Fox jump speed" from "fox.jumpSpeed"."""
    return " ".join(re.sub(r"[._-]|(?<=[a-z])(?=[A-Z])", " ", name).split()).capitalize() or name
