"""Reads just enough of git's config format, and knows which settings cannot run a program."""

import functools
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..policy.paths import read_small

_SECTION = re.compile(r'\[([A-Za-z0-9.-]+)(?:[ \t]+"((?:[^"\\]|\\.)*)")?\]')
_SETTING = re.compile(r"([A-Za-z][A-Za-z0-9-]*)[ \t]*(?:=(.*)|[#;].*)?")
_VALUE_PART = re.compile(r'"((?:[^"\\]|\\.)*)"|((?:[^"\\#;]|\\.)+)')

_HARMLESS = {
    *("core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates"),
    *("core.ignorecase", "core.precomposeunicode", "core.symlinks", "core.autocrlf", "core.eol"),
    *("extensions.objectformat", "extensions.refstorage", "init.defaultbranch", "pull.rebase"),
    *("user.name", "user.email", "branch.remote", "branch.merge", "remote.fetch"),
    "submodule.active",
}
# Other schemes start a helper program, and a path can lead to a repository that has hooks.
_PLAIN_ADDRESS = re.compile(r"(https?://|ssh://|git://|[\w.]+@)\w[\w.@:/~%+-]*")


class GitSetting(NamedTuple):
    section: str
    subsection: str | None
    key: str
    value: str

    @property
    def name(self) -> str:
        return f"{self.section}.{self.key}"

    @property
    def is_harmless(self) -> bool:
        if not (self.value + (self.subsection or "")).isprintable():
            return False
        if self.name in ("remote.url", "submodule.url"):
            return bool(_PLAIN_ADDRESS.fullmatch(self.value))
        if self.name == "branch.remote":
            return self.value == "." or bool(re.fullmatch(r"\w[\w-]*", self.value))
        return self.name in _HARMLESS


def parse(text: str) -> Iterator[GitSetting | None]:
    """Yield each setting, and None for each line that is not understood."""
    section, subsection = "", None
    for raw in text.split("\n"):
        line = raw.strip(" \t\r")
        if header := _SECTION.match(line):
            section, subsection = header[1].lower(), header[2] and _unescape(header[2])
            line = line[header.end() :].strip(" \t")
        if not line or line[0] in "#;":
            continue
        setting = _SETTING.fullmatch(line)
        if not setting or line.endswith("\\"):
            yield None
        else:
            yield GitSetting(section, subsection, setting[1].lower(), _value(setting[2]))


def _value(text: str | None) -> str:
    if text is None:
        return "true"
    parts, offset, text = [], 0, text.strip(" \t")
    while part := _VALUE_PART.match(text, offset):
        parts.append(_unescape(part[2] if part[1] is None else part[1]))
        offset = part.end()
    return "".join(parts).rstrip(" \t")


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t", "b": "\b"}.get(m[1], m[1]), text)


def read(path: str) -> list[GitSetting]:
    if not os.access(path, os.F_OK):  # Spares the usual missing file two exceptions.
        return []
    real = os.path.realpath(path) if os.path.islink(path) else path
    return list(_understood(read_small(real) or ""))


@functools.lru_cache(maxsize=16)  # Every run reads its game's config, which seldom changes.
def _understood(text: str) -> tuple[GitSetting, ...]:
    return tuple(filter(None, parse(text)))


def render(settings: list[GitSetting]) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    lines, last = [], None
    for each in settings:
        header = each.section + ("" if each.subsection is None else f" {quoted(each.subsection)}")
        if header != last:
            lines.append(f"[{header}]\n")
        last = header
        lines.append(f"\t{each.key} = {quoted(each.value)}\n")
    return "".join(lines)


def identity_config(home: str) -> str:
    """Write a global config that holds the creator's name and email, and nothing else."""
    config_home = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    files = [f"{config_home}/git/config", f"{home}/.gitconfig"]
    if moved := os.environ.get("GIT_CONFIG_GLOBAL"):
        files = [moved]
    values = {"name": "Game creator", "email": "creator@playpen.invalid"}
    for path in files:
        for each in read(path):
            if each.section == "user" and each.subsection is None and each.is_harmless:
                values[each.key] = each.value or values[each.key]
    return render([GitSetting("user", None, key, value) for key, value in values.items()])
