import asyncio
import threading
import traceback

import pytest

from studio.base.records.conversation import UserSaid
from studio.models.connect import RetryPolicy
from studio.models.errors import QUOTE_CHARACTERS, quote
from studio.models.failures import diagnose
from studio.models.interface import Request, Retrying
from studio.models.transport import ModelEndpoint, RequestRefused
from tests.models.rig import KEY, only
from tests.support.servers.model_server import Fail, Raw, Say

SERVER = ModelEndpoint("https://models.example/v1", KEY)


@pytest.mark.parametrize(
    ("status", "error", "code"),
    [
        (401, "invalid x-api-key", "wrong_key"),
        (400, "API key not valid. Please pass a valid API key.", "wrong_key"),
        (403, "Country, region, or territory not supported", "not_allowed"),
        (400, "Your credit balance is too low to access the Anthropic API.", "no_credit"),
        (429, {"message": "You exceeded your quota", "code": "insufficient_quota"}, "no_credit"),
        (402, "This request requires more credits, or fewer max_tokens.", "no_credit"),
        (429, "Rate limit reached. Add a payment method under billing.", "rate_limit"),
        (None, {"message": "Provider returned error", "code": 429}, "rate_limit"),
        (529, {"type": "overloaded_error", "message": "Overloaded"}, "server_down"),
        (400, "library/gemma:2b does not support tools", "no_tools"),
        (404, "No endpoints found that support tool use.", "no_tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', "no_tools"),
        (500, "tools param requires --jinja flag", "no_tools"),
        (500, "image input is not supported - hint: provide the mmproj", "no_pictures"),
        (404, "model 'big-vision' not found", "unknown_model"),
        (404, {"type": "not_found_error", "message": "model: big-vision"}, "unknown_model"),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", "too_long"),
        (400, "This model's maximum context length is 4096 tokens.", "too_long"),
        (400, "request (9031 tokens) exceeds the available context size", "too_long"),
        (404, "Not Found", "wrong_address"),
        (400, "tools.0.name: should match pattern", "bad_request"),
    ],
)
def test_each_servers_way_of_saying_it_is_understood(status, error, code):
    assert (
        diagnose(RequestRefused(status, {"error": error}), SERVER, "big-vision").error.code == code
    )


async def test_the_five_common_failures_each_have_their_own_sentence_and_next_step(rig):
    errors = []
    for failure in (401, 402, 429, 503, 400):
        rig.server.steps = [Fail(failure, "m does not support tools" if failure == 400 else "")] * 4
        errors.append(await rig.failure())
    codes = ["wrong_key", "no_credit", "rate_limit", "server_down", "no_tools"]
    assert [error.code for error in errors] == codes
    assert len({error.message for error in errors}) == len({e.next_step for e in errors}) == 5
    assert len(rig.server.requests) == 1 + 1 + 4 + 4 + 1


async def test_a_key_that_the_server_echoes_is_in_no_error_or_log(rig, caplog):
    caplog.set_level("DEBUG")
    rig.server.key = "another"
    error = await rig.failure()
    assert "Incorrect API key provided" in error.message
    assert KEY not in "".join(traceback.format_exception(error)) + caplog.text


async def test_a_missing_key_is_not_called_a_wrong_one(rig):
    rig.server.key = KEY
    assert "needs a key" in (await rig.failure(rig.open(key=None))).message


def test_a_quote_is_one_short_line_without_any_part_of_the_key():
    assert quote(f"Bad\n\x1b{KEY[:8]}***{KEY[-4:]} given", KEY) == "Bad [key] given"
    assert quote("An extra x", "x") == "An extra [key]"
    assert len(quote("word " * 5000, KEY)) == QUOTE_CHARACTERS


async def test_a_passing_failure_is_retried_after_the_pause_that_the_server_names(rig):
    rig.server.steps = [Fail(429, headers={"Retry-After": "0.01"}), Fail(500), "At last."]
    assert (await rig.ask()).message.text == "At last."
    assert [retry.seconds for retry in rig.retries] == [0.01, 0]


@pytest.mark.parametrize(
    ("header", "wait"), [("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None), ("nan", None)]
)
def test_retry_after_may_be_a_date_or_nonsense(header, wait):
    assert diagnose(RequestRefused(429, "", {"retry-after": header}), SERVER, "m").wait == wait


async def test_a_long_pause_is_reported_instead_of_waited_for(rig):
    rig.server.steps = [Fail(429, headers={"Retry-After": "1200"})]
    assert "20 minutes" in (await rig.failure()).next_step


async def test_a_pause_can_be_canceled(rig):
    rig.server.steps = [Fail(429, headers={"Retry-After": "50"})]
    request = Request("", [UserSaid("Go")], [])
    asking = asyncio.create_task(
        rig.open().complete(request, lambda step: isinstance(step, Retrying) and asking.cancel())
    )
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert len(rig.server.requests) == 1


@pytest.mark.parametrize("mishap", [{"break_off": True}, {"error": {"message": "Overloaded"}}])
async def test_a_stream_that_ends_early_is_retried_and_its_text_is_void(rig, mishap):
    rig.server.steps = [Say("Half of", **mishap), "All of it."]
    assert (await rig.ask()).message.text == "All of it."
    assert len(rig.retries) == 1


async def test_a_stream_that_always_ends_early_is_a_failure(rig):
    rig.server.steps = [Say("Half of", break_off=True)] * 4
    assert "broke off" in (await rig.failure()).message


async def test_a_stalled_stream_times_out(rig):
    rig.server.steps = [Say("Half of", hold=threading.Event())] * 2
    model = rig.open(retry_policy=RetryPolicy(pauses=(0, 0, 0), nearby_silence=0.2))
    assert "stopped answering" in (await rig.failure(model)).message
    assert len(rig.retries) == 1


async def test_a_server_that_is_not_running_is_named(rig, dead_url):
    error = await rig.failure(rig.open(base_url=dead_url))
    assert error.code == "server_down"
    assert dead_url.removeprefix("http://") in error.message
    assert error.next_step.startswith("Start the program")


async def test_https_to_a_plain_server_is_explained(rig):
    error = await rig.failure(rig.open(base_url=rig.server.url.replace("http", "https")))
    assert "secure connection" in error.message


async def test_a_web_page_is_a_wrong_address(rig):
    rig.server.steps = [Raw("<html>Sign in</html>", "text/html")]
    assert (await rig.failure()).code == "wrong_address"


async def test_a_garbled_stream_is_a_bad_reply(rig):
    rig.server.steps = [Raw("event: message_start\ndata: {nonsense\n\n")] * 2
    assert (await rig.failure()).code == "bad_reply"


@only("chat")
async def test_a_complaint_that_no_change_answers_is_reported(rig):
    rig.server.steps = [Fail(400, "Bad reasoning, bad image, bad max_tokens.")] * 9
    await rig.failure(rig.open(effort="low"))
    assert len(rig.server.requests) == 3
