"""A folder or file that is opened to the agent is saved before the agent can change it."""

import os

import pytest

from studio.base.paths import data_folder
from studio.setup.storage.measuring import Measurer
from studio.workspace.outside import places
from studio.workspace.outside.places import changes_in, stored_places
from tests.engines.external.puppet import Puppet, agent_tools
from tests.support.guarding import set_rules
from tests.support.machine import CANARY, put
from tests.support.turns import read, run, write


@pytest.fixture
def art(home):
    return put(home / "art/hero.txt", "painted").parent


def changes(bench):
    return changes_in(stored_places(bench.chat.game))


def go_back(change):
    checkpoints = change.place.checkpoints()
    checkpoints.rewind(change.before, keep=checkpoints.changed_by_hand(change.before))


def stored_texts(change):
    copy = data_folder("copies") / os.urandom(4).hex()
    change.place.checkpoints().copy_to(change.before, copy)
    return sorted(each.read_text() for each in copy.rglob("*") if each.is_file())


async def test_a_folder_that_a_card_opens_can_be_rewound_and_that_undone(bench, art):
    keys, deep = put(art / "tool/.godot/keys", "main"), put(art / "a/b.txt", "deep")
    bench.answer_with("once")
    [result] = await bench.results(run(f"rm -r {art}/*", write=[str(art)], reason="Tidy"), "Done.")
    assert "checkpoints cannot hold tool/.godot" in result.text
    assert (keys.read_text(), deep.exists()) == ("main", False)
    later = put(art / "later.txt", "mine")

    [change] = changes(bench)
    assert (change.place.path, change.paths) == (art, ["a/b.txt", "hero.txt"])
    go_back(change)
    assert [each.read_text() for each in (art / "hero.txt", deep, later)] == [
        *("painted", "deep", "mine")
    ]
    rewind, _ = changes(bench)
    assert (rewind.is_rewind, rewind.paths) == (True, change.paths)
    go_back(rewind)
    assert (deep.exists(), later.exists()) == (False, True)
    assert str(art) in [each.name for each in Measurer([]).measure("checkpoints").parts]


async def test_only_a_step_that_changes_it_is_listed(bench, art):
    set_rules(allow=[f"Write({art})"])
    await bench.results(write("a.txt"), read(f"{art}/hero.txt"), "Done.")
    assert stored_places(bench.chat.game) == []
    await bench.results(run("true"), "Done.")
    (art / "hero.txt").write_text("repainted")
    await bench.results(read(f"{art}/hero.txt"), write(f"{art}/hero.txt", "spoilt"), "Done.")
    [change] = changes(bench)
    assert stored_texts(change) == ["repainted"]


@pytest.mark.parametrize("name", ["hero.txt", ".envrc"])
async def test_a_single_file_is_saved_without_its_neighbours(bench, art, name):
    file, neighbour = put(art / name, "painted"), put(art / "diary.txt", CANARY)
    set_rules(allow=[f"Write({file})"])
    await bench.results(run(f"echo spoilt > {file}"), "Done.")
    neighbour.write_text("newer")
    [change] = changes(bench)
    assert stored_texts(change) == ["painted"]
    change.place.checkpoints().rewind(change.before)
    assert (file.read_text(), neighbour.read_text()) == ("painted", "newer")


async def test_secrets_and_caches_are_not_copied(bench, home, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    config, cached = put(home / ".config/app.txt", "mine").parent, put(home / ".cache/tool/a")
    secret = put(config / "gh/hosts.yml", CANARY)
    set_rules(allow=[f"Write({config})", f"Write({cached.parent})"])
    await bench.results(run(f"rm {config}/app.txt {cached}"), "Done.")
    [change] = changes(bench)
    assert (stored_texts(change), cached.exists()) == (["mine"], False)
    change.place.checkpoints().rewind(change.before)
    assert secret.read_text() == CANARY


@pytest.mark.parametrize("limit", ["MAX_PLACE_FILES", "MAX_PLACE_BYTES"])
async def test_a_folder_too_large_to_save_is_read_only(bench, art, monkeypatch, limit):
    monkeypatch.setattr(places, limit, 9)
    many = [put(art / f"{n}.txt") for n in range(9)]
    set_rules(allow=[f"Write({art})"])
    [result] = await bench.results(run(f"rm {art}/hero.txt"), "Done.")
    assert "Ask for a smaller folder" in result.text
    assert ((art / "hero.txt").exists(), stored_places(bench.chat.game)) == (True, [])
    for each in many:
        each.unlink()
    await bench.results(run(f"rm {art}/hero.txt"), "Done.")
    assert not (art / "hero.txt").exists()


async def test_what_is_opened_inside_a_folder_too_large_to_save_can_be_changed(bench, monkeypatch):
    monkeypatch.setattr(places, "MAX_PLACE_FILES", 1)
    top = bench.folder.parent
    notes, small = put(top / "notes.txt"), put(top / "small/a.txt")
    set_rules(allow=[f"Write({top})", f"Write({small.parent})"])
    await bench.results(run(f"touch own.txt; rm {notes} {small}"), "Done.")
    assert [each.exists() for each in (bench.folder / "own.txt", notes, small)] == [
        *(True, True, False)
    ]


@pytest.mark.parametrize("kind", ["Write", "Read"])
async def test_a_place_that_an_ask_rule_covers_is_saved(bench, art, kind):
    set_rules(ask=[f"{kind}({art})"])
    bench.answer_with("once")
    await bench.results(run(f"rm {art}/hero.txt", write=[str(art)], reason="Tidy"), "Done.")
    assert [stored_texts(each) for each in changes(bench)] == [["painted"]]


async def test_going_back_to_a_change_after_a_rewind_keeps_what_that_rewind_kept(bench, art):
    set_rules(allow=[f"Write({art})"])
    await bench.results(run(f"cd {art}; echo good > hero.txt; touch bad.txt"), "Done.")
    [change] = changes(bench)
    change.place.checkpoints().rewind(change.before, keep=["hero.txt"])
    await bench.results(run(f"rm {art}/hero.txt"), "Done.")
    assert stored_texts(changes(bench)[0]) == ["good\n"]


async def test_a_change_through_a_wider_opening_is_the_agents_in_the_narrower_store(bench, art):
    file = put(art / "sub/a.txt", "mine")
    for text, place in (("first", file.parent), ("second", art)):
        set_rules(allow=[f"Write({place})"])
        await bench.results(run(f"echo {text} > {file}"), "Done.")
    go_back([each for each in changes(bench) if each.place.path == file.parent][-1])
    assert file.read_text() == "mine"


async def test_an_outside_agents_change_is_saved(bench, art, monkeypatch):
    set_rules(allow=[f"Write({art})"])

    async def play(host):
        async with agent_tools(host) as tools:
            await tools.step(f"rm {art}/hero.txt")

    await Puppet(bench, monkeypatch).turn(play)
    assert [stored_texts(each) for each in changes(bench)] == [["painted"]]


def test_a_step_that_a_kill_cut_off_is_listed_but_never_through_a_link(bench, art):
    place = places.Place(art, is_file=False)
    places.note_opened(place, bench.chat.game)
    step = place.checkpoints().begin_step()
    (art / "hero.txt").unlink()
    step.end()  # No checkpoint follows it.
    assert [each.paths for each in changes(bench)] == [["hero.txt"]]
    art.symlink_to(art.rename(art.with_name("moved")))
    assert changes(bench) == []
