"""The command by which this system installs a package."""

import os
import sys
from collections.abc import Mapping
from typing import Literal

from ..errors import Fix

Manager = Literal["apt", "dnf", "pacman", "zypper", "brew", "winget"]

_FAMILIES: dict[str, Manager] = {
    **dict.fromkeys(("debian", "ubuntu"), "apt"),
    **dict.fromkeys(("fedora", "rhel", "centos"), "dnf"),
    **dict.fromkeys(("suse", "opensuse", "sles"), "zypper"),
    "arch": "pacman",
}
_INSTALL: dict[Manager, tuple[str, ...]] = {
    "dnf": ("dnf", "install", "-y"),
    "pacman": ("pacman", "-S", "--needed", "--noconfirm"),
    "zypper": ("zypper", "--non-interactive", "install"),
}
_WINGET = (
    *("winget", "install", "--exact", "--source", "winget"),
    *("--accept-source-agreements", "--accept-package-agreements", "--id"),
)
_HOMEBREW = ("/opt/homebrew/bin/brew", "/usr/local/bin/brew")  # Not on a desktop app's PATH.


def manager_of(os_release: Mapping[str, str]) -> Manager | None:
    names = f"{os_release.get('ID', '')} {os_release.get('ID_LIKE', '')}".split()
    if "steamos" in names:  # Its /usr is read-only, which its mount's flags need not show.
        return None
    return next((_FAMILIES[name] for name in names if name in _FAMILIES), None)


def system_manager() -> Manager | None:
    """Find the system's package manager.

    Returns None where there is none that can simply install, as on NixOS, Fedora Atomic or SteamOS.
    """
    import platform

    if sys.platform == "darwin":
        return "brew" if any(map(os.path.exists, _HOMEBREW)) else None
    if sys.platform == "win32":
        return "winget"
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    is_read_only = os.path.exists("/run/ostree-booted") or os.statvfs("/usr").f_flag & os.ST_RDONLY
    return None if is_read_only else manager_of(release)


def install_fix(manager: Manager, label: str, *packages: str) -> Fix:
    """Build the fix that installs `packages`, which must be the studio's own constants."""
    if manager == "apt":  # A new system has no lists yet, and one dead source must not stop it.
        install = f"DEBIAN_FRONTEND=noninteractive apt-get install -y {' '.join(packages)}"
        return Fix(label, ("sh", "-c", f"apt-get update; {install}"))
    if manager == "brew":  # It refuses to run as root.
        brew = next(filter(os.path.exists, _HOMEBREW), "brew")
        return Fix(label, (brew, "install", *packages), administrator=False)
    if manager == "winget":  # Its installers raise Windows' own prompt.
        return Fix(label, (*_WINGET, *packages), administrator=False)
    return Fix(label, (*_INSTALL[manager], *packages))
