import base64
import json
import re
import threading

import pytest
from msgspec.structs import replace
from PySide6.QtGui import QImage

from studio.base.config.settings import Settings, save_settings
from studio.base.paths import data_folder
from studio.base.records import events
from studio.base.records.conversation import ModelChoice
from studio.models.images.service import connected_service, save_service
from studio.runtimes.detect import checkpoints_of
from tests.support.guarding import make_profile, questions, set_rules
from tests.support.machine import put
from tests.support.samples.art import png
from tests.support.servers.model_server import Call, Say
from tests.support.servers.picture_server import KEY, MODERATED, PictureServer, figure
from tests.support.waiting import until

BLUE = (20, 90, 200)


def draw(path="a.png", prompt="A snail", **more):
    return Call("make_picture", {"path": path, "prompt": prompt, **more})


def offered(bench):
    return [each["function"]["name"] for each in bench.server.requests[-1]["tools"]]


def middle(data):
    image = QImage.fromData(data)
    return image.pixelColor(image.rect().center()).getRgb()[:3]


def connect(bench, server, price=None):
    save_service(server.service(price=price))
    bench.studio.keys.keep_until_quit("openai", server.url, KEY)


@pytest.fixture
def router(bench):
    with PictureServer("openrouter") as server:
        connect(bench, server)
        bench.answer_with("chat")
        yield server
        assert server.rejected == []


async def test_candidates_are_shown_and_the_picked_one_sets_the_style_for_the_next(bench, router):
    router.steps[:] = [figure(BLUE), MODERATED, figure(BLUE)]
    [shown] = await bench.results(draw(count=3, style="Crayon"), "Done.")
    assert "Candidate 2: 22×32.\nOne could not be made." in shown.text
    assert ("That cost $0.08." in shown.text, len(shown.pictures)) == (True, 1)
    assert not (bench.folder / "a.png").exists()
    calls = draw(prompt="", pick=2), draw("b.png", size=16), draw("c.png", "A coin", pick=2)
    picked, second, mixed_up = await bench.results(*calls, "Done.")
    assert ("another prompt" in mixed_up.text, (bench.folder / "c.png").exists()) == (True, False)
    assert middle((bench.folder / "a.png").read_bytes()) == BLUE
    assert second.text.startswith("Wrote b.png: 11×16. That cost $0.04.")
    assert ("`flip: true`" in second.text, picked.text.endswith("That was free.")) == (True, True)
    style = json.loads((bench.folder / "art-style.json").read_text())
    assert style == {"version": 1, "words": "Crayon", "picture": "a.png"}
    *earlier, last = router.orders
    assert ("Art style: Crayon." in last["prompt"], len(last["input_references"])) == (True, 1)
    assert (len(earlier), questions(bench)) == (3, [])
    assert bench.chat.spending().usage.cost == pytest.approx(0.12)
    assert router.keys == {f"Bearer {KEY}"}
    stored = b"".join(path.read_bytes() for path in data_folder().rglob("*") if path.is_file())
    assert (KEY.encode() in stored, KEY in json.dumps(bench.server.requests)) == (False, False)


async def test_it_is_offered_only_once_connected_and_where_the_profile_allows(bench):
    [result] = await bench.results(draw(), "Done.")
    assert ("make_picture" in offered(bench), "in Settings" in result.text) == (False, True)
    with PictureServer("local") as server:
        save_service(server.service())
        offline, frozen = "[sandbox]\nnetwork = false", "[sandbox]\nread_only = true"
        own = (make_profile(offline, "offline"), make_profile(frozen, "frozen"))
        for profile in ("read-only", "hermetic", *own):
            bench.chat.use_profile(profile)
            [result] = await bench.results(draw(), "Done.")
            assert ("make_picture" in offered(bench), result.status) == (False, "error")
        assert server.paths == []
        bench.chat.use_profile("default")
        [result] = await bench.results(draw(), "Done.")
        assert (result.status, questions(bench), server.keys) == ("ok", [], {None})
        first = bench.server.requests[-1]
        save_service(server.service("another"))
        await bench.results("Done.")
    later = bench.server.requests[-1]
    assert "make_picture" in offered(bench)
    assert (later["tools"], later["messages"][0]) == (first["tools"], first["messages"][0])


