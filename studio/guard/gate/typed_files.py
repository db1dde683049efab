"""Reads from a command's text what it would write to files. A mistake here opens nothing."""

import posixpath
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from studio.guard.gate.command_analysis import CommandAnalysis, input_of, printed_by
from studio.guard.gate.script import LimitExceeded, SimpleCommand
from studio.guard.gate.words import GLOB, is_known, program_name

_REPLACE, _APPEND = (">", ">|", "&>"), (">>", "&>>")


@dataclass
class TypedFiles:
    """Paths are absolute, or relative to the folder in which the command starts."""

    texts: dict[str, str] = field(default_factory=dict)
    """The whole new text of each file that the command spells out."""
    removed: set[str] = field(default_factory=set)
    """Patterns for what it deletes or moves away."""

    def removes(self, path: str) -> bool:
        return any(fnmatchcase(f"{path}/", f"{each}/*") for each in self.removed)


def typed_files(command: str) -> TypedFiles:
    """Read a command as far as its working folder is known."""
    found, folder = TypedFiles(), ""
    for each in CommandAnalysis(command).commands:
        name = program_name(each.words[0]) if each.words else ""
        words = (word.replace(GLOB, "") for word in each.words[1:])
        paths = [_joined(folder, word) for word in words if is_known(word) and word[:1] != "-"]
        if name in ("cd", "pushd"):
            if not paths:
                break
            folder = paths[0]
        elif name in ("rm", "mv"):
            found.removed.update(paths if name == "rm" else paths[:-1])
        targets = [
            (_joined(folder, redirect.target), redirect.operator in _APPEND)
            for redirect in each.redirects
            if redirect.descriptor in ("", "1") and redirect.operator in (*_REPLACE, *_APPEND)
            if is_known(redirect.target)
        ]
        if name == "tee":
            targets += [(path, not {"-a", "--append"}.isdisjoint(each.words)) for path in paths]
        for path, appends in targets:
            start, text = found.texts.pop(path, None), _output_of(each, name)
            if text is not None and (start is not None or not appends):
                found.texts[path] = f"{start}{text}" if appends else text
    return found


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def _output_of(command: SimpleCommand, name: str) -> str | None:
    """Return what a command prints, if its text shows all of that."""
    passes_input_on = name == "tee" or (name == "cat" and command.words[1:] in ([], ["-"]))
    try:
        texts = input_of(command) if passes_input_on else printed_by(command.words)
    except LimitExceeded:
        return None
    if not texts or not is_known(texts[-1]):
        return None
    return f"{texts[-1]}\n" if name == "echo" else texts[-1]
