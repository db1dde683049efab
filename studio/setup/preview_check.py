"""Whether the game's browser can start. If it cannot, it takes the whole window down with it."""

import asyncio
import contextlib
import os
import re
import sys
from pathlib import Path

from studio.runtimes import BROWSER_PROBE, NO_NAMESPACES_STATUS
from studio.sandbox.host.outside.trusted import run_trusted
from studio.setup.fixing import is_administrator
from studio.setup.libraries import library_remedy, missing_libraries
from studio.setup.problems import RESTART_PENDING, WEAK_SANDBOX, Problem, Remedy

PROBE = (sys.executable, "-I" if sys.flags.isolated else "-P", "-m", BROWSER_PROBE)

_STILL = "Until then games can’t be shown here. The agent, its play-tests and export still work."
_WEAK = (
    "This system refuses it the namespaces that keep a malicious game away from your files, should "
    "that game find a flaw in the browser. With Later, games are shown all the same."
)
_PROFILE_FILE = "/etc/apparmor.d/playpen-studio-preview"
_PROFILE = 'abi <abi/4.0>, profile playpen-studio-{} "{}" flags=(unconfined) {{ userns, }}'
_LOAD_PROFILE = f'printf "%s\\n" "$0" > {_PROFILE_FILE} && apparmor_parser -r {_PROFILE_FILE}'


async def find_preview_problem(*, thorough: bool = False) -> Problem | None:
    """Check that the game's browser can start.

    A real start takes a second, so unless `thorough` it is tried only where there is doubt.
    """
    if sys.platform == "linux":
        if missing := await asyncio.to_thread(missing_libraries, "window", "preview"):
            title = "Showing a game needs system libraries that are missing"
            detail = f"They are {', '.join(missing)}. Until then no game can be shown or tested."
            remedies = (library_remedy(missing),)
            return Problem("preview", "preview_library_missing", title, detail, remedies)
        thorough = thorough or _namespaces_in_doubt()
    lines: list[str] = []
    if not thorough or (status := await run_trusted(PROBE, lines.append)) == 0:
        return None
    said = "\n".join(lines[-20:])
    return _weak_sandbox(said) if status == NO_NAMESPACES_STATUS else problem_from(said)


def problem_from(said: str) -> Problem:
    """Turn the output of a browser that failed to start into a problem."""
    from studio.sandbox.host.user_namespaces import APPARMOR_SWITCH, namespace_fix, sysctl

    no_sandbox = re.search(r"No usable sandbox|credentials\.cc|zygote_host", said)
    if re.search(r"credentials\.cc.*Permission denied", said) or (
        no_sandbox and sysctl(APPARMOR_SWITCH) == "1"
    ):
        code, title = "apparmor_blocks_preview", "Your system needs to allow the game’s browser"
        why, remedy = "AppArmor keeps it from making its own sandbox.", _apparmor_remedy()
    elif no_sandbox:
        code, title = "preview_sandbox_unavailable", "The game’s browser can’t make its sandbox"
        why = "It needs the kernel feature called user namespaces."
        remedy = Remedy(*namespace_fix())
    else:
        code, title = "preview_broken", "The game’s browser didn’t start"
        why, remedy = "Details has what it said.", Remedy("Install Playpen again.")
    return Problem("preview", code, title, f"{why} {_STILL}", (remedy,), said)


def _weak_sandbox(said: str) -> Problem:
    """Describe a browser that runs, but was refused the namespaces of its sandbox."""
    from studio.sandbox.host.user_namespaces import APPARMOR_SWITCH, namespace_fix, sysctl

    code, title = WEAK_SANDBOX, "The game’s browser has only part of its sandbox"
    remedy = _apparmor_remedy() if sysctl(APPARMOR_SWITCH) == "1" else Remedy(*namespace_fix())
    with contextlib.suppress(OSError):
        if remedy.command and Path(_PROFILE_FILE).read_text().strip() == remedy.command[-1]:
            code, title = RESTART_PENDING, "The game’s browser gets its sandbox at the next start"
            remedy = Remedy(f"Quit when it suits you, and start {_entry_point()} again.")
    return Problem("preview", code, title, _WEAK, (remedy,), said)


def _apparmor_remedy() -> Remedy:
    """Allow namespaces for the script that starts the studio, whose own process makes them.

    Never for Python, which runs anything.
    """
    if (program := _entry_point()) is None:
        return Remedy("Start Playpen with its “studio” command, and check again.")
    if not re.fullmatch(r"[\w /.+~-]+", program):  # AppArmor reads other marks as patterns.
        return Remedy("Move Playpen to a folder with only letters and digits in its path.")
    # Under the name of the .deb's profile, it replaces that. Two would leave the script with none.
    name = "browser" if program.startswith("/opt/playpen-studio/") else "preview"
    profile = _PROFILE.format(name, program)
    return Remedy("Allow it for me", ("sh", "-c", _LOAD_PROFILE, profile), True)


def _entry_point() -> str | None:
    """Find an installer's launcher, or else the `studio` command that pip made."""
    started = [sys.argv[0]] if os.path.basename(sys.argv[0]) == "studio" else []
    places = (f"{sys.prefix}/playpen-studio", *started, f"{sys.prefix}/bin/studio")
    return next((os.path.realpath(each) for each in places if os.path.isfile(each)), None)


def _namespaces_in_doubt() -> bool:
    from studio.sandbox.host.user_namespaces import APPARMOR_SWITCH, sysctl

    if is_administrator():  # Chromium then runs without its own sandbox.
        return False
    with open("/proc/self/status") as status:
        is_filtered = "Seccomp:\t2" in status.read()  # As in a container or a Flatpak.
    switches = ("user.max_user_namespaces", "kernel.unprivileged_userns_clone")
    most, clone = map(sysctl, switches)
    return is_filtered or sysctl(APPARMOR_SWITCH) == "1" or most in (None, "0") or clone == "0"
