import os

import pytest

from studio.games.checkpoints.diff import MAX_COLUMNS, MAX_LINES, MAX_TEXT_BYTES
from studio.games.library import Game
from studio.runtimes.detect import checkpoints_of
from tests.support.machine import put

PNG = b"\x89PNG\r\n\x1a\n\0"


@pytest.fixture
def own(home):
    (home / "fox").mkdir()
    return Game("abc123", home / "fox", 0)


def difference(game, before, after, mask=str):
    checkpoints = checkpoints_of(game)
    for content in (before, after):
        put(game.folder / "file", content)
        checkpoints.save("", "manual")
    [change] = checkpoints.changes(checkpoints.moments()[0])
    return checkpoints.compare(change, mask)


def test_lines_come_with_their_numbers_and_a_gap_between_places(own):
    before = "".join(f"{n}\n" for n in range(1, 21))
    found = difference(own, before, before.replace("\n2\n", "\ntwo\n") + "end")
    assert found.summary == "2 lines added, 1 line removed."
    assert [line for line in found.lines if line.sign != " "] == [
        *(("-", 2, "2"), ("+", 2, "two"), ("", 0, ""), ("+", 21, "end"))
    ]


@pytest.mark.parametrize(
    ("before", "after", "summary"),
    [
        ("a\nb\n", "\ufeffa\r\nb\r\n", "Only its line endings or its encoding changed."),
        ("a\nb\n", "a\r\nc\r\n".encode("utf-16"), "1 line added, 1 line removed."),
        ("a\n", b"caf\xe9\x1b\n", "1 line added, 1 line removed."),
        ("a", b"\0" * 2000, "Not a text, so there are no lines to compare: 1 byte → 2 kB."),
        ("ab", "x" * (MAX_TEXT_BYTES + 1), "Too large to compare here: 2 bytes → 1 MB."),
        (PNG, PNG + b"1", "A picture: 9 bytes → 10 bytes."),
        ("", "x\n" * 5000, f"5,000 lines added. The first {MAX_LINES:,} are shown."),
    ],
    ids=["crlf", "utf-16", "latin-1", "binary", "large", "picture", "long"],
)
def test_each_kind_of_file_is_summed_up(own, before, after, summary):
    found = difference(own, before, after)
    assert found.summary == summary
    assert len(found.lines) <= MAX_LINES
    assert (found.pictures == (before, after)) == (before == PNG)


def test_a_change_far_along_a_minified_line_is_shown_and_a_secret_is_not(own):
    before = "a;" * 9000 + "speed=1;key=HUSH;" + "b;" * 9000
    found = difference(own, before, before.replace("=1", "=2"), lambda t: t.replace("HUSH", "*"))
    assert ["speed=1;key=*" in found.lines[0].text, "speed=2" in found.lines[1].text] == [True] * 2
    assert len(found.lines[1].text) == MAX_COLUMNS + 2


def test_files_folders_links_and_modes_are_told_apart(own):
    checkpoints = checkpoints_of(own)
    for name in ("gone", "run.sh", "same", "turns/inner"):
        put(own.folder / name)
    checkpoints.save("", "manual")
    (own.folder / "gone").unlink()
    (own.folder / "run.sh").chmod(0o755)
    (own.folder / "turns/inner").unlink()
    (own.folder / "turns").rmdir()
    (own.folder / "turns").symlink_to("same")
    checkpoints.save("", "manual")
    changes = checkpoints.changes(checkpoints.moments()[0])
    assert [f"{each.what} {each.path}" for each in changes] == [
        *("Removed gone", "Changed run.sh", "Added turns", "Removed turns/inner")
    ]
    assert checkpoints.compare(changes[1]).summary == "Only its permissions changed."
    assert checkpoints.compare(changes[2]).lines == (("+", 1, "A link to same"),)


def test_the_timeline_skips_repeats_and_compares_with_what_a_rewind_left(own):
    checkpoints = checkpoints_of(own)
    put(own.folder / "a")
    first = checkpoints.save("first", "turn")
    put(own.folder / "b")
    checkpoints.save("second", "turn")
    checkpoints.save("repeat", "turn")
    assert checkpoints.save_if_changed("nothing new") is None
    undo = checkpoints.rewind(first.id)
    checkpoints.save("repeat of first", "turn")
    put(own.folder / "c")
    checkpoints.save_if_changed("third")
    moments = checkpoints.moments()
    assert [each.checkpoint.label for each in moments] == ["third", undo.label, "second", "first"]
    assert [each.path for each in checkpoints.changes(moments[0])] == ["c"]


def test_the_previews_picture_is_taken_only_if_it_is_newer_than_every_file(own):
    checkpoints = checkpoints_of(own)
    put(own.thumbnail, PNG)
    os.utime(own.thumbnail, (0, 0))
    page = put(own.folder / "index.html")
    content = checkpoints.save("", "manual").content
    assert checkpoints.pictures.of(content) == b""
    os.utime(own.thumbnail, (0, page.stat().st_ctime + 60))
    checkpoints.moments()
    assert checkpoints.pictures.of(content) == PNG
    put(page, "newer")
    assert checkpoints.pictures.of(checkpoints.save("", "manual").content) == PNG
