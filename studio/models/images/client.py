"""Speaks OpenAI's image routes, which stable-diffusion.cpp also serves, and OpenRouter's."""

import base64
import contextlib
import json
import random
import re
from typing import Any, NamedTuple

from studio.base.errors import StudioError
from studio.base.records.conversation import Picture, Usage
from studio.models.dialect import cost_in, count, data_url, dig
from studio.models.errors import ModelError
from studio.models.images.http import ask, failure_of
from studio.models.images.request import ImageRequest, Shape
from studio.models.images.service import PictureService
from studio.models.keys import KeyStore
from studio.models.transport import ModelEndpoint, RequestRefused

LIST_SECONDS = 20
DRAW_SECONDS = 300
LOCAL_DRAW_SECONDS = 1200  # Without a graphics card, one picture takes many minutes.

_QUALITY = "medium"  # The default may cost four times as much, for detail that a sprite loses.
_SD_CPP = "sd-cpp-local"  # The one model that stable-diffusion.cpp lists.
_SIZES: dict[Shape, str] = {"square": "1024x1024", "wide": "1536x1024", "tall": "1024x1536"}
_LOCAL_SIZES: dict[Shape, str] = {"wide": "768x512", "tall": "512x768"}  # Else the server's own.
_RATIOS: dict[Shape, tuple[str, ...]] = {
    "square": ("1:1",),
    "wide": ("3:2", "16:9", "4:3"),
    "tall": ("2:3", "9:16", "3:4"),
}
_NO_TRANSPARENCY = re.compile(r"background(:| is) not supported", re.I)


class GeneratedImage(NamedTuple):
    data: bytes
    """Untrusted, and empty if the answer held no picture. It may be paid for all the same."""
    usage: Usage


async def stored_key(keys: KeyStore, service: PictureService) -> str | None:
    """Find the key for the service's own address. A locked keyring does not stop a local server."""
    try:
        return await keys.get("openai", service.base_url)
    except StudioError:
        if service.is_free:
            return None
        raise


class ImageClient:
    """Every failure is a ModelError, which never holds the key."""

    def __init__(self, service: PictureService, key: str | None) -> None:
        self._service, self._server = service, ModelEndpoint(service.base_url, key)

    async def models(self) -> list[str]:
        """Check the key, and list the models that make pictures, newest first."""
        kind = self._service.kind
        try:
            if kind == "openrouter":  # It lists its models for any key.
                await ask(self._server, "/key", LIST_SECONDS)
            entries = sorted(await self._catalogue(), key=lambda each: -count(each, "created"))
            names = [str(each["id"]) for each in entries if not each.get("shutdown_date")]
        except Exception as error:
            raise failure_of(error, self._server, "") from None
        return [name for name in names if kind != "openai" or name.startswith("gpt-image")]

    async def draw(self, order: ImageRequest) -> GeneratedImage:
        """Ask for one picture. Where transparency is refused, which is free, ask for a colour."""
        try:
            try:
                answer = await self._send(order, transparent=order.is_cut_out)
            except RequestRefused as refused:
                if refused.status != 400 or not _NO_TRANSPARENCY.search(str(refused.body)):
                    raise
                answer = await self._send(order, transparent=False)
        except Exception as error:
            raise failure_of(error, self._server, self._service.model) from None
        data = b""
        with contextlib.suppress(LookupError, TypeError, ValueError):
            data = base64.b64decode(answer["data"][0]["b64_json"])
        return GeneratedImage(data, self._usage(answer.get("usage")))

    async def _catalogue(self) -> list[dict[str, Any]]:
        path = "/images/models" if self._service.kind == "openrouter" else "/models"
        return list((await ask(self._server, path, LIST_SECONDS))["data"])

    async def _send(self, order: ImageRequest, *, transparent: bool) -> dict[str, Any]:
        if self._service.kind == "openrouter":
            body = await self._router_body(order, transparent)
            return await ask(self._server, "/images", DRAW_SECONDS, json=body)
        body, seconds = {"model": self._service.model, "n": 1}, DRAW_SECONDS
        if self._service.kind == "local":
            order = order._replace(style=None)  # It would paint over a reference, not match it.
            body, seconds = body | self._local_fields(order), LOCAL_DRAW_SECONDS
        else:
            body |= {
                "prompt": order.prompt(transparent=transparent),
                "size": _SIZES[order.shape],
                "quality": _QUALITY,
                "background": "transparent" if transparent else "opaque",
            }
        if not order.references:
            return await ask(self._server, "/images/generations", seconds, json=body)
        files = [
            ("image[]", (f"{n}.png", png, "image/png")) for n, png in enumerate(order.references)
        ]
        return await ask(self._server, "/images/edits", seconds, data=body, files=files)

    def _local_fields(self, order: ImageRequest) -> dict[str, str]:
        """Word an order for stable-diffusion.cpp, which reads settings from a tag in the prompt.

        Without a seed there, it draws the same picture every time.
        """
        prompt = re.sub("[<>]", " ", order.prompt(transparent=False))
        if self._service.model == _SD_CPP:
            seed = json.dumps({"seed": random.randrange(1 << 31)})
            prompt += f"<sd_cpp_extra_args>{seed}</sd_cpp_extra_args>"
        size = _LOCAL_SIZES.get(order.shape, "512x512" if order.subject else "")
        return {"prompt": prompt} | ({"size": size} if size else {})

    async def _router_body(self, order: ImageRequest, transparent: bool) -> dict[str, Any]:
        """Ask only for what the model lists, as OpenRouter refuses any other parameter."""
        model = self._service.model
        entry = next((each for each in await self._catalogue() if each["id"] == model), {})
        takes = entry.get("supported_parameters") or {}
        room = count(takes, "input_references", "max") if entry else len(order.references)
        if order.subject and not room:
            raise ModelError(
                f"The model “{model}” cannot start from a picture.",
                "Describe it in words alone, or choose another model in Settings, under Pictures.",
                code="bad_request",
            )
        if len(order.references) > room:
            order = order._replace(style=None)
        wanted = {
            "aspect_ratio": _RATIOS[order.shape],
            "quality": (_QUALITY,),
            "background": ("transparent",) * transparent,
        }
        body: dict[str, Any] = {"model": model}
        for name, values in wanted.items():
            if taken := [each for each in values if each in (dig(takes, name, "values") or ())]:
                body[name] = taken[0]
        if order.references:
            urls = (data_url(Picture("image/png", each)) for each in order.references)
            body["input_references"] = [
                {"type": "image_url", "image_url": {"url": u}} for u in urls
            ]
        return body | {"prompt": order.prompt(transparent="background" in body)}

    def _usage(self, usage: Any) -> Usage:
        cost = cost_in(usage)
        return Usage(
            count(usage, "input_tokens") or count(usage, "prompt_tokens"),
            count(usage, "output_tokens") or count(usage, "completion_tokens"),
            cost=self._service.price if cost is None else cost,
        )
