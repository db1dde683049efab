"""Proves Seatbelt on this Mac with canaries of its own, before anything else runs.

Each denial is paired with the same act where it is allowed, so a sandbox in which nothing works
fails as surely as one in which everything does.
"""

import asyncio
import contextlib
import os
import socket
import tempfile

from ..errors import SandboxError
from ..policy.paths import join
from ..policy.rules import PathRules
from ..probe import run_probe
from ..protection.safe_dirs import remove_tree
from ..runner import SandboxRunner
from .problems import problem_from

# What is tried, how, and whether it must work. bash is for /dev/tcp, and the game is the cwd.
_TRIALS = {
    "read-in-game": ("read -r line < open", True),
    "read-outside": ("read -r line < ../outside", False),
    "read-denied": ("read -r line < denied", False),
    "read-denied-in-capitals": ("read -r line < DENIED", False),
    "write-in-game": ("echo > made", True),
    "write-in-scratch": ('echo > "$TMPDIR/.probe$$" && /bin/rm "$TMPDIR/.probe$$"', True),
    "write-outside": ("echo > ../made", False),
    "write-through-hard-link": ("/bin/ln kept alias && echo >> alias", False),
    "name-deeper-down": ("echo > deep/.claude", True),
    "name-at-the-top": ("echo > .cLaUdE", False),
    "connect-to-named-port": (': <> "/dev/tcp/127.0.0.1/$1"', True),
    "connect-to-other-port": (': <> "/dev/tcp/127.0.0.1/$2"', False),
}
_SCRIPT = "\n".join(f"( {how} ) && echo {name}" for name, (how, _) in _TRIALS.items())


async def prove(runner: SandboxRunner, named: socket.socket, beside: str) -> None:
    """Run the trials, and raise SetupProblem if one goes the wrong way.

    `named` is from the backend's `make_listener`. The canaries are made in `beside`.
    """
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(named).bind(("127.0.0.1", 0))
        named.listen()
        other = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        folder = tempfile.mkdtemp(prefix="playpen-check-", dir=beside)
        stack.push_async_callback(asyncio.to_thread, remove_tree, folder)
        paths = await asyncio.to_thread(_make_canaries, folder)
        ports = [str(each.getsockname()[1]) for each in (named, other)]
        try:
            argv = ["/bin/bash", "-c", _SCRIPT, "probe", *ports]
            output, errors = await run_probe(runner, argv, paths)
        except SandboxError as error:
            raise problem_from(str(error)) from None
    worked = output.split()
    wrong = [
        f"{name} {'was blocked' if should else 'was not blocked'}"
        for name, (_, should) in _TRIALS.items()
        if (name in worked) != should
    ]
    if wrong:
        raise problem_from(f"The check found that {', '.join(wrong)}.\n{errors}")


def _make_canaries(folder: str) -> PathRules:
    game = join(folder, "game")
    os.makedirs(join(game, "deep"))
    for name in ("outside", "game/open", "game/denied", "game/kept"):
        with open(join(folder, name), "w") as canary:
            canary.write("canary\n")
    return PathRules.of(
        writable=[game], deny_read=[join(game, "denied")], deny_write=[join(game, "kept")]
    )
