"""An outside agent finds art, takes it and looks at it, over MCP."""

import json

from tests.engines.external.puppet import Puppet, agent_tools
from tests.support.samples.art import install_made_up_library


async def test_it_gets_the_sheet_the_copy_and_the_picture(bench, monkeypatch):
    await install_made_up_library(monkeypatch)
    answers = []

    async def play(host):
        async with agent_tools(host) as agent:
            answers.append(await agent.call_mcp("find_art", query="snail"))
            answers.append(await agent.call_mcp("use_art", items=[{"id": "noto/snail"}]))
            answers.append(await agent.call_mcp("read_file", path="assets/snail.svg"))

    await Puppet(bench, monkeypatch).turn(play)
    found, used, seen = (
        json.loads(each[each.index("{") :])["result"]["content"] for each in answers
    )
    assert [part["type"] for part in found + seen] == ["text", "image"] * 2
    assert used[0]["text"].startswith("Wrote assets/snail.svg")
    assert seen[0]["text"].startswith("[An SVG, 256×256")
