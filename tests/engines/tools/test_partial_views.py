"""Writes from a partial view, in whole turns of each kind of agent."""

from studio.engines.external.interface import AgentStep
from tests.engines.external.puppet import Puppet
from tests.support.guarding import set_rules
from tests.support.machine import put
from tests.support.turns import read, write

LINES = [f"levels.push({n});" for n in range(60)]
GAME, FIRST_PART = "\n".join(LINES), "\n".join(LINES[:20])


async def test_a_partial_read_is_remembered_in_a_later_turn(bench):
    file = put(bench.folder / "a.txt", GAME)
    await bench.results(read("a.txt", line=41), "Seen.")
    refused, _, written = await bench.results(
        write("a.txt", "new"), read("a.txt"), write("a.txt", "newer"), "Done."
    )
    assert (refused.status, "up to line 40" in refused.text) == ("error", True)
    assert (written.status, file.read_text()) == ("ok", "newer")


async def test_an_outside_agents_own_tools_are_checked(bench, monkeypatch):
    put(bench.folder / "a.js", GAME)
    put(bench.folder / "hidden.js", GAME)
    set_rules(deny=["Read(hidden.js)"])
    heard, short = {}, "levels.push(0);\n// ... rest unchanged ..."

    async def play(host):
        async def step(name, tool, shown="", file="a.js", **arguments):
            path = f"{host.config.game}/{file}"
            heard[name] = await host.permit(AgentStep(name, tool, {"path": path, **arguments}))
            await host.step_ended(name, True, shown)

        def numbered(start, end):
            return "\n".join(f"{n + 1:6}\t{LINES[n]}" for n in range(start, end))

        await step("placeholder", "write_file", content=short)
        await step("edited", "edit_file", old=GAME, new=short)
        await step("hidden", "write_file", file="hidden.js", content=short)
        await step("unread", "write_file", content=FIRST_PART)
        await step("part", "read_file", numbered(0, 20))
        await step("cut", "write_file", content=FIRST_PART)
        await step("anew", "write_file", content="another();\ngame();")
        await step("rest", "read_file", numbered(20, 60))
        await step("shortened", "write_file", content=FIRST_PART)

    await Puppet(bench, monkeypatch).turn(play)
    assert "stands in for" not in (heard.pop("hidden") or "")
    assert [name for name, refusal in heard.items() if refusal] == ["placeholder", "edited", "cut"]
    assert "stands in for 59 lines" in heard["placeholder"]
    assert "40 lines that you have not seen" in heard["cut"]
