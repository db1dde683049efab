import asyncio
import json
import os
from types import SimpleNamespace
from urllib.parse import quote_plus

import pytest

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.setup.butler_check import find_butler
from studio.share.itch import page_of
from studio.share.published_sites import read_place
from studio.share.publishing import Destination, list_files, publish
from tests.models.test_keys import is_in_a_file, run
from tests.share import butler
from tests.share.netlify_server import TOKEN, Netlify
from tests.share.sites import site_of
from tests.support.machine import put
from tests.support.waiting import until

FIRST = {"index.html": "one", "ä b/50%.js": "same", "copy.js": "same"}
SECOND = FIRST | {"index.html": "two", "new.js": "new"}


@pytest.fixture
def send(tmp_path):
    game = SimpleNamespace(id="f0", folder=tmp_path / "game")

    async def send(host, files, token, place=None, *, then=lambda: None, **more):
        listed = list_files(site_of(tmp_path / "site", files, **more), host)
        then()
        to = Destination(host, place or read_place(game.id, host))
        return await publish(game, listed, to, token, lambda *_: None)

    return send


@pytest.fixture
async def netlify(monkeypatch):
    async with Netlify().serving(monkeypatch) as server:
        yield server


@pytest.fixture
def itch(tmp_path):
    put(data_folder("tools", "butler") / "butler", butler.program(tmp_path / "itch"), 0o755)
    return tmp_path / "itch"


async def refusal(work, code, words):
    with pytest.raises(StudioError) as caught:
        await work
    assert (caught.value.code, words in str(caught.value)) == (code, True), caught.value
    assert "canary" not in str(caught.value)
    assert "push.go" not in str(caught.value)


def rooted(files):
    return {f"/{path}": text for path, text in files.items()}


async def test_netlify_gets_what_is_new_at_the_same_address(send, netlify):
    netlify.faults["uploadDeployFile"] = [(429, "Slow down")]
    place = await send("netlify", FIRST, TOKEN)
    assert netlify.live == {place.target: rooted(FIRST)}
    netlify.calls.clear()
    assert await send("netlify", SECOND, TOKEN) == place
    assert netlify.live == {place.target: rooted(SECOND)}
    assert netlify.calls.count("uploadDeployFile") == 2


async def test_each_failure_at_netlify_has_its_sentence_and_leaves_the_last_version(
    send, netlify, tmp_path
):
    place = await send("netlify", FIRST, TOKEN)
    await refusal(send("netlify", SECOND, "canary"), "wrong_token", "did not accept")
    swap = lambda: put(tmp_path / "site/new.js", "wen")  # noqa: E731
    await refusal(send("netlify", SECOND, TOKEN, then=swap), "files_changed", "new.js")
    assert netlify.calls[-1] == "cancelSiteDeploy"
    broken = {"id": "d", "state": "error", "error_message": f"Bad {TOKEN}"}
    for operation, fault, code, words in (
        ("getSite", (404, "Not Found"), "page_missing", "no such site"),
        ("getSite", {"id": "x", "ssl_url": "file:///etc"}, "host_refused", "not be understood"),
        ("createSiteDeploy", (429, "Too many"), "host_limit", "Too many"),
        ("createSiteDeploy", (403, "Credit usage exceeded"), "host_limit", "Credit"),
        ("createSiteDeploy", (500, f"Oops {TOKEN}\ntrace"), "host_refused", "“Oops …”"),
        ("uploadDeployFile", "cut", "connection_lost", "is still online"),
        ("getDeploy", broken, "host_refused", "Bad …"),
        ("getDeploy", "cut", "connection_lost", "either the last version or the new one"),
    ):
        netlify.faults[operation] = [fault]
        await refusal(send("netlify", SECOND, TOKEN), code, words)
        assert netlify.live == {place.target: rooted(FIRST)}
    assert read_place("f0", "netlify") == place


async def test_a_first_try_that_fails_does_not_leave_a_second_site(send, netlify):
    netlify.faults["uploadDeployFile"] = ["cut"]
    await refusal(send("netlify", FIRST, TOKEN), "connection_lost", "was cut")
    await send("netlify", FIRST, TOKEN)
    assert list(netlify.live.values()) == [rooted(FIRST)]


