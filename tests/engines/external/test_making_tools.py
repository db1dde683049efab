"""An outside agent makes a sound and a picture, over MCP."""

import json

from studio.models.images.service import save_service
from tests.engines.external.puppet import Puppet, agent_tools
from tests.support.servers.picture_server import KEY, PictureServer


async def test_it_gets_the_files_and_sees_the_picture_but_never_the_key(bench, monkeypatch):
    answers = []

    async def play(host):
        async with agent_tools(host) as agent:
            answers.append(await agent.call_mcp("make_sound", path="a.wav", preset="pop"))
            answers.append(await agent.call_mcp("make_picture", path="a.png", prompt="A snail"))

    with PictureServer("openrouter") as server:
        save_service(server.service())
        bench.studio.keys.keep_until_quit("openai", server.url, KEY)
        bench.answer_with("once")
        await Puppet(bench, monkeypatch).turn(play)
    sound, picture = (json.loads(each[each.index("{") :])["result"]["content"] for each in answers)
    assert [part["type"] for part in sound + picture] == ["text", "text", "image"]
    assert {path.name for path in bench.folder.iterdir()} == {"a.wav", "a.png", "art-style.json"}
    assert (KEY in "".join(answers), bench.chat.spending().usage.cost) == (False, 0.04)
