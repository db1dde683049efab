"""The user's allow, ask and deny rules: one file for all games, and one for each game."""

import functools
import os
import re
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import msgspec

from studio.base.config.config_files import ConfigError, read_text, read_toml, write_whole
from studio.base.config.toml_edits import key_in
from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.sandbox import Refused
from studio.sandbox.host.network import Pattern

Decision = Literal["allow", "ask", "deny"]
Kind = Literal["Bash", "Read", "Write", "Domain"]

VERSION = 1
DECISIONS: tuple[Decision, ...] = get_args(Decision)
MAX_RULE_LENGTH = 4096  # The longest path on Linux.

_KINDS: dict[str, Kind] = {kind.lower(): kind for kind in get_args(Kind)}
_SHAPE = re.compile(r"(\w+)\s*\((.*)\)", re.S)
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""", re.S)
_STRING_OR_COMMENT = re.compile(
    r"""#.*|"{3}(?:[^\\]|\\[\s\S])*?"{3,5}|'{3}[\s\S]*?'{3,5}|"(?:[^"\\]|\\.)*"|'[^']*'"""
)


@dataclass(frozen=True)
class Rule:
    kind: Kind
    target: str
    """A command, ending in `:*` if it is a prefix; an absolute path; or a domain pattern."""
    text: str
    """As the user wrote it."""


@dataclass(frozen=True)
class Rules:
    allow: tuple[Rule, ...] = ()
    ask: tuple[Rule, ...] = ()
    deny: tuple[Rule, ...] = ()

    def of(self, decision: Decision) -> tuple[Rule, ...]:
        return {"allow": self.allow, "ask": self.ask, "deny": self.deny}[decision]

    def targets(self, decision: Decision, kind: Kind) -> tuple[str, ...]:
        return tuple(rule.target for rule in self.of(decision) if rule.kind == kind)


