"""The gate and the user's rules, in real turns."""

import subprocess

import pytest

from studio.base.config.settings import change_settings
from studio.base.records import events
from studio.runtimes.web.build import copy_of
from tests.support.guarding import make_profile, questions, set_rules
from tests.support.machine import CANARY, mark, processes_with, put
from tests.support.samples.served_games import put_served_game
from tests.support.turns import read, run, write
from tests.support.waiting import until


def git(folder, *words):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.test"]
    return subprocess.check_output(["git", *who, *words], cwd=folder, text=True).strip()


async def test_a_refused_command_runs_no_part_and_no_card_can_lift_it(bench):
    change_settings(outside_sandbox=True)
    bench.answer_with("once")
    refused = "touch ran; git push"
    results = await bench.results(
        run(refused), run(refused, outside_sandbox=True), run("touch next"), "Done."
    )
    assert ["Refused" in each.text for each in results] == [True, True, False]
    assert ([path.name for path in bench.folder.iterdir()], questions(bench)) == (["next"], [])


async def test_only_plain_git_changes_the_repository_and_a_switch_asks_every_time(bench):
    git(bench.folder, "init", "-q", "-b", "main")
    put(bench.folder / "a.txt")
    put(bench.folder / ".git/hooks/pre-commit", "#!/bin/sh\ntouch hook-ran", 0o755)
    bench.answer_with("once")
    switch = run("git checkout main")
    results = await bench.results(
        *(run("git add -A && true"), run("git add -A && git commit -qm one")),
        *(switch, run("ls"), switch, "Done."),
    )
    assert [each.status for each in results] == ["error", "ok", "ok", "ok", "ok"]
    assert git(bench.folder, "log", "--format=%s") == "one"
    assert ".git" in results[0].text.splitlines()[-1]
    assert not (bench.folder / "hook-ran").exists()
    assert [[each.choice for each in q.options] for q in questions(bench)] == [["once", "no"]] * 2


async def test_a_deny_is_a_kernel_rule_from_the_next_command_on(bench):
    put(bench.folder / "diary.txt")
    put(bench.folder / "art/hero.txt", "old")

    def tighten(update):
        if isinstance(update, events.ToolResult):
            set_rules(bench.game.id, deny=["Read(diary.txt)", "Write(art/**)"])

    bench.chat.subscribe(tighten)
    first, *later, control = await bench.results(
        *(run("cat diary.txt"), run("ln -s diary.txt d; cat d"), read("diary.txt")),
        *(write("art/hero.txt"), run("cat art/hero.txt"), "Done."),
    )
    assert (first.text, control.text) == (CANARY, "old")
    assert [(each.status, CANARY in each.text) for each in later] == [("error", False)] * 3


async def test_a_deny_holds_for_the_dev_server_and_for_a_builds_copy(bench):
    tell = "try { console.log(require('fs').readFileSync('diary.txt', 'utf8')) } catch {}"
    put(put_served_game(bench.folder, before=tell) / "diary.txt")
    workspace, heard = bench.chat.workspace, []
    workspace.live.subscribe(heard.append)
    await workspace.live.start()
    assert (CANARY,) in heard
    heard.clear()
    set_rules(deny=["Read(diary.txt)"])
    await workspace.live.start()
    assert any("localhost" in str(each) for each in heard)
    assert (CANARY,) not in heard
    async with copy_of(await workspace.sandboxes.main(), bench.game) as copy:
        assert [(copy / name).exists() for name in ("diary.txt", "server.js")] == [False, True]


async def test_rules_that_cannot_be_read_stop_the_turn_before_the_model_is_asked(bench):
    set_rules(deny=["Raed(diary.txt)"])
    ending = await bench.turn(run("touch ran"), "Done.")
    assert (ending.error.code, bench.server.requests) == ("bad_rules", [])
    assert "Raed" in ending.error.message


async def test_an_ask_rule_holds_a_path_until_each_call_is_let_through(bench):
    put(bench.folder / "diary.txt")
    set_rules(ask=["Read(diary.txt)"])
    bench.answer_with("once")
    results = await bench.results(
        read("diary.txt"), run("cat diary.txt"), run("cat diary.txt", read=["diary.txt"]), "Done."
    )
    assert [CANARY in each.text for each in results] == [True, False, True]
    assert len(questions(bench)) == 2


async def test_an_allow_rule_opens_a_site_unasked_and_deny_wins(bench, web):
    set_rules(allow=["Domain(*.example.test)"], deny=["Domain(b.example.test)"])
    allowed, denied = await bench.results(
        run("curl -sf http://a.example.test/", sites=["a.example.test"]),
        run("curl -sf http://b.example.test/", sites=["b.example.test"]),
        "Done.",
    )
    assert (allowed.text, denied.status, questions(bench)) == ("hello", "error", [])


