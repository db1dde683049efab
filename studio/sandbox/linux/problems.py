"""Turns the ways in which bubblewrap fails into setup problems with fixes."""

import os

from ..errors import Fix, SetupProblem

_AGENT_OFF = "Until then you can play your games, but the agent stays off."

_INSTALLERS = {
    "debian": ("apt-get", "install", "-y"),
    "ubuntu": ("apt-get", "install", "-y"),
    "fedora": ("dnf", "install", "-y"),
    "rhel": ("dnf", "install", "-y"),
    "arch": ("pacman", "-S", "--needed", "--noconfirm"),
    "suse": ("zypper", "--non-interactive", "install"),
}
_APPARMOR_PROFILE = "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict"
_LOAD_APPARMOR_PROFILE = (
    "apt-get install -y apparmor-profiles"
    f" && install -m 644 {_APPARMOR_PROFILE} /etc/apparmor.d/"
    " && apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)


def missing_tool() -> SetupProblem:
    installer = _installer()
    return SetupProblem(
        "sandbox_tool_missing",
        "The sandbox tool isn’t installed yet",
        "Playpen keeps the agent inside your game’s folder with a small system tool, bubblewrap. "
        "Until it is there you can play your games, but the agent stays off.",
        (
            Fix("Install it for me", (*installer, "bubblewrap"))
            if installer
            else Fix("Install “bubblewrap” with your system’s software manager.", ()),
        ),
        "No program named bwrap was found on PATH.",
    )


def problem_from(message: str) -> SetupProblem:
    def said(*phrases: str) -> bool:
        return any(phrase in message for phrase in phrases)

    if os.path.exists("/.flatpak-info") or "SNAP" in os.environ or said("Can't mount proc on"):
        code, title = "nested_sandbox", "Playpen is running inside another sandbox"
        detail = "A Flatpak, a Snap or a container does not let it make a sandbox of its own."
        fix = Fix(
            "Start Playpen outside it. For a container, pass --security-opt seccomp=unconfined "
            "and --security-opt systempaths=unconfined.",
            (),
        )
    elif said("Failed RTM_NEWADDR", "setting up uid map: Permission denied"):
        code, title = "apparmor_blocks_sandbox", "Your system needs to allow the sandbox tool"
        detail = "AppArmor stops bubblewrap from working until its profile is loaded."
        fix = Fix("Allow it for me", ("sh", "-c", _LOAD_APPARMOR_PROFILE))
    elif said("kernel does not support user namespaces"):
        code, title = "user_namespaces_unsupported", "This system’s kernel cannot make a sandbox"
        detail = "It was built without user namespaces, as WSL 1 is."
        fix = Fix("Use WSL 2, or your distribution’s standard kernel.", ())
    elif said("No permissions to creat", "Creating new namespace failed"):
        code, title = "user_namespaces_disabled", "Sandboxes are switched off on this system"
        detail = "The sandbox needs the kernel feature called user namespaces."
        fix = Fix("Switch them on", ("sysctl", "-w", _namespace_setting()))
    else:
        code, title = "sandbox_broken", "The sandbox didn’t start"
        detail = "bubblewrap 0.6 or newer is needed, and the one here failed its check."
        fix = Fix("Update or reinstall “bubblewrap” with your system’s software manager.", ())
    return SetupProblem(code, title, f"{detail} {_AGENT_OFF}", (fix,), message.strip())


def _installer() -> tuple[str, ...] | None:
    import platform

    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    names = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split()
    return next((_INSTALLERS[name] for name in names if name in _INSTALLERS), None)


def _namespace_setting() -> str:
    try:
        with open("/proc/sys/kernel/unprivileged_userns_clone") as switch:
            if switch.read().strip() == "0":
                return "kernel.unprivileged_userns_clone=1"
    except OSError:
        pass
    return "user.max_user_namespaces=16384"
