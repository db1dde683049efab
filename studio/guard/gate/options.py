"""Splits a program's leading options from the rest of its words, as getopt does."""

from collections.abc import Sequence
from typing import NamedTuple

from studio.guard.gate.words import may_be_option, may_be_several


class OptionSyntax(NamedTuple):
    """Which of a program's options take a value."""

    short: str = ""
    """The letters that take a value, joined or as the next word."""
    long: str = ""
    """The names that take a value, after `=` or as the next word."""
    joined: str = ""
    """The letters that take a value only when it is joined."""
    switches: str = ""
    """Names that take no value, although they are the start of one that does."""


class ParsedOptions(NamedTuple):
    options: list[tuple[str, str]]
    """Each option's letter or whole name, with its value."""
    rest: list[str]
    is_sure: bool
    """False if a computed word could move the place where the rest starts."""

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


def parse(
    arguments: Sequence[str], syntax: OptionSyntax, until: Sequence[str] = ()
) -> ParsedOptions:
    """Read options up to the first word that is none, or through one that is in `until`."""
    options: list[tuple[str, str]] = []
    at, is_sure = 0, True
    while at < len(arguments) and arguments[at].startswith("-"):
        word = arguments[at]
        at += 1
        if word == "--":
            break
        is_sure &= not may_be_option(word)
        found, wants_next = _long(word, syntax) if word.startswith("--") else _short(word, syntax)
        if wants_next and at < len(arguments):
            found[-1] = (found[-1][0], arguments[at])
            is_sure &= not may_be_several(arguments[at])
            at += 1
        options += found
        if found and found[-1][0] in until:
            break
    return ParsedOptions(options, list(arguments[at:]), is_sure)


def _long(word: str, syntax: OptionSyntax) -> tuple[list[tuple[str, str]], bool]:
    name, equals, value = word[2:].partition("=")
    matches = [each for each in syntax.long.split() if each.startswith(name)]
    if not matches or name in syntax.switches.split():
        return [(name, value)], False
    return [(min(matches, key=len), value)], not equals


def _short(word: str, syntax: OptionSyntax) -> tuple[list[tuple[str, str]], bool]:
    found: list[tuple[str, str]] = []
    for at, letter in enumerate(word[1:], 2):
        if letter in syntax.short + syntax.joined:
            return [*found, (letter, word[at:])], letter in syntax.short and not word[at:]
        found.append((letter, ""))
    return found, False
