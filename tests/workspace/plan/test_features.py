"""Who may change what in a plan, and how it follows rewinds."""

import json

import pytest
from msgspec.structs import replace

from studio.base.errors import StudioError
from studio.games.library import Library
from studio.runtimes.detect import checkpoints_of
from studio.workspace.plan import edits
from studio.workspace.plan.features import Plan, Sighting, merge, new_feature
from studio.workspace.plan.store import PlanStore
from tests.support.machine import put


def listed(plan, *titles, **checks):
    return merge(plan, [new_feature(each, checks.get(each, "")) for each in titles])


def titles(plan):
    return ["~" * each.struck + each.title for each in plan.features]


@pytest.fixture
def game(home):
    put(home / "Games" / "game" / "index.html", "one")
    library = Library()
    yield library.open(home / "Games" / "game")
    library.close()


def test_the_agent_cannot_drop_reword_reorder_or_bring_back_what_the_creator_edited():
    plan = listed(Plan(), "jump", "shop", "boss", "rain", boss="fight", jump="jump").plan
    jump, _, boss, _ = (each.id for each in plan.features)
    plan = edits.strike(edits.reword(edits.add(plan, "A cat"), jump, "Jump twice"), boss, True)
    plan = edits.move(plan, plan.features[-1].id, 0)
    merged = listed(plan, "music", "dragon", "SHOP.", "jump", "Jump twice", dragon="fight")
    assert titles(merged.plan) == ["A cat", "Jump twice", "shop", "~boss", "music"]
    found = [[each.title for each in some] for some in merged[1:]]
    assert found == [["rain"], ["A cat"], ["boss"]]
    assert titles(listed(merged.plan).plan) == ["A cat", "Jump twice", "~boss"]


def test_new_words_lose_their_proof_and_keep_their_fault():
    works, fails = Sighting("creator", True), Sighting("tester", False)
    a, b = listed(Plan(), "a", "b", a="a", b="b").plan.features
    plan = Plan((replace(a, sighting=works), replace(b, sighting=fails)))
    renamed = listed(plan, "x", "y", x="a", y="b").plan
    assert [each.sighting for each in renamed.features] == [None, fails]
    reworded = edits.reword(plan, a.id, "z").features[0]
    assert (reworded.check, reworded.sighting) == ("", None)
    assert edits.reword(plan, a.id, "A.").features[0].check == "a"


@pytest.mark.parametrize("title", ["", " \n\ufeff", "x" * 201])
def test_a_title_is_one_short_line(title):
    assert titles(edits.add(Plan(), " a\r\n\x1bb\xa0")) == ["a b"]
    with pytest.raises(StudioError, match="1 to 200"):
        edits.add(Plan(), title)


def test_a_plan_is_limited():
    with pytest.raises(StudioError, match="up to 60"):
        edits.add(listed(Plan(), *map(str, range(60))).plan, "one more")


def test_the_plan_follows_rewinds_and_their_undoing_and_keeps_the_creators_wishes(game):
    store, checkpoints = PlanStore(game), checkpoints_of(game)
    none = checkpoints.save("none", "turn")
    store.change(lambda plan: listed(plan, "jump").plan)
    first = checkpoints.save("first", "turn")
    store.change(lambda plan: edits.add(listed(plan, "jump", "shop").plan, "A cat"))
    undo = checkpoints.rewind(first.id)
    assert titles(store.read()) == ["jump", "A cat"]
    checkpoints.rewind(none.id)
    assert titles(store.change(lambda plan: plan)) == ["A cat"]
    checkpoints.rewind(undo.id)
    assert titles(store.read()) == ["jump", "shop", "A cat"]


def test_going_back_to_the_files_that_were_tested_brings_their_fault_back(game):
    store, checkpoints = PlanStore(game), checkpoints_of(game)
    [jump] = store.change(lambda plan: listed(plan, "jump").plan).features
    tested = checkpoints.save("tested", "turn")
    fault = Sighting("tester", False, tested.content)
    store.note_sightings(tested.content, {jump.id: fault})
    put(game.folder / "index.html", "two")
    store.change(lambda plan: edits.tick(plan, jump.id, True))
    checkpoints.rewind(tested.id)
    assert store.read().features[0].sighting == fault


@pytest.mark.parametrize(
    ("text", "code"), [(json.dumps({"version": 2}), "data_too_new"), ("{", "data_damaged")]
)
def test_a_plan_that_cannot_be_read_is_left_as_it_is(game, text, code):
    store = PlanStore(game)
    store.path.write_text(text)
    with pytest.raises(StudioError) as raised:
        store.change(lambda plan: edits.add(plan, "jump"))
    assert (raised.value.code, store.path.read_text()) == (code, text)
