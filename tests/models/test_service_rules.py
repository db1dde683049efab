"""What real services ask for, refuse and charge, in their own words."""

import json
import os
import time

import pytest
from msgspec.structs import replace

from studio.base.records.conversation import ModelSaid, Picture, ToolSaid, UserSaid
from studio.models import quirks
from studio.models.connect import list_models
from studio.models.errors import ModelError
from studio.models.failures import diagnose
from studio.models.interface import Limits
from studio.models.transport import ModelEndpoint, RequestRefused
from tests.models.rig import KEY, PICTURE, PICTURE_AS_SENT, only
from tests.support.servers import model_errors as real
from tests.support.servers.model_server import Call, Fail, Say, Wait

GO = UserSaid("Go")
CURRENT_CLAUDE = {
    "thinking": {"types": {"adaptive": {"supported": True}, "disabled": {"supported": False}}}
}


def diagnosed(fail, host="models.example"):
    refusal = RequestRefused(fail.status, json.dumps(fail.body))
    return diagnose(refusal, ModelEndpoint(f"https://{host}/v1", KEY), "m")


@pytest.mark.parametrize(
    ("fail", "code", "remedy"),
    [
        (real.SEVERAL_WORKSPACES, "wrong_key", "single workspace"),
        (real.SPEND_LIMIT, "no_credit", "Raise the limit"),
        (real.OVER_MINUTE_LIMIT, "too_long", "waiting will not help"),
        (real.PRIVACY, "not_allowed", "privacy settings"),
        (real.BATCH_ONLY, "unknown_model", "without “:batch”"),
        (real.google_quota("PerDay"), "rate_limit", "tomorrow"),
        (real.google_quota("PerMinute", limit=0), "not_allowed", "Your plan"),
        (real.openrouter(429, "Rate limit exceeded: free-models-per-day"), "rate_limit", "today"),
        (Fail(None, real.FLAGGED), "refused", "content rules"),
        (Fail(None, {"code": "bio_policy", "message": "No."}), "refused", "content rules"),
        (Fail(500, "model requires more system memory (9 GiB)"), "server_down", "smaller model"),
    ],
)
def test_a_failure_that_waiting_cannot_mend_names_its_own_remedy(fail, code, remedy):
    failure = diagnosed(fail)
    assert (failure.error.code, failure.retries) == (code, 0)
    assert remedy in str(failure.error)


def test_a_local_servers_crash_is_not_called_being_busy():
    failure = diagnosed(Fail(500, {"error": "llama runner process has terminated: exit status 2"}))
    assert ("crashed" in failure.error.message, failure.retries) == (True, 1)


def test_a_link_is_ours_and_only_for_the_service_that_it_belongs_to():
    assert diagnosed(real.PRIVACY, "openrouter.ai").error.link.endswith("ai/settings/privacy")
    assert diagnosed(real.PRIVACY).error.link == ""


@pytest.mark.parametrize(
    ("fail", "seconds"),
    [
        (Fail(429, real.openai_wait(24)), 24),
        (real.google_quota("PerMinute"), 58.247356456),
        (Fail(429, "Please try again in 10m28.5s. Need more?"), 628.5),
        (Fail(429, "Please try again in 1h2m3s"), 3723),
        (Fail(429, "Please try again in 250ms."), 0.25),
        (Fail(429, "Please retry after 20 seconds."), 20),
        (Fail(429, "Please wait 2 minutes before retrying."), 120),
        (Fail(429, {"details": [{"retryDelay": "7s"}]}), 7),
        (Fail(429, "Try again in 3 months, or in a moment."), None),
    ],
)
def test_a_wait_is_read_from_the_body(fail, seconds):
    failure = diagnosed(fail)
    assert (failure.error.code, failure.wait) == ("rate_limit", seconds)


@pytest.mark.parametrize("in_stream", [False, True])
async def test_a_wait_in_the_body_or_the_stream_is_kept_to(rig, in_stream):
    rig.server.steps = [Wait(0.15, in_stream), "At last."]
    assert (await rig.ask()).message.text == "At last."
    assert ([retry.seconds for retry in rig.retries], rig.server.rejected) == ([0.15], [])


