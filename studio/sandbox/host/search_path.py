"""Where toolchains are looked for. The sandbox's own programs never come from here.

An app that is started from the desktop has a bare PATH, without nvm, Volta or Homebrew. So the
window asks the login shell for its PATH, once.
"""

import contextlib
import os
import re
import signal
import sys
import threading

from ..environment import without_model_keys
from .locations import tools_folder

SHELL_SECONDS = 5  # A start-up file that waits for input must not hold up the first game.
_MARK = "playpen-path"

_asking: threading.Thread | None = None
_of_login_shell = ""


def toolchain_folders() -> list[str]:
    """List the studio's own Node, then the login shell's PATH, then ours. May block briefly."""
    if _asking:
        _asking.join()
    own = os.path.join(tools_folder(), "node", "bin")
    folders = [own] * os.path.isdir(own) + _of_login_shell.split(os.pathsep) + os.get_exec_path()
    return list(dict.fromkeys(filter(os.path.isabs, folders)))


def toolchain_path() -> str:
    return os.pathsep.join(toolchain_folders())


def ask_login_shell() -> None:
    """Start to read the login shell's PATH in the background."""
    global _asking
    shell = os.environ.get("SHELL", "")
    if sys.platform != "win32" and os.path.isabs(shell):
        asking = threading.Thread(target=_ask, args=(shell,), name="login-shell", daemon=True)
        asking.start()
        _asking = asking


def ask_login_shell_again() -> None:
    """Read the login shell's PATH again after an install, if it was read before."""
    if _asking:
        ask_login_shell()


def _ask(shell: str) -> None:
    import subprocess
    import tempfile

    global _of_login_shell
    # Interactive too, as nvm sets itself up only there. printenv reads the same in fish and nu.
    words = [shell, "-i", "-l", "-c", f"echo {_MARK}; printenv PATH; echo {_MARK}"]
    if os.path.basename(shell) in ("csh", "tcsh"):
        words.remove("-l")
    env = without_model_keys(os.environ)
    # A file and not a pipe, which a daemon from a start-up file would keep open.
    with contextlib.suppress(OSError), tempfile.TemporaryFile() as answer:
        null = subprocess.DEVNULL
        process = subprocess.Popen(
            words, stdin=null, stdout=answer, stderr=null, cwd="/", env=env, start_new_session=True
        )
        try:
            process.wait(SHELL_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        answer.seek(0)
        if found := re.search(f"{_MARK}\n([^\n]+)\n{_MARK}", os.fsdecode(answer.read(1 << 20))):
            _of_login_shell = found[1]
