"""Reads words: quotes, backslashes, expansions and the text of here-documents."""

import abc
import re
from typing import Self

from studio.guard.gate import words
from studio.guard.gate.script import Budget, DashStops, Redirect, ShellScript, UnreadableScript
from studio.guard.gate.words import SPLIT, UNKNOWN

JOIN = r"(?:\\\n)*"
"""Line continuations, which a shell drops even from the middle of an operator."""

_JOIN = re.compile(JOIN)
_BARE = re.compile(r"[^ \t\n;&|()<>'\"\\$`]+")
_IN_QUOTES = re.compile(r'[^"\\$`]+')
_IN_DOCUMENT = re.compile(r"(?:[^\\$`]+|\\[^\\$`\n]|\$(?=[ .,;:)/]))+")
_IN_BRACKETS = re.compile(r"[^'\"\\$`()\[\]}]+")
_PARAMETER = re.compile(rf"[A-Za-z_](?:{JOIN}[A-Za-z0-9_])*|[0-9@*#?$!-]")
_SINGLE = re.compile(r"'([^']*)'")
_HARMLESS_SINGLE = re.compile(r"'[^'\"}\\$`]*'")
_ANSI = re.compile(r"'((?:[^'\\]|\\.)*)'", re.S)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*)`", re.S)
_PROCESS = re.compile(rf"[<>]{JOIN}\(")
_CONTINUED_LINE = re.compile(r"(?:[^\\\n]+|\\.?)*", re.S)
_LINE = re.compile(r"[^\n]*")


class Scanner(abc.ABC):
    def __init__(self, text: str, bash: bool, script: ShellScript, budget: Budget) -> None:
        self.text, self.bash, self.script, self.budget = text, bash, script, budget
        self.at = 0
        budget.spend(len(text) // 256)

    @abc.abstractmethod
    def commands(self, *, until_parenthesis: bool = False) -> None: ...

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Consume `pattern` if it matches here."""
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def need(self, pattern: re.Pattern[str]) -> re.Match[str]:
        """Consume `pattern`, or raise UnreadableScript."""
        if match := self.take(pattern):
            return match
        raise UnreadableScript

    def skip(self, character: str) -> bool:
        """Consume `character` if it is next after line continuations, and say whether it was."""
        self.take(_JOIN)
        found = self.text.startswith(character, self.at)
        self.at += found
        return found

    def reads_as_bash(self) -> bool:
        """Whether this is bash's reading.

        Call it wherever the two shells differ. It marks the script as needing dash's reading too.
        """
        self.script.needs_dash_reading = True
        return self.bash

    def only_bash_has_this(self) -> None:
        if not self.reads_as_bash():
            raise DashStops

    def word(self) -> str | None:
        """Read a word, with its braces still marked. Return None if none starts here."""
        start, parts = self.at, []
        while True:
            self.budget.spend()
            character = self.text[self.at : self.at + 1]
            if bare := self.take(_BARE):
                parts.append(words.unquoted(bare[0]))
            elif character == "'":
                parts.append(self.need(_SINGLE)[1])
            elif character == '"':
                parts.append(self._double_quoted())
            elif character == "\\":
                parts.append(self._escaped(None))
            elif character in ("$", "`"):
                parts.append(self._expansion(quoted=False))
            elif self.take(_PROCESS):
                self.only_bash_has_this()
                self._substitution()
                parts.append(UNKNOWN)
            else:
                break
        word = "".join(parts)
        if self.text.startswith("~", start) and "/" not in word:
            return UNKNOWN
        return word if self.at > start else None

    def arithmetic(self) -> bool:
        """Read the rest of `((…))` after its first `(`. If it is not that, read nothing: False."""
        start = self.at
        if self.skip("("):
            self._bracketed("(", ")", quoted=True)
            if self.skip(")"):
                return True
        self.budget.spend((self.at - start) // 16)  # It will all be read again.
        self.at = start
        return False

    def document(self, redirect: Redirect, *, quoted: bool, in_substitution: bool) -> None:
        """Read a here-document's lines, and put its text in place of its delimiter."""
        end, lines = redirect.target, []
        while self.at < len(self.text):
            typed = self.need(_LINE if quoted else _CONTINUED_LINE)[0]
            self.at = min(self.at + 1, len(self.text))
            typed = typed.lstrip("\t") if redirect.operator == "<<-" else typed
            if typed == end:
                break
            line = typed.replace("\\\n", "")
            # Some versions of each shell end the document at such a line, and others do not.
            if "\n" in typed and line.lstrip("\t") == end:
                self.script.is_readable = False
            if in_substitution and line.startswith(end) and ")" in line:
                self.script.is_readable = False
            lines.append(f"{typed}\n")
        self.budget.spend(len(lines) // 16)
        text = "".join(lines)
        redirect.target = text if quoted else self._inside(text).expanded_text()

    def expanded_text(self) -> str:
        """Read all the rest as the text of a here-document."""
        parts = []
        while self.at < len(self.text):
            self.budget.spend()
            if plain := self.take(_IN_DOCUMENT):
                parts.append(plain[0])
            elif self.text[self.at] == "\\":
                parts.append(self._escaped("$`\\"))
            else:
                parts.append(self._expansion(quoted=True))
        return "".join(parts)

    def _inside(self, text: str) -> Self:
        return type(self)(text, self.bash, self.script, self.budget)

    def _escaped(self, special: str | None) -> str:
        character = self.text[self.at + 1 : self.at + 2]
        self.at += 1 + len(character)
        if character == "\n":
            return ""
        return (
            character if character and (not special or character in special) else f"\\{character}"
        )

    def _double_quoted(self) -> str:
        self.at += 1
        parts = []
        while not self.skip('"'):
            self.budget.spend()
            if plain := self.take(_IN_QUOTES):
                parts.append(plain[0])
            elif self.at == len(self.text):
                raise UnreadableScript
            elif self.text[self.at] == "\\":
                parts.append(self._escaped('$`"\\'))
            else:
                parts.append(self._expansion(quoted=True))
        return "".join(parts)

    def _expansion(self, *, quoted: bool) -> str:
        if self.text[self.at] == "`":
            self._backquoted(quoted)
            return UNKNOWN if quoted else SPLIT
        self.at += 1
        self.take(_JOIN)
        start, character = self.at, self.text[self.at : self.at + 1]
        if character in ("'", '"') and not quoted and self.reads_as_bash():
            if character == '"':
                return self._double_quoted()
            return words.unescaped(self.need(_ANSI)[1]).partition("\0")[0]
        if self.skip("("):
            if not self.arithmetic():
                self._substitution()
        elif self.skip("{"):
            self._bracketed("", "}", quoted=quoted)
            # Bash runs commands for `${ list; }`, and for what a variable holds with `${name@P}`.
            if self.text[start + 1] in " \t\n|" or self.text.endswith("@P}", 0, self.at):
                self.script.is_readable = False
        elif character == "[" and self.reads_as_bash():
            self.at += 1
            self._bracketed("[", "]", quoted=True)
        elif not self.take(_PARAMETER):
            return "$"
        self.script.expands = True
        is_list = character in "@{" and "@" in self.text[start : self.at]
        return UNKNOWN if quoted and not is_list else SPLIT

    def _substitution(self) -> None:
        self.script.substitutes = True
        with self.budget:
            self.commands(until_parenthesis=True)

    def _backquoted(self, quoted: bool) -> None:
        self.script.substitutes = True
        typed = self.need(_BACKQUOTED)[1]
        text = re.sub(r"\\([$`\\])|\\\n", r"\1", typed)
        # Whether `\"` is a quote here depends on the shell, and on what is around the backquotes.
        other = re.sub(r'\\([$`\\"])|\\\n', r"\1", typed) if quoted else text
        with self.budget:
            for each in dict.fromkeys((other, text)):
                self._inside(each).commands()

    def _bracketed(self, opener: str, closer: str, *, quoted: bool) -> None:
        """Pass over an expansion up to its closer, and read each substitution in it."""
        depth = 1
        with self.budget:
            while depth:
                self.budget.spend()
                self.take(_IN_BRACKETS)
                character = self.text[self.at : self.at + 1]
                if not character:
                    raise UnreadableScript
                if character == "\\":
                    self._escaped(None)
                elif character == '"':
                    self._double_quoted()
                elif character in "$`":
                    self._expansion(quoted=quoted)
                elif character == "'" and not quoted:
                    self.need(_SINGLE)
                elif character == "'":
                    if not self.take(_HARMLESS_SINGLE):
                        self.script.is_readable = False  # A quote to one shell, text to another.
                        self.at += 1
                elif character == "(" and not quoted and self.text[self.at - 1] in "<>":
                    self.at += 1
                    if self.reads_as_bash():
                        self._substitution()
                else:
                    depth += (character == opener) - (character == closer)
                    self.at += 1
