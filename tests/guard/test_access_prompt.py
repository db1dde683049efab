"""Blocked sites and folders, and what each answer opens."""

import pytest

from studio.base.records import events
from studio.guard.wording import visible
from tests.support.guarding import make_profile, questions, set_rules
from tests.support.machine import CANARY, put
from tests.support.turns import read, run, write

FETCH = "curl -sf http://art.example.test/"
ASK = run(FETCH, sites=["art.example.test"], reason="For the music.")


async def reaches(bench, command=FETCH):
    [result] = await bench.results(run(command), "Done.")
    return result.status == "ok"


@pytest.mark.parametrize(
    ("choice", "lasts"),
    [
        ("no", [False, False, False]),
        ("once", [True, False, False]),
        ("chat", [True, True, False]),
        ("game", [True, True, True]),
    ],
)
async def test_an_answer_opens_that_one_site_for_as_long_as_it_says(bench, web, choice, lasts):
    bench.answer_with(choice)
    [asked] = await bench.results(ASK, "Done.")
    assert [(q.target, q.reason) for q in questions(bench)] == [
        ("art.example.test", "For the music.")
    ]
    in_chat = await reaches(bench)
    assert not await reaches(bench, f"{FETCH[:-1]}:8080/ || curl -sf http://other.example.test/")
    bench.new_chat()
    assert [asked.status == "ok", in_chat, await reaches(bench)] == lasts


async def test_a_no_is_remembered_for_the_chat_until_the_creator_changes_it(bench, web):
    bench.answer_with("no")
    await bench.results(ASK, "Done.")
    [card] = bench.of(events.ApprovalRequested)
    [again] = await bench.results(ASK, "Done.")
    assert ("said no" in again.text, questions(bench)) == (True, [])
    bench.chat.revise_answer(card, "chat")
    assert await reaches(bench)
    before = bench.of(events.Checkpointed)[0].id
    bench.chat.revise_answer(card, "no")
    await bench.chat.rewind(before, with_chat=True)
    assert not await reaches(bench)


@pytest.mark.parametrize(
    ("policy", "note", "cards"),
    [
        ("on-request", "with a `reason`", 0),
        ("on-failure", "said no", 1),
        ("never", "Nothing can", 0),
    ],
)
async def test_the_note_after_a_failure_matches_the_policy(bench, web, policy, note, cards):
    bench.chat.use_profile(make_profile(f'approvals = "{policy}"'))
    bench.answer_with("no")
    [result] = await bench.results(run(FETCH), "Done.")
    assert (note in result.text, len(questions(bench))) == (True, cards)
    assert ("'sites'" in str(bench.server.requests[0])) is (policy == "on-request")


async def test_the_model_is_not_invited_to_request_what_cannot_be_opened(bench):
    put(bench.folder / "diary.txt")
    set_rules(deny=["Read(diary.txt)"])
    [result] = await bench.results(run("cat diary.txt"), "Done.")
    assert ("cannot be opened" in result.text, "`reason`" in result.text) == (True, False)


async def test_never_asks_for_nothing_and_runs_nothing_that_needs_asking(bench, web):
    bench.chat.use_profile(make_profile('approvals = "never"'))
    bench.answer_with("once")
    results = await bench.results(ASK, run("x=touch; $x ran"), "Done.")
    assert [each.status for each in results] == ["error", "error"]
    assert (questions(bench), web.requests, list(bench.folder.iterdir())) == ([], [], [])


async def test_on_failure_offers_each_block_in_turn_and_retries(bench, web, home):
    bench.chat.use_profile(make_profile('approvals = "on-failure"'))
    bench.answer_with("once")
    song = put(home / "Music/song.txt", "la la")
    other = put(home / "Music/other.txt")
    both, plain, by_tool = await bench.results(
        run(f"cat {song} && {FETCH} && ! cat {other} 2> /dev/null"),
        run("false"),
        read(str(song)),
        "Done.",
    )
    assert (both.text, plain.status, "la la" in by_tool.text) == ("la lahello", "error", True)
    assert [each.kind for each in questions(bench)] == ["read", "site", "read"]


async def test_a_folder_opens_for_writing_and_its_neighbour_does_not(bench, home):
    shared, beside = put(home / "Art/a.txt").parent, put(home / "Tax/a.txt").parent
    bench.answer_with("chat")
    await bench.results(
        run(f"touch {shared}/new {beside}/new", write=[f"{shared}/new"]),
        write(f"{shared}/by-tool"),
        "Done.",
    )
    assert [each.target for each in questions(bench)] == [str(shared)]
    assert sorted(path.name for path in shared.iterdir()) == ["a.txt", "by-tool", "new"]
    assert not (beside / "new").exists()


async def test_what_a_rule_has_opened_needs_no_card(bench, home):
    notes, beside = put(home / "Art/notes.txt", "mine"), put(home / "Tax/a.txt")
    set_rules(allow=[f"Write({notes.parent})"])
    bench.answer_with("no")
    opened, closed = await bench.results(
        run(f"cat {notes}", read=[str(notes)], write=[str(notes.parent)]),
        run(f"cat {beside}", read=[str(beside)]),
        "Done.",
    )
    assert (opened.text, closed.status) == ("mine", "error")
    assert [each.target for each in questions(bench)] == [str(beside)]


async def test_what_is_secret_wide_private_or_run_by_the_system_is_never_offered(bench, home):
    (bench.folder / "art").symlink_to(put(home / ".ssh/id_ed25519").parent)
    put(home / ".bashrc")
    put(home / "Projects/site/.git/HEAD")
    put(home / "AI Games/other/index.html")
    bench.answer_with("once")
    requests = [
        {"read": [each]} for each in ("art", "~", "/", "~/studio/data", "~/AI Games", "~/no")
    ]
    requests += [
        {"write": [each]}
        for each in ("~/.bashrc", "~/Projects", "/usr/local/share", ".claude", ".git")
    ]
    requests += [
        {"sites": [each]} for each in ("127.0.0.1:9", "localhost", "*.example.test", "nas")
    ]
    steps = [run(f"cat art/*; echo {number}", **request) for number, request in enumerate(requests)]
    results = await bench.results(*steps, "Done.")
    assert [each.text for each in results if "cannot be opened" not in each.text] == []
    assert (questions(bench), CANARY in bench.server.heard()) == ([], False)


async def test_a_granted_folder_that_becomes_a_link_opens_nothing(bench, home):
    shared = put(home / "Art/a.txt", "fine").parent
    bench.answer_with("game")
    await bench.results(run("true", read=[str(shared)]), "Done.")
    assert await reaches(bench, f"cat {shared}/a.txt")
    shared.rename(home / "Old")
    shared.symlink_to(put(home / "Tax/a.txt").parent)
    assert not await reaches(bench, f"cat {shared}/a.txt")


def test_a_card_spells_out_what_could_hide_part_of_a_command():
    assert visible("ls é\n\x1b[2K\u202erm\u200b\r") == "ls é\n\\x1b[2K\\u202erm\\u200b\\r"
