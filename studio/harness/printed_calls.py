"""Notices a tool call that a model has written as text, in whatever dialect.

Models and their templates mark calls up in ever new ways, but each has to name our tool or its
arguments. So those names are looked for, in places where a sentence would not put them.
"""

import re
from collections.abc import Mapping, Sequence

Tools = Mapping[str, Mapping[str, Sequence[str]]]
"""For each tool's name, its "arguments" and those of them that are "required"."""

_MARKER = re.compile(
    r"<\W{0,2}(?:tool|function)[ _▁]?calls?\b|<function=|\[TOOL_CALLS\]|\*\*\* Begin Patch", re.I
)
_NEAR = 160  # Characters from a tool's name to its first argument.


def has_printed_call(text: str, tools: Tools) -> bool:
    if _MARKER.search(text):
        return True
    return any(
        _is_named(text, name, tool["arguments"]) or _has_arguments_alone(text, tool)
        for name, tool in tools.items()
    )


def _is_named(text: str, name: str, arguments: Sequence[str]) -> bool:
    """Say whether the tool's name stands in markup, or is followed by one of its arguments."""
    if name not in text:
        return False
    word = re.escape(name)
    is_ordinary_word = "_" not in name  # Such as "search", which a game may use as well.
    in_markup = [
        rf"""["'](?:name|tool|tool_name|function|action)["']\s*:\s*["'](?:\w+\.)?{word}["']""",
        rf"""<\w+ name=["']{word}["']|functions\.{word}\b""",
        rf"""^\W{{0,9}}{word}\((?:\w+ ?=|["'{{]|\)\W{{0,9}}$)""",
    ]
    if not is_ordinary_word:
        in_markup.append(rf"[<>]{word}[\s/]*[<>]|\b{word}\b\S{{0,20}}\s*\{{\s*\}}")
    if re.search("|".join(in_markup), text, re.MULTILINE):
        return True
    named = rf"\b{word}\b"
    if is_ordinary_word:
        named = rf"""(?:^|[=>:\]<]|: ){word}(?=["'<>({{\[]| ?\{{| \w+=|$)"""
    key = _key("|".join(map(re.escape, arguments)) or "(?!)")
    return any(
        key.search(text, found.end(), found.end() + _NEAR)
        for found in re.finditer(named, text, re.MULTILINE)
    )


def _has_arguments_alone(text: str, tool: Mapping[str, Sequence[str]]) -> bool:
    """Say whether a line starts an object that holds all that the tool needs."""
    names = "|".join(map(re.escape, tool["arguments"]))
    start = re.search(rf"""(?:^|[>\]])[ \t\[]{{0,9}}\{{\s*["'](?:{names})["']\s*:""", text, re.M)
    if not start or not tool["required"]:
        return False
    return all(_key(re.escape(name)).search(text, start.start()) for name in tool["required"])


def _key(names: str) -> re.Pattern[str]:
    """Match one of the names where it is a key: in JSON, XML, YAML or a function's call."""
    return re.compile(
        rf"""["'](?:{names})["']\s*[:>=]|name=["'](?:{names})["']|[<=>](?:{names})[<>]"""
        rf"""|\b(?:{names}) ?=|(?:^|[{{,(])[ \t-]{{0,9}}(?:{names}):""",
        re.MULTILINE,
    )
