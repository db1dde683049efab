"""Turns the ways in which bubblewrap fails into setup problems with fixes.

A message that is recognised always gives its code. What else is known only refines the fix.
"""

import os
import sys

from ..errors import Fix, SetupProblem, SetupProblemCode
from ..host.system_packages import install_fix, system_manager
from ..host.user_namespaces import APPARMOR_SWITCH, namespace_fix, sysctl

_AGENT_OFF = "Until then you can play your games, but the agent stays off."

_APPARMOR_PROFILE = "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict"
_LOAD_APPARMOR_PROFILE = (
    "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install -y apparmor-profiles"
    f" && install -m 644 {_APPARMOR_PROFILE} /etc/apparmor.d/"
    " && apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)
_CONTAINER_OPTIONS = Fix(
    "In a container, start it with --security-opt seccomp=unconfined "
    "and --security-opt systempaths=unconfined.",
    (),
)


def missing_tool() -> SetupProblem:
    evidence = "No program named bwrap was found on PATH."
    if _wrapper():
        return problem_from(evidence)
    return SetupProblem(
        "sandbox_tool_missing",
        "The sandbox tool isn’t installed yet",
        "Playpen keeps the agent inside your game’s folder with a small system tool, bubblewrap. "
        "Until it is there you can play your games, but the agent stays off.",
        (_install("Install it for me"),),
        evidence,
    )


def problem_from(message: str) -> SetupProblem:
    def mentions(*phrases: str) -> bool:
        return any(phrase in message for phrase in phrases)

    code: SetupProblemCode
    fixes: list[Fix]
    if wrapper := _wrapper():
        code, title = "nested_sandbox", f"Playpen is running inside a {wrapper}"
        detail = f"A {wrapper} does not let it make a sandbox of its own."
        fixes = [Fix(f"Install Playpen’s own package, and start it outside the {wrapper}.", ())]
    elif mentions("Can't mount proc on"):
        code, title = "nested_sandbox", "Playpen is running inside a container"
        detail = "The container does not let it make a sandbox of its own."
        fixes = [Fix("Start Playpen outside it.", ()), _CONTAINER_OPTIONS]
    elif mentions("Failed RTM_NEWADDR", "setting up uid map: Permission denied"):
        code, title = "apparmor_blocks_sandbox", "Your system needs to allow the sandbox tool"
        detail = "AppArmor stops bubblewrap from working until its profile is loaded."
        fixes = [Fix("Allow it for me", ("sh", "-c", _LOAD_APPARMOR_PROFILE))]
        if sysctl(APPARMOR_SWITCH) != "1":
            fixes.append(Fix("If that does not help, another security rule is in the way.", ()))
    elif mentions("kernel does not support user namespaces"):
        code, title = "user_namespaces_unsupported", "This system’s kernel cannot make a sandbox"
        detail = "It was built without user namespaces, as WSL 1 is."
        advice = "In WSL, run “wsl --set-version NAME 2” on Windows. Elsewhere, use your system’s"
        fixes = [Fix(f"{advice} standard kernel.", ())]
    elif mentions("No permissions to creat", "Creating new namespace failed", "ENOSPC"):
        code, title = "user_namespaces_disabled", "Sandboxes are switched off on this system"
        detail = "The sandbox needs the kernel feature called user namespaces."
        fixes = [namespace_fix()]
    else:
        code, title = "sandbox_broken", "The sandbox didn’t start"
        detail = "bubblewrap 0.6 or newer is needed, and the one here failed its check."
        fixes = [_install("Update it for me")]
    if code != "nested_sandbox" and any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))):
        fixes.append(_CONTAINER_OPTIONS)
    return SetupProblem(code, title, f"{detail} {_AGENT_OFF}", tuple(fixes), message.strip())


def _install(label: str) -> Fix:
    if manager := system_manager():
        return install_fix(manager, label, "bubblewrap")
    return Fix("Install or update “bubblewrap” with your system’s software manager.", ())


def _wrapper() -> str | None:
    """Name the Flatpak or Snap that the studio runs in, if any.

    A terminal inside an editor's Snap hands SNAP down to programs that are not in it.
    """
    if os.path.exists("/.flatpak-info"):
        return "Flatpak"
    snap = os.environ.get("SNAP")
    return "Snap" if snap and (sys.executable.startswith(snap) or _confined_by_snap()) else None


def _confined_by_snap() -> bool:
    try:
        with open("/proc/self/attr/current") as label:
            text = label.read()
    except OSError:
        return False
    return text.startswith("snap.") and "enforce" in text
