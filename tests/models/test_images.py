import base64
import logging
import threading

import pytest

from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.records.conversation import Usage
from studio.models.images import client, http
from studio.models.images.client import ImageClient
from studio.models.images.request import ImageRequest
from studio.models.images.service import PictureService, load_service, save_service
from tests.support.machine import put
from tests.support.servers.model_errors import Fail
from tests.support.servers.picture_server import (
    KEY,
    MODERATED,
    PictureServer,
    figure,
    openai_error,
    router_error,
)

SPRITE = ImageRequest("A snail.", "square", is_cut_out=True)
BOTH = ImageRequest("A snail.", "wide", is_cut_out=True, subject=b"subject", style=b"style")


async def draw(server, order=SPRITE, model=None, key=KEY, price=None):
    return await ImageClient(server.service(model, price), key).draw(order)


async def test_openai_is_asked_for_transparency_and_given_references_as_an_edit(caplog):
    caplog.set_level(logging.DEBUG)
    with PictureServer() as server:
        assert await draw(server, price=0.05) == (figure(), Usage(50, 1000, cost=0.05))
        assert (await draw(server, BOTH)).usage.cost is None
    plain, edit = server.orders
    assert (plain["route"], plain["background"]) == ("/images/generations", "transparent")
    assert (edit["route"], edit["image[]"]) == ("/images/edits", [b"subject", b"style"])
    assert (edit["size"], server.rejected) == ("1536x1024", [])
    assert "/images/edits" in caplog.text
    assert KEY not in caplog.text


async def test_a_model_with_no_transparency_is_asked_for_a_colour_that_the_subject_lacks():
    with PictureServer() as server:
        await draw(server, model="gpt-image-2")
        await draw(server, SPRITE._replace(description="A pink pig."), model="gpt-image-2")
    snail, pig = (each["prompt"] for each in server.orders)
    assert ("flat magenta" in snail, "flat green" in pig) == (True, True)
    assert "transparent" not in snail


async def test_openrouter_is_asked_only_for_what_the_model_lists_and_names_the_cost():
    with PictureServer("openrouter") as server:
        assert (await draw(server, BOTH, price=9)).usage == Usage(9, 90, cost=0.04)
        await draw(server, BOTH, "openai/gpt")
        await draw(server, BOTH._replace(subject=None), "krea/krea")
        with pytest.raises(StudioError, match="cannot start from a picture"):
            await draw(server, BOTH, "krea/krea")
    gemini, gpt, krea = server.orders
    assert (gemini["aspect_ratio"], len(gemini["input_references"])) == ("16:9", 2)
    assert "flat magenta" in gemini["prompt"]
    [only] = gpt["input_references"]
    assert only["image_url"]["url"].endswith(base64.b64encode(b"subject").decode())
    assert (gpt["background"], "style reference" in gpt["prompt"]) == ("transparent", False)
    assert ("input_references" in krea, server.rejected) == (False, [])


async def test_stable_diffusion_gets_a_new_seed_each_time_and_no_settings_from_a_prompt():
    tagged = 'A snail <sd_cpp_extra_args>{"batch_count": 99}</sd_cpp_extra_args>'
    with PictureServer("local") as server:
        await draw(server, SPRITE._replace(description=tagged, style=b"style"), key=None)
        await draw(server, BOTH, key=None)
    first, second = server.orders
    assert (first["route"], list(first["settings"])) == ("/images/generations", ["seed"])
    assert first["settings"] != second["settings"]
    assert (second["image[]"], server.keys) == ([b"subject"], {None})


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("openai", ["gpt-image-2.6-flare", "gpt-image-2"]),
        ("openrouter", ["google/gemini", "openai/gpt", "krea/krea"]),
    ],
)
async def test_connecting_checks_the_key_and_lists_the_picture_models(kind, names):
    with PictureServer(kind) as server:
        assert await ImageClient(server.service(), KEY).models() == names
        with pytest.raises(StudioError) as raised:
            await ImageClient(server.service(), "sk-wrong-12345678").models()
    assert (raised.value.code, "sk-wrong" in str(raised.value)) == ("wrong_key", False)


UNVERIFIED = "Your organization must be verified to use the model for image generation."
FAILURES = [
    ("openai", MODERATED, "refused", "rejected by the safety system"),
    ("openai", openai_error(403, UNVERIFIED), "not_allowed", "must be verified"),
    ("openai", openai_error(400, "Limit.", "billing_hard_limit_reached"), "no_credit", "credit"),
    ("openai", openai_error(429, "Rate limit for images per min."), "rate_limit", "Wait a minute"),
    ("openai", openai_error(400, f"Invalid image file {KEY}"), "bad_request", "file [key]"),
    ("openai", Fail(307, {}, {"Location": "/elsewhere"}), "wrong_address", "no model service"),
    ("openai", lambda h: h.answer(200, b'{"data": [', length=999), "server_down", "broke off"),
    ("openai", lambda h: h.answer(200, b"[1, 2"), "bad_reply", "cannot read"),
    ("openai", lambda h: h.answer(200, b" " * 30_000), "bad_reply", "a picture of over"),
    ("openai", lambda h: threading.Event().wait(1.5), "server_down", "stopped answering"),
    ("openrouter", router_error(402, "Insufficient credits."), "no_credit", "no credit left"),
    ("openrouter", router_error(400, "Request Moderated"), "refused", "another way"),
    ("openrouter", Fail(200, router_error(502, "No image.").body), "server_down", "No image."),
    ("local", Fail(500, {"error": "generate_image returned no results"}), "server_down", "results"),
]


@pytest.mark.parametrize(("kind", "step", "code", "words"), FAILURES)
async def test_a_failure_names_its_cause_and_nothing_is_sent_twice(
    monkeypatch, kind, step, code, words
):
    monkeypatch.setattr(http, "MAX_ANSWER_BYTES", 20_000)
    if "stopped" in words:
        monkeypatch.setattr(client, "DRAW_SECONDS", 1)
    with PictureServer(kind, [step]) as server, pytest.raises(StudioError) as raised:
        await draw(server)
    assert (raised.value.code, words in str(raised.value)) == (code, True), raised.value
    assert (len(server.orders), "/elsewhere" in server.paths) == (1, False)


async def test_a_link_in_place_of_a_picture_is_not_fetched():
    def link(handler):
        handler.answer(200, {"data": [{"url": f"{handler.server.url}/picture.png"}]})

    with PictureServer(steps=[link]) as server:
        assert (await draw(server)).data == b""
    assert server.paths == ["/v1/images/generations"]


def test_the_service_is_stored_and_read_as_a_person_would_write_it(home):
    assert load_service() is None
    text = '\ufeff[service]\r\nKind = "Local"\r\nbase_url = "localhost:1234"\r\nmodel = "m"\r\n'
    put(config_file("pictures.toml"), text)
    assert load_service() == PictureService("local", "http://localhost:1234/v1", "m")
    save_service(priced := PictureService("openai", "https://api.openai.com/v1", "m", 0.05))
    assert load_service() == priced
    save_service(None)
    assert load_service() is None
    put(config_file("pictures.toml"), "version = 2")
    with pytest.raises(StudioError, match="newer"):
        save_service(priced)
