import json
import os
import pty
import subprocess

import pytest

from studio.base.records import events
from studio.chat.activity import Activity
from studio.chat.install_approvals import MAX_SITE_CARDS, MAX_SITES
from studio.runtimes.web.npm import install, plan_install
from studio.runtimes.web.project import read_project
from tests.support.guarding import questions
from tests.support.machine import STUDIO, mark, processes_with, put, studio_command
from tests.support.samples.games import GAME, put_game
from tests.support.samples.served_games import put_package, put_served_game
from tests.support.servers.model_server import Call, ModelServer
from tests.support.servers.registry import Registry
from tests.support.servers.sites import Site
from tests.support.turns import edit, run, write
from tests.support.waiting import until

ADD = Call("install_packages", {"packages": ["paint"]})


@pytest.fixture
def registry(monkeypatch):
    with Registry() as started:
        started.use(monkeypatch)
        started.add("paint", "1.0.0", {"index.js": "module.exports = 'green'"})
        yield started


async def test_the_agent_gets_a_package_after_a_yes_and_the_registry_closes_again(bench, registry):
    bench.answer_with("once")
    use = run("node -p \"require('paint')\"")
    _, used, later = await bench.results(ADD, use, run(f"curl -sf {registry.url}paint"), "Done.")
    [question] = questions(bench)
    assert "paint" in question.detail
    assert registry.host in question.detail
    assert used.text == "green"
    assert "blocked" in later.text
    assert [each.ok for each in bench.of(events.Installed)] == [True]
    assert any(each.card for each in bench.of(Activity))


async def test_after_a_no_nothing_is_fetched_and_the_turn_does_not_ask_again(bench, registry):
    bench.answer_with("no")
    results = await bench.results(ADD, run("true"), ADD, "Done.")
    assert ["chose not" in each.text for each in results] == [True, False, True]
    assert len(questions(bench)) == 1
    assert registry.requests == []
    assert list(bench.folder.iterdir()) == []
    await bench.results(ADD, "Done.")
    assert len(questions(bench)) == 1


async def test_stop_withdraws_an_open_card(bench, registry):
    ending = bench.start(ADD, "Done.")
    [card] = await until(lambda: bench.of(events.ApprovalRequested))
    assert bench.studio.is_waiting_on_creator(bench.game)
    await bench.chat.stop()
    assert (await ending).status == "canceled"
    assert not bench.chat.approvals.is_open(card.id)
    assert isinstance(bench.seen[-1], events.TurnFinished)


async def test_stopping_an_install_ends_it_and_the_turn_goes_on(bench, registry):
    word = mark()
    registry.add("paint", "2.0.0", scripts={"postinstall": f"sleep {word}"})
    bench.answer_with("once")
    ending = bench.start(ADD, "Done.")
    await until(lambda: processes_with(word))
    bench.chat.installs.stop_install()
    assert (await ending).status == "completed"
    assert not processes_with(word)
    assert "stopped" in bench.of(events.ToolResult)[0].text


async def test_a_site_that_the_game_names_opens_only_if_ticked(bench, registry):
    with Registry("127.0.0.3") as other:
        put_package(bench.folder, dependencies={"brush": other.add("brush", "1.0.0")})
        install = Call("install_packages", {})
        bench.answer_with("once")
        [refused] = await bench.results(install, "Done.")
        assert questions(bench)[0].extras == (other.host,)
        assert (refused.status, other.connections) == ("error", 0)
        bench.answer_with("once", other.host)
        [allowed] = await bench.results(install, "Done.")
    assert allowed.status == "ok"


async def test_a_site_that_an_install_script_wants_is_on_a_second_card(bench, registry):
    registry.add("paint", "2.0.0", scripts={"postinstall": "curl -f http://tools.example.test/"})
    bench.answer_with("once")
    [result] = await bench.results(ADD, "Done.")
    assert [each.extras for each in questions(bench)] == [(), ("tools.example.test",)]
    assert "tools.example.test, which is not allowed" in result.text


async def test_a_stale_lock_is_rewritten_only_after_a_card_that_says_so(bench, registry):
    put_package(bench.folder, dependencies={"paint": "1.0.0"})
    put(bench.folder / "package-lock.json", '{"lockfileVersion": 3, "packages": {"": {}}}')
    bench.answer_with("once")
    [result] = await bench.results(Call("install_packages", {}), "Done.")
    assert ["will be changed" in each.detail for each in questions(bench)] == [False, True]
    assert "package-lock.json was updated" in result.text


async def test_an_install_in_a_copy_cannot_change_the_game(bench, registry, tmp_path):
    script = f"touch ../../in-copy; touch {bench.folder}/in-game; true"
    registry.add("paint", "2.0.0", scripts={"postinstall": script})
    put_package(tmp_path, dependencies={"paint": "2.0.0"})
    plan = await plan_install(tmp_path, read_project(tmp_path))
    sandbox = await bench.chat.workspace.sandboxes.main()
    await install(sandbox, tmp_path, plan, on_progress=print, original=bench.folder)
    assert (tmp_path / "in-copy").exists()
    assert not (bench.folder / "in-game").exists()


