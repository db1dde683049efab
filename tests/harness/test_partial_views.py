"""A file is not replaced from a partial view of it, and an honest rewrite is never refused."""

import re

import pytest

from studio.harness import file_tools
from studio.harness.file_tools import FileToolContext
from studio.harness.placeholders import placeholder_advice
from studio.harness.text_file import ToolError
from tests.support.machine import put
from tests.support.paths import CHECKOUT

HEAD, TAIL = "const speed = 2;\nfunction start() {\n", "}\nstart();\n"
BODY = "".join(f"  levels.push({{ id: {n} }});\n" for n in range(40))
GAME = HEAD + BODY + TAIL


class Agent:
    """Calls the tools on a.js, and remembers what it saw as the studio does."""

    def __init__(self, room=400):
        self.context = FileToolContext({}, room, unread={})

    def __call__(self, tool, *arguments):
        result = getattr(file_tools, tool)(self.context, "a.js", *arguments)
        self.context.seen["a.js"] = result["file"]["version"]
        self.context.unread["a.js"] = result["file"].get("unread")
        return result["text"]


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return put(tmp_path / "a.js", GAME)


@pytest.mark.parametrize(
    "note",
    [
        "// ... the rest of the file is unchanged ...",
        "// ... existing code ...",
        "// rest of the code remains the same",
        "// Rest of the game",
        "/* (previous level definitions here) */",
        "/* unchanged */",
        "// Keep all existing code",
        "// (other functions stay the same)",
        "// everything else as before",
        "// levels omitted for brevity",
        "# ... more levels",
        "<!-- ... rest of the markup ... -->",
        "-- remaining levels unchanged",
        "[... rest of file ...]",
        "// … resto del código …",
        "// ...其余代码保持不变",
        "// Keep the rest of the file as it is",
        "// The rest of the code stays the same as in the original file",
        "// Levels 2-300 unchanged",
        "<rest of file unchanged>",
        "The rest is unchanged.",
        "// TODO: put the levels back",
        "# (el resto sin cambios)",
        "// 以下同じ",
        "{{ existing_levels }}",
        "${restOfLevels}",
        "__REMAINING_LEVELS__",
        "REST_OF_FILE",
        "levels.push({ id: 900 }); // and the other levels",
        "// ...",
        "...",
        "const levels = [ ... ];",
        "function make() { /* same as before */ }",
        "[The file has 44 lines. For more, call read_file with line=3.]",
    ],
)
def test_a_placeholder_is_refused_in_a_write_and_in_an_edit(file, note):
    agent = Agent(10_000)
    agent("read_file", 1, 1)
    for short in (HEAD.replace("2", "3") + note, f"{HEAD}  {note}\n{TAIL}", f"{note}\n{TAIL}"):
        with pytest.raises(ToolError, match=r"stands in for 4\d lines.*Edit only"):
            agent("write_file", short)
    with pytest.raises(ToolError, match="stands in for 40 lines"):
        agent("edit_file", BODY, note, False)
    assert file.read_text() == GAME
    agent("write_file", f"{HEAD}{note}\n{BODY}{TAIL}")  # Nothing is lost, so it is only a comment.


def test_a_placeholder_is_found_among_much_new_code():
    more = "".join(f"enemies.push({n});\n" for n in range(200))
    assert placeholder_advice(GAME, f"{HEAD}{more}// ... existing code ...\n{TAIL}")


@pytest.mark.parametrize(
    "line",
    [
        "",
        "// The rest of the frame is drawn by the sky.\ngo();",
        "// Keep the existing score when the level restarts\ngo();",
        "// If the size is unchanged, skip the redraw\ngo();",
        "// Remove the remaining enemies",
        "// The levels now come from levels.json.",
        "// levels.push({ id: 1 });",
        "// Other players\ngo();",
        "// The levels are made once, so that they stay out of the\n// rest of the code.\ngo();",
        "// Wait for it...\ngo();",
        "const { id, ...rest } = level;",
        "...rest,",
        "${levels}",
        'import "./more.js"; // more levels',
        "load(levels); // from the server",
        "...otherLevels",
        'say("The rest of the game is unchanged...");',
        "<p>Loading more...</p>",
        "#rest { color: red }",
    ],
)
def test_an_honest_shortening_is_written(file, line):
    Agent()("write_file", f"{HEAD}{line}\n{TAIL}", GAME)
    assert file.read_text() == f"{HEAD}{line}\n{TAIL}"


def test_a_note_that_was_there_or_is_far_from_the_deletion_is_only_a_comment():
    note = "// ... more levels here ...\n"
    assert placeholder_advice(HEAD + note + BODY + TAIL, HEAD + note + TAIL) is None
    assert placeholder_advice(GAME, HEAD + TAIL + note) is None


