import json
import os
import stat

import pytest

from studio.base.errors import StudioError
from studio.files.folder import Folder
from studio.games.access.restrictions import Restrictions
from studio.workspace.tweaks.file import find_tweaks, save_values
from studio.workspace.tweaks.format import Tweak
from tests.support.machine import put
from tests.support.samples.served_games import put_package

TEXT = """{
  "note": "mine, é: {\\"value\\": 1}", "version": 1,
  "tweaks": {
    "hero.jumpSpeed": {"min": 1,   "value": 5.0, "max": 9, "own": {"value": 2}},
    "fur": {"value": "#F80", "label": " <b>Fur</b>\\n", "group": "Hero"},
    "safe": {"value": false}
  }
}
"""
SPEED = "hero.jumpSpeed"


@pytest.fixture
def game(tmp_path):
    put(tmp_path / "game/index.html", "<p>Game")
    return put(tmp_path / "game/tweaks.json", TEXT).parent


def told(game):
    found = find_tweaks(game, Restrictions())
    return [found.describe(each) for each in found.mistakes]


def save(game, restrictions=None, **changes):
    return save_values(
        game, restrictions or Restrictions(), "tweaks.json", changes or {SPEED: (5.0, 7.0)}
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_save_changes_only_the_values_however_the_file_was_written(game, encoding, ending):
    file, text = game / "tweaks.json", TEXT.replace("\n", ending)
    file.write_bytes(text.encode(encoding))
    file.chmod(0o640)
    assert list(find_tweaks(game, Restrictions()).tweaks.values()) == [
        Tweak(SPEED, "Hero jump speed", "", 5, 1, 9, 1),
        Tweak("fur", "<b>Fur</b>", "Hero", "#ff8800"),
        Tweak("safe", "Safe", "", False),
    ]
    save(game, **{SPEED: (5.0, 7.0)}, fur=("#ff8800", "#000011"), safe=(False, True))
    text = text.replace("5.0", "7").replace("#F80", "#000011").replace("false", "true")
    assert file.read_bytes() == text.encode(encoding.replace("16", "8"))
    assert stat.S_IMODE(file.stat().st_mode) == 0o640
    assert sorted(os.listdir(game)) == ["index.html", "tweaks.json"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("5.0", '"fast"', "needs a number, a colour"),
        ("5.0", "null", "needs a number, a colour"),
        ("5.0", "12", "is 12, which is not from 1 to 9"),
        ("5.0", "1e999", "a billion at most"),
        ("5.0", "9" * 5000, "a billion at most"),
        ('"value": 5.0', '"Value": 5', 'needs a "value"'),
        ('"min": 1,', "", 'needs a "min" and a "max"'),
        ('"min": 1', '"min": true', 'needs a "min" that is a number'),
        ('"min": 1', '"min": 9', 'a "max" above its "min"'),
        ('"min": 1', '"min": 1, "step": 0', 'needs a "step"'),
        ('"min": 1', '"min": 1, "label": []', 'needs a "label" in quotes'),
        (SPEED, "\\ud800", "needs a name"),
        (f'"{SPEED}"', f'"{SPEED}": {{"value": true}}, "{SPEED}"', "is there twice"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_entry_is_named_with_its_line_and_hides_no_other(game, old, new, words):
    put(game / "tweaks.json", TEXT.replace(old, new))
    [mistake] = told(game)
    assert mistake.startswith("tweaks.json, line 4: “")
    assert words in mistake
    assert list(find_tweaks(game, Restrictions()).tweaks) == ["fur", "safe"]
    assert save(game, safe=(False, True)) == {"safe": True}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("false}", "false},", "line 6: There is a comma too many"),
        ('"Hero"},', '"Hero"}', "line 5: A comma is missing"),
        ('"safe"', "“safe”", "line 6: Quotes have to be straight"),
        ('"safe"', '// no\n"safe"', "line 6: A game cannot read comments"),
        ('"safe"', '\xa0"safe"', "line 6: There is an invisible character (U+00A0)"),
        ("false", "False", "line 6: A game cannot read “False}”"),
        ("5.0", "NaN", "line 4: NaN is not a number"),
        ("  }\n}", "  }", "line 7: It ends too soon"),
        ('"version": 1', '"version": 2', "A newer one may read it"),
        ('"tweaks"', '"Tweaks"', "It should look like"),
        (TEXT, "[]", "It should look like"),
        (TEXT, "", "It is empty"),
        (TEXT, "[" * 60_000, "too many brackets"),
        ("mine", "x" * 70_000, "larger than 64 KB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_file_that_no_game_could_read_is_explained_and_left_alone(game, old, new, words):
    file = put(game / "tweaks.json", text := TEXT.replace(old, new))
    [mistake] = told(game)
    assert words in mistake
    with pytest.raises(StudioError, match="could not be saved"):
        save(game)
    assert file.read_text() == text


def test_tweaks_past_the_limit_are_named_and_a_missing_step_suits_the_range(game):
    tweaks = {f"t{n}": {"value": 0.5, "min": 0, "max": 1} for n in range(101)}
    put(game / "tweaks.json", json.dumps({"tweaks": tweaks}))
    found = find_tweaks(game, Restrictions())
    assert (len(found.tweaks), found.tweaks["t0"].step, found.tweaks["t0"].decimals) == (
        100,
        0.01,
        2,
    )
    assert told(game) == ["tweaks.json, line 1: Only the first 100 tweaks are shown."]


def test_the_file_is_looked_for_where_that_kind_of_game_serves_it(tmp_path):
    page = put(tmp_path / "page/www/index.html").parents[1]
    assert find_tweaks(page, Restrictions()) == ("www/tweaks.json", None)
    vite = put(tmp_path / "vite/index.html").parent
    put_package(vite, scripts={"dev": "vite"}, devDependencies={"vite": "8"})
    assert find_tweaks(vite, Restrictions()) == ("public/tweaks.json", None)
    for path in ("src/tweaks.json", "public/tweaks.json"):
        put(vite / path, TEXT)
        assert find_tweaks(vite, Restrictions()).path == path


def test_a_link_or_a_pipe_is_neither_read_nor_written(game, tmp_path):
    outside = (game / "tweaks.json").rename(tmp_path / "tweaks.json")
    for make, words in ((lambda at: at.symlink_to(outside), "is a link"), (os.mkfifo, "ordinary")):
        make(game / "tweaks.json")
        assert words in told(game)[0]
        with pytest.raises(StudioError, match=words):
            save(game)
        (game / "tweaks.json").unlink()
    put_package(game, scripts={"dev": "vite"}, devDependencies={"vite": "8"})
    (game / "public").symlink_to(tmp_path)
    assert told(game) == ["public/tweaks.json: Its folder is a link."]
    with pytest.raises(StudioError):
        save_values(game, Restrictions(), "public/tweaks.json", {SPEED: (5.0, 7.0)})
    os.link(outside, game / "tweaks.json")
    assert save(game) == {SPEED: 7}
    assert outside.read_text() == TEXT


def test_rules_and_a_read_only_mark_hold(game):
    file = game / "tweaks.json"
    with pytest.raises(StudioError, match="hides"):
        find_tweaks(game, Restrictions(deny_read=(str(file),)))
    with pytest.raises(StudioError, match="forbids"):
        save(game, Restrictions(deny_write=(str(game),)))
    file.chmod(0o444)
    with pytest.raises(StudioError, match="read-only"):
        save(game)
    assert file.read_text() == TEXT
    file.chmod(0o644)
    assert save(game, Restrictions(deny_write=(str(game / "art"),))) == {SPEED: 7}


def test_what_an_editor_saves_in_the_middle_of_a_save_is_kept(game, monkeypatch):
    edited = TEXT.replace("mine", "edited").replace("#F80", "#123")
    make_file, edits = Folder.make_file, [edited]

    def while_editing(*given):
        make_file(*given)
        if edits:
            put(game / "tweaks.json", edits.pop())

    monkeypatch.setattr(Folder, "make_file", while_editing)
    assert save(game, fur=("#ff8800", "#000011"), safe=(False, True)) == {"safe": True}
    assert (game / "tweaks.json").read_text() == edited.replace("false", "true")


def test_words_choices_and_pictures_are_read_and_only_fit_values_are_saved(tmp_path):
    entries = {
        "title": {"type": "text", "value": "#F00"},
        "sky": {"type": "choice", "value": "day", "choices": ["day", "night"]},
        "hero": {"type": "picture", "value": ""},
        "older": {"type": "text", "value": True},
        "unlisted": {"type": "choice", "value": "dusk", "choices": ["day"]},
        "no list": {"type": "choice", "value": "day"},
        "outside": {"type": "picture", "value": "../hero.png"},
        "long": {"type": "text", "value": "a" * 501},
        "half": {"type": "text", "value": "\ud83d"},
    }
    file = put(tmp_path / "tweaks.json", json.dumps({"version": 1, "tweaks": entries}))
    found = find_tweaks(tmp_path, Restrictions())
    assert [(each.type, each.value) for each in found.tweaks.values()] == [
        ("text", "#F00"),
        ("choice", "day"),
        ("picture", ""),
        (None, True),
    ]
    assert len(found.mistakes) == 5

    def save(**changes):
        return save_values(tmp_path, Restrictions(), "tweaks.json", changes)

    assert save(sky=("day", "noon"), hero=("", "https://example.com/a.png")) == {}
    assert len(save(title=("#F00", 'Café "🐌"'), sky=("day", "night"), hero=("", "a/b.png"))) == 3
    assert '"Café \\"🐌\\""' in file.read_text("utf-8")
