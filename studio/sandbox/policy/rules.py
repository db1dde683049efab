"""The rules that a caller gives, checked and with their paths made absolute."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ..environment import MAX_STRING_BYTES
from ..errors import Refused
from .paths import StrPath, absolute

MAX_RULES = 1000  # Of one kind. Each path can become a mount, and bubblewrap takes 9000 arguments.
_MAX_COMMAND_BYTES = 1 << 20  # Half of what the kernel usually takes, with the environment.

T = TypeVar("T")
Number = TypeVar("Number", int, float)
Command = str | Sequence[StrPath]


@dataclass(frozen=True, kw_only=True)
class Overlay:
    """Rules for one run. It can open more and deny more; it can never lift a deny."""

    readable_roots: Sequence[StrPath] = ()
    writable_roots: Sequence[StrPath] = ()
    deny_read: Sequence[StrPath] = ()
    deny_write: Sequence[StrPath] = ()
    allowed_domains: Sequence[str] = ()
    intranet_domains: Sequence[str] = ()
    denied_domains: Sequence[str] = ()
    git_writable: bool = False
    offline: bool = False
    """No proxy, and a localhost of its own."""
    grants: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Secret variables for this run."""


class Limits(NamedTuple):
    """What each run may use. None is no limit."""

    memory_mib: int | None = None
    max_processes: int | None = None
    disk_reserve_mib: int | None = None

    @classmethod
    def of(
        cls, memory_mib: int | None, max_processes: int | None, disk_reserve_mib: int | None
    ) -> "Limits":
        return cls(
            positive("memory limit", memory_mib),
            positive("process limit", max_processes),
            positive("disk reserve", disk_reserve_mib),
        )

    def stricter(self, other: "Limits") -> "Limits":
        """Take the stricter of each pair."""
        memory, processes, reserve = (filter(None, pair) for pair in zip(self, other, strict=True))
        return Limits(
            min(memory, default=None), min(processes, default=None), max(reserve, default=None)
        )


class PathRules(NamedTuple):
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    deny_read: tuple[str, ...] = ()
    deny_write: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        readable: Iterable[StrPath] = (),
        writable: Iterable[StrPath] = (),
        deny_read: Iterable[StrPath] = (),
        deny_write: Iterable[StrPath] = (),
    ) -> "PathRules":
        return cls(*map(path_list, (readable, writable, deny_read, deny_write)))

    def plus(self, other: "PathRules") -> "PathRules":
        return PathRules(*(tuple(dict.fromkeys(a + b)) for a, b in zip(self, other, strict=True)))


def path_list(paths: Iterable[StrPath]) -> tuple[str, ...]:
    return tuple(absolute(path) for path in rule_list(paths))


def rule_list(rules: Iterable[T]) -> list[T]:
    if isinstance(rules, str | bytes | os.PathLike):
        raise Refused(f"Expected a list of rules but got {rules!r}. Put it in a list.")
    found = list(rules)
    if len(found) > MAX_RULES:
        raise Refused(f"{len(found)} rules of one kind are too many; the limit is {MAX_RULES}.")
    return found


def argv_of(command: Command) -> list[str]:
    try:
        argv = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
        words = [os.fsencode(word) for word in argv]
    except (TypeError, UnicodeError):
        raise Refused("A command is text, or a list of texts and paths.") from None
    if not words or not words[0]:
        raise Refused("The command must begin with the name of a program.")
    if any(b"\0" in word for word in words):
        raise Refused("The command holds a NUL character, which no program can be given.")
    if max(map(len, words)) > MAX_STRING_BYTES or sum(map(len, words)) > _MAX_COMMAND_BYTES:
        raise Refused(
            "The command is too long: the limits are 128 KiB for one argument and 1 MiB in all. "
            "Put the long part in a file."
        )
    return [os.fsdecode(word) for word in words]


def positive(what: str, value: Number | None) -> Number | None:
    if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
        raise Refused(f"The {what} must be a number above zero, not {value!r}.")
    return value