def test_a_heading_or_a_shorter_comment_is_no_placeholder():
    assert placeholder_advice(GAME, HEAD + "// Levels\n\n" + "load();\n" * 4 + TAIL) is None
    comments = BODY.replace("  levels", "// levels")
    assert placeholder_advice(HEAD + comments + TAIL, f"{HEAD}// Forty levels\n{TAIL}") is None


def test_no_real_file_is_taken_for_a_placeholder_of_a_longer_one():
    files = [p for p in (CHECKOUT / "resources").rglob("*") if p.suffix in (".js", ".html", ".css")]
    assert len(files) > 10
    assert [p for p in files if placeholder_advice(BODY * 99, p.read_text("utf-8"))] == []


@pytest.mark.parametrize("text", [GAME, GAME.replace("\n", "\r\n"), GAME.replace("\n", " ")])
def test_following_the_advice_after_a_partial_read_ends_in_a_write(file, text):
    file.write_bytes(text.encode())
    agent, refusals = Agent(), 0
    agent("read_file", 1, 1)
    while file.read_bytes() == text.encode() and refusals < 9:
        try:
            agent("write_file", "new")
        except ToolError as error:
            where = re.search(r"only a part.*line=(\d+)(?:, column=(\d+))?", str(error))
            agent("read_file", int(where[1]), int(where[2] or 1))
            refusals += 1
    assert (file.read_text(), refusals in (2, 3)) == ("new", True)


def test_reading_the_end_or_editing_does_not_make_a_file_known(file):
    agent = Agent()
    agent("read_file", 35, 1)
    agent("edit_file", "speed = 2", "speed = 222222", False)
    agent("edit_file", "start();", "go();", False)
    with pytest.raises(ToolError, match=r"up to line 34.*line=1,"):
        agent("write_file", "new")
    agent("write_file", file.read_text() + "more();\n")  # It loses nothing.


def test_a_known_file_can_be_rewritten_after_a_look_at_a_part_but_not_cut_to_that_part(file):
    agent = Agent()
    agent("write_file", GAME + "again();\n")
    first_part = agent("read_file", 1, 1).rpartition("\n")[0]
    with pytest.raises(ToolError, match="only a part"):
        agent("write_file", first_part.replace("speed = 2", "speed = 3"))
    agent("write_file", HEAD + TAIL)
    assert file.read_text() == HEAD + TAIL


def test_a_write_that_repeats_nearly_all_of_an_unread_file_is_no_partial_view(file):
    agent = Agent()
    agent("edit_file", "id: 20", "id: 2000", False)
    with pytest.raises(ToolError, match="only a part"):
        agent("write_file", HEAD + BODY[: len(BODY) // 2] + TAIL)
    agent("write_file", GAME)
    assert file.read_text() == GAME


LONG = GAME.replace(BODY, BODY + BODY.replace("levels", "enemies"))
MINIFIED = LONG.replace("\n", "")
TILES = '{"tiles": [\n' + "0,\n1,\n" * 500 + "]}"


@pytest.mark.parametrize(
    ("text", "printed", "content"),
    [
        (LONG, LONG[:500], LONG[:500] + "more();\n" * 50),
        (LONG, LONG[:500] + "\n[… 900 characters left out …]\n" + LONG[-500:], "new"),
        (LONG, "a.js:1: const speed = 2;", "const speed = 3;"),
        (LONG, "", LONG[:500]),
        (GAME, GAME[:200], GAME[:200]),
        (MINIFIED, "a.js:1: " + MINIFIED[400:700], "new"),
        (TILES, TILES[:200], TILES[:200] + "]}"),
    ],
    ids=["head", "cut", "search", "copied", "short", "minified", "repetitive"],
)
def test_a_file_that_no_file_tool_read_is_not_cut_to_what_was_printed(file, text, printed, content):
    file.write_text(text)
    with pytest.raises(ToolError, match=r"only a part.*edit_file.*delete the file"):
        Agent()("write_file", content, printed)
    assert file.read_text() == text
    Agent(10_000)("write_file", content, f"{printed}\n{text}")
    assert file.read_text() == content


@pytest.mark.parametrize(
    ("text", "printed", "known"),
    [(LONG, "a.js\nb.js\n}", ""), (LONG, LONG[:500], LONG), (GAME, GAME[:200], "")],
    ids=["never seen", "known", "short"],
)
def test_a_deliberate_rewrite_needs_no_reading(file, text, printed, known):
    file.write_text(text)
    Agent()("write_file", "new", printed, known)
    assert file.read_text() == "new"


def test_a_file_that_was_edited_and_then_printed_whole_can_be_rewritten(file):
    agent = Agent()
    agent("edit_file", "id: 20", "id: 2000", False)
    agent("write_file", "new", file.read_text())
    assert file.read_text() == "new"
