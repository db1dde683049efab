"""Finds every simple command in a piece of shell, as dash or as bash reads it."""

import re
from dataclasses import dataclass, field

from studio.guard.gate import words
from studio.guard.gate.grammar import is_grammatical
from studio.guard.gate.lexer import JOIN, Scanner
from studio.guard.gate.script import (
    Budget,
    DashStops,
    Redirect,
    ShellScript,
    SimpleCommand,
    UnreadableScript,
)


def _any_of(operators: str) -> str:
    return "|".join(JOIN.join(map(re.escape, each)) for each in operators.split())


_GAP = re.compile(r"(?:[ \t]+|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(_any_of("&& || ;;& ;; ;& |& ; & | ( )") + r"|\n")
_REDIRECT = re.compile(
    rf"((?:[0-9]{JOIN})*|\{{\w+\}})({_any_of('<<< <<- << >> <& >& <> >|')}|[<>](?!{JOIN}\())"
)
_BOTH_OUTPUTS = re.compile(f"()({_any_of('&>> &>')})")
_NO_ARGUMENTS = re.compile(r"(?:[ \t]|\\\n)*\((?:[ \t]|\\\n)*\)")
_TIME_FLAGS = re.compile(r"(?:[ \t]+(?:-p|--)(?=\s))*")
_COPROCESS_NAME = re.compile(r"[ \t]+\w+(?=[ \t]+(?:[{(]|(?:if|while|until|for|case)\s))")
_TEST_OPERATOR = re.compile(r"[&|()<>]")
_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*((?:\[.*?\])?\+?)=", re.S)
_OPEN_SUBSCRIPT = re.compile(r"\w+\[[^\]]*")
_ONLY_BASH = {";;&": ";;", ";&": ";;", "|&": "|"}
_OPENERS = {"if", "then", "elif", "else", "while", "until", "do", "{"}
_CLOSERS = {"fi", "done", "esac", "}", ")"}
_BASH_KEYWORDS = {"[[", "function", "select", "time", "coproc"}


def read(text: str, bash: bool, budget: Budget) -> ShellScript:
    """Read a script as bash or as dash does.

    A shell runs the lines before a mistake, so the commands found until then are kept.
    """
    script = ShellScript()
    try:
        _Reader(text, bash, script, budget).commands()
    except UnreadableScript:
        script.is_readable = False
    except DashStops:
        pass
    return script


@dataclass
class _List:
    """The state of one list of commands: the whole script, or one substitution."""

    in_substitution: bool
    command: SimpleCommand = field(default_factory=SimpleCommand)
    outline: list[str] = field(default_factory=list)
    documents: list[tuple[Redirect, bool]] = field(default_factory=list)
    """The here-documents that start on the next line, and whether each delimiter is quoted."""
    parentheses: int = 0

    @property
    def after_compound(self) -> bool:
        return self.command.is_empty and bool(self.outline) and self.outline[-1] in _CLOSERS


class _Reader(Scanner):
    def commands(self, *, until_parenthesis: bool = False) -> None:
        state = _List(until_parenthesis)
        try:
            while self._step(state):
                pass
        finally:
            self._end_command(state)
        if not is_grammatical(state.outline):
            self.script.is_grammatical = False

    def _step(self, state: _List) -> bool:
        """Read one operator, redirect or word. Return False at the end of the list."""
        self.take(_GAP)
        if self.at == len(self.text):
            if state.in_substitution:
                raise UnreadableScript
            return False
        if _BOTH_OUTPUTS.match(self.text, self.at) and self.reads_as_bash():
            self._redirect(state, self.need(_BOTH_OUTPUTS))
        elif operator := self.take(_OPERATOR):
            return self._operator(state, _joined(operator[0]))
        elif (redirect := _REDIRECT.match(self.text, self.at)) and (
            len(_joined(redirect[1])) < 2 or self.reads_as_bash()
        ):
            self._redirect(state, self.need(_REDIRECT))
        else:
            word, typed = self._next_word()
            if not (state.command.is_empty and self._keyword(state, typed)):
                self._add_word(state, word, typed)
        return True

    def _next_word(self) -> tuple[str, str]:
        """Read a word. Return its value, and its text as typed."""
        self.take(_GAP)
        start, word = self.at, self.word()
        if word is None:
            raise UnreadableScript
        return word, _joined(self.text[start : self.at])

    def _end_command(self, state: _List) -> SimpleCommand | None:
        ended, state.command = state.command, SimpleCommand()
        if ended.is_empty:
            return None
        self.script.commands.append(ended)
        state.outline.append("c")
        return ended

    def _operator(self, state: _List, operator: str) -> bool:
        self.budget.spend()
        if operator == "\n" and state.command.is_empty:
            self._new_line(state)
            if state.outline and state.outline[-1] in _CLOSERS:
                state.outline.append(";")
            return True
        ended = self._end_command(state)
        if operator in _ONLY_BASH:
            self.only_bash_has_this()
            operator = _ONLY_BASH[operator]
        if operator == "(":
            state.command.piped_from = None
            is_double = self.text.startswith(("(", "\\\n"), self.at)
            if is_double and self.reads_as_bash() and self.arithmetic():
                self._stand_in(state)
                return True
            state.parentheses += 1
        elif operator == ")":
            if state.in_substitution and not state.parentheses:
                if state.documents:  # The shells look for its text in different places.
                    self.script.is_readable = False
                return False
            state.parentheses -= 1
        elif operator == ";;" and state.outline[-1:] == [";"]:
            state.outline.pop()
        state.outline.append(";" if operator == "\n" else operator)
        if operator == "\n":
            self._new_line(state)
        elif operator == "|":
            state.command.piped_from = ended
        elif operator == ";;":
            self._patterns(state)
        return True

    def _new_line(self, state: _List) -> None:
        for redirect, quoted in state.documents:
            self.document(redirect, quoted=quoted, in_substitution=state.in_substitution)
        state.documents.clear()

    def _skip_lines(self, state: _List) -> None:
        while self.take(_GAP) and self.skip("\n"):
            self.budget.spend()
            self._new_line(state)

    def _redirect(self, state: _List, match: re.Match[str]) -> None:
        operator = _joined(match[2])
        if operator == "<<<":
            self.only_bash_has_this()
        word, typed = self._next_word()
        redirect = Redirect(_joined(match[1]), operator, words.finished(word))
        self.script.defines |= redirect.descriptor.startswith("{")
        if operator in ("<<", "<<-"):
            if not words.is_known(redirect.target) or "\n" in word:
                raise UnreadableScript
            state.documents.append((redirect, any(mark in typed for mark in "'\"\\")))
        if state.after_compound:
            self.script.commands.append(SimpleCommand(redirects=[redirect]))
        else:
            state.command.redirects.append(redirect)

    def _add_word(self, state: _List, word: str, typed: str) -> None:
        command, value = state.command, words.finished(word)
        assignment = _ASSIGNMENT.match(typed)
        if assignment and assignment.end() == len(typed) and self.skip("("):
            self.only_bash_has_this()
            self._skip_lines(state)
            while not self.skip(")"):
                self._loose_word()
                self._skip_lines(state)
        if not command.words and _OPEN_SUBSCRIPT.fullmatch(typed):
            self.script.is_readable = False  # Bash reads on to the `]`, through any operator.
        if assignment and not command.words and (not assignment[1] or self.reads_as_bash()):
            command.assignments.append(value.replace(words.GLOB, ""))
        elif command.is_empty and self.take(_NO_ARGUMENTS):
            self.script.defines = True
            return
        else:
            command.words += self._expanded(word)
        command.spelling.append(value if words.is_known(value) else typed)

    def _expanded(self, word: str) -> list[str]:
        if words.OPEN in word and (words.COMMA in word or ".." in word) and self.reads_as_bash():
            return words.with_braces_expanded(word, self.budget)
        return [words.finished(word)]

    def _loose_word(self) -> str:
        word, typed = self._next_word()
        self.script.loose_words += self._expanded(word)
        return typed

    def _keyword(self, state: _List, typed: str) -> bool:
        """Handle a word at a command's start if it is a keyword, and say whether it was."""
        if typed in _BASH_KEYWORDS and not self.reads_as_bash():
            return False
        if typed in _OPENERS or typed in _CLOSERS:
            if state.after_compound:
                state.outline.append(";")
            state.outline.append(typed)
        elif typed in ("for", "select"):
            self._loop_head(state)
        elif typed == "case":
            self._loose_word()
            self._skip_lines(state)
            if self._next_word()[1] != "in":
                raise UnreadableScript
            state.outline.append("case w in")
            self._patterns(state)
        elif typed == "[[":
            self._test(state)
        elif typed == "function":
            self._next_word()
            self.take(_NO_ARGUMENTS)
        elif typed in ("time", "coproc"):
            self.take(_TIME_FLAGS if typed == "time" else _COPROCESS_NAME)
        elif typed != "!":
            return False
        state.command.piped_from = None  # A redirect after the compound command could replace it.
        self.script.defines |= typed in ("for", "select", "function", "coproc")
        return True

    def _loop_head(self, state: _List) -> None:
        self.take(_GAP)
        if self.skip("("):
            self.only_bash_has_this()
            if not self.arithmetic():
                raise UnreadableScript
        else:
            self._next_word()
        self._skip_lines(state)
        if self._take_word("in"):
            while self.take(_GAP) and self.text[self.at : self.at + 1] not in ";\n":
                self._loose_word()
        self.skip(";")
        state.outline.append("for w in w ;")

    def _patterns(self, state: _List) -> None:
        self._skip_lines(state)
        if self._take_word("esac"):
            state.outline.append("esac")
            return
        self.skip("(")
        self._loose_word()
        while self.take(_GAP) and self.skip("|"):
            self._loose_word()
        if not self.skip(")"):
            raise UnreadableScript
        state.outline.append("w )")

    def _test(self, state: _List) -> None:
        while True:
            self._skip_lines(state)
            is_word = self.text.startswith(("<(", ">("), self.at) or not self.take(_TEST_OPERATOR)
            if is_word and self._loose_word() == "]]":
                return self._stand_in(state)
            self.budget.spend()

    def _stand_in(self, state: _List) -> None:
        """Outline a `[[…]]` or `((…))`, which is a compound command that starts no program."""
        self.script.defines = True
        state.outline += ["(", "c", ")"]

    def _take_word(self, word: str) -> bool:
        return bool(self.take(re.compile(rf"{JOIN.join(word)}{JOIN}(?![^ \t\n;&|()<>])")))


def _joined(text: str) -> str:
    return text.replace("\\\n", "")
