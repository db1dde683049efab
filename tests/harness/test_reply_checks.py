import time

import pytest

from studio.engines.builtin.engine import _argument_names
from studio.engines.tools.specs import tool_specs
from studio.harness.claims import claims_work
from studio.harness.printed_calls import has_printed_call

TOOLS = {spec.name: _argument_names(spec) for spec in tool_specs()}
ARGUMENTS = '{"path": "a.txt", "content": "x"}'


@pytest.mark.parametrize(
    "text",
    [
        f'{{"name": "write_file", "arguments": {ARGUMENTS}}}',
        '<invoke name="write_file">\n<parameter name="path">a.txt</parameter>',
        f"<|channel|>commentary to=functions.write_file<|message|>{ARGUMENTS}",
        f"[TOOL_CALLS]write_file[ARGS]{ARGUMENTS}",
        f"<｜tool▁call▁begin｜>write_file<｜tool▁sep｜>{ARGUMENTS}",
        "write_file\n<arg_key>path</arg_key><arg_value>a.txt</arg_value>",
        'call:write_file{path:<|"|>a.txt<|"|>}',
        'Sure. [write_file(path="a.txt", content="x")]',
        "<write_file>\n<path>a.txt</path>\n</write_file>",
        "Action: read_file\npath: game.js",
        '<search pattern="jump"/>',
        "tool: search\npattern: jump",
        "<list_files/>",
        "list_files()",
        "@@list_files@@ {}",
        "~~ edit_file ~~ path=a.js old=1 new=2",  # A dialect that nobody has.
        f"Here it is:\n{ARGUMENTS}",
        '{\n  "command": "npm test"\n}',
    ],
)
def test_a_printed_call_is_noticed(text):
    assert has_printed_call(text, TOOLS)


@pytest.mark.parametrize(
    "text",
    [
        "See search() in a.js.",
        "I used write_file to save it, and the path is now clear.",
        "Search the caves, and ask the owl.\nquestion: which way?",
        'The level is {"name": "cave", "path": [1, 2]}.',
        "Controls:\n- moves: arrows\n- command: Space",
        "I ran a playtest: it works.",
    ],
)
def test_a_reply_that_only_uses_such_words_is_not_a_call(text):
    assert not has_printed_call(text, TOOLS)


@pytest.mark.parametrize(
    ("text", "is_claim"),
    [
        ("I have built your fox game. Enjoy!", True),
        ("Sure, I’ve added a double jump.", True),
        ("Your fox game is ready!", True),
        ("The speed has been increased.", True),
        ("Great idea! Let me create the files now.", True),
        ("¡He creado tu juego!", True),
        ("Ich habe dein Spiel erstellt.", True),
        ("游戏已经完成。", True),
        ("Press Space to jump.", False),
        ("I changed nothing just now.", False),
        ("I made no change. Nothing has been changed.", False),
        ("I'll add a boss if you like.", False),
        ("Tell me when your game is ready.", False),
        ("Shall I make it a fox or an owl?", False),
    ],
)
def test_a_claim_of_work_is_told_from_an_answer_a_denial_and_an_offer(text, is_claim):
    assert claims_work(text) is is_claim


@pytest.mark.parametrize("piece", ["\n", " ", "{", ">", "write_file ", "I have not ", "ich habe "])
def test_a_reply_that_is_one_thing_over_and_over_does_not_stall_the_harness(piece):
    text, began = "search write_file " + piece * (100_000 // len(piece)), time.process_time()
    assert not has_printed_call(text, TOOLS)
    assert not claims_work(text)
    assert time.process_time() - began < 10  # Far from quadratic, which takes minutes.