async def test_a_command_leaves_the_sandbox_only_when_switched_on_and_approved(
    bench, home, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-77")
    leave = run(f"cat {put(home / 'letter.txt')}; env", outside_sandbox=True, reason="A test.")
    bench.answer_with("once")
    [off] = await bench.results(leave, "Done.")
    assert ("not switched" in off.text, "outside_sandbox" in str(bench.server.requests[0])) == (
        True,
        False,
    )
    change_settings(outside_sandbox=True)
    bench.answer_with("no")
    [declined] = await bench.results(leave, "Done.")
    bench.answer_with("once")
    [approved] = await bench.results(leave, "Done.")
    assert [CANARY in each.text for each in (off, declined, approved)] == [False, False, True]
    assert "made-up-key-77" not in approved.text
    assert [(each.kind, each.reason) for each in questions(bench)] == [("outside", "A test.")]


@pytest.mark.parametrize("why", ["nobody", "read deny", "profile", "redirect", "parent", "$()"])
async def test_leaving_the_sandbox_is_refused_without_a_card(bench, home, why):
    change_settings(outside_sandbox=True)
    bench.answer_with("once")
    bench.chat.approvals.attended = why != "nobody"
    set_rules(deny=["Read(~/diary)"] * (why == "read deny"))
    bench.chat.use_profile(make_profile('approvals = "never"') if why == "profile" else "default")
    rest = {"redirect": "> x", "parent": "../x", "$()": "$(ls)"}.get(why, "")
    [result] = await bench.results(run(f"touch {home}/ran {rest}", outside_sandbox=True), "Done.")
    assert "cannot run outside" in result.text
    assert (questions(bench), (home / "ran").exists()) == ([], False)


async def test_stop_ends_a_command_that_runs_outside(bench):
    change_settings(outside_sandbox=True)
    bench.answer_with("once")
    word = mark()
    bench.start(run(f"sleep {word} & sleep {word}", outside_sandbox=True))
    await until(lambda: len(processes_with(word)) == 2)
    await bench.chat.stop()
    await until(lambda: not processes_with(word))


async def test_a_yes_under_ask_rules_lifts_them_for_that_kind_and_place_alone(bench, home):
    diary, art = put(bench.folder / "diary.txt", "old"), put(bench.folder / "art/a.txt", "old")
    outside = [put(home / each, "old") for each in (".bashrc", "Papers/Tax/a", "Papers/Art/a")]
    rules = ("Read(diary.txt)", "Write(.)", "Write(art)", "Read(~/.bashrc)", "Read(~/Papers)")
    set_rules(ask=rules)
    bench.answer_with("once")
    await bench.results(
        run("echo new > diary.txt", read=["diary.txt"]),
        run(f"echo new > {outside[0]}", write=["~/.bashrc"]),
        run(f"echo new | tee {outside[1]} {outside[2]}", write=["~/Papers/Art/a"]),
        *(write("art/a.txt", "new"), "Done."),
    )
    now = [path.read_text().strip() for path in (diary, *outside, art)]
    assert now == ["old", "old", "old", "new", "new"]
    assert [each.target for each in questions(bench)] == [
        *map(str, (diary, outside[2], bench.folder))
    ]


async def test_git_gets_none_of_the_profiles_variables_while_the_repository_is_open(bench):
    git(bench.folder, "init", "-q")
    bench.chat.use_profile(make_profile("version = 1", env="GIT_AUTHOR_NAME=Profile"))
    who = "git var GIT_AUTHOR_IDENT"
    await bench.results(run("git commit -q --allow-empty -m one"), run(f"{who} > who"), "Done.")
    assert git(bench.folder, "log", "--format=%an") != "Profile"
    assert (bench.folder / "who").read_text().startswith("Profile")


async def test_a_running_dev_server_does_not_hand_out_what_is_newly_denied(bench):
    put(put_served_game(bench.folder) / "src/diary.txt")
    [port] = (await bench.chat.workspace.live.start()).source.ports
    fetch = run(f"curl -s http://localhost:{port}/diary.txt")
    assert (await bench.results(fetch, "Done."))[0].text == CANARY
    set_rules(deny=["Read(src/diary.txt)"])
    assert CANARY not in (await bench.results(fetch, "Done."))[0].text


@pytest.mark.parametrize("rules", [{"allow": ["Write(~)"]}, {"deny": ["Write(link)"]}])
async def test_rules_that_cannot_be_enforced_stop_the_turn(bench, rules):
    (bench.folder / "link").symlink_to("elsewhere")
    set_rules(**rules)
    ending = await bench.turn(run("touch ran"), "Done.")
    assert (ending.error.code, bench.server.requests) == ("bad_rules", [])


async def test_the_creator_can_save_a_denied_file_that_did_not_exist_during_a_run(bench):
    set_rules(deny=["Read(.env)"])
    async with await (await bench.chat.workspace.sandboxes.main()).spawn("echo up; cat") as child:
        await child.stdout.readline()
        put(bench.folder / ".env")
    assert (bench.folder / ".env").read_text() == CANARY
