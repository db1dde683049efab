"""Publishes to Netlify, by the file digests of its API: https://open-api.netlify.com

Netlify switches to a deploy only once it has every file, so a failure leaves the last one up.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from studio.base.errors import StudioError
from studio.files.threads import in_thread
from studio.runtimes.interface import OnProgress
from studio.share import hosts
from studio.share.file_list import FileList, ListedFile
from studio.share.published_sites import PublishedSite

API = "https://api.netlify.com/api/v1"
POLL_SECONDS, READY_SECONDS = 1.0, 300
MAX_PAUSE_SECONDS = 65  # Netlify counts requests by the minute.

_T = TypeVar("_T")
_Id = Annotated[str, msgspec.Meta(pattern=r"^[\w-]{1,100}$")]


class _Site(msgspec.Struct):
    id: _Id
    ssl_url: Annotated[str, msgspec.Meta(pattern=r"^https://[A-Za-z0-9.-]{1,253}/?$")]


class _Deploy(msgspec.Struct):
    id: _Id
    state: str = ""
    required: list[str] | None = None
    error_message: str | None = None


class _Complaint(msgspec.Struct):
    message: str


async def deploy(
    files: FileList,
    token: str,
    site_id: str,
    on_site: Callable[[PublishedSite], object],
    on_progress: OnProgress,
) -> PublishedSite:
    """Put the files on a site, or with no id on a new one. `on_site` hears of it before they go."""
    headers = {"Authorization": f"Bearer {token}", "User-Agent": "Playpen Studio"}
    async with httpx.AsyncClient(base_url=API, headers=headers, timeout=120) as client:
        api = _Api(client, token)
        on_progress("Asking Netlify", "")
        if site_id:
            site = await api.ask("GET", f"sites/{quote(site_id, safe='')}", _Site)
        else:
            site = await api.ask("POST", "sites", _Site, json={})
        on_site(place := PublishedSite(site.id, site.ssl_url))
        digests = {f"/{each.path}": each.sha1 for each in files.files}
        made = await api.ask("POST", f"sites/{site.id}/deploys", _Deploy, json={"files": digests})
        required = set(made.required or ())
        wanted = {each.sha1: each for each in files.files if each.sha1 in required}
        try:
            for number, file in enumerate(wanted.values(), 1):
                on_progress(f"Sending file {number:,} of {len(wanted):,}", file.path)
                await api.upload(made.id, file, await in_thread(files.read, file))
        except (StudioError, asyncio.CancelledError):
            with contextlib.suppress(httpx.HTTPError):  # Or it stays in the account as unfinished.
                await client.post(f"deploys/{made.id}/cancel", timeout=3)
            raise
        on_progress("Waiting for Netlify to put it online", "")
        await api.until_live(made.id)
    return place


class _Api:
    def __init__(self, client: httpx.AsyncClient, token: str) -> None:
        self._client, self._token = client, token

    async def ask(self, method: str, path: str, kind: type[_T], **body: Any) -> _T:
        answer = self._checked(await self._send(method, path, **body))
        try:
            return msgspec.json.decode(answer.content, type=kind)
        except (msgspec.DecodeError, UnicodeError):
            raise StudioError(
                f"Netlify’s answer could not be understood. {hosts.STILL_UP}",
                "If this network has a sign-in page, sign in. Then publish again.",
                code="host_refused",
            ) from None

    async def upload(self, deploy_id: str, file: ListedFile, data: bytes) -> None:
        path = f"deploys/{deploy_id}/files/{quote(file.path)}"
        body = {"content": data, "headers": {"Content-Type": "application/octet-stream"}}
        answer = await self._send("PUT", path, **body)
        reset = answer.headers.get("X-RateLimit-Reset", "")
        if answer.status_code == 429 and reset.isdecimal():  # A game of many files gets there.
            await asyncio.sleep(min(float(reset) - time.time() + 1, MAX_PAUSE_SECONDS))
            answer = await self._send("PUT", path, **body)
        self._checked(answer)

    async def until_live(self, deploy_id: str) -> None:
        try:
            async with asyncio.timeout(READY_SECONDS):
                while (now := await self._state(deploy_id)).state not in ("ready", "error"):
                    await asyncio.sleep(POLL_SECONDS)
        except (TimeoutError, StudioError):
            raise StudioError(
                "Netlify has every file, but has not said that the new version is online. The "
                "address shows either the last version or the new one.",
                "Look at it in a minute, or publish again.",
                code="connection_lost",
            ) from None
        if now.state == "error":
            raise hosts.refused("netlify", hosts.quoted(now.error_message or "error", self._token))

    async def _state(self, deploy_id: str) -> _Deploy:
        return await self.ask("GET", f"deploys/{deploy_id}", _Deploy)

    async def _send(self, method: str, path: str, **body: Any) -> httpx.Response:
        try:
            return await self._client.request(method, path, **body)
        except httpx.HTTPError:
            raise hosts.connection_lost("netlify") from None

    def _checked(self, answer: httpx.Response) -> httpx.Response:
        if answer.is_success:
            return answer
        status = answer.status_code
        words = f"Status {status}"
        with contextlib.suppress(msgspec.DecodeError, UnicodeError):
            words = msgspec.json.decode(answer.content, type=_Complaint).message
        words = hosts.quoted(words, self._token)
        if status == 401:
            raise hosts.wrong_token("netlify")
        if status == 404:
            raise StudioError(
                "Netlify has no such site. It was deleted, or the token is for another account.",
                "Use that account’s token, or publish to a new address.",
                code="page_missing",
            )
        if status in (402, 413, 429) or "limit" in words.lower() or "exceed" in words.lower():
            raise hosts.over_a_limit("netlify", words)
        raise hosts.refused("netlify", words)
