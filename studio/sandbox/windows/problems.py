"""What can keep WSL from running the sandbox, each with its fix."""

import re

from ..errors import Fix, SetupProblem, SetupProblemCode
from ..host.system_packages import install_fix, manager_of
from . import machine
from .path_mapping import OutOfReach
from .plan import AS_ROOT, NO_PYTHON, OLD_PYTHON, OWN_DISTRIBUTION

_AGENT_OFF = "Until then you can play and export your games, but the agent stays off."

# wsl.exe speaks the user's language, so only its codes and the addresses in it can be relied on.
STUB_PAGE = "aka.ms/wslinstall"
_NO_VIRTUALISATION = ("HCS_E_HYPERV_NOT_INSTALLED", "0x80370102")
_NO_COMPONENT = (
    *("WSL_E_WSL_OPTIONAL_COMPONENT_REQUIRED", "WSL_E_VIRTUAL_MACHINE_PLATFORM_REQUIRED"),
    *("HCS_E_SERVICE_NOT_AVAILABLE", "0x8007019e", "0x80370114", STUB_PAGE),
    "--exec, -e",  # Windows 10's stub of WSL answers everything with its usage.
)
_NO_DISTRIBUTION = ("WSL_E_DEFAULT_DISTRO_NOT_FOUND", "aka.ms/wslstore", "--list --online")
_NO_KERNEL = ("aka.ms/wsl2kernel", "0x1bc", "0x800701bc")


def from_output(text: str, distribution: str = "") -> SetupProblem:
    """Tell the problem from what wsl.exe printed in place of doing its job."""

    def mentions(phrases: tuple[str, ...]) -> bool:
        return any(phrase in text for phrase in phrases)

    if AS_ROOT in text:  # Its home, with all that the studio keeps, would move once it has one.
        return no_distribution(text, f"{distribution} has no user of its own yet.")
    if NO_PYTHON in text:
        return _no_python(distribution, text)
    if OLD_PYTHON in text:
        detail = f"The sandbox needs Python 3.10 or newer, and {distribution} has an older one."
        return _problem("wsl_too_old", "The Linux in WSL is too old", detail, text, *_install_own())
    if mentions(_NO_VIRTUALISATION + _NO_COMPONENT) and machine.restart_is_pending():
        return _restart_pending(text)
    if mentions(_NO_VIRTUALISATION):
        return _problem(
            "virtualisation_off",
            "Virtualisation is switched off",
            "WSL 2 needs it in Windows and in your computer’s firmware.",
            text,
            _wsl("Switch it on in Windows", "--install", "--no-distribution", administrator=True),
            Fix("If that does not help, switch on VT-x, AMD-V or SVM in the firmware.", ()),
        )
    update = _wsl("Update WSL", "--update", administrator=True)
    if STUB_PAGE in text and "wsl.exe --update" in text:  # Switched on, but never downloaded.
        return _problem("wsl_outdated", "WSL needs an update", "A part is missing.", text, update)
    if mentions(_NO_COMPONENT):
        return no_wsl(text)
    if mentions(_NO_DISTRIBUTION):
        return no_distribution(text)
    if mentions(_NO_KERNEL):
        return _problem("wsl_outdated", "WSL needs an update", "Its kernel is old.", text, update)
    detail = "It did not run Playpen’s sandbox. Restarting Windows or updating WSL often helps."
    return _problem("wsl_broken", "WSL didn’t start", detail, text, update)


def no_wsl(evidence: str) -> SetupProblem:
    return _problem(
        "wsl_missing",
        "WSL isn’t installed yet",
        "On Windows, Playpen keeps the agent inside your game’s folder with WSL 2, a part of "
        "Windows that has to be switched on once.",
        evidence,
        _wsl("Install it for me", "--install", "--no-distribution", administrator=True),
    )


def _restart_pending(evidence: str) -> SetupProblem:
    detail = "Windows has changes waiting, and WSL can start only after them."
    fix = Fix("Save your work, restart Windows, and open Playpen again.", ())
    return _problem("restart_pending", "Windows needs a restart", detail, evidence, fix)


