"""Takes granted secrets out of text. It guards against accidents, not against a hostile command.

Every place is found in the text as it came, so one replacement cannot spoil the search for another.
"""

import base64
import bisect
import itertools
import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from studio.base.errors import StudioError

MIN_LENGTH = 8  # A shorter value turns up by chance, and where it is masked gives it away.
MAX_LENGTH = 16 * 1024  # Room for a private key. Each line of a value is a search of its own.
_MIN_PIECE = 4
# The marks of a shortened output and of a shortened diff, with or without their spaces.
_CUT = re.compile(r"\n?\[… ?\d+ ?(?:bytes|characters) ?left ?out ?…\]\n?|\n?…\Z")
# What Python's quote and JavaScript's encodeURIComponent and encodeURI leave as it is.
_SAFE_IN_URLS = ("", "/", "!*'()", "!*'();/?:@&=+$,#")


class _Span(NamedTuple):
    start: int
    end: int
    name: str


class Masker:
    """A function that replaces each value with `[secret NAME]`, in time linear in the text."""

    def __init__(self, values: Mapping[str, str]) -> None:
        """Prepare the search. Raise `bad_secret` for a value that cannot be masked."""
        for name, value in values.items():
            check_maskable(name, value)
        self._written = _Search({form: n for n, v in values.items() for form in _written(v)})
        self._encoded = _Search({form: n for n, v in values.items() for form in _encoded(v)})

    def __call__(self, text: str) -> str:
        if not self._written.names:
            return text
        spans = [*self._written.spans(text), *self._spans_across_spaces(text)]
        parts, done, last = [], 0, ""
        for start, end, name in sorted(spans, key=lambda span: (span.start, -span.end)):
            if end <= done:
                continue
            if start >= done or name != last:
                parts += [text[done:start], f"[secret {name}]"]
            done, last = end, name
        return "".join([*parts, text[done:]])

    def _spans_across_spaces(self, text: str) -> Iterator[_Span]:
        """Find encoded values, which programs wrap into lines or space out byte by byte."""
        words = text.split()
        spans = list(self._encoded.spans("".join(words)))
        if not spans:
            return
        joined = list(itertools.accumulate(map(len, words), initial=0))
        apart = [word.start() for word in re.finditer(r"\S+", text)]

        def place(at: int) -> int:
            word = bisect.bisect_right(joined, at) - 1
            return apart[word] + at - joined[word]

        for start, end, name in spans:
            yield _Span(place(start), place(end - 1) + 1, name)


def check_maskable(name: str, value: str) -> None:
    if len(value.strip()) < MIN_LENGTH:
        what = f"is shorter than {MIN_LENGTH} characters, so it could not be hidden in output"
    elif len(value) > MAX_LENGTH:
        what = f"is longer than {MAX_LENGTH:,} characters"
    elif re.search("[\0\ud800-\udfff]", value):
        what = "is not plain text"
    else:
        return
    raise StudioError(f"The secret {name} {what}.", "Give it another value.", code="bad_secret")


class _Search:
    def __init__(self, names: dict[str, str]) -> None:
        self.names = names
        self._by_start: dict[str, list[str]] = {}
        self._by_end: dict[str, list[str]] = {}
        for form in names:
            self._by_start.setdefault(form[:_MIN_PIECE], []).append(form)
            self._by_end.setdefault(form[-_MIN_PIECE:], []).append(form)
        self._longest = max(map(len, names), default=0)

    def spans(self, text: str) -> Iterator[_Span]:
        for form, name in self.names.items():
            start = text.find(form)
            step = _repeating_end(form) if start >= 0 else form
            while start >= 0:
                end = start + len(form)
                # Searching anew at each repeat of "abababab" would take quadratic time.
                while step and text.startswith(step, end):
                    end += len(step)
                yield _Span(start, end, name)
                start = text.find(form, end - len(form) + 1)
        edges = [0, *(edge for cut in _CUT.finditer(text) for edge in cut.span()), len(text)]
        for at in range(1, len(edges) - 1, 2):
            yield from itertools.islice(self._before_cut(text, edges[at - 1], edges[at]), 1)
            yield from itertools.islice(self._after_cut(text, edges[at + 1], edges[at + 2]), 1)

    def _before_cut(self, text: str, limit: int, cut: int) -> Iterator[_Span]:
        """Find the starts of values that a cut has ended, longest first."""
        for start in range(max(limit, cut - self._longest), cut - _MIN_PIECE + 1):
            for form in self._by_start.get(text[start : start + _MIN_PIECE], ()):
                if form.startswith(text[start:cut]):
                    yield _Span(start, cut, self.names[form])

    def _after_cut(self, text: str, cut: int, limit: int) -> Iterator[_Span]:
        for end in range(min(limit, cut + self._longest), cut + _MIN_PIECE - 1, -1):
            for form in self._by_end.get(text[end - _MIN_PIECE : end], ()):
                if form.endswith(text[cut:end]):
                    yield _Span(cut, end, self.names[form])


def _repeating_end(form: str) -> str:
    """Return the last round of a text that repeats itself at least twice, or else nothing."""
    period = form.find(form[: (len(form) + 1) // 2], 1)
    return form[-period:] if period > 0 and form.startswith(form[period:]) else ""


def _written(value: str) -> set[str]:
    """List how a value looks in plain text, in a URL and in JSON."""
    whole = value.strip()
    forms = {whole, quote_plus(whole), quote_plus(whole, safe="*").replace("~", "%7E")}
    forms |= {quote(whole, safe=safe) for safe in _SAFE_IN_URLS}
    forms |= {re.sub("%[0-9A-F]{2}", lambda code: code[0].lower(), form) for form in forms}
    for in_ascii in (True, False):
        escaped = json.dumps(whole, ensure_ascii=in_ascii)[1:-1]
        for_html = re.sub("[<>&]", lambda mark: f"\\u{ord(mark[0]):04x}", escaped)
        forms |= {escaped, escaped.replace("/", "\\/"), for_html, json.dumps(escaped)[1:-1]}
    lines = (line.strip() for line in whole.splitlines())
    return forms | {line for line in lines if len(line) >= MIN_LENGTH}


def _encoded(value: str) -> set[str]:
    """List how a value looks in hex and in base64."""
    data = value.strip().encode()
    forms = {data.hex(), data.hex().upper()}
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        for whole in (data, data + b"\n"):
            forms |= {encode(whole).decode(), encode(whole).decode().rstrip("=")}
        for before in range(3):
            # Only the characters whose six bits all come from the value.
            first, last = (before * 8 + 5) // 6, (before + len(data)) * 8 // 6
            forms.add(encode(bytes(before) + data).decode()[first:last])
    return forms
