"""Follows a command through its wrappers and inner scripts, and notes all that it would start."""

import re
import shlex
from typing import NamedTuple

from studio.guard.gate import git, git_rules, programs
from studio.guard.gate.parser import read
from studio.guard.gate.script import (
    MAX_LENGTH,
    Budget,
    Finding,
    LimitExceeded,
    ShellScript,
    SimpleCommand,
)
from studio.guard.gate.words import UNKNOWN, is_known, program_name, shown, unescaped
from studio.guard.gate.wrappers import SHELLS, unwrap

_UNREADABLE = "The command could not be read as shell, so what it would run is not known."
_OVER_LIMIT = (
    "The command is too long or too deeply nested to check. Split it into simpler commands, and "
    "write large files with write_file."
)
_NOT_TEXT = "The command holds a character that no shell can take, such as NUL. Leave that out."
_UNRUNNABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
_DECLARES = {"export", "declare", "typeset", "local", "readonly"}
_SUBSCRIPTS = {"let", "test", "[", "printf", "read", "unset", *_DECLARES}
_COMMAND_IN_SUBSCRIPT = re.compile(r"\w\[[^\]]{0,200}(\$\(|`)")


class AskReason(NamedTuple):
    """A reason to ask that a user's `allow` rule can lift."""

    reason: str
    command: SimpleCommand | None
    """The outermost command that it arose in."""


