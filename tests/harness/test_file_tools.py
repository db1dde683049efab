import codecs
import os
import re
from itertools import product

import pytest

from studio.harness import file_tools, search_tools
from studio.harness.file_tools import FileToolContext
from studio.harness.saved_text import decode_saved
from studio.harness.text_file import MAX_BYTES, ToolError
from tests.support.machine import put

FRESH = FileToolContext({}, 10_000)
TEXT = "const café = 1;\nlet speed = 2;\nlet size = 3;\n"
SAVED_AS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (b"", "cp1252"),
]


@pytest.fixture(autouse=True)
def in_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("bom", "encoding"), SAVED_AS)
def test_a_file_reads_the_same_and_is_saved_as_it_was(tmp_path, bom, encoding, line_end):
    def saved(text):
        return bom + text.replace("\n", line_end).encode(encoding)

    file = put(tmp_path / "a.js", saved(TEXT), 0o755)
    assert file_tools.read_file(FRESH, "a.js", 1, 1)["text"] == TEXT.rstrip()
    file_tools.edit_file(FRESH, "a.js", "2;\nlet size", "5;\n// é\nlet size", False)
    assert file.read_bytes() == saved(TEXT.replace("2;\n", "5;\n// é\n"))
    file_tools.write_file(FRESH, "a.js", "ü\nb\n")
    assert file.read_bytes() == saved("ü\nb\n")
    assert file.stat().st_mode & 0o777 == 0o755
    assert os.listdir() == ["a.js"]


def test_an_edit_leaves_mixed_line_ends_and_unknown_bytes_alone(tmp_path):
    file = put(tmp_path / "a.js", b"a\r\nb\nc\r\n\x81\x8d d")
    file_tools.edit_file(FRESH, "a.js", "b", "B", False)
    assert file.read_bytes() == b"a\r\nB\nc\r\n\x81\x8d d"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "text", ["é", "niño", "“Hi” – €5", "épée/Größe/café", "+/v8 é", "<meta charset=latin1>€"]
)
def test_a_short_text_is_not_misread(tmp_path, text, encoding):
    put(tmp_path / "a.js", text.encode(encoding))
    assert file_tools.read_file(FRESH, "a.js", 1, 1)["text"] == text


@pytest.mark.parametrize("mark", sorted({mark for mark, _ in SAVED_AS}))
def test_whatever_is_taken_for_text_gives_back_its_very_bytes(mark):
    bodies = [bytes(each) for size in range(5) for each in product(b"\0a\x81\xd8", repeat=size)]
    decoded = {body: saved for body in bodies if (saved := decode_saved(mark + body))}
    assert 1 < len(decoded) < len(bodies)
    for body, saved in decoded.items():
        assert saved.mark + saved.text.encode(saved.encoding) == mark + body


def test_a_character_that_the_encoding_lacks_is_refused(tmp_path):
    file = put(tmp_path / "a.js", b"caf\xe9")
    with pytest.raises(ToolError, match="cp1252"):
        file_tools.edit_file(FRESH, "a.js", "caf", "🦊", False)
    assert file.read_bytes() == b"caf\xe9"


def test_an_edit_must_match_once_unless_told_otherwise(tmp_path):
    file = put(tmp_path / "a.js", "x = 1;\n\tx = 1;\n")
    with pytest.raises(ToolError, match="2 times"):
        file_tools.edit_file(FRESH, "a.js", "x = 1", "y", False)
    with pytest.raises(ToolError, match=r"white space.*line 1"):
        file_tools.edit_file(FRESH, "a.js", "x = 1;\n    x", "y", False)
    with pytest.raises(ToolError, match="empty"):
        file_tools.edit_file(FRESH, "a.js", "", "y", False)
    file_tools.edit_file(FRESH, "a.js", "x = 1", r"\1$&", True)
    assert file.read_text() == "\\1$&;\n\t\\1$&;\n"


@pytest.mark.parametrize("spelling", ["a.js", "./a.js", "sub/../a.js", "link.js", ".\\a.js"])
def test_a_change_since_the_last_read_is_never_overwritten(tmp_path, spelling):
    file = put(tmp_path / "a.js", "old")
    (tmp_path / "sub").mkdir()
    (tmp_path / "link.js").symlink_to("a.js")
    seen = file_tools.read_file(FRESH, "a.js", 1, 1)["file"]
    context = FileToolContext({seen["path"]: seen["version"]}, 100)
    file.write_text("old, by hand")
    with pytest.raises(ToolError, match="changed since"):
        file_tools.write_file(context, spelling, "new")
    with pytest.raises(ToolError, match="changed since"):
        file_tools.edit_file(context, spelling, "old", "new", False)
    assert file.read_text() == "old, by hand"
    file.write_text("old")
    file_tools.write_file(context, spelling, "new")
    assert file.read_text() == "new"
    assert (tmp_path / "link.js").is_symlink()


def test_following_the_hints_reads_all_of_a_long_file(tmp_path):
    text = "".join(f"line {n}\n" for n in range(300)) + "y" * 950 + "\nend"
    put(tmp_path / "a.js", text)
    got, line, column = "", 1, 1
    while True:
        part = file_tools.read_file(FileToolContext({}, 200), "a.js", line, column)["text"]
        more = re.search(r"\n\[.*line=(\d+)(?:, column=(\d+))?\.\]$", part)
        if not more:
            break
        line, column = int(more[1]), int(more[2] or 1)
        got += part[: more.start()] + ("" if more[2] else "\n")
    assert got + part == text


def test_what_is_not_a_text_file_is_named_and_left_alone(tmp_path):
    picture = put(tmp_path / "a.png", b"\x89PNG\r\n\x1a\n\0\0")
    os.mkfifo("pipe")
    with open("huge", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    cases = {"a.png": "not text", "pipe": "not an ordinary", ".": "folder", "huge": "8 MiB"}
    for path, words in cases.items():
        with pytest.raises(ToolError, match=words):
            file_tools.read_file(FRESH, path, 1, 1)
        with pytest.raises(ToolError, match=words):
            file_tools.write_file(FRESH, path, "x")
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_listing_and_searching_skip_packages_and_say_when_they_are_cut(tmp_path):
    assert search_tools.list_files(FRESH, ".")["text"] == "(The folder is empty.)"
    put(tmp_path / "src/a.js", "one\r\nJump(2)\r\n")
    put(tmp_path / "node_modules/b/b.js", "jump(")
    os.mkfifo("pipe")
    (tmp_path / "loop").symlink_to(".")
    assert search_tools.list_files(FRESH, ".")["text"].splitlines() == [
        *("loop (a link)", "node_modules/", "pipe (0 bytes)", "src/", "src/a.js (14 bytes)")
    ]
    for pattern in ("jump(", "jump(2)", r"j\w+p"):
        assert search_tools.search(FRESH, pattern, ".")["text"] == "src/a.js:2: Jump(2)"
    assert search_tools.search(FRESH, "fly", ".")["text"] == "(Nothing matches.)"
    assert "There is more" in search_tools.list_files(FileToolContext({}, 20), ".")["text"]
