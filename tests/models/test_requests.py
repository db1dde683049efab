"""Effort, caching, limits and model lists."""

import json

import pytest

from studio.base.records.conversation import ModelSaid, ToolRequest, ToolSaid, UserSaid
from studio.models.apis.openai_chat import OpenAIChat
from studio.models.apis.openai_responses import OpenAIResponses
from studio.models.connect import dialect_for, list_models
from studio.models.errors import ModelError
from studio.models.interface import Limits, ModelInfo
from tests.models.rig import KEY, only
from tests.support.servers.model_server import CONTEXT_TOKENS, Fail, Raw

PROVIDERS = ("anthropic", "openai", "ollama")
YES, NO = {"supported": True}, {"supported": False}
EFFORT = {
    "anthropic": {"output_config": {"effort": "high"}, "thinking": {"type": "adaptive"}},
    "chat": {"reasoning_effort": "high"},
    "responses": {"reasoning": {"effort": "high"}},
    "ollama": {"think": "high"},
}
ROUTED = {
    "id": "anthropic/claude",
    "name": "Claude",
    "context_length": 500_000,
    "top_provider": {"context_length": 200_000, "max_completion_tokens": 8_000},
    "supported_parameters": ["tools", "reasoning"],
    "architecture": {"input_modalities": ["text", "image"], "output_modalities": ["text"]},
}


async def test_effort_is_sent_only_when_one_is_chosen(rig):
    await rig.ask()
    assert not EFFORT[rig.api].keys() & rig.sent.keys()
    await rig.ask(model=rig.open(effort="high"))
    assert EFFORT[rig.api].items() <= rig.sent.items()


async def test_a_refused_effort_is_left_out_from_then_on(rig):
    rig.server.steps = [Fail(400, f"Unsupported parameter: {next(iter(EFFORT[rig.api]))}")]
    model = rig.open(effort="high")
    await rig.ask(model=model)
    await rig.ask(model=model)
    assert ["high" in json.dumps(sent) for sent in rig.server.requests] == [True, False, False]
    assert "effort" in rig.retries[0].reason


@only("anthropic")
async def test_an_older_claude_gets_a_budget_but_not_halfway_through_foreign_calls(rig):
    can = {"effort": NO, "thinking": {"types": {"adaptive": NO, "enabled": YES}}}
    rig.server.documents["/v1/models/m"] = {"max_tokens": 8_192, "capabilities": can}
    model = rig.open(effort="high")
    await rig.ask(model=model)
    assert rig.sent["thinking"] == {"type": "enabled", "budget_tokens": 4_096}
    assert "output_config" not in rig.sent
    said = ModelSaid("", (ToolRequest("a", "read_file", "{}"),))
    await rig.ask(UserSaid("Go"), said, ToolSaid("a", "read_file", "text"), model=model)
    assert "thinking" not in rig.sent


@only("anthropic")
async def test_anthropic_is_asked_to_cache_the_instructions_and_the_chat_so_far(rig):
    await rig.ask(UserSaid("1"), ModelSaid("a"), UserSaid("2"), ModelSaid("b"), UserSaid("3"))
    blocks = rig.sent["system"] + [message["content"][-1] for message in rig.sent["messages"]]
    assert [b["text"] for b in blocks if "cache_control" in b] == ["Build games.", "2", "3"]


@only("responses")
async def test_openai_stores_nothing_and_gets_one_cache_key_for_a_chat(rig):
    await rig.ask(UserSaid("1"))
    await rig.ask(UserSaid("1"), ModelSaid("a"), UserSaid("2"))
    await rig.ask(UserSaid("Another chat"))
    first, second, third = (sent["prompt_cache_key"] for sent in rig.server.requests)
    assert first == second != third
    assert rig.sent["store"] is False


@only("chat")
async def test_an_option_that_a_server_does_not_know_is_left_out(rig):
    rig.server.steps = [Fail(422, {"detail": [{"loc": ["body", "stream_options"]}]})]
    await rig.ask()
    assert ["stream_options" in sent for sent in rig.server.requests] == [True, False]


def test_only_openai_itself_is_asked_through_the_responses_api():
    assert dialect_for("openai", "https://api.openai.com/v1") is OpenAIResponses
    assert dialect_for("openai", "https://api.openai.com.example/v1") is OpenAIChat
    assert dialect_for("openai", "https://openrouter.ai/api/v1") is OpenAIChat


@only("anthropic", "chat")
async def test_the_context_size_is_the_servers_unless_the_creator_asks_for_less(rig):
    assert await rig.open().limits() == Limits(CONTEXT_TOKENS, 25_000)
    assert await rig.open(context_tokens=8_000).limits() == Limits(8_000, 2_000)
    assert await rig.open(context_tokens=10**7).limits() == Limits(CONTEXT_TOKENS, 25_000)


