"""A sandbox-exec for Linux. It stops each call that opens, changes or connects, and asks `sbpl`.

It is no defence, only a way to run real programs under the real profile. The run's mark is kept in
a resource limit, which is inherited as a profile is, and which `darwin` reads.
"""

import ctypes
import errno
import fcntl
import os
import resource
import select
import signal
import socket
import struct
import sys
import zlib

import sbpl

_TABLES = {
    "x86_64": """open=2 openat=257 mkdir=83 mkdirat=258 unlink=87 unlinkat=263 rmdir=84 rename=82
        renameat=264 renameat2=316 link=86 linkat=265 symlink=88 symlinkat=266 execve=59
        connect=42 bind=49 seccomp=317""",
    "aarch64": """openat=56 mkdirat=34 unlinkat=35 renameat=38 renameat2=276 linkat=37
        symlinkat=36 execve=221 connect=203 bind=200 seccomp=277""",
}
_NUMBERS = {k: int(v) for k, v in (x.split("=") for x in _TABLES[os.uname().machine].split())}
_CALLS = {number: name for name, number in _NUMBERS.items() if name != "seccomp"}
_RECEIVE, _SEND, _GO_ON = 0xC0502100, 0xC0182101, 1
_NO_NEW_PRIVILEGES, _SUBREAPER, _WITH_LISTENER = 38, 36, 8
_HERE = -100
_LIBC = ctypes.CDLL(None, use_errno=True)


def main():
    end = sys.argv.index("--")
    (flag, file, *options), argv = sys.argv[1:end], sys.argv[end + 1 :]
    assert {flag} == {"-f"}
    assert set(options[::2]) == {"-D"}
    with open(file, encoding="utf-8") as source:
        sandbox = sbpl.Sandbox(source.read(), dict(each.split("=", 1) for each in options[1::2]))
    _LIBC.prctl(_SUBREAPER, 1, 0, 0, 0)  # Only an ancestor may read a process's memory.
    ours, theirs = socket.socketpair()
    if not (command := os.fork()):
        (mark,) = [zlib.crc32(name.encode()) for name in sandbox.services if "playpen" in name]
        resource.setrlimit(resource.RLIMIT_RTTIME, (mark, mark))
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        socket.send_fds(theirs, [b"."], [listener := _trap_calls()])
        os.close(listener)
        os.execv(argv[0], argv)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    theirs.close()
    listener, ended = socket.recv_fds(ours, 1, 1)[1][0], os.pidfd_open(command)
    os.closerange(0, 4)
    while ended not in select.select([listener, ended], [], [])[0]:
        _answer(listener, sandbox)
    code = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
    os._exit(code if code >= 0 else 128 - code)


def _trap_calls():
    steps = [(0x20, 0, 0, 0)]
    for number in _CALLS:
        steps += [(0x15, 0, 1, number), (0x06, 0, 0, 0x7FC00000)]
    steps.append((0x06, 0, 0, 0x7FFF0000))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    _LIBC.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    return _LIBC.syscall(_NUMBERS["seccomp"], 1, _WITH_LISTENER, program)


def _answer(listener, sandbox):
    try:
        asked = bytearray(80)
        fcntl.ioctl(listener, _RECEIVE, asked)
        ticket, pid, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", asked)
        try:
            needs = list(_Call(pid).needs(_CALLS[number], arguments))
        except OSError:
            needs = [("unreadable", None, {})]
        allowed = all(sandbox.allows(operation, path, **facts) for operation, path, facts in needs)
        verdict = (0, _GO_ON) if allowed else (-errno.EPERM, 0)
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", ticket, 0, *verdict))
    except OSError:
        pass  # The caller was killed.


class _Call:
    def __init__(self, pid):
        self._proc = f"/proc/{pid}"

    def needs(self, name, arguments):
        """Each operation that macOS would ask about, with its path and other facts."""
        if name in ("connect", "bind"):
            yield from self._address(name, self._memory(arguments[1], arguments[2]))
            return
        has_folders = "at" in name
        words = iter(arguments[name.startswith("symlink") :])

        def path(follow=False):
            return self._path(next(words) if has_folders else _HERE, next(words), follow)

        first = path(follow=name.startswith(("open", "exec")))
        exists = os.path.lexists(first)
        if first.startswith(("/proc", "/sys")):
            wanted = []
        elif name.startswith("open"):
            flags = next(words)
            mode = ("file-read-data", "file-write-data", "file-write-data")[flags & 3]
            wanted = [(mode, first)] if exists else []
            wanted += [("file-write-create", first)] if flags & os.O_CREAT and not exists else []
        elif name.startswith(("mkdir", "symlink")):
            wanted = [] if exists else [("file-write-create", first)]
        elif name.startswith(("rename", "link")):
            taking = "file-link" if name.startswith("link") else "file-write-unlink"
            wanted = [(taking, first), ("file-write-create", path())]
        else:
            wanted = [("process-exec" if name == "execve" else "file-write-unlink", first)] * exists
        yield from ((operation, each, {}) for operation, each in wanted)

    def _address(self, name, data):
        operation, end = (
            ("network-bind", "local") if name == "bind" else ("network-outbound", "remote")
        )
        family = int.from_bytes(data[:2], sys.byteorder)
        if family == socket.AF_UNIX:
            yield operation, os.path.realpath(os.fsdecode(data[2:].partition(b"\0")[0])), {}
        elif family in (socket.AF_INET, socket.AF_INET6):
            address = socket.inet_ntop(
                family, data[4:8] if family == socket.AF_INET else data[8:24]
            )
            yield operation, None, {end: (address, int.from_bytes(data[2:4]))}

    def _path(self, folder, pointer, follow):
        text, folder = self._memory(pointer, 4096).partition(b"\0")[0], ctypes.c_int(folder).value
        if not text.startswith(b"/"):
            base = "cwd" if folder == _HERE else f"fd/{folder}"
            text = os.fsencode(os.readlink(f"{self._proc}/{base}")) + b"/" + text
        above, last = os.path.split(os.fsdecode(text).rstrip("/") or "/")
        if follow or last in (".", ".."):
            return os.path.realpath(os.path.join(above, last))
        return os.path.join(os.path.realpath(above), last)

    def _memory(self, pointer, count):
        with open(f"{self._proc}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), count, pointer)
