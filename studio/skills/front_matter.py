"""Reads and writes the YAML block at the top of a Markdown file. Does no I/O.

People and models write front matter that is not valid YAML, such as `description: Use when: stuck`.
So the block is split into top-level entries by line, plain text counts as typed, and PyYAML reads
what is quoted or a block. It only scans: no alias is expanded, and no object is built.
Whatever is nested, and every key that the studio has no use for, is passed over and kept.
"""

import itertools
import json
import re
from collections.abc import Mapping

from studio.base.config.config_files import ConfigError

_FENCE = re.compile(r"(?m)^---[ \t]*$")
_KEY = re.compile(r"""["']?(\w[\w-]*)["']?[ \t]*:(.*)""")
_FIELDS = ("name", "description")
_BLOCK_INDENT = " " * 9  # The most that a block's header can ask for.
_DOUBLE_QUOTED = re.compile(r""""((?:\\.|[^"\\])*)"(?: #.*)?""")
# An escape that JSON lacks shows that the backslashes are meant as typed, as in "C:\assets".
_ODD_ESCAPE = re.compile(r"""(?:[^\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+\\""")


def parse(text: str) -> tuple[dict[str, str], str]:
    """Return the name and description that are given, each as one line, and the body.

    Keys count in any letter case. Raises ConfigError.
    """
    head, body = _split(text)
    spans = _spans(head)
    return {key: _value(head[slice(*spans[key])]) for key in _FIELDS if key in spans}, body


def rewritten(text: str, fields: Mapping[str, str], body: str) -> str:
    """Return `text` with these fields and this body. Its other keys and its comments stay."""
    head = _split(text)[0]
    for key, value in fields.items():
        start, end = _spans(head).get(key, (len(head), len(head)))
        if start == end or _value(head[start:end]) != value:
            is_plain = re.fullmatch(r"[a-z]+(-[a-z0-9]+)+", value)
            head[start:end] = [f"{key}: {value if is_plain else _quoted(value)}"]
    return "\n".join(["---", *head, "---", "", body.strip(), ""])


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _split(text: str) -> tuple[list[str], str]:
    """Split a file into the lines of its front matter, and its body."""
    text = text.lstrip()
    if not (opening := _FENCE.match(text)):
        return [], text.strip()
    if not (closing := _FENCE.search(text, opening.end())):
        raise ConfigError("its front matter has no closing --- (at line 1)")
    head = text[opening.end() : closing.start()].replace("\xa0", " ")
    return head.split("\n")[1:-1], text[closing.end() :].strip()


def _spans(head: list[str]) -> dict[str, tuple[int, int]]:
    """Map each top-level key, in lower case, to the range of lines that its entry takes."""
    spans: dict[str, tuple[int, int]] = {}
    key = ""
    for at, line in enumerate(head):
        if not line.strip() or line.startswith("#"):
            continue
        if key and line.startswith((" ", "\t", "-")):
            spans[key] = (spans[key][0], at + 1)
        elif entry := _KEY.fullmatch(line):
            key = entry[1].lower()
            if key in spans:
                raise ConfigError(f"`{key[:80]}` is there twice (at line {at + 2})")
            spans[key] = (at, at + 1)
        else:
            raise ConfigError(f"a line is not of the form key: value (at line {at + 2})")
    return spans


def _value(lines: list[str]) -> str:
    """Read one entry's value as a line of text."""
    parts = [" ".join(line.split()) for line in (lines[0].partition(":")[2], *lines[1:])]
    text = " ".join(filter(None, parts))
    is_block = parts[0].startswith(("|", ">"))
    if (quoted := _DOUBLE_QUOTED.fullmatch(text)) and _ODD_ESCAPE.match(quoted[1]):
        return quoted[1]
    if is_block or text.startswith(("'", '"')):
        scalar = _yaml_scalar(f"\n{_BLOCK_INDENT}".join(parts) if is_block else text)
        if scalar is not None:
            return " ".join(scalar.split())
    return f" {text}".partition(" #")[0].strip()


def _yaml_scalar(source: str) -> str | None:
    """Read YAML that is one scalar. Return None for anything else."""
    import yaml  # Late: most files have neither quotes nor blocks.

    # Text pasted from elsewhere may hold control characters, which YAML would refuse.
    lenient = type("Lenient", (yaml.BaseLoader,), {"check_printable": lambda *_: None})
    try:
        _, token, end = itertools.islice(yaml.scan(source, lenient), 3)
    except (yaml.YAMLError, ValueError, OverflowError):
        return None
    if not (isinstance(token, yaml.ScalarToken) and isinstance(end, yaml.StreamEndToken)):
        return None
    # An emoji that was escaped in JSON's way comes as two surrogates.
    return str(token.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
