"""Reads a levels.json, and changes it. A change keeps every character that it need not touch."""

import json
import re
from typing import Any, NamedTuple

from studio.workspace.levels.grid import Rows
from studio.workspace.tweaks.json_spans import (
    Member,
    UnreadableJson,
    elements,
    line_at,
    members,
    parse,
)

VERSION = 1
MAX_WIDTH, MAX_HEIGHT, MAX_LEVELS, MAX_TILES = 500, 200, 500, 100
MAX_NAME = 60

_SHAPE = 'It should look like {"version": 1, "legend": {…}, "levels": […]}.'
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_STEP = "  "


class Tile(NamedTuple):
    symbol: str
    name: str
    colour: str
    """As the file gives it, and empty if it gives none."""
    is_single: bool


class Level(NamedTuple):
    name: str
    rows: Rows
    """Filled out to one length with the empty tile."""
    scene: str
    check: str
    start: int
    end: int
    """Its span in the text."""


class LevelSet(NamedTuple):
    """A file's text with its meaning. Each change returns the new text."""

    text: str
    legend: dict[str, Tile]
    levels: tuple[Level, ...]

    @property
    def empty(self) -> str:
        return next(iter(self.legend))

    def lacking(self, index: int) -> list[Tile]:
        """List the tiles that a level should have one of, and has none of."""
        cells = "".join(self.levels[index].rows)
        return [
            tile for tile in self.legend.values() if tile.is_single and tile.symbol not in cells
        ]

    def with_rows(self, index: int, rows: Rows) -> str:
        text, level = self.text, self.levels[index]
        if rows == level.rows:
            return text
        old = _fields(text, level.start)["rows"]
        return text[: old.start] + _rows_text(rows, _indent_at(text, old.start)) + text[old.end :]

    def with_name(self, index: int, name: str) -> str:
        return _with_field(self.text, self.levels[index].start, "name", name)

    def with_new_level(self, like: int) -> str:
        """Add a level at the end. It copies another, as only the game knows what a level needs."""
        text, model, last = self.text, self.levels[like], self.levels[-1]
        number, indent = len(self.levels) + 1, _indent_at(text, last.start)
        scenes = {each.scene for each in self.levels}
        scene = next(s for n in range(number, 2 * number) if (s := f"level-{n}") not in scenes)
        new = _with_field(text[model.start : model.end], 0, "scene", scene)
        new = _with_field(new, 0, "name", f"Level {number}")
        return f"{text[: last.end]},\n{indent}{new}{text[last.end :]}"

    def without(self, index: int) -> str:
        """Remove one of several levels. Scenes that are named by their level's number move up."""
        text, levels = self.text, self.levels
        for number in range(len(levels), index + 1, -1):
            start = levels[number - 1].start
            if (scene := _fields(text, start).get("scene")) and scene.value == f"level-{number}":
                text = _with_field(text, start, "scene", f"level-{number - 1}")
        if index:
            return text[: levels[index - 1].end] + text[levels[index].end :]
        return text[: levels[0].start] + text[levels[1].start :]


def read_levels(text: str) -> LevelSet:
    """Read what the kit would read. Raises UnreadableJson."""
    if not isinstance(parse(text), dict):
        raise UnreadableJson(_SHAPE, 1)
    top = _fields(text, 0)
    if (version := top.get("version")) and (version.value != VERSION or version.value is True):
        what = f'This Playpen Studio reads only "version": {VERSION}.'
        raise UnreadableJson(what, line_at(text, version.start))
    for name, kind, most in (("legend", dict, MAX_TILES), ("levels", list, MAX_LEVELS)):
        if not (field := top.get(name)):
            raise UnreadableJson(f'It has no "{name}". {_SHAPE}', 1)
        value: Any = field.value
        if type(value) is not kind or not 0 < len(value) <= most:
            what = f'"{name}" needs 1 to {most} entries. {_SHAPE}'
            raise UnreadableJson(what, line_at(text, field.start))
    legend = {each.name: _tile(text, each) for each in members(text, top["legend"].start)}
    entries = enumerate(elements(text, top["levels"].start), 1)
    return LevelSet(text, legend, tuple(_level(text, *e, next(iter(legend))) for e in entries))


def _tile(text: str, entry: Member) -> Tile:
    if len(entry.name) != 1 or _HALF_CHARACTER.match(entry.name) or type(entry.value) is not dict:
        what = 'Each tile of the legend is one character, as in "#": {"name": "Rock"}.'
        raise UnreadableJson(what, line_at(text, entry.start))
    name, colour = _words(entry.value, "name"), _words(entry.value, "color")
    return Tile(entry.name, name or f"“{entry.name}”", colour, bool(entry.value.get("one")))


def _level(text: str, number: int, entry: Member, empty: str) -> Level:
    rows = entry.value.get("rows") if isinstance(entry.value, dict) else None
    if not (
        isinstance(rows, list)
        and rows
        and all(isinstance(each, str) and not _HALF_CHARACTER.search(each) for each in rows)
    ):
        what = f'Level {number} needs "rows", a list of texts.'
        raise UnreadableJson(what, line_at(text, entry.start))
    if (width := max(1, *map(len, rows))) > MAX_WIDTH or len(rows) > MAX_HEIGHT:
        what = f"Level {number} is over {MAX_WIDTH} tiles wide or {MAX_HEIGHT} high."
        raise UnreadableJson(what, line_at(text, entry.start))
    return Level(
        _words(entry.value, "name") or f"Level {number}",
        tuple(each.ljust(width, empty) for each in rows),
        _words(entry.value, "scene") or f"level-{number}",
        _words(entry.value, "check"),
        entry.start,
        entry.end,
    )


def _words(fields: dict[str, Any], name: str) -> str:
    return _HALF_CHARACTER.sub("?", value) if isinstance(value := fields.get(name), str) else ""


def _fields(text: str, start: int) -> dict[str, Member]:
    """Map an object's fields by name. Of two with one name a browser takes the last."""
    return {each.name: each for each in members(text, start)}


def _with_field(text: str, start: int, name: str, value: str) -> str:
    if old := _fields(text, start).get(name):
        return text[: old.start] + _quoted(value) + text[old.end :]
    first = text.index('"', start)
    gap = text[start + 1 : first] or " "
    return f'{text[:first]}"{name}": {_quoted(value)},{gap}{text[first:]}'


def _rows_text(rows: Rows, indent: str) -> str:
    """Write one row a line, so that the file shows the map and a diff shows the rows."""
    step = "\t" if "\t" in indent else _STEP
    return "[" + ",".join(f"\n{indent}{step}{_quoted(each)}" for each in rows) + f"\n{indent}]"


def _indent_at(text: str, index: int) -> str:
    line = text[text.rfind("\n", 0, index) + 1 : index]
    return line.removesuffix(line.lstrip(" \t"))


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)
