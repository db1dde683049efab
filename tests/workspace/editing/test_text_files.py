import os

import pytest

from studio.base.errors import StudioError
from studio.chat.console.source_locations import place_in
from studio.games.access.restrictions import Restrictions
from studio.workspace.editing.disk import (
    best_matches,
    file_meant,
    list_files,
    read_text_file,
    write_file,
)
from studio.workspace.editing.syntax import LANGUAGES, syntax_of
from studio.workspace.editing.text_file import MAX_BYTES, decode_file
from tests.support.machine import put

MIXED = "café\r\nold\nthree\rfour\r\n\xa0five"


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("", "cp1252")]
    + [("\ufeff", each) for each in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")],
)
def test_an_edit_keeps_the_encoding_the_mark_and_each_line_end(mark, encoding):
    file = decode_file((mark + MIXED).encode(encoding))
    assert file.text == "café\nold\nthree\nfour\n\xa0five"
    edited = "top\n" + file.text.replace("old", "née") + "!"
    assert file.encode(edited) == f"{mark}top\r\n{MIXED.replace('old', 'née')}!".encode(encoding)


def test_two_line_ends_that_come_to_meet_stay_two():
    file = decode_file(b"a\rb\nc\n")
    assert decode_file(file.encode("a\n\nc\n")).text == "a\n\nc\n"


def test_a_character_that_the_encoding_lacks_is_named_with_its_line():
    with pytest.raises(StudioError, match="Line 2 has '🦊', which a file in CP1252"):
        decode_file(b"caf\xe9").encode("café\n🦊")


@pytest.mark.parametrize(
    ("data", "why"),
    [(b"\x89PNG\0", "not hold text"), (b"\n" * (MAX_BYTES + 1), "2 MB"), (b"x" * 10_001, "a line")],
    ids=["binary", "large", "minified"],
)
def test_what_is_not_for_an_editor_is_refused(data, why):
    with pytest.raises(StudioError, match=why):
        decode_file(data)


def test_no_link_rule_or_hidden_name_is_got_past(tmp_path):
    game, outside = tmp_path / "game", put(tmp_path / "outside/secret.txt", "canary")
    for name in ("src/a.js", ".env", "node_modules/x/i.js", "private/notes.md"):
        put(game / name, "text")
    (game / "file").symlink_to(outside)
    (game / "folder").symlink_to(outside.parent)
    os.mkfifo(game / "pipe")
    rules = Restrictions(deny_read=(str(game / "private"),))
    assert list_files(game, rules) == ["file", "folder", "pipe", "src/a.js"]
    assert read_text_file(game, rules, "src/a.js").text == "text"
    for path in ("file", "folder/secret.txt", "pipe", "private/notes.md"):
        with pytest.raises(StudioError):
            read_text_file(game, rules, path)
    for path in ("file", "folder/secret.txt"):
        with pytest.raises(StudioError):
            write_file(game, path, b"changed", b"canary")
    assert outside.read_text() == "canary"


def test_only_the_version_that_was_seen_is_replaced(tmp_path):
    file = put(tmp_path / "a.js", "theirs")
    assert not write_file(tmp_path, "a.js", b"mine", b"older")
    assert not write_file(tmp_path, "a.js", b"mine", None)
    assert file.read_text() == "theirs"
    assert write_file(tmp_path, "a.js", b"mine", b"theirs")
    assert write_file(tmp_path, "was/removed/b.js", b"mine", None)
    assert file.read_text() == (tmp_path / "was/removed/b.js").read_text() == "mine"


def test_a_file_is_found_by_some_of_its_letters_or_as_an_error_names_it():
    paths = ["kit/game.js", "game.js", "web/src/enemy game.ts", "glue/name.css"]
    assert best_matches(paths, "Game") == [paths[1], paths[0], paths[2], paths[3]]
    assert best_matches(paths, "kgj") == ["kit/game.js"]
    assert [file_meant(paths, each) for each in ("game.js", "/src/enemy game.ts", "../me.js")] == [
        "game.js",
        "web/src/enemy game.ts",
        None,
    ]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("x is not defined (my game.js:12)", ("my game.js", 12)),
        ("see a.js:1 (checks/win.js, line 3)", ("checks/win.js", 3)),
        ("at run (http://127.0.0.1:5173/src/a%20b.ts?t=17:8:2) in", ("src/a b.ts", 8)),
        ("src/main.ts:4:7 - error TS2304", ("src/main.ts", 4)),
        ("tweaks.json, line 9: A comma is missing.", ("tweaks.json", 9)),
        ("Local: http://localhost:5173/ at 12:30, 127.0.0.1:80", None),
        ("Blocked: https://example.com:8443/a", None),
    ],
)
def test_the_place_of_an_error_is_found_in_its_text(text, place):
    found = place_in(text)
    assert (found and found[:2]) == place


def test_each_language_loads_and_gdscript_is_coloured():
    assert all(syntax_of(f"a.{suffixes.split()[0]}") for suffixes in LANGUAGES.values())
    first, second = syntax_of("hero.gd").lines('var a = "🦊" # hi\nextends Node')
    assert (first.spans[0], first.spans[-1]) == ((0, 3, "keyword"), (13, 4, "comment"))
    assert second.spans[0] == (0, 7, "keyword")
