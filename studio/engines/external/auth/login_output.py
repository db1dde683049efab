"""Reads what a vendor's login prints. Does no I/O.

Invariant: an address is taken only if it is plain https, on one of that agent's own sites, and
spelt so that no browser can read another host in it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from studio.npm.registries import is_allowed

_LINE_CHARACTERS = 8000
_LINES_KEPT = 3
_ESCAPES = re.compile(r"\x1b\][^\x07\x1b]*(\x07|\x1b\\)|\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x1f\x7f]")
_REDRAW = re.compile(r"[\r\n]|\x1b\[\d*D")  # A spinner starts its line again with the last.
_PLAIN_ADDRESS = re.compile(r"https://((?:[a-z0-9-]+\.)+[a-z]+)(/[\w.~:/?#@!$&()*+,;=%-]*)?", re.A)
_CALLBACK = re.compile(r"http://(?:localhost|127\.0\.0\.1):([0-9]{4,5})/")
_DEVICE_CODE = re.compile(r"(?:.*\b[Cc]ode:?\s+)?([A-Z0-9]{4,5}-[A-Z0-9]{4,5})\.?")
_INPUT_PROMPT = re.compile(r"(?i)paste (the |your )?(\w+ )?(code|key|token)|enter your api key")


class LoginNeeds(NamedTuple):
    """What the login needs from the creator, starting with the page to visit."""

    address: str = ""
    code: str = ""
    """The code to type on that page."""
    answer: bool = False
    """Whether it waits for something from that page to be pasted."""


class LoginOutput:
    def __init__(self, sites: Sequence[str]) -> None:
        self._sites = sites
        self._rest: dict[str, str] = {}
        self.needs = LoginNeeds()
        self.blocked_address = ""
        """The latest https address that was not taken."""
        self.lines: list[str] = []
        """The last few lines since the address, with nothing of `pasted` in them."""
        self.pasted: list[str] = []

    @property
    def callback_port(self) -> int | None:
        """The port on this computer to which the page will send the browser back."""
        targets = parse_qs(urlsplit(self.needs.address).query).get("redirect_uri", [""])
        found = _CALLBACK.match(targets[0])
        return int(found[1]) if found and 1024 <= int(found[1]) <= 65535 else None

    def feed(self, stream: str, text: str) -> None:
        *whole, rest = _REDRAW.split(self._rest.get(stream, "") + text)
        self._rest[stream] = rest[:_LINE_CHARACTERS]
        for line in whole:
            if len(line) < _LINE_CHARACTERS:
                self._read(_ESCAPES.sub("", line).strip(" │┌└●◆◇■"))
        if any(_INPUT_PROMPT.search(each[:_LINE_CHARACTERS]) for each in (*whole, rest)):
            self.needs = self.needs._replace(answer=True)

    def _read(self, line: str) -> None:
        addresses = re.findall(r"https://\S+", line)
        for address in (each.rstrip(".,") for each in addresses if not self.needs.address):
            plain = _PLAIN_ADDRESS.fullmatch(address)
            if plain and is_allowed(f"{plain[1]}:443", self._sites):
                self.needs, self.lines = self.needs._replace(address=address), []
                break
            self.blocked_address = address[:80]
        if code := _DEVICE_CODE.fullmatch(line):
            self.needs = self.needs._replace(code=code[1])
        for secret in self.pasted:
            line = line.replace(secret, "(hidden)")
        text = f"{line} ".rpartition(" > ")[2].strip()[:200]  # Without a prompt that it follows.
        if re.search(r"\w", text) and not addresses:
            self.lines = [*(each for each in self.lines if each != text), text][-_LINES_KEPT:]