class CommandAnalysis:
    """All that a command's text shows it would run, and the reasons to ask or refuse."""

    def __init__(self, text: str) -> None:
        self.scripts: list[ShellScript] = []
        self.calls: list[list[str]] = []
        """The words of each program that would be started, wrappers too."""
        self.texts: set[str] = set()
        """The command, and each script inside it."""
        self.findings: list[Finding] = []
        """`deny`, `ask`, or `closed` for what keeps .git read-only."""
        self.doubts: list[AskReason] = []
        self._budget = Budget()
        self._seen: set[tuple[str, ...]] = set()
        self._outermost: SimpleCommand | None = None
        self._aliases: dict[str, str] = {}
        self._runs_unknown_input = False
        try:
            if len(text) > MAX_LENGTH:
                raise LimitExceeded
            if _UNRUNNABLE.search(text):
                self.findings.append(Finding("deny", _NOT_TEXT))
                return
            self._script(text, "sh")
            if self._runs_unknown_input:
                self._any_text_could_run()
        except LimitExceeded:
            self.findings.append(Finding("deny", _OVER_LIMIT))

    @property
    def commands(self) -> list[SimpleCommand]:
        return [command for script in self.scripts for command in script.commands]

    def _script(self, text: str, shell: str) -> None:
        owner = self._outermost
        key = (text, shell, *(owner.spelling if owner else ()))
        self._budget.spend(len(text) // 256 + len(key) // 64)
        if not is_known(text):
            self._doubt(f"The script {shown(text)} is computed")
        if key in self._seen:
            return
        self._seen.add(key)
        self.texts.add(text.strip())
        with self._budget:
            readings = [read(text, shell != "dash", self._budget)]
            if readings[0].needs_dash_reading and shell not in ("bash", "dash"):
                readings.append(read(text, False, self._budget))
            # What only bash can parse is just an error to dash, after the commands found so far.
            if not readings[0].is_grammatical or not all(each.is_readable for each in readings):
                self.doubts.append(AskReason(_UNREADABLE, owner))
            self.scripts += readings
            for reading in readings:
                self._subscripts(reading.loose_words)
                for command in reading.commands:
                    self._outermost = owner or command
                    self._assignments(command.assignments)
                    self._call(command.words, shell, command)
                self._outermost = owner

    def _call(self, words: list[str], shell: str, command: SimpleCommand) -> None:
        if not words:
            return
        self._budget.spend(1 + len(words) // 8)
        self.calls.append(words)
        name, arguments = program_name(words[0]), words[1:]
        if not is_known(words[0]):
            self._doubt(f"The program’s name in {shown(*command.spelling)} is computed")
        if refusal := programs.refusal(name, arguments):
            self.findings.append(refusal)
        elif name == "git" or (name.startswith("git-") and git.is_command(name[4:])):
            self._git([name[4:], *arguments] if name != "git" else arguments)
        elif name in _DECLARES:
            self._assignments(arguments)
        elif name in _SUBSCRIPTS:
            self._subscripts(arguments)
        elif name == "alias":
            self._aliases.update(word.partition("=")[::2] for word in arguments)
        if value := self._aliases.pop(words[0], None):
            self._script(f"{value} {shlex.join(arguments)}", shell)
            self._aliases[words[0]] = value
        if inner := unwrap(name, arguments):
            if not inner.is_sure:
                self._doubt(f"What {shown(*command.spelling)} starts is computed")
            if name not in ("eval", "trap", "alias", ".", "source", "command", "builtin"):
                shell = name if name in SHELLS else "sh"
            self._assignments(inner.assignments)
            with self._budget:
                for call in inner.calls:
                    self._call(call, shell, command)
            for text in inner.scripts:
                self._script(text, shell)
            if inner.runs_input:
                self._input(name, shell, command)

    def _git(self, arguments: list[str]) -> None:
        call = git.examine(arguments)
        self.calls.append(["git", *call.words])
        for effect, reason in call.outcomes:
            self.findings.append(Finding(effect, f"{shown('git', *arguments)} {reason}"))

    def _assignments(self, assignments: list[str]) -> None:
        self._subscripts(assignments)
        for name, _, value in (each.partition("=") for each in assignments):
            if git_rules.SETTING_VARIABLE.fullmatch(name):
                self.findings.append(Finding("deny", f"{shown(name)} {git_rules.RUNS.reason}"))
            elif git_rules.COMMAND_VARIABLE.fullmatch(name):
                self._script(value, "sh")

    def _subscripts(self, words: list[str]) -> None:
        """Analyse the commands in array subscripts.

        Bash runs the `$(…)` in `'a[$(…)]'`, quoted as it is, once that is used as a number.
        """
        for word in filter(_COMMAND_IN_SUBSCRIPT.search, words):
            self._script(f": <<{'_' * 9}\n{word}", "bash")

    def _input(self, name: str, shell: str, command: SimpleCommand) -> None:
        """Analyse what a shell would read from its standard input."""
        texts = input_of(command)
        # A function or an alias could stand in for `echo` or `cat`.
        may_be_replaced = self._aliases or any(script.defines for script in self.scripts)
        if texts is None or (command.piped_from and may_be_replaced):
            self._runs_unknown_input = True
            self._doubt(f"{shown(name)} runs whatever it is fed")
        for text in texts or ():
            self._script(text, shell)

    def _any_text_could_run(self) -> None:
        """Analyse every text in the command as a script, for a shell with untraced input."""
        for command in self.commands:
            documents = [each.target for each in command.redirects if each.is_text]
            for text in (*documents, *(printed_by(command.words) or ())):
                self._script(text, "sh")

    def _doubt(self, what: str) -> None:
        self.doubts.append(AskReason(f"{what}, so what would run is not known.", self._outermost))


def input_of(command: SimpleCommand) -> list[str] | None:
    """Return the texts that a command could read, or None if its text does not show them."""
    while not (inputs := [each for each in command.redirects if each.is_input]):
        source = command.piped_from
        if source is None or any(not each.is_input for each in source.redirects):
            return None
        if source.words not in (["cat"], ["cat", "-"]):
            return printed_by(source.words)
        command = source
    return [inputs[-1].target] if inputs[-1].is_text else None


def printed_by(words: list[str]) -> list[str] | None:
    """Return what `echo` or `printf` could write, or None for another program.

    There can be two texts, as the shells disagree on whether `echo` decodes backslashes.
    """
    if words[:1] == ["echo"]:
        text = re.sub(r"^(-[neE]+ )+", "", " ".join(words[1:]))
        texts = [text, _decoded(text)]
    elif words[:1] == ["printf"] and len(words) > 1:
        form, *values = words[1 + (words[1] == "--" and len(words) > 2) :]
        pieces = _decoded(form).split("%s")
        holes = max(len(pieces) - 1, 1)
        if len(form) * len(values) > MAX_LENGTH:
            raise LimitExceeded
        text = ""
        for start in range(0, len(values) or 1, holes):
            filling = [*values[start : start + holes], *[""] * holes][: len(pieces) - 1]
            text += "".join(map("".join, zip(pieces, [*filling, ""], strict=True)))
        texts = [text + UNKNOWN * any("%" in piece for piece in pieces)]
    else:
        return None
    return texts


def _decoded(text: str) -> str:
    """Decode backslashes. `\\c` and `\\0…` differ for each `echo` and `printf`, so are unknown."""
    return unescaped(re.sub(r"\\[c0]", UNKNOWN, text))
