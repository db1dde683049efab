"""The filter's answer to every call, on both processors. `test_running` asks the real kernel."""

import errno
import struct

import pytest

from studio.sandbox.linux.seccomp import program

ALLOW, KILL = 0x7FFF0000, 0x80000000
EPERM, ENOSYS, EOPNOTSUPP = (0x50000 | n for n in (errno.EPERM, errno.ENOSYS, errno.EOPNOTSUPP))
NEW_USER = 0x10000000
CALLS = {
    "x86_64": {
        "audit": 0xC000003E,
        "refused": (248, 249, 250, 298, 321, 323),
        "ioctl": 16,
        "socket": 41,
        "clone": 56,
        "unshare": 272,
        "fallocate": 285,
    },
    "aarch64": {
        "audit": 0xC00000B7,
        "refused": (217, 218, 219, 241, 280, 282),
        "ioctl": 29,
        "socket": 198,
        "clone": 220,
        "unshare": 97,
        "fallocate": 47,
    },
}


def answer(code, audit, number, first=0, second=0):
    """Run classic BPF, as far as the filter uses it."""
    data = struct.pack("II8xQQ", number, audit, first, second)
    instructions, place, loaded = list(struct.iter_unpack("HBBI", code)), 0, None
    while True:
        operation, if_so, if_not, value = instructions[place]
        place += 1
        if operation == 0x06:
            return value
        if operation == 0x20:
            [loaded] = struct.unpack_from("I", data, value)
        else:
            holds = {0x15: loaded == value, 0x35: loaded >= value, 0x45: loaded & value}[operation]
            place += if_so if holds else if_not


@pytest.mark.parametrize("machine", CALLS)
@pytest.mark.parametrize("preallocate", [True, False])
def test_only_the_listed_calls_and_arguments_are_refused(machine, preallocate):
    code, calls = program(machine, preallocate=preallocate), CALLS[machine]
    always = dict.fromkeys(calls["refused"], EPERM) | dict.fromkeys((425, 426, 427, 435), ENOSYS)
    if not preallocate:
        always[calls["fallocate"]] = EOPNOTSUPP
    for arguments, names in [
        ((0, 0), ()),
        ((0, 0x5412), ("ioctl",)),
        ((0, 0x541C), ("ioctl",)),
        ((0x5412, 0x5401), ()),
        ((40, 0), ("socket",)),
        ((NEW_USER | 17, 0), ("clone", "unshare")),
    ]:
        answers = {n: answer(code, calls["audit"], n, *arguments) for n in range(1024)}
        refused = {number: said for number, said in answers.items() if said != ALLOW}
        assert refused == always | {calls[name]: EPERM for name in names}
    assert answer(code, calls["audit"], 0x40000000 + 39) == EPERM
    assert answer(code, 0x40000003, 39) == KILL