async def test_nothing_is_spent_before_a_yes_or_past_the_cap(bench, router):
    bench.answer_with("no")
    await bench.results(draw(), draw("b.png"), "Done.")
    [card] = bench.of(events.ApprovalRequested)
    assert (card.question.target, router.paths) == ("google/gemini at OpenRouter", [])
    bench.chat.revise_answer(card, "chat")
    bench.chat.set_cap(dollars=0.03)
    bench.choice = replace(bench.choice, input_price=0, output_price=0)
    ending = await bench.turn(Say(calls=[draw(), draw("b.png")]), "Done.")
    first, second = bench.of(events.ToolResult)
    assert (first.status, "reached its cap of $0.03" in second.text) == ("ok", True)
    assert (ending.error.code, len(router.orders)) == ("spending_cap", 1)
    bench.chat.set_cap(dollars=5)
    with PictureServer() as unpriced:
        connect(bench, unpriced)
        [result] = await bench.results(draw(), "Done.")
    assert ("price of a picture is not known" in result.text, unpriced.paths) == (True, [])


async def test_a_failure_is_a_clear_result_and_overwrites_nothing(bench, router):
    put(bench.folder / "a.png", "mine")
    failures = {
        "content rules": MODERATED,
        "not a PNG": b"MZ",
        "damaged": figure()[:80],
        "the limit is 8192": png(1, 1, lambda *_: None, claims=(20_000, 20_000)),
        "no picture": lambda handler: handler.answer(200, {"data": []}),
    }
    router.steps[:] = failures.values()
    results = await bench.results(Say(calls=[draw(prompt=each) for each in failures]), "Done.")
    assert bench.chat.spending().usage.cost == pytest.approx(0.12)
    router.__exit__()
    results += await bench.results(draw(), "Done.")
    for result, why in zip(results, [*failures, "could not reach"], strict=True):
        assert (result.status, why in result.text) == ("error", True), result.text
        assert re.search("try again|another way", result.text, re.I), result.text
    assert [(path.name, path.read_text()) for path in bench.folder.iterdir()] == [("a.png", "mine")]


async def test_only_pictures_of_the_game_that_may_be_read_are_sent(bench, router, tmp_path):
    put(tmp_path / "photo.png", figure())
    (bench.folder / "link.png").symlink_to(tmp_path / "photo.png")
    put(bench.folder / "private/a.png", figure())
    put(bench.folder / "notes.png", "a secret")
    put(bench.folder / "hero.png", figure(BLUE) + b"a secret")
    put(bench.folder / "art-style.json", '\ufeff{"picture": "private/a.png"}\r\n')
    set_rules(bench.game.id, deny=[f"Read({bench.folder}/private)"])
    likes = ["link.png", "../photo.png", f"{tmp_path}/photo.png", "private/a.png", "notes.png"]
    calls = [*(draw(like=each) for each in likes), draw("private/b.png"), draw(pick=9)]
    *refused, allowed = await bench.results(Say(calls=[*calls, draw(like="hero.png")]), "Done.")
    assert ({each.status for each in refused}, allowed.status) == ({"error"}, "ok")
    [[sent]] = [each["input_references"] for each in router.orders]
    assert b"a secret" not in base64.b64decode(sent["image_url"]["url"].partition(",")[2])


async def test_stop_ends_the_wait_and_an_edit_made_meanwhile_is_the_creators(bench, router):
    hold = threading.Event()
    router.steps[:] = [lambda handler: hold.wait(20)]
    turn = bench.start(draw(), "Done.")
    await until(lambda: router.orders)
    put(bench.folder / "mine.txt", "x")
    await bench.chat.stop()
    assert (await turn).status == "canceled"
    hold.set()
    before = bench.of(events.Checkpointed)[0].id
    assert list(checkpoints_of(bench.game).changed_by_hand(before)) == ["mine.txt"]
    assert not (bench.folder / "a.png").exists()


async def test_a_key_stays_while_the_model_or_the_pictures_use_it(bench, router):
    choice, keys = ModelChoice("openai", router.url, "m"), bench.studio.keys
    await bench.studio.forget_server(choice)
    save_settings(Settings(models=(choice,)))
    await bench.studio.forget_picture_service()
    assert (await keys.get("openai", router.url), connected_service()) == (KEY, None)
    save_settings(Settings())
    connect(bench, router)
    await bench.studio.forget_picture_service()
    assert await keys.get("openai", router.url) is None


async def test_a_context_of_32000_tokens_has_room_for_both_tools(bench, router):
    bench.choice = replace(bench.choice, context_tokens=32_000)
    await bench.results("Done.")
    assert {"make_sound", "make_picture"} <= set(offered(bench))
