"""Which requests pass, and with which headers. No I/O."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from studio.base.records.conversation import Provider
from studio.models.apis.anthropic_messages import API_VERSION
from studio.models.transport import ModelEndpoint

Api = Literal["messages", "chat", "responses"]


class ApiRoute(NamedTuple):
    api: Api | None = None
    """The API of its body. None for a GET, which has none."""
    generates: bool = False
    """Whether the model answers it, at a price."""


_MESSAGES = {
    "/v1/messages": ApiRoute("messages", generates=True),
    "/v1/messages/count_tokens": ApiRoute("messages"),
}
_OPENAI = {
    "/chat/completions": ApiRoute("chat", generates=True),
    "/responses": ApiRoute("responses", generates=True),
    "/models": ApiRoute(),
}
# Below the base URL, which for OpenAI's kind includes /v1. A path matches to the letter, undecoded.
_ROUTES: dict[Provider, dict[str, ApiRoute]] = {
    "anthropic": {**_MESSAGES, "/v1/models": ApiRoute()},
    "openai": _OPENAI,
    # Ollama cannot count tokens, and its own /api can also pull, push and delete models.
    "ollama": {
        "/v1/messages": _MESSAGES["/v1/messages"],
        **{f"/v1{path}": route for path, route in _OPENAI.items()},
    },
}
_QUERIES = ("beta=true",)  # Any other is left off.
_SENT_ON = ("accept", "anthropic-version", "anthropic-beta", "openai-beta")
SENT_BACK = (
    "content-type",
    "retry-after",
    "retry-after-ms",
    "x-should-retry",
    "request-id",
    "x-request-id",
)


def find_route(provider: Provider, method: str, target: str) -> tuple[ApiRoute, str] | None:
    """Return an allowed request's route and its path below the base URL, or else None."""
    path, _, query = target.partition("?")
    route = _ROUTES[provider].get(path)
    if route is None or method != ("POST" if route.api else "GET"):
        return None
    return route, f"{path}?{query}" if query in _QUERIES else path


def headers_for(
    provider: Provider, server: ModelEndpoint, given: Mapping[str, str]
) -> dict[str, str]:
    """Build the headers for the server: the real key, and the allowed ones of the agent's."""
    headers = {"user-agent": "playpen-studio", "content-type": "application/json"}
    if provider == "anthropic":
        headers |= {"anthropic-version": API_VERSION}
        headers |= {"x-api-key": server.key} if server.key else {}
    else:
        headers |= server.bearer()
    passed = {name: given[name] for name in _SENT_ON if name in given}
    return headers | {name: v for name, v in passed.items() if v.isascii() and v.isprintable()}