@only("chat", "responses")
async def test_a_policy_refusal_inside_a_stream_is_not_retried(rig):
    rig.server.steps = [Say("Well", error=real.FLAGGED)]
    assert ((await rig.failure()).code, len(rig.server.requests)) == ("refused", 1)


@only("anthropic", "chat", "responses")
async def test_a_refused_reply_has_no_calls(rig):
    rig.server.steps = [Say("No.", [Call("read_file")], stop="refusal")]
    reply = await rig.ask()
    assert (reply.stop, reply.message.calls) == ("refusal", ())


@only("chat")
async def test_a_reply_is_kept_to_what_the_credit_pays_for_until_that_is_too_little(rig):
    model = rig.open()
    for afforded in (9_000, 8_000):
        rig.server.steps = [real.can_only_afford(25_000, afforded)]
        await rig.ask(model=model)
        assert rig.sent["max_tokens"] == afforded
    assert ["credit is running low" in retry.reason for retry in rig.retries] == [True]
    rig.server.steps = [real.can_only_afford(8_000, 300)]
    assert (await rig.failure(model)).code == "no_credit"


@only("anthropic")
async def test_a_reply_may_take_the_models_own_limit_while_the_context_has_room(rig):
    rig.server.describe_models(context_tokens=200_000, max_tokens=128_000)
    await rig.ask()
    await rig.ask(UserSaid("word " * 90_000))
    assert [sent["max_tokens"] for sent in rig.server.requests] == [128_000, 32_000]


async def after_thinking(rig, **more):
    rig.server.steps = [Say("", [Call("read_file")], thinking="A private thought.", **more)]
    said = (await rig.ask(GO)).message
    return said, ToolSaid(said.calls[0].id, "read_file", "text")


@only("anthropic")
async def test_a_current_claudes_notes_are_shown_and_go_back_as_they_came(rig):
    rig.server.describe_models(capabilities=CURRENT_CLAUDE)
    said, result = await after_thinking(rig, update="Reading the level first.")
    assert said.text == "Reading the level first."
    await rig.ask(GO, said, result)
    sent = [(block["type"], block.get("thinking")) for block in rig.sent["messages"][1]["content"]]
    assert sent == [("thinking", ""), ("thinking", said.text), ("tool_use", None)]
    assert (rig.server.rejected, rig.server.dropped_thinking) == ([], 0)


@only("anthropic")
async def test_thinking_stays_behind_once_anything_before_it_has_changed(rig):
    history = await after_thinking(rig)
    for opening, is_sent in ((GO, True), (UserSaid("Go on"), False)):
        await rig.ask(opening, *history)
        assert ("private thought" in json.dumps(rig.sent)) is is_sent
    assert rig.server.rejected == []


@only("anthropic")
@pytest.mark.parametrize("capabilities", [CURRENT_CLAUDE, None])
async def test_outdated_thinking_from_an_older_chat_is_dropped_without_a_word(rig, capabilities):
    rig.server.describe_models(capabilities=capabilities)
    said, result = await after_thinking(rig)
    said = replace(said, thinking=replace(said.thinking, prefix=""))
    for _ in range(2):
        await rig.ask(UserSaid("A summary"), said, result)
    assert (rig.server.dropped_thinking, rig.retries) == (2, [])
    refusals = ["bound to a different" in each for each in rig.server.rejected]
    assert refusals == ([] if capabilities else [True])


@only("anthropic")
async def test_a_server_that_knows_no_betas_is_not_sent_them(rig):
    rig.server.describe_models(capabilities=CURRENT_CLAUDE)
    rig.server.steps = [
        Fail(400, "thinking.adaptive.block_binding: Extra inputs are not permitted")
    ]
    await rig.ask()
    assert ["anthropic-beta" in each for each in rig.server.headers] == [True, False]


