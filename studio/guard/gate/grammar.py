"""Checks the structure of a script with tree-sitter-bash.

The library gets an outline, in which each simple command is `c` and each other word is `w`. Given
the text itself, version 0.25 reports no error and yet misses commands that a shell runs: one that
is split by a line continuation, that starts a line with a backslash, or that stands in backquotes
inside a here-document or `${…}`.
"""

import functools

import tree_sitter
import tree_sitter_bash

_BASH = tree_sitter.Language(tree_sitter_bash.language())


def is_grammatical(outline: list[str]) -> bool:
    """Whether an outline parses, with as many commands as the reader found."""
    return _count_commands(" ".join(outline)) == outline.count("c")


@functools.lru_cache(maxsize=64)
def _count_commands(outline: str) -> int | None:
    """Count an outline's commands, or return None if it does not parse.

    A stray `fi` or `done` is no error to the library, but it counts as one command too many.
    """
    root = tree_sitter.Parser(_BASH).parse(f"{outline}\n".encode()).root_node
    if root.has_error:
        return None
    count, waiting = 0, [root]
    while waiting:
        node = waiting.pop()
        count += node.type == "command"
        if node.type != "command":
            waiting += node.named_children
    return count
