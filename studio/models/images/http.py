"""Sends one request to a picture service, and words its failure.

- The key goes to the service's own address alone: no redirect is followed, and no link fetched.
- Nothing is sent twice, as a request that broke off may have been charged.
- An answer has a limit on its size and on its time.
"""

import asyncio
import json
import re
from typing import Any, cast

from studio.base.error_codes import ModelErrorCode
from studio.models.errors import ModelError
from studio.models.explanations import Cause, explain
from studio.models.failures import diagnose
from studio.models.threads import on_own_loop
from studio.models.transport import ModelEndpoint, RequestRefused, http_options, importing

MAX_ANSWER_BYTES = 48 << 20  # A 4K PNG in base64 is about half of this.

_ONLY_OF_CHATS: tuple[Cause, ...] = ("no_pictures", "no_tools", "too_long", "several_workspaces")
_MODERATED = re.compile(r"moderat|prohibited.content|image_safety", re.I)
_NEXT_STEPS = {
    "refused": "Describe it another way.",
    "bad_request": "Describe it another way, or choose another model in Settings, under Pictures.",
    "wrong_key": "Connect again in Settings, under Pictures.",
    "unknown_model": "Choose another in Settings, under Pictures.",
    "too_long": "Choose another model in Settings, under Pictures, or raise your limits there.",
}
_REWORDED = {"send your message again": "try again", ", lower the context size": ""}


async def ask(server: ModelEndpoint, path: str, seconds: float, **body: Any) -> dict[str, Any]:
    """GET a path, or POST httpx's `json`, `data` or `files` to it, and return the JSON object.

    Whatever it raises is for `failure_of`.
    """

    async def send() -> dict[str, Any]:
        with importing:
            import httpx

        options = http_options(httpx, server, {})
        del options["event_hooks"]["request"]  # It serves the makers' clients, and only JSON.
        headers = {"User-Agent": "playpen-studio", "Accept-Encoding": "identity", **server.bearer()}
        received = bytearray()
        async with (
            asyncio.timeout(seconds),
            httpx.AsyncClient(headers=headers, **options) as client,
            client.stream("POST" if body else "GET", server.base_url + path, **body) as response,
        ):
            async for piece in response.aiter_raw():
                received += piece
                if len(received) > MAX_ANSWER_BYTES:
                    raise ModelError(
                        f"{server.name} sent a picture of over {MAX_ANSWER_BYTES >> 20} MB.",
                        "Choose another model in Settings, under Pictures.",
                    )
        answer: dict[str, Any] = json.loads(received)
        if answer.get("error"):  # OpenRouter may have sent its 200 before the model failed.
            raise RequestRefused(None, answer)
        return answer

    return await on_own_loop(send)


def failure_of(error: Exception, server: ModelEndpoint, model: str) -> ModelError:
    if isinstance(error, ModelError):
        return error
    failure = diagnose(error, server, model, ruled_out=_ONLY_OF_CHATS).error
    is_moderated = isinstance(error, RequestRefused) and _MODERATED.search(str(error.body))
    if is_moderated and failure.code != "refused":
        failure = explain("refused", server, model)
    next_step = _NEXT_STEPS.get(failure.code, failure.next_step)
    for of_chats, of_pictures in _REWORDED.items():
        next_step = next_step.replace(of_chats, of_pictures)
    return ModelError(failure.message, next_step, code=cast("ModelErrorCode", failure.code))
