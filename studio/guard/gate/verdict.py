"""Turns a command's analysis and the user's rules into a verdict."""

from typing import NamedTuple

from studio.base.config.rules import Decision, Rules
from studio.guard.gate.command_analysis import CommandAnalysis
from studio.guard.gate.git_rules import UNSURE
from studio.guard.gate.script import Finding
from studio.guard.gate.user_rules import is_lifted, objections
from studio.guard.gate.words import is_known

_REAL_GIT = ("git", "/usr/bin/git")
_ALLOWED = "It runs inside the sandbox."
_ALONE = (
    "`.git` stays read-only: it opens only for git by itself, with no other program, variable, "
    "substitution or redirect to a file."
)


class GateVerdict(NamedTuple):
    decision: Decision
    reason: str
    git_writable: bool


def judge(command: str, rules: Rules) -> GateVerdict:
    """Decide on a command for `/bin/sh -c`. It never raises."""
    analysis = CommandAnalysis(command)
    findings = [*analysis.findings, *objections(analysis, rules)]
    if refusal := _first("deny", findings):
        return GateVerdict("deny", refusal, False)
    closed = _first("closed", findings)
    is_alone = _is_only_git(analysis)
    writable = is_alone and not closed
    doubts = (each.reason for each in analysis.doubts if not is_lifted(each, command, rules))
    if question := _first("ask", findings) or next(doubts, None):
        return GateVerdict("ask", question, writable)
    if closed:
        return GateVerdict("allow", f"{_ALLOWED} `.git` stays read-only, as {closed}", False)
    if not is_alone and any(call[0] == "git" for call in analysis.calls):
        return GateVerdict("allow", f"{_ALLOWED} {_ALONE}", False)
    return GateVerdict("allow", _ALLOWED, writable)


def why_not_outside(command: str) -> str | None:
    """Say why a command may not leave the sandbox, or return None if it may.

    Outside the sandbox, a person must be able to see all that a command does from its text.
    """
    analysis = CommandAnalysis(command)
    if refusal := _first("deny", analysis.findings):
        return refusal
    commands = analysis.commands
    redirects = [redirect for each in commands for redirect in each.redirects]
    words = [word for call in analysis.calls for word in call]
    words += [word for each in commands for word in each.assignments]
    words += [word for script in analysis.scripts for word in script.loose_words]
    obstacles = {
        "a here-document": any(each.is_text for each in redirects),
        "a redirect": bool(redirects),
        "a substitution": any(script.substitutes for script in analysis.scripts),
        "`..` in a word": any(".." in word for word in words),
        "a part that cannot be read in advance": bool(analysis.doubts)
        or any(each.reason.endswith(UNSURE.reason) for each in analysis.findings),
        "a variable, a wildcard or another computed word": not all(map(is_known, words))
        or any(script.expands for script in analysis.scripts),
    }
    for what, is_there in obstacles.items():
        if is_there:
            return f"A command with {what} cannot run outside the sandbox. Spell it out without."
    return None


def _first(decision: str, findings: list[Finding]) -> str | None:
    return next((each.reason for each in findings if each.decision == decision), None)


def _is_only_git(analysis: CommandAnalysis) -> bool:
    return (
        bool(analysis.calls)
        and not analysis.doubts
        and all(call[0] in _REAL_GIT for call in analysis.calls)
        and not any(each.substitutes or each.expands or each.defines for each in analysis.scripts)
        and not any(
            command.assignments or any(each.opens_file for each in command.redirects)
            for command in analysis.commands
        )
    )
