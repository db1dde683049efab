"""Writes from a partial view, in whole turns of each kind of agent."""

import pytest

from studio.engines.external.interface import AgentStep
from tests.engines.external.puppet import Puppet
from tests.support.guarding import set_rules
from tests.support.machine import put
from tests.support.paths import CHECKOUT
from tests.support.servers.model_server import Call
from tests.support.turns import read, run, write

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


async def test_what_a_command_printed_counts_as_seen_and_the_rest_does_not(bench):
    file = put(bench.folder / "a.txt", GAME)
    await bench.results(run("head -20 a.txt"), "Seen.")
    refused, _, written = await bench.results(
        write("a.txt", FIRST_PART), run("cat -n a.txt"), write("a.txt", FIRST_PART), "Done."
    )
    assert (refused.status, "40 of its lines unseen" in refused.text) == ("error", True)
    assert (written.status, file.read_text()) == ("ok", FIRST_PART)


@pytest.mark.full
async def test_a_starters_file_and_one_that_a_command_spelt_out_can_be_rewritten(bench):
    rules = (CHECKOUT / "resources/starters/platformer/rules.js").read_text()
    results = await bench.results(
        Call("use_starter", {"name": "platformer"}),
        run(f"grep -n export *.js; cat > a.txt <<'E'\n{GAME}\nE"),
        write("rules.js", "\n".join(rules.splitlines()[:20])),
        write("a.txt", FIRST_PART),
        *["Done."] * 5,
    )
    assert [each.status for each in results] == ["ok"] * 4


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
        await step("unread", "write_file", content=LINES[0][:-1])
        await step("head", "run_command", "\n".join(LINES[:5]), command="head -5 a.js")
        await step("printed", "write_file", content="\n".join(LINES[:5]))
        await step("part", "read_file", numbered(0, 20))
        await step("cut", "write_file", content=FIRST_PART)
        await step("anew", "write_file", content="another();\ngame();")
        await step("rest", "read_file", numbered(20, 60))
        await step("shortened", "write_file", content=FIRST_PART)

    await Puppet(bench, monkeypatch).turn(play)
    assert "stands in for" not in (heard.pop("hidden") or "")
    refused = [name for name, refusal in heard.items() if refusal]
    assert refused == ["placeholder", "edited", "printed", "cut"]
    assert "stands in for 59 lines" in heard["placeholder"]
    assert "40 lines that you have not seen" in heard["cut"]
