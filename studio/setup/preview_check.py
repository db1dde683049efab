"""Whether the game's browser can start. If it cannot, it takes the whole window down with it."""

import asyncio
import importlib.util
import os
import re
import sys

from studio.runtimes import BROWSER_PROBE
from studio.sandbox.host.trusted import run_trusted
from studio.setup.fixing import is_administrator
from studio.setup.libraries import library_remedy, missing_libraries
from studio.setup.problems import Problem, Remedy

PROBE = (sys.executable, "-I" if sys.flags.isolated else "-P", "-m", BROWSER_PROBE)

_STILL = "Until then games can’t be shown here. The agent, its play-tests and export still work."
_PROFILE_FILE = "/etc/apparmor.d/playpen-studio-preview"
_PROFILE = 'abi <abi/4.0>, profile playpen-studio-preview "{}" flags=(unconfined) {{ userns, }}'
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
    if not thorough or await run_trusted(PROBE, lines.append) == 0:
        return None
    return problem_from("\n".join(lines[-20:]))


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


def _apparmor_remedy() -> Remedy:
    """Allow namespaces for the browser's program alone: never Python, which runs anything."""
    found = importlib.util.find_spec("PySide6")
    folder = os.path.dirname(found.origin) if found and found.origin else ""
    program = os.path.realpath(os.path.join(folder, "Qt", "libexec", "QtWebEngineProcess"))
    if not re.fullmatch(r"[\w /.+~-]+", program):  # AppArmor reads other marks as patterns.
        return Remedy("Move Playpen to a folder with only letters and digits in its path.")
    return Remedy("Allow it for me", ("sh", "-c", _LOAD_PROFILE, _PROFILE.format(program)), True)


def _namespaces_in_doubt() -> bool:
    from studio.sandbox.host.user_namespaces import APPARMOR_SWITCH, sysctl

    if is_administrator():  # Chromium then runs without its own sandbox.
        return False
    with open("/proc/self/status") as status:
        is_filtered = "Seccomp:\t2" in status.read()  # As in a container or a Flatpak.
    switches = ("user.max_user_namespaces", "kernel.unprivileged_userns_clone")
    most, clone = map(sysctl, switches)
    return is_filtered or sysctl(APPARMOR_SWITCH) == "1" or most in (None, "0") or clone == "0"
