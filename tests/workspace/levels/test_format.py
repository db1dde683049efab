import json

import pytest

from studio.workspace.levels.format import read_levels
from studio.workspace.levels.grid import cleared, resized
from studio.workspace.tweaks.json_spans import UnreadableJson
from tests.support.paths import CHECKOUT

STARTERS = sorted(CHECKOUT.glob("resources/starters/*/levels.json"))
OWN = """{"mine": [1.0, 1e3], "legend": {".": {}, "1": {"one": true, "hp": 2}, "🦊": {}},
 "levels": [{"rows": ["1", ".🦊?"], "wind": 0.50}, {"scene": "boss", "rows": ["."]}, \
{"rows": [""]}]}"""


@pytest.mark.parametrize("file", STARTERS, ids=lambda each: each.parent.name)
def test_painting_a_starter_changes_one_line_and_a_level_comes_and_goes_without_a_trace(file):
    found = read_levels(text := file.read_text())
    first, *rest = found.levels[1].rows
    painted = found.with_rows(1, ('"' + first[1:], *rest))
    assert sum(a != b for a, b in zip(text.split("\n"), painted.split("\n"), strict=True)) == 1
    grown = read_levels(found.with_new_level(0))
    first, *_, new = json.loads(grown.text)["levels"]
    number = len(grown.levels)
    assert new == first | {"name": f"Level {number}", "scene": f"level-{number}"}
    assert grown.without(len(found.levels)) == text
    shorter = read_levels(found.without(0))
    assert [each.scene for each in shorter.levels] == [each.scene for each in found.levels[:-1]]
    assert [each.rows for each in shorter.levels] == [each.rows for each in found.levels[1:]]


def test_what_the_editor_does_not_know_keeps_its_characters():
    found = read_levels(OWN)
    assert (found.empty, found.levels[0].rows) == (".", ("1..", ".🦊?"))
    assert [each.scene for each in found.levels] == ["level-1", "boss", "level-3"]
    text = read_levels(found.with_rows(0, ("..1", ".🦊?"))).with_name(0, 'The "pit"')
    text = read_levels(text).without(1)
    assert text.startswith(OWN.split("\n")[0])
    assert '"wind": 0.50}' in text
    assert json.loads(text)["levels"] == [
        {"name": 'The "pit"', "rows": ["..1", ".🦊?"], "wind": 0.5},
        {"rows": [""]},
    ]


@pytest.mark.parametrize(
    ("old", "new", "what", "line"),
    [
        ('"mine"', '"version": 2, "mine"', 'only "version": 1', 1),
        ('"legend"', '"Legend"', 'no "legend"', 1),
        ('"1": {', '"12": {', "one character", 1),
        ('["."]', "[[0]]", 'Level 2 needs "rows"', 2),
        ('["."]', f'["{"." * 501}"]', "Level 2 is over 500", 2),
        ('[""]}]', '[""]},]', "comma too many", 2),
    ],
    ids=["version", "legend", "tile", "rows", "size", "json"],
)
def test_a_bad_file_is_explained_with_its_line(old, new, what, line):
    with pytest.raises(UnreadableJson, match=what) as raised:
        read_levels(OWN.replace(old, new))
    assert raised.value.mistake.line == line


def test_a_cleared_level_keeps_its_hero_and_its_goal_on_their_ground():
    rows = ("*H.*..", "===.==", "==...G")
    assert cleared(rows, "HG", ".") == (".H....", "===...", ".....G")


def test_a_level_grows_and_shrinks_at_the_chosen_sides():
    rows = ("ab", "cd")
    assert resized(rows, (3, 1), ".", at_left=False, at_top=False) == ("ab.",)
    assert resized(rows, (1, 3), ".", at_left=True, at_top=True) == (".", "b", "d")
