"""Finds the address at which a dev server has the game's page."""

import asyncio
import contextlib
import re
from typing import NamedTuple
from urllib.parse import quote, unquote

import h11

_LOCAL_URL = re.compile(
    r"http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):([0-9]{1,5})(?:/([^\s'\"?#,)]*))?"
)
_MAX_REDIRECTS = 3
_HEAD_BYTES = 1 << 16


class PageAddress(NamedTuple):
    port: int
    page: str = ""


def announced_in(line: str) -> list[PageAddress]:
    found = _LOCAL_URL.findall(line)
    return [PageAddress(int(port), unquote(path).rstrip(".")) for port, path in found]


async def page_at(address: PageAddress, host_port: int) -> PageAddress | None:
    """Follow redirects to the page, and return None if the server has none there.

    A server error counts as the page: that is how a dev server shows a mistake in the game.
    """
    for _ in range(_MAX_REDIRECTS):
        answer = await _get(address, host_port)
        if answer is None:
            return None
        headers = dict(answer.headers)
        if answer.status_code // 100 != 3:
            is_page = answer.status_code == 200 and b"html" in headers.get(b"content-type", b"")
            return address if is_page or answer.status_code == 500 else None
        location = headers.get(b"location", b"").decode(errors="replace")
        onward = announced_in(
            f"http://localhost:{address.port}{location}" if location[:1] == "/" else location
        )
        if not onward or onward[0].port != address.port:
            return None
        address = onward[0]
    return None


async def _get(address: PageAddress, host_port: int) -> h11.Response | None:
    talk = h11.Connection(h11.CLIENT)
    headers = [("Host", f"localhost:{address.port}"), ("Accept", "text/html")]
    with contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError, h11.ProtocolError):
        reader, writer = await asyncio.open_connection("127.0.0.1", host_port, limit=_HEAD_BYTES)
        with contextlib.closing(writer):
            request = h11.Request(method="GET", target=f"/{quote(address.page)}", headers=headers)
            writer.write(talk.send(request) or b"")
            talk.receive_data(await reader.readuntil(b"\r\n\r\n"))
            answer = talk.next_event()
            return answer if isinstance(answer, h11.Response) else None
    return None
