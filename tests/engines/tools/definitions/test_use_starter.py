import re

import pytest

from studio.base.records import events
from studio.games.library.starters import find_starter, starters
from tests.support.machine import put
from tests.support.servers.model_server import Call
from tests.support.turns import run, write

PAGE = "<h1>Snail</h1><script src='hero.js'></script>"


def use(name):
    return Call("use_starter", {"name": name})


def files_in(folder):
    return {each.relative_to(folder) for each in folder.rglob("*") if each.is_file()}


async def test_it_lays_a_starter_beside_the_creators_art_and_never_replaces_a_game(bench):
    put(bench.folder / "assets/hero.png", "mine")
    put(bench.folder / "attachments/example.js", "mine")
    starter = find_starter("platformer")
    unknown, laid, listed, again, _ = await bench.results(
        use("racing"), use("Platformer"), run("find . -type f"), use("puzzle"), run("rm -r *.* kit")
    )
    assert (unknown.status, "platformer" in unknown.text) == ("error", True)
    assert {f"./{path}" for path in starter.files()} < set(listed.text.splitlines())
    for name in ("NOTES.md", "kit/README.md", "main.js"):
        shipped = next(source for path, source in starter.files().items() if str(path) == name)
        assert shipped.read_text().strip() in laid.text
    assert (again.status, "There is a game here" in again.text) == ("error", True)
    assert (bench.folder / "assets/hero.png").read_text() == "mine"
    assert all(f"- {each.name}: " in bench.server.heard() for each in starters())


@pytest.mark.parametrize("obstacle", ["NOTES.md", "kit"])
async def test_a_file_in_the_way_leaves_the_folder_as_it_was(bench, obstacle):
    put(bench.folder / obstacle, "mine")
    (result,) = await bench.results(use("platformer"))
    assert (result.status, obstacle in result.text) == ("error", True)
    assert [each.name for each in bench.folder.iterdir()] == [obstacle]


async def test_profiles_hold_for_it(bench):
    bench.chat.use_profile("read-only")
    assert [each.status for each in await bench.results(use("bare"))] == ["error"]
    bench.chat.use_profile("careful")
    bench.answer_with("no")
    assert [each.status for each in await bench.results(use("bare"))] == ["error"]
    assert "the starter “bare”" in bench.of(events.ApprovalRequested)[0].question.shown
    assert not files_in(bench.folder)


@pytest.mark.parametrize(("wish", "is_told"), [("A snail", True), ("A snail and a fox", False)])
async def test_the_agent_is_told_once_what_is_left_of_the_starter(bench, wish, is_told):
    steps = [use("platformer"), run("rm -r *.* checks"), write("index.html", PAGE)]
    await bench.turn(*steps, write("hero.js", "// The fox jumps."), "Done.", "Fine.", text=wish)
    told = [each.text for each in bench.of(events.Nudged)]
    assert ["starter's “fox”: hero.js." in each for each in told] == [True] * is_told


async def test_a_common_word_of_a_starters_title_is_no_leftover(bench):
    steps = [use("story"), run("rm -r *.* checks"), write("index.html", PAGE)]
    await bench.turn(*steps, write("hero.js", "// The last level."), "Done.", text="A snail")
    assert bench.of(events.Nudged) == []


async def test_the_godot_starter_is_for_those_who_ask_and_comes_with_godots_rules(bench):
    laid, _ = await bench.results(use("Godot"), run("rm -r ./* .gitignore"))
    assert set(re.findall(r"only if the creator asks for (\w+)\)", bench.server.heard())) == {
        "Godot"
    }
    for part in ("This is a Godot 4 project", "checks/NAME.check.gd", "===== main.gd"):
        assert part in laid.text
    assert "kit/" not in laid.text