async def test_netlify_gets_the_studios_headers_and_none_of_the_games_settings(send, netlify):
    files = {"index.html": "", "_redirects": "/* https://elsewhere.test 200", "_headers": "x"}
    live = netlify.live[(await send("netlify", files, TOKEN, needs_isolation=True)).target]
    assert sorted(live) == ["/_headers", "/index.html"]
    assert "/*\n  Cross-Origin-Opener-Policy: same-origin\n" in live["/_headers"]
    await refusal(send("netlify", {"a#b.png": ""}, TOKEN), "host_refused", "a#b.png")


@pytest.mark.parametrize(
    ("text", "code"), [("{", "data_damaged"), ('{"version": 2}', "data_too_new")]
)
async def test_an_unreadable_address_is_not_replaced(send, netlify, text, code):
    path = put(data_folder("published") / "f0-netlify.json", text)
    await refusal(send("netlify", FIRST, TOKEN), code, path.name)
    assert (netlify.calls, path.read_text()) == ([], text)


async def test_butler_gets_the_key_apart_and_each_failure_has_its_sentence(send, itch, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    await send("itch", FIRST, butler.KEY, page_of(" HTTPS://Ada.itch.io/fox/?secret=1 "))
    assert "canary" not in (started := (itch / "started.json").read_text())
    assert "OPENAI" not in started
    await refusal(send("itch", SECOND, "canary"), "wrong_token", "API key")
    await refusal(send("itch", SECOND, butler.KEY, page_of("ada/f")), "page_missing", "game/new")
    for fault, code, words in (
        ("itch.io API error (429): /wharf/builds: slow down", "host_limit", "slow down"),
        ("dial tcp: lookup api.itch.io: no such host", "connection_lost", "is still online"),
        (f"GET /1?api_key={quote_plus(butler.KEY)}: 500", "host_refused", "api_key=…"),
    ):
        put(itch / "fault", fault)
        await refusal(send("itch", SECOND, butler.KEY), code, words)
    assert json.loads((itch / "live.json").read_text()) == FIRST
    (itch / "fault").unlink()
    assert (await send("itch", SECOND, butler.KEY)).address == "https://ada.itch.io/fox"
    assert json.loads((itch / "live.json").read_text()) == SECOND


async def test_stopping_ends_butler(send, itch, temporary):
    put(itch / "fault", "hang")
    pushing = asyncio.create_task(send("itch", FIRST, butler.KEY, page_of("ada/fox")))
    started = itch / "started.json"
    pid = json.loads(await until(lambda: started.exists() and started.read_text()))["pid"]
    pushing.cancel()
    await asyncio.wait([pushing])
    assert not os.path.exists(f"/proc/{pid}")
    assert list(temporary.glob("playpen-copy-*")) == []


@pytest.mark.parametrize("typed", ["", "fox", "-a/b", "a/b:linux", "https://a.test/b", "a/b c"])
def test_only_a_page_of_itch_is_a_target(typed):
    with pytest.raises(StudioError, match="not the address"):
        page_of(typed)


def test_a_butler_in_the_game_is_never_given_the_key(tmp_path, monkeypatch):
    planted = put(tmp_path / "game/bin/butler", "", 0o755)
    monkeypatch.setenv("PATH", str(planted.parent))
    assert (find_butler(tmp_path / "game"), find_butler(tmp_path / "other")) == (None, planted)


def test_a_token_is_in_the_real_keyring_and_in_no_file(tmp_path):
    code = """
        from studio.share.hosts import forget_token, save_token, saved_token
        print(do(save_token("itch", KEY)), do(saved_token("itch")) == KEY)
        print(repr(do(saved_token("netlify"))), do(forget_token("itch")))
        print(repr(do(saved_token("itch"))), do(save_token("itch", KEY)))
    """
    assert run(tmp_path, code, keyring=True) == ["True", "True", "''", "None", "''", "True"]
    assert not is_in_a_file(tmp_path)
