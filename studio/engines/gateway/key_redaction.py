"""Takes the key out of what a server sends back. No I/O."""

import json
import re
from urllib.parse import quote

from studio.models.errors import KEY_FRAGMENT

_MASK = "[key]"
# A shorter key is a word such as "ollama" or "lm-studio", which a reply may rightly hold.
_MIN_KEY_LENGTH = 12


class KeyRedactor:
    """Masks the key in one stream. It holds back only an ending that could start the key."""

    def __init__(self, key: str | None) -> None:
        self._forms, self._held = list[bytes](), b""
        if key and len(key) >= _MIN_KEY_LENGTH:
            escaped = json.dumps(key)[1:-1]
            forms = {key, escaped, escaped.replace("/", "\\/"), quote(key, safe="")}
            self._forms = [form.encode() for form in forms]

    def feed(self, chunk: bytes) -> bytes:
        data = self._held + chunk
        for form in self._forms:
            data = data.replace(form, _MASK.encode())
        cut = min((_start_of(form, data) for form in self._forms), default=len(data))
        self._held = data[cut:]
        return data[:cut]

    def rest(self) -> bytes:
        """Return what was held back, once the stream has ended."""
        return self._held

    def is_absent_from(self, text: str) -> bool:
        return not any(form.decode() in text for form in self._forms)


def _start_of(form: bytes, data: bytes) -> int:
    """Find where `data` ends with a beginning of `form`. Return its length if it does not."""
    at = max(0, len(data) - len(form))
    while (at := data.find(form[:1], at)) >= 0:
        if form.startswith(data[at:]):
            return at
        at += 1
    return len(data)


def without_key(text: str, key: str | None) -> str:
    """Mask the key in an error's text, and any part of it, as in "sk-abc***xyz"."""
    if not key:
        return text
    redactor = KeyRedactor(key)
    text = (redactor.feed(text.encode(errors="replace")) + redactor.rest()).decode()
    parts = {key[at : at + KEY_FRAGMENT] for at in range(len(key) - KEY_FRAGMENT + 1)}

    def masked(found: re.Match[str]) -> str:
        word = found[0]
        starts = range(len(word) - KEY_FRAGMENT + 1)
        is_part = word == key or any(word[at : at + KEY_FRAGMENT] in parts for at in starts)
        return _MASK if is_part else word

    return re.sub(r"\\u\w{4}|\\.|[\w*-]+", masked, text)  # JSON's escapes stay whole.
