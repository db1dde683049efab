"""Which model a command uses: its flags, then the chat's, the last one used, or a local one."""

import argparse
from typing import Protocol

import msgspec

from studio.base.errors import StudioError
from studio.base.records.conversation import MIN_CONTEXT_TOKENS, ModelChoice, Provider
from studio.models.connect import clean_base_url
from studio.models.interface import ModelInfo
from studio.models.services import default_base_url

_NAMES_SHOWN = 8


class ModelSource(Protocol):
    def saved_models(self) -> tuple[ModelChoice, ...]: ...

    async def find_local_model(self) -> ModelChoice | None: ...

    async def list_models(self, provider: Provider, base_url: str) -> list[ModelInfo]: ...


async def choose_model(
    studio: ModelSource, flags: argparse.Namespace, of_chat: ModelChoice | None
) -> ModelChoice:
    if flags.context_tokens is not None and flags.context_tokens < MIN_CONTEXT_TOKENS:
        raise StudioError(f"--context-tokens must be at least {MIN_CONTEXT_TOKENS}.")
    known = [*filter(None, [of_chat]), *studio.saved_models()]
    if flags.signed_in:
        choice = _signed_in(flags, known)
    elif flags.provider or flags.base_url:
        choice = await _on_named_server(studio, flags, [c for c in known if not c.signed_in])
    else:
        choice = await _latest(studio, flags.engine, known)
    if flags.model and flags.model != choice.model:
        choice = on_same_server(choice, flags.model)
    given = {"effort": flags.effort, "context_tokens": flags.context_tokens, "engine": flags.engine}
    return msgspec.structs.replace(choice, **{k: v for k, v in given.items() if v})


def choose_tester(
    studio: ModelSource, name: str | None, builder: ModelChoice
) -> ModelChoice | None:
    """Find the saved model with this name, or else take it to be on the builder's server."""
    if not (name := (name or "").strip()):
        return None
    saved = (each for each in (builder, *studio.saved_models()) if each.model == name)
    return next(saved, on_same_server(builder, name))


def on_same_server(choice: ModelChoice, model: str) -> ModelChoice:
    """Choose another model where `choice` is, without the first one's prices and limits."""
    server = ModelChoice(choice.provider, choice.base_url, model)
    return msgspec.structs.replace(server, engine=choice.engine, signed_in=choice.signed_in)


def _signed_in(flags: argparse.Namespace, known: list[ModelChoice]) -> ModelChoice:
    if flags.engine in (None, "builtin") or flags.provider or flags.base_url:
        raise StudioError(
            "--signed-in needs the --engine that is signed in, and no --provider or --base-url."
        )
    earlier = (each for each in known if each.signed_in and each.engine == flags.engine)
    return next(earlier, ModelChoice("openai", "", "", engine=flags.engine, signed_in=True))


async def _latest(studio: ModelSource, engine: str | None, known: list[ModelChoice]) -> ModelChoice:
    """Pick the last model used with that agent, or else the last one that any agent can use."""
    with_it = [each for each in known if engine in (None, each.engine)]
    fitting = [*with_it, *(each for each in known if not each.signed_in)]
    if choice := next(iter(fitting), None) or await studio.find_local_model():
        return choice
    raise StudioError(
        "No model is connected.",
        "Connect one in the window, start Ollama or LM Studio, or pass --provider and --model.",
        code="no_model",
    )


async def _on_named_server(
    studio: ModelSource, flags: argparse.Namespace, known: list[ModelChoice]
) -> ModelChoice:
    provider: Provider = flags.provider or "openai"
    base_url = clean_base_url(provider, flags.base_url or default_base_url(provider))
    for choice in known:
        if (choice.provider, choice.base_url) == (provider, base_url):
            return choice
    if flags.model:
        return ModelChoice(provider, base_url, flags.model)
    names = [model.id for model in await studio.list_models(provider, base_url)]
    if len(names) == 1:
        return ModelChoice(provider, base_url, names[0])
    offered = ", ".join(names[:_NAMES_SHOWN]) or "none"
    raise StudioError("No model was named.", f"Pass --model. The server has: {offered}.")
