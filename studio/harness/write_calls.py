"""Has Linux hold each system call that would change a file, until this process answers it.

It uses seccomp's notifications, which take effect in this process and all that it then starts. So
this process must change no file itself. If it dies, those calls fail.
"""

import contextlib
import errno
import fcntl
import os
import re
import struct
import sys
from typing import Literal, NamedTuple

Kind = Literal["write", "make", "remove", "move"]

_OPEN_TO_CHANGE = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_MACHINES = {"x86_64": 0, "aarch64": 1}  # The sandbox's own filter ends a process of another ABI.


class _Call(NamedTuple):
    numbers: tuple[int | None, int | None]
    kind: Kind
    """A "write" follows a last link, and a "make" fails if the name is there."""
    paths: tuple[tuple[int | None, int | None], ...]
    """For each path, the arguments that are its folder's descriptor and its name."""
    flags: int | None = None
    """The argument that is the flags of an `open`."""


_CALLS = {
    "open": _Call((2, None), "write", ((None, 0),), 1),
    "openat": _Call((257, 56), "write", ((0, 1),), 2),
    "creat": _Call((85, None), "write", ((None, 0),)),
    "truncate": _Call((76, 45), "write", ((None, 0),)),
    "chmod": _Call((90, None), "write", ((None, 0),)),
    "fchmod": _Call((91, 52), "write", ((0, None),)),
    "fchmodat": _Call((268, 53), "write", ((0, 1),)),
    "fchmodat2": _Call((452, 452), "write", ((0, 1),)),
    "mkdir": _Call((83, None), "make", ((None, 0),)),
    "mkdirat": _Call((258, 34), "make", ((0, 1),)),
    "mknod": _Call((133, None), "make", ((None, 0),)),
    "mknodat": _Call((259, 33), "make", ((0, 1),)),
    "link": _Call((86, None), "make", ((None, 1),)),
    "linkat": _Call((265, 37), "make", ((2, 3),)),
    "symlink": _Call((88, None), "make", ((None, 1),)),
    "symlinkat": _Call((266, 36), "make", ((1, 2),)),
    "rmdir": _Call((84, None), "remove", ((None, 0),)),
    "unlink": _Call((87, None), "remove", ((None, 0),)),
    "unlinkat": _Call((263, 35), "remove", ((0, 1),)),
    "rename": _Call((82, None), "move", ((None, 0), (None, 1))),
    "renameat": _Call((264, 38), "move", ((0, 1), (2, 3))),
    "renameat2": _Call((316, 276), "move", ((0, 1), (2, 3))),
}
_OPENAT2 = 437  # Its flags lie in memory, where a filter cannot look. Programs fall back.
_SECCOMP, _SET_FILTER, _NEW_LISTENER, _ONLY_A_KILL_INTERRUPTS = (317, 277), 1, 1 << 3, 1 << 5
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_NOTIFICATION, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_CURRENT_FOLDER, _MAX_PATH, _SET_CHILD_SUBREAPER = 2**32 - 100, 4096, 36


class HeldCall:
    def __init__(self, notification: bytearray) -> None:
        self.id, self.thread, _, self.number, _, _, *self.arguments = _NOTIFICATION.unpack(
            notification
        )
        self._user_ticks: int | None = None

    def is_over(self) -> bool:
        """Tell whether its thread has since gone on to wait in another call, or to compute."""
        task = f"/proc/{self.thread}/task/{self.thread}"
        try:
            with open(f"{task}/syscall") as call, open(f"{task}/stat", "rb") as status:
                now, ticks = (
                    call.read().split()[0],
                    int(status.read().rpartition(b")")[2].split()[11]),
                )
        except OSError:
            return True
        if self._user_ticks is None:
            self._user_ticks = ticks
        return now not in ("running", str(self.number)) or ticks > self._user_ticks + 2


