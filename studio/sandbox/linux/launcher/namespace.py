"""Has bubblewrap make a network namespace, and moves this process into it."""

import ctypes
import fcntl
import os
import select

from .spawning import number_after, spawn

_NS_GET_USERNS = 0xB701
_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_PR_SET_CHILD_SUBREAPER = 36
_ANSWER_SECONDS = 20


class Failed(Exception):
    pass


def enter(bwrap: str) -> bool:
    """Make the namespace and join it. Returns whether this bubblewrap can mount a descriptor."""
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    usage_read, usage_write = os.pipe()
    helper = spawn([bwrap, "--help"], {0: usage_read, 1: usage_write, 2: usage_write})
    os.close(usage_write)
    network = _make_network(bwrap)
    owner = fcntl.ioctl(network, _NS_GET_USERNS)
    for fd, kind in ((owner, _CLONE_NEWUSER), (network, _CLONE_NEWNET)):
        if libc.setns(fd, kind) != 0:
            raise Failed(f"Joining the sandbox failed: {os.strerror(ctypes.get_errno())}")
        os.close(fd)
    usage = _read(usage_read, until=None)
    os.close(usage_read)
    os.waitpid(helper, 0)
    return b"--ro-bind-fd" in usage


def _make_network(bwrap: str) -> int:
    hold_read, hold_write = os.pipe()
    output_read, output_write = os.pipe()
    isolation = ["--unshare-user", "--unshare-net", "--die-with-parent", "--ro-bind", "/", "/"]
    # The shell speaks once loopback is up, and stays until the namespace has been opened.
    command = ["/bin/sh", "-c", 'echo "holder: $$ ready"; read -r line']
    spawn([bwrap, *isolation, *command], {0: hold_read, 1: output_write, 2: output_write})
    os.close(hold_read)
    os.close(output_write)
    try:
        output = _read(output_read, until=b" ready\n")
        holder = number_after(b"holder:", output)
        if holder is None:
            raise Failed(output.decode(errors="replace") or "bwrap ended without a word.")
        network = os.open(f"/proc/{holder}/ns/net", os.O_RDONLY)
        if os.path.samestat(os.fstat(network), os.stat("/proc/self/ns/net")):
            raise Failed("bwrap did not make a network namespace.")
        return network
    finally:
        os.close(hold_write)
        os.close(output_read)


def _read(fd: int, until: bytes | None) -> bytes:
    text = b""
    while len(text) < 16384 and not (until and text.endswith(until)):
        if not select.select([fd], [], [], _ANSWER_SECONDS)[0]:
            raise Failed(f"bwrap did not answer in {_ANSWER_SECONDS} seconds.")
        if not (data := os.read(fd, 4096)):
            break
        text += data
    return text