def no_distribution(evidence: str, why: str = "None is installed.") -> SetupProblem:
    if machine.restart_is_pending():  # The install would do nothing, and say that it had worked.
        return _restart_pending(evidence)
    return _problem(
        "wsl_no_distribution",
        "WSL has no Linux for Playpen yet",
        f"The sandbox runs in a Linux inside WSL. {why}",
        evidence,
        *_install_own(),
        Fix("If both fail, switch on VT-x, AMD-V or SVM in your computer’s firmware.", ()),
    )


def _install_own() -> tuple[Fix, Fix]:
    """Build the fix that installs the studio's own Ubuntu, and one for a WSL older than 2.4.4."""
    install = ("--install", "Ubuntu-24.04", "--name", OWN_DISTRIBUTION, "--version", "2")
    return (
        _wsl("Install one for me", *install, "--no-launch"),
        _wsl("Update WSL first", "--update", administrator=True),
    )


def wsl_1(distribution: str, evidence: str) -> SetupProblem:
    return _problem(
        "wsl_1",
        "WSL 1 cannot make a sandbox",
        f"{distribution} runs on WSL 1. Converting it keeps its files and can take some minutes.",
        evidence,
        _wsl("Convert it to WSL 2", "--set-version", distribution, "2"),
    )


def not_in_force(evidence: str) -> SetupProblem:
    detail = "A test process could do something that it must not, or could not do what it must."
    fix = Fix("Check that /etc/wsl.conf does not mount drives in /usr, /opt or /etc.", ())
    return _problem("sandbox_broken", "The sandbox in WSL failed its check", detail, evidence, fix)


def out_of_reach(path: str, error: OutOfReach, distribution: str) -> SetupProblem:
    fixes = [Fix("Move the game to a folder on this computer’s own disk, and open it there.", ())]
    code: SetupProblemCode
    if error.why == "distribution":
        code, title = "game_in_other_distribution", "This game is in another Linux"
        detail = f"{path} is in {error.name}, and the sandbox runs in {distribution}."
        if distribution != OWN_DISTRIBUTION and re.fullmatch(r"\w[\w.-]*", error.name):
            fixes.insert(0, _wsl(f"Make {error.name} the default", "--set-default", error.name))
    elif error.why == "drive":
        code, title = "drive_not_in_wsl", "WSL cannot see this drive"
        detail = f"{path} is on {error.name}:, and WSL mounts only the fixed drives that it finds."
    else:
        code, title = "game_on_network_drive", "This game is on a network drive"
        detail = f"The sandbox cannot open {path}."
    return _problem(code, title, detail, path, *fixes)


def as_root(distribution: str, fix: Fix) -> Fix:
    """Make a fix for Linux run from Windows. WSL lets its owner be root with no password."""
    if not fix.command:
        return fix
    user = ("--user", "root") if fix.administrator else ()
    return _wsl(fix.label, "--distribution", distribution, *user, "--exec", *fix.command)


def _no_python(distribution: str, text: str) -> SetupProblem:
    release = dict(re.findall(r"(?m)^(ID|ID_LIKE)=[\"']?([^\"'\r\n]*)", text))
    fix = Fix(f"Install “python3” in {distribution} with its own software manager.", ())
    if manager := manager_of(release):
        package = "python" if manager == "pacman" else "python3"
        fix = as_root(distribution, install_fix(manager, "Install it for me", package))
    detail = f"Playpen starts the sandbox in {distribution} with it."
    return _problem("wsl_python_missing", "The Linux in WSL has no Python", detail, text, fix)


def _wsl(label: str, *arguments: str, administrator: bool = False) -> Fix:
    return Fix(label, (machine.system_program("wsl.exe"), *arguments), administrator)


def _problem(
    code: SetupProblemCode, title: str, detail: str, evidence: str, *fixes: Fix
) -> SetupProblem:
    return SetupProblem(code, title, f"{detail} {_AGENT_OFF}", fixes, evidence.strip()[-2000:])
