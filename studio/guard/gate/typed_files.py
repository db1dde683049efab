"""Reads from a command's text what it would write to files. A mistake here opens nothing."""

import posixpath
import re
from dataclasses import dataclass, field

from studio.guard.gate.command_analysis import CommandAnalysis, input_of, printed_by
from studio.guard.gate.script import LimitExceeded, SimpleCommand
from studio.guard.gate.words import is_known, program_name

_REPLACE, _APPEND = (">", ">|", "&>"), (">>", "&>>")
_LIKE_A_PATH = re.compile(r"[\w@+./-]{1,200}")
_IN_QUOTES = re.compile(r"""['"]([\w@+./-]{1,99} [\w@+./ -]{1,99})['"]""")
_MAX_FOLDERS = 4


@dataclass
class TypedFiles:
    """Paths are absolute, or relative to the folder in which the command starts."""

    texts: dict[str, str] = field(default_factory=dict)
    """The whole new text of each file that the command spells out."""
    removed: set[str] = field(default_factory=set)
    """What it deletes or moves away."""
    named: list[str] = field(default_factory=list)
    """Every word that could be a file's path, also in a script for another language."""
    moves_files: bool = False


def typed_files(command: str) -> TypedFiles:
    found, folders = TypedFiles(), [""]
    for each in CommandAnalysis(command).commands:
        name = program_name(each.words[0]) if each.words else ""
        operands = [word for word in each.words[1:] if is_known(word) and word[:1] != "-"]
        paths = [_joined(folders[-1], word) for word in operands]
        if name == "cd":
            folders += paths[:1]
        elif name in ("rm", "mv"):
            found.removed.update(paths if name == "rm" else paths[:-1])
        found.moves_files |= name in ("mv", "cp")
        targets = [
            (_joined(folders[-1], redirect.target), redirect.operator in _APPEND)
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
    words = dict.fromkeys((*_LIKE_A_PATH.findall(command), *_IN_QUOTES.findall(command)))
    places = list(dict.fromkeys(folders))[:_MAX_FOLDERS]
    found.named = [_joined(place, word) for word in words if "." in word for place in places]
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
