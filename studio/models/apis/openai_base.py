"""What OpenAI's two APIs share: the client, and what a server says about its models.

The model list has no standard field for a context size or an ability, so each server has its own.
"""

import datetime
import re
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any

from studio.models.apis.ranking import rank
from studio.models.dialect import Dialect, Json, ModelFacts, count, dig
from studio.models.interface import ModelInfo
from studio.models.transport import STAND_IN_KEY, ModelEndpoint, RequestRefused, http_options

_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|whisper|dall-e|moderation|transcribe|realtime|davinci|babbage|turbo-instruct"
    r"|\b(tts|audio|image|sora|search|deep-research|computer-use|live)\b"
)
_SIZE_FIELDS = ("context_length", "max_model_len", "context_window", "max_context_length")


class OpenAIBase(Dialect):
    def __init__(self, server: ModelEndpoint) -> None:
        import httpx2
        import openai

        self._root = server.base_url.removesuffix("/v1")
        self._client = openai.AsyncOpenAI(
            api_key=STAND_IN_KEY,
            base_url=server.base_url,
            max_retries=0,
            http_client=httpx2.AsyncClient(**http_options(httpx2, server, server.bearer())),
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def models(self) -> list[ModelInfo]:
        catalog = await self._catalog()
        if any(facts.is_router for _, facts in catalog):
            await self._get_if_there("/key")  # OpenRouter lists its models for any key.
        chat = [(entry, facts) for entry, facts in catalog if _is_for_chat(entry)]
        chat.sort(key=lambda pair: _place(*pair))
        return [
            ModelInfo(
                entry["id"],
                entry.get("name") or entry["id"],
                facts.context_tokens,
                facts.uses_tools,
                facts.sees_pictures,
            )
            for entry, facts in chat
        ]

    async def facts(self, model: str) -> ModelFacts:
        catalog = await self._catalog()
        for name in (model, model.partition(":")[0]):  # OpenRouter's variants end in ":nitro".
            for entry, facts in catalog:
                if entry["id"] == name:
                    return facts
        if len(catalog) == 1 and catalog[0][0].get("owned_by") == "llamacpp":
            return catalog[0][1]  # It serves its one model under any name.
        return ModelFacts()

    async def _events(self, path: str, body: Json) -> AsyncGenerator[Any, None]:
        import openai

        # Events are read as plain objects, since servers add fields and leave others out.
        events = await self._client.post(
            path, body=body, cast_to=object, stream=True, stream_cls=openai.AsyncStream[object]
        )
        try:
            async with events:
                async for event in events:
                    yield event
        except openai.APIConnectionError:
            raise
        except openai.APIError as error:
            raise RequestRefused(None, error.body) from None

    async def _catalog(self) -> list[tuple[Json, ModelFacts]]:
        page: Any = await self._client.get("/models", cast_to=object)
        entries = page if isinstance(page, list) else page["data"] or []
        catalog = [(entry, _listed_facts(entry)) for entry in entries if dig(entry, "id")]
        owners = {entry.get("owned_by") for entry, _ in catalog}
        if owners == {"llamacpp"} and len(catalog) == 1:
            return [(catalog[0][0], _llama_facts(await self._get_if_there(f"{self._root}/props")))]
        if "organization_owner" in owners:  # LM Studio's mark.
            native = await self._get_if_there(f"{self._root}/api/v1/models")
            details = {dig(model, "key"): model for model in dig(native, "models") or []}
            return [
                (entry, _lm_studio_facts(details.get(entry["id"])))
                for entry, _ in catalog
                if dig(details, entry["id"], "type") != "embedding"
            ]
        return catalog

    async def _get_if_there(self, url: str) -> Any:
        """Fetch a path that only some servers have. Return None for any refusal but a bad key."""
        import openai

        try:
            return await self._client.get(url, cast_to=object)
        except (openai.APIConnectionError, RequestRefused) as error:
            refused = error if isinstance(error, RequestRefused) else error.__cause__
            if isinstance(refused, RequestRefused) and refused.status != 401:
                return None
            raise


def _is_for_chat(entry: Json) -> bool:
    name = entry["id"].lower()
    if name.endswith(":batch") or "" < _last_day(entry) <= datetime.date.today().isoformat():
        return False
    if outputs := _modalities(entry, "output"):
        return "text" in outputs
    return entry.get("owned_by") == "llamacpp" or not _NOT_FOR_CHAT.search(name)


def _place(entry: Json, facts: ModelFacts) -> tuple[int, ...]:
    key = rank(entry["id"], uses_tools=facts.uses_tools, is_retiring=bool(_last_day(entry)))
    return (*key, -count(entry, "created"))


def _last_day(entry: Json) -> str:
    """Return the ISO date on which OpenAI or OpenRouter shuts a model down, or ""."""
    return str(entry.get("shutdown_date") or entry.get("expiration_date") or "")[:10]


def _modalities(entry: Json, side: str) -> Any:
    """Read what a model takes or gives, from OpenRouter's place for it or from DeepSeek's."""
    return dig(entry, "architecture", f"{side}_modalities") or entry.get(f"{side}_modalities")


def _listed_facts(entry: Json) -> ModelFacts:
    sizes = [count(entry, "top_provider", "context_length"), count(entry, "meta", "n_ctx")]
    sizes += [count(entry, name) for name in _SIZE_FIELDS]
    inputs = _modalities(entry, "input")
    facts = ModelFacts(
        context_tokens=min(filter(None, sizes), default=None),
        reply_tokens=count(entry, "max_output_tokens") or None,
        sees_pictures="image" in inputs if inputs else None,
    )
    options = entry.get("supported_parameters")
    if not isinstance(options, list):
        return facts
    return replace(
        facts,
        reply_tokens=count(entry, "top_provider", "max_completion_tokens") or None,
        uses_tools="tools" in options if options else None,
        takes_effort="reasoning" in options,
        prices=_prices(entry),
        is_router=True,
    )


def _prices(entry: Json) -> tuple[float, float] | None:
    try:
        asked, answered = (float(dig(entry, "pricing", side)) for side in ("prompt", "completion"))
    except (TypeError, ValueError):
        return None
    return (asked, answered) if 0 <= asked < 1 and 0 <= answered < 1 else None  # -1 is "it varies".


def _llama_facts(props: Any) -> ModelFacts:
    return ModelFacts(
        context_tokens=count(props, "default_generation_settings", "n_ctx") or None,
        # With a template that has no place for tools, llama.cpp drops them without a word.
        uses_tools=dig(props, "chat_template_caps", "supports_tools"),
        sees_pictures=dig(props, "modalities", "vision"),
        may_change=True,
    )


def _lm_studio_facts(model: Any) -> ModelFacts:
    """Read LM Studio's facts. A model's real size is the one that it was loaded with."""
    loaded = [
        count(one, "config", "context_length") for one in dig(model, "loaded_instances") or []
    ]
    return ModelFacts(
        context_tokens=min(filter(None, loaded), default=None),
        # LM Studio has a general way of offering tools to models that were not trained for them.
        uses_tools=dig(model, "capabilities", "trained_for_tool_use") or None,
        sees_pictures=dig(model, "capabilities", "vision"),
        may_change=True,
    )