class _File(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int = VERSION
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


def rules_path(game_id: str | None) -> Path:
    return config_file(f"games/{game_id}/rules.toml" if game_id else "rules.toml")


def load_rules(game_id: str | None, folder: Path) -> Rules:
    """Read the rules for all games, then this game's, as the files are now. Raises StudioError."""
    shared = rules_in(rules_path(None), folder)
    own = rules_in(rules_path(game_id), folder) if game_id else Rules()
    return Rules(shared.allow + own.allow, shared.ask + own.ask, shared.deny + own.deny)


def rules_in(path: Path, folder: Path) -> Rules:
    """Read one file's rules. Raises StudioError.

    The file is read every time, as its time and size can stay the same across two saves.
    """
    try:
        text = _text(path)
        return _understood(path, text, os.path.abspath(folder), os.path.expanduser("~"))
    except (OSError, ConfigError) as error:
        raise _unusable(path, error) from None


def written_in(path: Path) -> dict[Decision, tuple[str, ...]]:
    """Return each list as it is written, with any rule that makes no sense. Raises StudioError."""
    try:
        file = read_toml(path, _File, VERSION) if _text(path) else _File()
    except (OSError, ConfigError) as error:
        raise _unusable(path, error) from None
    return {"allow": file.allow, "ask": file.ask, "deny": file.deny}


def add_rule(path: Path, decision: Decision, text: str, folder: Path) -> None:
    try:
        rule = parse_rule(text, folder)
    except ConfigError as error:
        message = f"{text!r:.120} is not a rule: {error}."
        raise StudioError(message, code="bad_rules") from None
    restore_rule(path, decision, rule.text)


def restore_rule(path: Path, decision: Decision, text: str) -> None:
    """Write a rule as it is, even one with a mistake. It undoes `remove_rule`."""
    if text not in written_in(path)[decision]:
        _edit(path, decision, text, keep=True)


def remove_rule(path: Path, decision: Decision, text: str) -> None:
    if text in written_in(path)[decision]:
        _edit(path, decision, text, keep=False)


def parse_rule(text: str, folder: Path) -> Rule:
    """Parse a rule such as `Read(art)`. A relative path starts at `folder`. Raises ConfigError."""
    text = text.replace("\xa0", " ").strip()
    if len(text) > MAX_RULE_LENGTH:
        raise ConfigError(f"it is longer than {MAX_RULE_LENGTH} characters")
    shape = _SHAPE.fullmatch(text)
    if not shape or shape[1].lower() not in _KINDS:
        raise ConfigError("write Bash(command:*), Read(path), Write(path) or Domain(host)")
    kind, target = _KINDS[shape[1].lower()], shape[2].strip()
    if not target:
        raise ConfigError("there is nothing between its brackets")
    if re.search("[\0-\x08\x0b-\x1f\ud800-\udfff]" if kind == "Bash" else "[\0-\x1f]", target):
        raise ConfigError("it holds a control character; in double quotes, write a backslash twice")
    if kind == "Bash":
        return Rule(kind, _command(target), text)
    if kind == "Domain":
        try:
            Pattern.parse(target)
        except Refused as error:
            raise ConfigError(str(error).rstrip(".")) from None
        return Rule(kind, target, text)
    return Rule(kind, _path(target, folder), text)


def _command(target: str) -> str:
    command = target.removesuffix(":*").strip()
    bare = _QUOTED.sub("_", command)
    try:
        if not shlex.split(command) or command.startswith("#"):
            raise ConfigError("it names no command")
    except ValueError as error:
        raise ConfigError(str(error).lower()) from None
    is_prefix = target.endswith(":*")
    if is_prefix and re.search(r"[;&|<>()`\n]", bare):
        raise ConfigError("`:*` can only follow one command, with no operator or redirect")
    if re.search(r"[*?]", bare) if is_prefix else re.search(r"^\S*\*|\s\*$", bare):
        raise ConfigError(
            "a star is no wildcard here; for any words after a command, write npm run:*"
        )
    return f"{command}:*" if is_prefix else command


def _path(target: str, folder: Path) -> str:
    path = re.sub(r"(^|(?<=[/\\]))\*\*?$", "", target)
    if re.search(r"[*?]|\[.*\]|\{.*,.*\}", path):
        raise ConfigError("a path can have no wildcard, except for /** at its end")
    if re.search(r"\$[{A-Za-z_]|%\w+%", path):
        raise ConfigError("a path can have no variable; write ~ for your home folder")
    if re.fullmatch(r"""(['"]).*\1""", path):
        raise ConfigError("a path needs no quotes, even with spaces in it")
    path = os.path.expanduser(path)
    if path.startswith("~"):
        raise ConfigError("there is no such home folder")
    return os.path.abspath(os.path.join(folder, re.sub("^//(?!/)", "/", path)))


def _text(path: Path) -> str:
    try:
        return read_text(path)
    except FileNotFoundError:
        if any(os.path.islink(each) and not os.path.exists(each) for each in (path, path.parent)):
            raise ConfigError("it is a link to a file that is missing") from None
        return ""


@functools.lru_cache(maxsize=32)
def _understood(path: Path, text: str, folder: str, home: str) -> Rules:
    """Parse a file whose content is `text`. `home` is only a part of the cache's key."""
    file = read_toml(path, _File, VERSION) if text else _File()
    if text and _text(path) != text:  # An answer must never be kept under another text.
        raise ConfigError("it was being saved just then")

    def parsed(rule: str) -> Rule:
        try:
            return parse_rule(rule, Path(folder))
        except ConfigError as error:
            raise ConfigError(f"{rule!r:.120} at line {_line_of(rule, text)}: {error}") from None

    return Rules(*(tuple(map(parsed, each)) for each in (file.allow, file.ask, file.deny)))


def _line_of(rule: str, text: str) -> int:
    text = text.replace("\xa0", " ")
    for match in _STRING_OR_COMMENT.finditer(text):
        if match[0][0] != "#" and tomllib.loads(f"it = {match[0]}")["it"].strip() == rule:
            return text.count("\n", 0, match.start()) + 1
    return 1


def _edit(path: Path, decision: Decision, text: str, *, keep: bool) -> None:
    """Add a rule if `keep`, or else remove it, leaving the rest of the file as it is."""
    import tomlkit

    try:
        document = tomlkit.parse(_text(path).replace("\xa0", " ") or f"version = {VERSION}\n")
    except (OSError, ValueError) as error:
        raise _unusable(path, error) from None
    key = key_in(document, decision)
    entries = document.setdefault(key, tomlkit.array().multiline(True))
    if keep:
        entries.append(text)
    else:
        for at in reversed([at for at, entry in enumerate(entries) if entry.strip() == text]):
            del entries[at]
    write_whole(path, tomlkit.dumps(document).encode())


def _unusable(path: Path, error: Exception) -> StudioError:
    cause = error.strerror if isinstance(error, OSError) else error
    return StudioError(
        f"The rules in {path} cannot be used: {cause}.",
        "No command runs until that is put right, in Settings or in the file.",
        code="bad_rules",
    )
