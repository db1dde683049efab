"""Matches a user's `Bash(…)` rules. `deny` and `ask` match widely, and `allow` narrowly."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from studio.base.config.rules import Rule, Rules
from studio.guard.gate.command_analysis import AskReason, CommandAnalysis
from studio.guard.gate.parser import read
from studio.guard.gate.script import Budget, Finding, LimitExceeded
from studio.guard.gate.words import GLOB, is_known, may_be_several, program_name, shown


class _Wanted(NamedTuple):
    text: str
    is_prefix: bool
    words: list[str]
    """The command's words. Empty unless the rule names one simple command."""
    spelling: list[str]


@functools.lru_cache(maxsize=4096)
def _wanted(target: str) -> _Wanted:
    text = target.removesuffix(":*").strip()
    try:
        commands = read(text, True, Budget()).commands
    except LimitExceeded:
        commands = []
    if len(commands) != 1 or commands[0].redirects:
        return _Wanted(text, False, [], [])
    return _Wanted(text, target.endswith(":*"), commands[0].words, commands[0].spelling)


def objections(analysis: CommandAnalysis, rules: Rules) -> Iterator[Finding]:
    """Yield a finding for each `deny` or `ask` rule that the command matches, or might."""
    calls: dict[str, list[list[str]]] = {}
    for call in analysis.calls if rules.deny or rules.ask else ():
        calls.setdefault(program_name(call[0]), []).append(call[1:])
    for rule in rules.deny:
        match _matches(rule, analysis, calls):
            case True:
                advice = "Do the work another way, or tell the creator what you need."
                yield Finding("deny", f"The rule {shown(rule.text)} refuses this command. {advice}")
            case None:
                yield Finding("ask", f"A computed word could break the rule {shown(rule.text)}.")
    for rule in rules.ask:
        if _matches(rule, analysis, calls) is not False:
            yield Finding("ask", f"The rule {shown(rule.text)} asks about this command.")


def is_lifted(doubt: AskReason, text: str, rules: Rules) -> bool:
    """Whether an `allow` rule names the whole text, or the doubted command as it is spelt."""
    command = doubt.command
    for wanted in map(_wanted, rules.targets("allow", "Bash")):
        if wanted.text == text.strip():
            return True
        if command and wanted.spelling and not any(r.opens_file for r in command.redirects):
            end = len(wanted.spelling) if wanted.is_prefix else None
            if command.spelling[:end] == wanted.spelling:
                return True
    return False


def _matches(
    rule: Rule, analysis: CommandAnalysis, calls: dict[str, list[list[str]]]
) -> bool | None:
    """Whether a rule matches the command. None if that depends on a computed word."""
    if rule.kind != "Bash":
        return False
    wanted = _wanted(rule.target)
    if wanted.text in analysis.texts:
        return True
    if not wanted.words:
        return False
    candidates = calls.get(program_name(wanted.words[0]), ())
    answers = {_fits(wanted.words[1:], each, wanted.is_prefix) for each in candidates}
    return True if True in answers else None if None in answers else False


def _fits(wanted: list[str], given: list[str], is_prefix: bool) -> bool | None:
    """Whether the arguments fit a rule's.

    None if that depends on a computed word. A prefix also fits with options in between, as in `npm
    --prefix web publish`.
    """
    at, is_sure, previous = 0, True, ""
    for word in given:
        if at == len(wanted) and is_prefix:
            break
        if at < len(wanted) and word.replace(GLOB, "") == wanted[at].replace(GLOB, ""):
            at += 1
        elif may_be_several(word) or (not is_known(word) and at < len(wanted)):
            is_sure = False
        elif not (is_prefix and (word.startswith("-") or previous.startswith("-"))):
            return None if is_prefix and not is_sure else False
        previous = word
    if at == len(wanted) and (is_sure or is_prefix):
        return True
    return False if is_sure else None
