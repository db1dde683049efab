"""The plan, the tester and a long run, on the Godot starter. Only the model is scripted."""

import json
import shutil
from pathlib import Path

import pytest

from studio.base.records import events
from studio.base.resources import resource
from studio.workspace.plan.status import read_plan
from tests.support.samples.plans import set_plan
from tests.support.samples.runs import improve
from tests.support.servers.model_server import Call, Say
from tests.support.turns import run, write

FEATURES = {
    "Pearls count": "pearls",
    "A puff lasts": "puff",
    "A calm sea": "",
    "A boss": "boss",
}
PUFF = """const TITLE = "A puff lasts"
func run(play):
	await play.scene("level-1")
	await play.press("Space", 3)
	play.expect(play.state().fish.puffed, "it is round")
"""
PLAY = [{"do": "scene", "text": "level-1"}, {"do": "press", "keys": "Space"}, {"do": "picture"}]
SEEN = [{"feature": 3, "verdict": "seen", "picture": 1}]


def let_tester_play(server):
    """Have the tester play and run a check before each verdict, and list what it was told."""
    told = []

    def answer(request):
        if '"verdict"' not in json.dumps(request.get("tools", [])):
            return None
        if results := [m["content"] for m in request["messages"] if m["role"] == "tool"]:
            told.append(str(results))
            return Call("verdict", {"score": 6, "summary": "A fish.", "wishes": SEEN})
        return Say(calls=[Call("play", {"steps": PLAY}), Call("run_checks", {"names": ["pearls"]})])

    server.intercept = answer
    return told


@pytest.mark.full
@pytest.mark.timeout(900)
async def test_a_long_run_proves_its_plan_and_sets_aside_a_round_that_breaks_it(bench):
    shutil.copytree(resource("starters", "godot"), bench.folder, dirs_exist_ok=True)
    for check in set(bench.folder.glob("checks/*.check.gd")):
        if check.name != "pearls.check.gd":
            check.unlink()
    fish, told = bench.folder / "fish/fish.gd", let_tester_play(bench.server)
    longer = run("sed -i 's/_puff_left = /&5 + /' fish/fish.gd")
    builds = Say(calls=[set_plan(FEATURES), longer, write("checks/puff.check.gd", PUFF)]), "Done."
    breaks = run("sed -i 's/= 5 + /= /' fish/fish.gd"), "A boss."
    ending = await improve(bench, 2, *builds, *breaks, *["It must be so."] * 4, goal="a boss")

    assert (ending.status, ending.checks.passed) == ("completed", ("pearls", "puff")), ending
    [summary] = bench.of(events.RunSummary)
    assert (summary.rounds, [each.round for each in summary.set_aside]) == (2, [2])
    assert "Not true: it is round" in bench.server.heard()
    assert "_puff_left = 5 + " in fish.read_text()
    assert all(words in told[0] for words in ("puffed", "are number 1.", "1 of 1")), told
    [wish] = (each for each in bench.of(events.Reviewed)[-1].wishes if each.verdict == "seen")
    assert Path(wish.picture).read_bytes()[:4] == b"\x89PNG"
    statuses = [each.status for each in await read_plan(bench.chat.workspace)]
    assert statuses == ["proven", "proven", "seen", "todo"]