async def test_a_server_that_says_nothing_about_its_models_gets_the_default_and_works(rig):
    rig.server.documents = {"/v1/models": {"data": [{"id": "m"}]}}
    default = {"anthropic": 200_000, "responses": 128_000}.get(rig.api, 32_768)
    assert (await rig.open().limits()).context_tokens == default
    assert (await rig.ask()).message.text == "Done."


@only("chat")
async def test_a_look_up_is_repeated_only_until_it_has_been_answered(rig):
    model, listing = rig.open(), rig.server.documents["/v1/models"]
    for answer, size in [(Fail(503), 32_768), (listing, CONTEXT_TOKENS), ({}, CONTEXT_TOKENS)]:
        rig.server.documents["/v1/models"] = answer
        assert (await model.limits()).context_tokens == size


@only("ollama")
@pytest.mark.parametrize(("own", "size"), [(None, 32_768), (65_536, 65_536), (10**7, 100_000)])
async def test_ollama_is_told_the_context_size_and_not_to_truncate(rig, own, size):
    model = rig.open(context_tokens=own)
    await rig.ask(model=model)
    assert rig.sent["options"]["num_ctx"] == (await model.limits()).context_tokens == size
    assert rig.sent["truncate"] is False


@only("chat")
async def test_openrouter_gets_its_own_options_and_gives_its_limits(rig):
    rig.server.documents["/v1/models"] = {"data": [ROUTED]}
    model = rig.open(model="anthropic/claude:nitro", effort="low")
    assert await model.limits() == Limits(200_000, 8_000)
    await rig.ask(model=model)
    assert rig.sent["reasoning"] == {"effort": "low"}
    assert rig.sent["cache_control"] == {"type": "ephemeral"}


@only("chat")
async def test_llama_cpp_gives_its_real_size_and_admits_to_dropping_tools(rig):
    rig.server.documents["/v1/models"] = {"data": [{"id": "a.gguf", "owned_by": "llamacpp"}]}
    rig.server.documents["/props"] = {
        "default_generation_settings": {"n_ctx": 4_096},
        "chat_template_caps": {"supports_tools": False},
    }
    assert await rig.open().limits() == Limits(4_096, 1_024)
    assert (await rig.failure()).code == "no_tools"


async def test_lm_studio_gives_the_size_that_a_model_was_loaded_with(server):
    entries = [{"id": name, "owned_by": "organization_owner"} for name in ("m", "bge")]
    loaded = {"loaded_instances": [{"config": {"context_length": 4_096}}]}
    can = {"capabilities": {"vision": False, "trained_for_tool_use": True}}
    native = [{"key": "m", "type": "llm", **loaded, **can}, {"key": "bge", "type": "embedding"}]
    server.documents = {"/v1/models": {"data": entries}, "/api/v1/models": {"models": native}}
    assert await list_models("openai", server.url, None) == [
        ModelInfo("m", "m", 4_096, True, False)
    ]


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_the_list_of_models_is_live_and_tests_the_key(provider, server):
    server.key = KEY
    models = await list_models(provider, server.url, KEY)
    assert [(m.id, m.context_tokens) for m in models] == [("m", 100_000), ("m2", 100_000)]
    with pytest.raises(ModelError) as caught:
        await list_models(provider, server.url, "a-wrong-key")
    assert caught.value.code == "wrong_key"


async def test_the_list_has_chat_models_only_and_the_newest_first(server):
    names = ["gpt-4o", "text-embedding-3", "gpt-4o-mini-tts", "gpt-image-1", "gpt-5"]
    entries = [{"id": name, "created": age + 1} for age, name in enumerate(names)]
    server.documents["/v1/models"] = {"data": entries}
    assert [m.id for m in await list_models("openai", server.url, None)] == ["gpt-5", "gpt-4o"]


async def test_ollama_lists_models_with_tools_first_and_no_embedding_models(server):
    server.documents["/api/tags"]["models"].append({"name": "bge"})
    server.documents["/api/show/bge"] = {"capabilities": ["embedding"]}
    server.documents["/api/show/m"] = {"capabilities": ["completion"]}
    models = await list_models("ollama", server.url, None)
    assert [(m.id, m.uses_tools) for m in models] == [("m2", True), ("m", False)]


async def test_a_wrong_key_is_noticed_although_openrouters_list_is_public(server):
    server.documents["/v1/models"] = {"data": [ROUTED]}
    assert [m.label for m in await list_models("openai", server.url, KEY)] == ["Claude"]
    server.documents["/v1/key"] = Fail(401)
    with pytest.raises(ModelError, match="did not accept the key"):
        await list_models("openai", server.url, KEY)


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("body", ["{}", "null", "Welcome", '{"data": 3, "models": 3}'])
async def test_a_list_that_is_something_else_is_a_model_error(provider, body, server):
    server.documents = dict.fromkeys(server.documents, Raw(body, "application/json"))
    with pytest.raises(ModelError):
        await list_models(provider, server.url, None)
