import json

import pytest

from studio.base.records import events
from studio.base.records.conversation import ToolRequest, ToolSpec
from studio.engines.builtin.mend_calls import mend_call
from studio.engines.tools.specs import tool_specs
from tests.support.servers.model_server import Call

THEIRS = ToolSpec("mcp__atlas__find", "", {"properties": {"path": {"type": "string"}}})
TOOLS = [*tool_specs(), THEIRS]
WRITE = {"path": "a.js", "content": "x\n"}
EDIT = {"path": "a.js", "old": "12", "new": "16"}


def mended(name, given):
    text = given if isinstance(given, str) else json.dumps(given)
    return mend_call(ToolRequest("id", name, text), TOOLS)


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("write_file", {"file_path": "a.js", "Contents": "x\n"}, WRITE),
        ("write_file", {"path": "a.js", "content": ["x"]}, WRITE),
        ("write_file", {"name": "write_file", "arguments": WRITE}, WRITE),
        ("write_file", json.dumps(json.dumps(WRITE)), WRITE),
        ("write_file", f"```json\n{json.dumps(WRITE)}\n```", WRITE),
        ("write_file", "{'path': 'a.js', 'content': 'x\\n',}", WRITE),
        ("write_file", '{"path": "a.js", "content": "x\n"}', WRITE),
        ("edit_file", {"path": "a.js", "oldString": 12, "new_str": 16}, EDIT),
        ("edit_file", EDIT | {"replace_all": True}, EDIT | {"every": True}),
        ("install_packages", {"packages": "three"}, {"packages": ["three"]}),
        ("install_packages", {"packages": '["a", "b"]'}, {"packages": ["a", "b"]}),
    ],
)
def test_a_slip_with_one_meaning_is_put_right(name, given, meant):
    assert json.loads(mended(name, given).arguments) == meant


@pytest.mark.parametrize("name", ["functions.write_file", "WriteFile", "write_file<|channel|>x"])
def test_a_tools_name_is_put_right(name):
    assert mended(name, WRITE).name == "write_file"


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("write_file", '{ "path":"a.js",  "content":"\\u00e9" }'),
        ("write_file", '{"path": "a.js", "content": "cut o'),
        ("write_file", '{"path": "a.js", "content": {"speed": 3}}'),
        ("write_file", '{"file": "a.js", "filename": "b.js", "content": ""}'),
        ("write_file", '{"path": "a.js", "content": "a\\/b",}'),
        ("write_file", '{"file": "a.js", "content": "\\ud83d"}'),
        ("write_file", "[" * 5000),
        ("edit_file", '{"path": "a.js", "old": 1.50, "new": "2"}'),
        ("run_command", '{"command": ["rm a", "b"]}'),
        ("install_packages", '{"packages": "three, vite"}'),
        ("mcp__atlas__find", '{"file": "a.js"}'),
        ("no_such_tool", "{'a': 1}"),
    ],
    ids=lambda each: each[:50],
)
def test_a_sound_call_or_a_doubtful_one_keeps_its_exact_text(name, given):
    assert mended(name, given) == ToolRequest("id", name, given)


async def test_json_given_as_an_object_is_written_and_the_chat_shows_what_ran(bench):
    await bench.results(Call("write_file", {"filename": "level.json", "content": {"width": 3}}))
    written = (bench.folder / "level.json").read_text()
    assert json.loads(written) == {"width": 3}
    [call] = bench.of(events.ToolCall)
    assert json.loads(call.arguments) == {"path": "level.json", "content": written}
