"""The command lines of wsl.exe. Does no I/O."""

import subprocess
from pathlib import PureWindowsPath
from string import ascii_uppercase

from .path_mapping import OutOfReach, WslPaths
from .secrets import INTEROP_FOLDERS, TABLE

LINUX_PATH = "/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin:/usr/local/sbin"
NO_PYTHON, OLD_PYTHON = "playpen-no-python", "playpen-old-python"
AS_ROOT, USER_MADE = "playpen-as-root", "playpen-user-made"
OWN_DISTRIBUTION, OWN_USER = "Playpen", "playpen"

# Ubuntu 22.04 has Python 3.10, which lacks only `Self` of all that the guest imports.
_PYTHON = (
    f"import sys, typing; sys.version_info >= (3, 10) or sys.exit('{OLD_PYTHON} ' + sys.version); "
    "vars(typing).setdefault('Self', object); sys.path.append(sys.argv[1]); "
    "from sandbox.windows.guest.serve import main; main()"
)
_SHELL = (
    f"export PATH={LINUX_PATH}; unset WSL_INTEROP WSLENV; "
    f'[ "$(id -u)" != 0 ] || {{ echo {AS_ROOT}; exit 1; }}; '
    f"command -v python3 >/dev/null || {{ echo {NO_PYTHON}; cat /etc/os-release; exit 1; }}; "
    'code=$(wslpath -u "$2") && exec python3 -I -S -B -X utf8 -c "$1" "$code"'
)
# Drives are mounted for the default user, and only their owner can set a file's mode there.
_USER_SETUP = (
    f"export PATH={LINUX_PATH}; grep -qsx default={OWN_USER} /etc/wsl.conf && exit; "
    f"id {OWN_USER} >/dev/null 2>&1 || useradd --create-home --shell /bin/bash {OWN_USER} || exit; "
    f"printf '%s\\n' '' [user] default={OWN_USER} >> /etc/wsl.conf && echo {USER_MADE}"
)


def user_setup_arguments() -> list[str]:
    """Build the arguments that give the studio's own distribution its user, if it has none yet."""
    options = ["--distribution", OWN_DISTRIBUTION, "--user", "root", "--cd", "/"]
    return [*options, "--exec", "/bin/sh", "-fc", _USER_SETUP]


def guest_arguments(distribution: str, studio_folder: str) -> list[str]:
    """Build the arguments that start the guest.

    With --exec no shell of the user's reads the words, and no start-up file runs.
    """
    options = ["--distribution", distribution, "--cd", "/"]
    options += ["--user", OWN_USER] if distribution == OWN_DISTRIBUTION else []
    return [*options, "--exec", "/bin/sh", "-c", _SHELL, "playpen", _PYTHON, studio_folder]


def describe(folder: str, games_root: str) -> str:
    """Describe the sandbox for `studio policy`. A path foreign to Windows is printed as it is."""
    command = subprocess.list2cmdline(["wsl.exe", *guest_arguments("DISTRIBUTION", "STUDIO")])
    lines = [
        "The Linux sandbox runs inside WSL 2, and is driven over this command's stdin and stdout:",
        f"  {command}",
        "",
        "Paths, with the drives mounted where WSL usually has them:",
        f"  game (read and write)  {_translated(folder)}",
        f"  games folder (hidden)  {_translated(games_root)}",
        "",
        "Hidden:",
        "  /mnt, and so every Windows drive, except the game",
        f"  {', '.join(INTEROP_FOLDERS)}: "
        "the sockets that start Windows programs and reach the desktop",
        "  Windows' PATH and environment",
        "",
        "Denied, even under an opened folder:",
    ]
    for reason, places in TABLE.items():
        lines.append(f"  {reason}")
        lines += [
            f"    {PureWindowsPath(top, name)}" for top, names in places.items() for name in names
        ]
    lines += ["", "Network: only the filtering proxy, which runs and dials on Windows."]
    return "\n".join(lines)


def _translated(path: str) -> str:
    drives = {letter: f"/mnt/{letter.lower()}" for letter in ascii_uppercase}
    try:
        try:
            return f"{path} -> {WslPaths('', drives).to_linux(PureWindowsPath(path))}"
        except OutOfReach as error:
            return f"{path} -> {WslPaths(error.name, drives).to_linux(PureWindowsPath(path))}"
    except OutOfReach as error:
        is_share = error.why == "network" and not path.startswith("/")
        return f"{path} (refused: it is on the network)" if is_share else path
