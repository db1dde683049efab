"""Finds private keys and providers' tokens in a file. It tells the kind, and never the key."""

import re
from collections.abc import Iterable

_OVERLAP = 1024  # Bytes that are looked at twice, so that no key hides between two pieces.

# Each begins with a literal, which `re` finds quickly. A block needs a body: libraries that read
# keys hold the bare first line.
_SHAPES = (
    (
        "a private key",
        rb"PRIVATE KEY(?: BLOCK)?-----(?:[\s\"'`+,]|\\+[rn]|[\w-]+: [^\n\\]{1,80}){0,200}+"
        rb"(?:[A-Za-z0-9+/]|\\/){32}",
    ),
    ("a private key", rb"PuTTY-User-Key-File-\d: [\w-]+\s+Encryption: "),
    ("an Anthropic key", rb"sk-ant-[\w-]{24,300}"),
    ("an OpenRouter key", rb"sk-or-v1-[0-9a-f]{32,300}"),
    ("an OpenAI key", rb"sk-(?:(?:proj|svcacct|admin)-[\w-]{24,300}|[A-Za-z0-9]{32,300})"),
    ("a Google key", rb"AIza[\w-]{35}"),
    ("a Google client secret", rb"GOCSPX-[\w-]{28}"),
    ("an AWS key", rb"AKIA[A-Z0-9]{16}"),
    ("an AWS key", rb"ASIA[A-Z0-9]{16}"),
    ("a GitHub token", rb"gh[pousr]_[A-Za-z0-9]{36,255}"),
    ("a GitHub token", rb"github_pat_\w{50,255}"),
    ("a GitLab token", rb"glpat-[\w-]{20,300}"),
    ("a Slack token", rb"xox[abprs]-[0-9]{8,}-[\w-]{10,300}"),
    ("a Stripe key", rb"sk_live_[A-Za-z0-9]{20,300}"),
    ("a Stripe key", rb"rk_live_[A-Za-z0-9]{20,300}"),
    ("a Hugging Face token", rb"hf_[A-Za-z0-9]{34,40}"),
    ("a Groq key", rb"gsk_[A-Za-z0-9]{48,60}"),
    ("an xAI key", rb"xai-[A-Za-z0-9]{60,100}"),
    ("an npm token", rb"npm_[A-Za-z0-9]{36}"),
    ("an itch.io key", rb"BUTLER_API_KEY[\"']?\s*[=:]\s*[\"']?[A-Za-z0-9]{20,100}"),
    ("a Netlify token", rb"nfp_[A-Za-z0-9]{36}"),
    ("a SendGrid key", rb"SG\.[\w-]{22}\.[\w-]{43}"),
)
_PATTERNS = tuple((kind, re.compile(shape)) for kind, shape in _SHAPES)
_JOINS = re.compile(rb"[\w-]")
_JOINS_BASE64 = re.compile(rb"[\w+/-]")
_ESCAPE = re.compile(rb"(?:\\[nrt]|%[0-9A-F]{2})\Z")
_PLACEHOLDER = re.compile(rb"(?i)example|your[_-]?(?:api|key|token|secret)|x{16}")
_FIREBASE = re.compile(rb"authDomain|firebaseapp\.com|firebaseio\.com")
# Pictures, sound and video are most of a game's bytes, and hold no text.
_MEDIA = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|OggS\0|fLaC\0|\x1aE\xdf\xa3|\0\0\0.ftyp")


def key_in(pieces: Iterable[bytes]) -> str | None:
    """Name the kind of the first key, such as "an OpenAI key", or return None."""
    tail = b""
    for piece in pieces:
        if not tail and _MEDIA.match(piece):
            return None
        data = tail + piece
        # Without its zero bytes, the ASCII in UTF-16 or UTF-32 is plain ASCII.
        for view in (data, data.replace(b"\0", b"")) if b"\0" in data else (data,):
            for kind, pattern in _PATTERNS:
                if any(_is_real(kind, found, bool(tail)) for found in pattern.finditer(view)):
                    return kind
        tail = data[-_OVERLAP:]
    return None


def without_keys(text: str) -> str:
    """Hide each line that holds a key, as a build's error may quote one."""
    lines = text.split("\n")
    hidden = "(a line that holds a key)"
    return "\n".join(hidden if key_in([n.encode(errors="replace")]) else n for n in lines)


def _is_real(kind: str, found: re.Match[bytes], has_past: bool) -> bool:
    if kind == "a private key":
        return True
    data, start, end = found.string, found.start(), found.end()
    if has_past and start == 0:  # What came before is out of sight, and was judged then.
        return False
    joins = _JOINS_BASE64 if found[0][:4].isalnum() else _JOINS
    before = data[max(start - 3, 0) : start]
    if (joins.match(before[-1:]) and not _ESCAPE.search(before)) or joins.match(data, end):
        return False
    if kind == "a Google key" and _FIREBASE.search(data, max(start - 400, 0), end + 400):
        return False  # Firebase's key names a project, and is meant to be published.
    return not _PLACEHOLDER.search(found[0])