class Listener:
    def __init__(self, descriptor: int, calls: dict[int, _Call]) -> None:
        self.descriptor, self._calls = descriptor, calls

    def receive(self) -> HeldCall | None:
        """Take the next call. None if its thread has been interrupted meanwhile."""
        try:
            fcntl.ioctl(self.descriptor, _RECEIVE, data := bytearray(_NOTIFICATION.size))
        except (FileNotFoundError, InterruptedError):
            return None
        return HeldCall(data)

    def answer(self, held: HeldCall, error: int = 0) -> None:
        """Let a call go on, or make it fail with an errno."""
        response = _RESPONSE.pack(held.id, 0, -error, 0 if error else _CONTINUE)
        with contextlib.suppress(FileNotFoundError):
            fcntl.ioctl(self.descriptor, _SEND, response)

    def targets(self, held: HeldCall) -> tuple[Kind, list[str]]:
        """Tell what a call does, and to which real paths. Raises OSError."""
        call, paths = self._calls[held.number], []
        for folder_at, name_at in call.paths:
            name = "" if name_at is None else _text_at(held.thread, held.arguments[name_at])
            if not name.startswith("/"):
                folder = _CURRENT_FOLDER if folder_at is None else held.arguments[folder_at]
                folder %= 2**32  # The kernel ignores the high half.
                link = "cwd" if folder == _CURRENT_FOLDER else f"fd/{folder}"
                name = os.path.join(os.readlink(f"/proc/{held.thread}/{link}"), name)
            above, last = os.path.split(name.rstrip("/"))
            if call.kind == "write" or last in ("", ".", ".."):
                paths.append(os.path.realpath(name))
            else:
                paths.append(os.path.join(os.path.realpath(above), last))
        return call.kind, paths


def listen() -> Listener | None:
    """Begin to hold the calls. None if the system cannot, or has given out its one listener."""
    column = _MACHINES.get(os.uname().machine)
    if sys.platform != "linux" or column is None or not _is_supported():
        return None
    import ctypes

    libc = ctypes.CDLL(None)
    calls = {n: call for call in _CALLS.values() if (n := call.numbers[column]) is not None}
    code = ctypes.create_string_buffer(program := _program(calls))
    pointer = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    for more in (_ONLY_A_KILL_INTERRUPTS, 0):  # Linux has that flag from 5.19 on.
        words = map(ctypes.c_long, (_SECCOMP[column], _SET_FILTER, _NEW_LISTENER | more))
        if (descriptor := libc.syscall(*words, pointer)) >= 0:
            libc.prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # It may read only descendants' memory.
            return Listener(descriptor, calls)
    return None


def _is_supported() -> bool:
    """Tell whether Linux can let a held call go on, and lets a parent read a child's memory."""
    with contextlib.suppress(OSError), open("/proc/sys/kernel/yama/ptrace_scope") as file:
        if int(file.read()) > 1:
            return False
    return list(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= [5, 5]


def _program(calls: dict[int, _Call]) -> bytes:
    code = [(_LOAD, 0, 0, 0), (_IF_EQUAL, 0, 1, _OPENAT2), (_RETURN, 0, 0, _FAIL | errno.ENOSYS)]
    for number, call in calls.items():
        then = [(_RETURN, 0, 0, _NOTIFY)]
        if call.flags is not None:
            test = [(_LOAD, 0, 0, 16 + 8 * call.flags), (_IF_ANY_BIT, 0, 1, _OPEN_TO_CHANGE)]
            then = [*test, *then, (_RETURN, 0, 0, _ALLOW)]
        code += [(_IF_EQUAL, 0, len(then), number), *then]
    code.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code)


def _text_at(thread: int, address: int) -> str:
    memory = os.open(f"/proc/{thread}/mem", os.O_RDONLY)
    try:
        return os.fsdecode(os.pread(memory, _MAX_PATH, address % 2**63).partition(b"\0")[0])
    finally:
        os.close(memory)
