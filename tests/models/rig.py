"""Opens each of the four drivers against the scripted server."""

from dataclasses import dataclass, field
from typing import Any

import pytest

from studio.base.records.conversation import Message, ModelChoice, Picture, ToolSpec, UserSaid
from studio.models.apis.openai_responses import OpenAIResponses
from studio.models.connect import RetryPolicy, open_model
from studio.models.errors import ModelError
from studio.models.interface import Billed, Model, Progress, Reply, Request, Retrying
from studio.models.retrying_model import ServedModel
from studio.models.transport import ModelEndpoint
from tests.support.servers.model_server import ModelServer

APIS = ("anthropic", "chat", "responses", "ollama")
KEY = "sk-made-up-0123456789abcdef"
HASTY = RetryPolicy(pauses=(0, 0, 0), rate_limit_pauses=(0, 0, 0))
PICTURE = Picture("image/png", b"the bytes of a picture")
PICTURE_AS_SENT = "dGhlIGJ5dGVzIG9mIGEgcGljdHVyZQ=="
SCHEMA = {
    "type": "object",
    "properties": {"span": {"type": "object", "properties": {"first_line": {"type": "integer"}}}},
}
TOOLS = [ToolSpec("read_file", "Reads a file.", SCHEMA)]


def only(*apis: str) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("api", apis)


@dataclass
class Rig:
    api: str
    server: ModelServer
    progress: list[Progress] = field(default_factory=list)
    billed: list[Billed] = field(default_factory=list)

    def open(
        self, *, key: str | None = KEY, retry_policy: RetryPolicy = HASTY, **chosen: Any
    ) -> Model:
        provider = "openai" if self.api in ("chat", "responses") else self.api
        choice = ModelChoice(provider, **{"base_url": self.server.url, "model": "m"} | chosen)
        if self.api == "responses":  # open_model picks this API for OpenAI's own address only.
            server = ModelEndpoint(f"{choice.base_url}/v1", key)
            return ServedModel(OpenAIResponses, server, choice, retry_policy)
        return open_model(choice, key, retry_policy=retry_policy)

    def note(self, progress: Progress) -> None:
        (self.billed if isinstance(progress, Billed) else self.progress).append(progress)

    async def ask(self, *messages: Message, model: Model | None = None) -> Reply:
        request = Request("Build games.", messages or [UserSaid("Hello")], TOOLS)
        return await (model or self.open()).complete(request, self.note)

    async def failure(self, model: Model | None = None) -> ModelError:
        with pytest.raises(ModelError) as caught:
            await self.ask(model=model)
        return caught.value

    @property
    def retries(self) -> list[Retrying]:
        return [step for step in self.progress if isinstance(step, Retrying)]

    @property
    def sent(self) -> dict[str, Any]:
        return self.server.requests[-1]
