import pytest

from studio.base.errors import StudioError
from studio.models.connect import clean_base_url
from studio.models.services import SERVICES, Service, default_base_url, find_local


@pytest.mark.parametrize(
    ("provider", "typed", "clean"),
    [
        ("openai", " localhost:1234/ \n", "http://localhost:1234/v1"),
        ("openai", "192.168.1.5:8000/v1/v1/", "http://192.168.1.5:8000/v1"),
        ("openai", "[::1]:8080/v1/chat/completions", "http://[::1]:8080/v1"),
        ("openai", '"HTTPS://Models.Example:443/v1/models"', "https://models.example/v1"),
        ("openai", "models.example:8000", "https://models.example:8000/v1"),
        ("openai", "models.example/openai", "https://models.example/openai/v1"),
        ("openai", "models.example/v1beta/openai/", "https://models.example/v1beta/openai"),
        ("openai", "models.example/api/chat/completions", "https://models.example/api"),
        ("openai", "http://openrouter.ai", "https://openrouter.ai/api/v1"),
        ("anthropic", "api.anthropic.com/v1/messages", "https://api.anthropic.com"),
        ("anthropic", "https://models.example/anthropic/v1", "https://models.example/anthropic"),
        ("ollama", "localhost", "http://localhost:11434"),
        ("ollama", "http://den.local:11434/v1", "http://den.local:11434"),
        ("ollama", "https://models.example/api/chat", "https://models.example"),
    ],
)
def test_an_address_is_understood_as_people_give_it(provider, typed, clean):
    assert clean_base_url(provider, typed) == clean
    assert clean_base_url(provider, clean) == clean


@pytest.mark.parametrize(
    "typed",
    [
        *["", "http://", "http:/host", "my server", "ftp://host", "host:99999", "http://[::1"],
        *["https://me:hunter2@host/v1", "me:hunter2@host", "host/v1?key=hunter2", "a..b"],
    ],
)
def test_an_unusable_address_is_refused_without_being_repeated(typed):
    with pytest.raises(StudioError) as caught:
        clean_base_url("openai", typed)
    assert caught.value.code == "bad_address"
    assert "hunter2" not in str(caught.value)


def test_the_offered_addresses_are_clean_and_each_provider_defaults_to_its_maker():
    for service in SERVICES[:-1]:
        assert clean_base_url(service.provider, service.base_url) == service.base_url
    assert default_base_url("openai") == "https://api.openai.com/v1"


def local(provider, url):
    return Service(provider, provider, provider, url, needs_key=False)


async def test_running_servers_are_found_with_their_models(server, dead_url):
    running = [local("ollama", server.url), local("openai", f"{server.url}/v1")]
    found = await find_local([local("ollama", dead_url), *running, local("openai", "")])
    assert [service for service, _ in found] == running
    assert [[model.id for model in models] for _, models in found] == [["m", "m2"]] * 2


async def test_an_ollama_without_models_is_found_but_another_program_is_not(server):
    server.documents = {"/api/tags": {"models": []}}
    ollama = local("ollama", server.url)
    assert await find_local([ollama, local("openai", server.url)]) == [(ollama, [])]


async def test_a_server_that_is_not_on_loopback_is_not_asked(server, monkeypatch):
    monkeypatch.setattr("studio.models.services.is_loopback", lambda _: False)
    assert await find_local([local("ollama", server.url)]) == []
    assert server.paths == []
