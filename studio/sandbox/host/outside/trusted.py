"""Runs one of the studio's own fixed commands outside the sandbox, and passes on its lines."""

import asyncio
import errno
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence

from ...environment import without_model_keys

# Windows hands a batch file's arguments to cmd.exe, which obeys these whatever the quoting.
_FOR_CMD = re.compile(r'["%!^&|<>\r\n]')


async def run_trusted(
    argv: Sequence[str], on_line: Callable[[str], None], *, path: str | None = None
) -> int:
    """Run an argv that no game, model or agent had a say in, and give its exit status.

    Canceling stops the waiting and not the program: a package manager must not be cut short.
    Raises OSError if it cannot start.
    """
    loop = asyncio.get_running_loop()
    ended: asyncio.Future[int] = loop.create_future()
    env = without_model_keys(os.environ)
    if path is not None:
        env["PATH"] = path
    folder, flags = "/", 0
    if sys.platform == "win32":
        env["WSL_UTF8"] = "1"
        folder = os.environ["SYSTEMROOT"]  # Anybody may write at the top of a drive.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        argv = windows_argv(argv, env.get("PATH", "").split(os.pathsep))
    process = subprocess.Popen(
        argv,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env=env,
        encoding="utf-8-sig",
        errors="replace",
        start_new_session=True,
        creationflags=flags,
    )

    def post(function: Callable[..., None], value: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(lambda: None if ended.done() else function(value))

    def read_output() -> None:
        with process:
            assert process.stdout is not None
            for line in process.stdout:
                # Before WSL 0.64, wsl.exe prints UTF-16 regardless. Its ASCII can still be read.
                post(on_line, line.replace("\0", "").rstrip())
        post(ended.set_result, process.returncode)

    threading.Thread(target=read_output, daemon=True).start()
    return await ended


def windows_argv(argv: Sequence[str], folders: Sequence[str]) -> list[str]:
    """Give an argv its program's full path. Raises OSError.

    Windows itself would miss npm.cmd, and would look first in the working folder, which may be a
    game.
    """
    name, *arguments = argv
    endings = (".exe", ".com", ".cmd", ".bat")
    names = [name] if name.lower().endswith(endings) else [name + each for each in endings]
    places = [""] if os.path.isabs(name) else filter(os.path.isabs, folders)
    candidates = (os.path.join(place, each) for place in places for each in names)
    # Not `isfile`: winget is a kind of link that cannot be followed.
    program = next((c for c in candidates if os.path.lexists(c) and not os.path.isdir(c)), None)
    if program is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    if program.lower().endswith(endings[2:]) and any(map(_FOR_CMD.search, (program, *arguments))):
        raise OSError(errno.EINVAL, "A batch file cannot be given such characters safely", name)
    return [program, *arguments]
