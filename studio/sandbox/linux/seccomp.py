"""The system call filter, as classic BPF. It denies a short list and allows the rest.

The kernel compiles it twice for every run, and tries it on every call's number. So it searches by
halves, and its rules share their answers.
"""

import errno
import functools
import struct
from collections.abc import Sequence

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # Offsets in `struct seccomp_data`.
_ALLOW, _FAIL, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_X32_BIT = 0x40000000

# The machine's name, its audit value, and which of the numbers below is its own.
MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}

_DENIED = (
    # The kernel's keyrings belong to the user, in and out of the sandbox.
    ("add_key", (248, 217), errno.EPERM),
    ("request_key", (249, 218), errno.EPERM),
    ("keyctl", (250, 219), errno.EPERM),
    # io_uring makes calls that no filter sees. Programs fall back when it seems not to exist.
    ("io_uring_setup", (425, 425), errno.ENOSYS),
    ("io_uring_enter", (426, 426), errno.ENOSYS),
    ("io_uring_register", (427, 427), errno.ENOSYS),
    # Its flags lie in memory, where a filter cannot look. The C library falls back to clone.
    ("clone3", (435, 435), errno.ENOSYS),
    # Frequent ways into the kernel that no game needs.
    ("bpf", (321, 280), errno.EPERM),
    ("perf_event_open", (298, 241), errno.EPERM),
    ("userfaultfd", (323, 282), errno.EPERM),
)

# It can take a whole disk in one call. The C library falls back to writing, which can be watched.
_PREALLOCATING = ("fallocate", (285, 47), errno.EOPNOTSUPP)

_CLONE_NEWUSER = 0x10000000
_DENIED_WITH_ARGUMENT = (
    # Typing into the terminal that started the studio: TIOCSTI and TIOCLINUX.
    ("ioctl", (16, 29), 1, _IF_EQUAL, (0x5412, 0x541C)),
    # AF_VSOCK reaches a virtual machine's host, whatever the network namespace.
    ("socket", (41, 198), 0, _IF_EQUAL, (40,)),
    # From a mount namespace of its own, a process can rename the mount points of its first one.
    ("unshare", (272, 97), 0, _IF_ANY_BIT, (_CLONE_NEWUSER,)),
    ("clone", (56, 220), 0, _IF_ANY_BIT, (_CLONE_NEWUSER,)),
)


_FEW = 4  # So many rules are tried one by one.
_ERRORS = (errno.EPERM, errno.ENOSYS, errno.EOPNOTSUPP)
_ANSWERS = {"allow": _ALLOW, "kill": _KILL, **{f"fail {n}": _FAIL | n for n in _ERRORS}}
_REFUSE = f"fail {errno.EPERM}"

# An operation, where it goes if its test holds and if not, and its value. It goes past so many
# instructions, or to one of `_ANSWERS`.
_Instruction = tuple[int, int | str, int | str, int]
# A call's number, and either its answer or the instructions that decide.
_Rule = tuple[int, str | list[_Instruction]]


@functools.cache
def program(machine: str, *, preallocate: bool = True) -> bytes:
    audit, column = MACHINES[machine]
    denied = _DENIED if preallocate else (*_DENIED, _PREALLOCATING)
    rules: list[_Rule] = [(numbers[column], f"fail {error}") for _, numbers, error in denied]
    for _, numbers, index, test, (*others, last) in _DENIED_WITH_ARGUMENT:
        checks: list[_Instruction] = [
            (_LOAD, 0, 0, _ARGUMENTS + 8 * index),  # The low half; the kernel ignores the high.
            *((test, _REFUSE, 0, value) for value in others),
            (test, _REFUSE, "allow", last),
        ]
        rules.append((numbers[column], checks))
    code: list[_Instruction] = [
        # Another ABI has other numbers, so none of the rules would apply to it.
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 0, "kill", audit),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_AT_LEAST, _REFUSE, 0, _X32_BIT),
        *_search(sorted(rules)),
    ]
    return _assembled(code)


def _search(rules: Sequence[_Rule]) -> list[_Instruction]:
    """Apply the rule for the number that is loaded, or else allow the call."""
    if len(rules) > _FEW:
        half = len(rules) // 2
        lower = _search(rules[:half])
        return [(_IF_AT_LEAST, len(lower), 0, rules[half][0]), *lower, *_search(rules[half:])]
    code: list[_Instruction] = []
    for number, rule in rules:
        answer, checks = (rule, []) if isinstance(rule, str) else (0, rule)
        otherwise = "allow" if number == rules[-1][0] else len(checks)
        code += [(_IF_EQUAL, answer, otherwise, number), *checks]
    return code


def _assembled(code: list[_Instruction]) -> bytes:
    """Append the answers, and turn each jump to one into a distance."""
    places = {name: len(code) + index for index, name in enumerate(_ANSWERS)}
    answers = [(_RETURN, 0, 0, value) for value in _ANSWERS.values()]
    packed = b""
    for place, (operation, *jumps, value) in enumerate([*code, *answers]):
        distances = [places[to] - place - 1 if isinstance(to, str) else to for to in jumps]
        packed += struct.pack("HBBI", operation, *distances, value)
    return packed
