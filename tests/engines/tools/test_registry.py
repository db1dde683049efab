import json
import shutil
from pathlib import Path

import studio
from studio.base.records.events import ToolCall
from studio.base.resources import resource
from studio.chat.tool_call_text import describe_call, summarize
from tests.support.guarding import make_profile
from tests.support.machine import studio_command
from tests.support.servers.model_server import Call, ModelServer

COUNT_LETTERS = '''
from studio.engines.tools.interface import AdmittedCall, ChatWords, Tally, Tool


class CountLetters(Tool):
    """Count the letters of a word."""

    word: str
    reason: str = ""

    words = ChatWords("Counting", "Counted", Tally(75, "counted", "word"), subject="word")

    async def run(self, call: AdmittedCall) -> str:
        return f"{len(self.word)} letters"


TOOL = CountLetters
'''


def test_one_new_file_and_one_line_add_a_tool(home, tmp_path):
    checkout = tmp_path / "checkout"
    shutil.copytree(Path(studio.__file__).parent, checkout / "studio")
    shutil.copytree(resource(), checkout / "resources")
    (checkout / "studio/engines/tools/definitions/count_letters.py").write_text(COUNT_LETTERS)
    names = checkout / "studio/base/tool_names.py"
    names.write_text(names.read_text().replace('"ask",', '"ask",\n    "count_letters",'))
    profile = make_profile('tools = ["count_letters"]')

    with ModelServer() as server:
        server.steps[:] = [Call("count_letters", {"word": "fox"}), Call("count_letters"), "Done."]
        flags = ("--base-url", f"{server.url}/v1", "--model", "m", "--profile", profile)
        made = studio_command("make", home / "game", "go", *flags, cwd=checkout)

    assert made.returncode == 0, made.stderr
    [offered] = [each["function"] for each in server.requests[0]["tools"]]
    assert offered["description"] == "Count the letters of a word."
    assert list(offered["parameters"]["properties"]) == ["word", "reason"]
    assert "3 letters" in server.heard()
    assert "count_letters takes one JSON object with: word, reason." in server.heard()
    assert "Counting fox" in made.stdout + made.stderr


def test_several_calls_are_summed_up_in_a_fixed_order():
    def step(name, **arguments):
        return describe_call(ToolCall("id", name, json.dumps(arguments)))

    steps = [
        *(step("request_access"), step("ask"), step("fly"), step("fly"), step("playtest")),
        *(step("run_command", command="ls"), step("run_command", command="ls")),
        *(step("write_file", path="a"), step("edit_file", path="a"), step("search", pattern="x")),
    ]
    assert summarize(steps) == (
        "Looked around, edited a file, ran 2 commands, played the game, tried a tool, asked you"
    )