@only("chat")
async def test_a_quirk_is_remembered_for_a_day_and_for_that_model_only(rig, home):
    def refuse(request):
        return Fail(400, "Unknown field: stream_options") if "stream_options" in request else None

    async def requests_needed(**chosen):
        rig.server.requests.clear()
        await rig.ask(model=rig.open(**chosen))
        return len(rig.server.requests)

    rig.server.intercept = refuse
    assert [await requests_needed(model=name) for name in ("m", "m", "m2")] == [2, 1, 2]
    first, second = home.rglob("model-quirks/1/*.json")
    os.utime(first, (time.time() - quirks.KEPT_SECONDS,) * 2)
    second.write_bytes(b"\xff{")
    assert [await requests_needed(model=name) for name in ("m", "m2")] == [2, 2]


@only("chat")
async def test_a_model_that_turns_out_to_be_blind_is_sent_no_later_picture(rig):
    rig.server.steps = [Fail(404, "No endpoints found that support image input")]
    await rig.ask(UserSaid("Look", (Picture("image/png", b"another"),)))
    await rig.ask(UserSaid("Look", (PICTURE,)))
    assert PICTURE_AS_SENT not in rig.server.heard()
    assert not (await rig.open().limits()).sees_pictures


@only("chat")
async def test_a_server_that_takes_few_pictures_gets_the_newest(rig):
    rig.server.steps = [Fail(400, "At most 1 image(s) may be provided in one prompt.")]
    older = UserSaid("Look", (Picture("image/png", b"older"),))
    await rig.ask(older, ModelSaid("Yes"), UserSaid("Now", (PICTURE,)))
    sent = json.dumps(rig.sent)
    assert (sent.count("base64,"), PICTURE_AS_SENT in sent) == (1, True)


async def test_the_scripted_server_refuses_more_than_its_context(rig):
    with pytest.raises(ModelError, match="too long for the model"):
        await rig.ask(UserSaid("word " * 90_000))


async def test_a_broken_attempt_is_billed_and_one_that_is_turned_away_is_not(rig):
    rig.server.steps = [Fail(500), Say("word " * 60, break_off=True), "Done."]
    await rig.ask()
    free, paid = (p.usage for p in rig.billed if p.has_failed)
    assert (free.input_tokens, paid.input_tokens > 0, paid.output_tokens) == (0, True, 100)


@only("anthropic", "chat", "responses")
async def test_what_is_read_from_the_cache_and_written_to_it_is_counted(rig):
    rig.server.steps = [Say("Hi", input_tokens=100, cached_tokens=70, cache_write_tokens=20)]
    usage = (await rig.ask()).usage
    assert (usage.input_tokens, usage.cached_tokens, usage.cache_write_tokens) == (100, 70, 20)


async def listed(server, *entries):
    entries = [{"id": each} if isinstance(each, str) else each for each in entries]
    data = [entry | {"created": age + 1} for age, entry in enumerate(entries)]
    server.documents["/v1/models"] = {"data": data}
    return [model.id for model in await list_models("openai", server.url, None)]


async def test_a_model_for_general_work_comes_first_and_unusable_ones_are_left_out(server):
    retired = {"id": "gpt-5", "shutdown_date": "2020-01-01"}
    retiring = {"id": "gpt-4o", "shutdown_date": "2999-01-01"}
    names = await listed(server, "gpt-6-sol", retiring, retired, "gpt-6-pro", "gpt-live-1")
    assert names == ["gpt-6-sol", "gpt-6-pro", "gpt-4o"]
    claude, text = "anthropic/claude-sonnet-5.5", {"output_modalities": ["text"]}
    batch = {"id": f"{claude}:batch", "architecture": text}
    assert await listed(server, claude, batch, "new/thing") == [claude, "new/thing"]


@only("chat")
async def test_deepseeks_listing_says_which_model_sees_pictures(rig):
    sizes = {"context_window": 1_000_000, "max_output_tokens": 8_000}
    entries = [{"id": "m", "input_modalities": ["text"], **sizes}]
    entries += [{"id": "m2", "input_modalities": ["text", "image"], **sizes}]
    rig.server.documents["/v1/models"] = {"data": entries}
    limits = [await rig.open(model=name).limits() for name in ("m", "m2")]
    assert limits == [Limits(1_000_000, 8_000, False), Limits(1_000_000, 8_000, True)]
