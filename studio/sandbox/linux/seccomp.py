"""The system call filter, as classic BPF. It denies a short list and allows the rest."""

import errno
import functools
import struct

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
    ("ioctl", (16, 29), 1, _IF_EQUAL, 0x5412),
    ("ioctl", (16, 29), 1, _IF_EQUAL, 0x541C),
    # AF_VSOCK reaches a virtual machine's host, whatever the network namespace.
    ("socket", (41, 198), 0, _IF_EQUAL, 40),
    # From a mount namespace of its own, a process can rename the mount points of its first one.
    ("unshare", (272, 97), 0, _IF_ANY_BIT, _CLONE_NEWUSER),
    ("clone", (56, 220), 0, _IF_ANY_BIT, _CLONE_NEWUSER),
)


@functools.cache
def program(machine: str, *, preallocate: bool = True) -> bytes:
    audit, column = MACHINES[machine]
    code = [
        # Another ABI has other numbers, so none of the rules below would apply to it.
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, audit),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_AT_LEAST, 0, 1, _X32_BIT),
        (_RETURN, 0, 0, _FAIL | errno.EPERM),
    ]
    for _, numbers, error in _DENIED if preallocate else (*_DENIED, _PREALLOCATING):
        code += [(_IF_EQUAL, 0, 1, numbers[column]), (_RETURN, 0, 0, _FAIL | error)]
    for _, numbers, index, test, value in _DENIED_WITH_ARGUMENT:
        code += [
            (_IF_EQUAL, 0, 4, numbers[column]),
            (_LOAD, 0, 0, _ARGUMENTS + 8 * index),  # The low half; the kernel ignores the high.
            (test, 0, 1, value),
            (_RETURN, 0, 0, _FAIL | errno.EPERM),
            (_LOAD, 0, 0, _NUMBER),
        ]
    code.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code)