async def test_a_turn_asks_for_missing_packages_then_plays_through_the_dev_server(bench, registry):
    put_served_game(bench.folder, before="require('paint');", dependencies={"paint": "1.0.0"})
    bench.answer_with("once")
    ending = await bench.turn(write("src/game.js", GAME + "// new"), "Done.")
    assert ending.playtest_ok
    assert [each.kind for each in questions(bench)] == ["packages"]


async def test_a_dev_server_that_the_agent_broke_is_sent_back(bench):
    put_served_game(bench.folder, before="/* here */")
    ending = await bench.turn(
        *(edit("server.js", "/* here */", "oops();"), "Done."),
        *(edit("server.js", "oops();", ""), "Mended."),
    )
    assert "oops is not defined" in bench.of(events.Nudged)[0].text
    assert ending.playtest_ok


async def test_a_cdn_gets_a_card_and_then_loads_for_that_game_alone(bench, monkeypatch, home):
    with Site() as company_proxy:
        monkeypatch.setenv("HTTP_PROXY", company_proxy.url)
        company_proxy.files["http://cdn.example.test/lib.js"] = GAME.encode()
        page = '<canvas id="c" width="640" height="480"></canvas>'
        page += '<script src="http://cdn.example.test/lib.js"></script>'
        bench.answer_with("game")
        ending = await bench.turn(write("index.html", page), "Done.")
    assert [each.target for each in questions(bench)] == ["cdn.example.test"]
    assert ending.playtest_ok
    assert not bench.of(events.Nudged)
    other = bench.studio.open_game(put_game(home / "other").parent)
    assert bench.studio.workspace(other).access.sites() == ()


async def test_site_cards_are_few_never_private_and_a_no_is_remembered(bench):
    urls = ["http://127.0.0.1:9/", "http://printer/", "http://localhost/"]
    urls += [f"https://cdn{number}.example.test/a.js" for number in range(20)]
    bench.answer_with("no")
    assert not await bench.chat.installs.ask_for_sites(urls)
    assert [each.target for each in questions(bench)] == [
        f"cdn{number}.example.test" for number in range(MAX_SITES)
    ]
    await bench.chat.installs.ask_for_sites(urls[:5])
    assert len(questions(bench)) == MAX_SITES


async def test_a_site_card_left_open_before_a_turn_does_not_hold_it_up(bench):
    urls = [f"https://cdn{number}.example.test/" for number in range(MAX_SITE_CARDS + 1)]
    bench.chat.installs.offer_sites(urls)
    await until(lambda: len(questions(bench)) == MAX_SITE_CARDS)
    bench.chat.installs.begin_turn()
    assert not await bench.chat.installs.ask_for_sites(urls)


async def test_a_card_installs_only_what_it_named_and_no_second_one_is_raised_beside_it(
    bench, registry
):
    registry.add("other", "1.0.0")
    put_package(bench.folder, dependencies={"paint": "1.0.0"})
    ending = bench.start(Call("install_packages", {}), "Done.")
    [card] = await until(lambda: bench.of(events.ApprovalRequested))
    bench.chat.installs.offer_install(print)
    put_package(bench.folder, dependencies={"other": "1.0.0"})
    bench.answer_with("no")
    bench.chat.approvals.answer(card.id, "once")
    await ending
    assert ["needs other" in each.detail for each in questions(bench)] == [False, True]
    assert registry.requests == []


def make_words(folder, server):
    flags = ["--provider", "openai", "--base-url", f"{server.url}/v1", "--model", "m"]
    return ["make", str(folder), "add paint", *flags]


def test_with_no_terminal_a_card_is_declined(home, registry):
    with ModelServer() as server:
        server.steps[:] = [ADD, "Done."]
        result = studio_command(*make_words(home / "game", server), "--json")
    lines = map(json.loads, result.stdout.splitlines())
    [answer] = [each for each in lines if each["type"] == "approval_answered"]
    assert (answer["choice"], answer["by"], registry.requests) == ("no", "nobody", [])


def test_in_a_terminal_a_card_is_a_numbered_question(home, registry):
    ours, theirs = pty.openpty()
    os.write(ours, b"1\n")
    with ModelServer() as server:
        server.steps[:] = [ADD, "Done."]
        words = [*STUDIO, *make_words(home / "game", server)]
        subprocess.run(words, stdin=theirs, stdout=theirs, stderr=theirs, check=True, timeout=60)
    assert b"1. Install packages" in os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert (home / "game/node_modules/paint/index.js").exists()


def test_the_sites_command_allows_lists_and_blocks(home):
    folder = put(home / "game/index.html").parent
    allowed = studio_command("sites", folder, "--allow", " HTTPS://CDN.Example.test/x.js", "--json")
    assert json.loads(allowed.stdout) == ["cdn.example.test"]
    assert "public name" in studio_command("sites", folder, "--allow", "localhost:3000").stderr
    assert studio_command("sites", folder, "--block", "cdn.example.test", "--json").stdout == "[]\n"
