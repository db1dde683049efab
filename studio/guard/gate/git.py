"""Judges one call of git by the tables of `git_rules`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from studio.guard.gate import git_rules as rules
from studio.guard.gate.git_rules import GitOutcome, GitRule
from studio.guard.gate.words import SPLIT, is_known, may_be_option, may_be_several


class GitCall(NamedTuple):
    words: list[str]
    """The words from the git command on, without git's own options."""
    outcomes: list[GitOutcome]


def _by_command(rows: tuple[GitRule, ...]) -> dict[str, list[GitRule]]:
    names = {name for row in rows for name in row.commands.split()}
    return {name: [row for row in rows if name in row.commands.split()] for name in names}


_ROWS, _CLOSING_ROWS = _by_command(rules.ROWS), _by_command(rules.CLOSING_ROWS)
_TAKE_ADDRESSES = {"clone", "fetch", "pull", "ls-remote", "remote", "submodule", "archive"}
_HELPER_ADDRESS = re.compile(r"(--remote=)?[\w+.-]+::")  # As in `ext::sh -c …`.
_CONFIG_READS = {"--get", "--get-all", "--get-regexp", "--get-urlmatch", "--list", "-l"}
_CONFIG_VALUES = {"-f", "--file", "--blob", "-t", "--type", "--default", "--comment", "--value"}
_CONFIG_SWITCHES = {"--global", "--local", "--system", "--show-origin", "--show-scope", "--bool"}
_CONFIG_SWITCHES |= {"--add", "--replace-all", "--name-only", "--int", "-z", "--null", "--all"}


def is_command(name: str) -> bool:
    return name in _ROWS or name in _CLOSING_ROWS or name in rules.PLAIN


def examine(arguments: list[str]) -> GitCall:
    """Judge the arguments of one call of git."""
    outcomes: list[GitOutcome] = []
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        name, equals, value = arguments[at].partition("=")
        at += 1
        if name in rules.GLOBAL_VALUES and not equals:
            value = "".join(arguments[at : at + 1])
            at += 1
        outcomes += _global_option(name, value)
    words = arguments[at:]
    if words:
        outcomes += _command(words[0], words[1:])
    return GitCall(words, list(dict.fromkeys(outcomes)))


def _global_option(name: str, value: str) -> Iterator[GitOutcome]:
    if may_be_several(value):
        yield rules.UNSURE
    if name in ("-c", "--config-env"):
        yield from _setting(value.partition("=")[0])
    elif name == "--exec-path":
        yield rules.RUNS
    elif name in rules.GLOBAL_VALUES or name in ("--bare", "-p", "--paginate"):
        if (name, value.rstrip("/")) != ("-C", "."):
            yield rules.ELSEWHERE
    elif name not in rules.GLOBAL_SWITCHES:
        yield rules.UNSURE


def _setting(key: str) -> Iterator[GitOutcome]:
    if not rules.SAFE_KEY.fullmatch(key):
        yield rules.CONFIGURES if is_known(key) else rules.UNSURE


def _command(name: str, arguments: list[str]) -> Iterator[GitOutcome]:
    if not is_known(name):
        yield rules.UNSURE
        return
    if not is_command(name):
        yield rules.UNLISTED
        return
    given = _Given(name, arguments)
    for table, if_computed in ((_ROWS, rules.UNSURE), (_CLOSING_ROWS, rules.WRITES)):
        rows = table.get(name, [])
        fitting = next((row for row in rows if given.fits(row)), None)
        if fitting:
            yield fitting.outcome
        if any(map(given.could_fit, rows)):
            yield if_computed
    operands = given.operands
    if name == "config":
        yield from _config(arguments)
    elif name == "symbolic-ref" and (len(operands) > 1 or not all(map(is_known, operands))):
        yield rules.SWITCHES
    elif name == "init":
        if set(operands) - {".", *given.values_of("-b", "--initial-branch")}:
            yield rules.WRITES
    elif name == "mv":
        if given.has_computed_option or not all(map(_is_plain_name, operands[-1:])):
            yield rules.WRITES
    elif name in _TAKE_ADDRESSES and any(map(_HELPER_ADDRESS.match, arguments)):
        yield rules.RUNS
    elif name == "fetch" and any(":" in each for each in operands[1:]):  # As in `+main:idea`.
        yield rules.REMOVES


def _is_plain_name(path: str) -> bool:
    """Whether a destination of `git mv` is a bare name outside .git.

    `git mv` follows a link among the folders of its destination, which could lead into .git.
    """
    return is_known(path) and "/" not in path and not path.lower().startswith(".git")


def _config(arguments: list[str]) -> Iterator[GitOutcome]:
    at = int(arguments[:1] == ["set"])
    while at < len(arguments) and arguments[at].startswith("-"):
        name = arguments[at].partition("=")[0]
        if name in _CONFIG_READS or name in ("--unset", "--unset-all"):
            return
        if name not in _CONFIG_VALUES and name not in _CONFIG_SWITCHES:
            yield rules.CONFIGURES
            return
        at += 2 if arguments[at] in _CONFIG_VALUES else 1
    key, *values = arguments[at:] or [""]
    if key not in ("get", "list", "unset") and (values or may_be_several(key)):
        yield from _setting(key)


class _Given:
    """The options and operands of a git command, which git takes in any order."""

    def __init__(self, command: str, arguments: list[str]) -> None:
        self._arguments = arguments
        self.letters: set[str] = set()
        self.names: set[str] = set()
        self.operands: list[str] = []
        self.has_computed_option = False
        for at, word in enumerate(arguments):
            # After an option, `--` could be that option's value, with more options behind it.
            if word == "--" and not (at and arguments[at - 1].startswith("-")):
                self.operands += arguments[at + 1 :]
                break
            self.has_computed_option |= may_be_option(word)
            if word.startswith("--"):
                self.names.add(word.partition("=")[0])
            elif word.startswith("-"):
                self._add_letters(word[1:], rules.VALUE_LETTERS.get(command, ""))
            else:
                self.operands.append(word)
        self.names.discard("--")

    def _add_letters(self, bundle: str, with_value: str) -> None:
        for letter in bundle:
            self.letters.add(letter)
            if letter in with_value:
                break

    def values_of(self, *options: str) -> list[str]:
        pairs = zip(self._arguments, self._arguments[1:], strict=False)
        return [value for option, value in pairs if option in options]

    def fits(self, row: GitRule) -> bool:
        choices = row.when.split()
        if row.outcome is rules.HARMLESS:  # Further on, the word could be an option's value.
            return bool(self._arguments) and self._arguments[0] in choices
        return not choices or any(all(map(self._has, each.split("+"))) for each in choices)

    def could_fit(self, row: GitRule) -> bool:
        """Whether a computed word could make the row fit."""
        if row.outcome is rules.HARMLESS:
            return False
        verb = "".join(self.operands[:1])
        return any(
            self.has_computed_option if each.startswith("-") else not is_known(verb) or self._splits
            for each in row.when.split()
        )

    @property
    def _splits(self) -> bool:
        return any(SPLIT in word for word in self._arguments if word.startswith("-"))

    def _has(self, wanted: str) -> bool:
        if wanted.startswith("--"):  # Git accepts any start of a long option's name.
            return any(wanted.startswith(name) for name in self.names)
        return wanted[1] in self.letters if wanted.startswith("-") else wanted in self.operands[:1]
