"""The Linux settings that allow user namespaces, which bubblewrap and Chromium both need."""

from ..errors import Fix

APPARMOR_SWITCH = "kernel.apparmor_restrict_unprivileged_userns"
_SYSCTL_FILE = "/etc/sysctl.d/99-playpen-studio.conf"  # Or it would be undone by a restart.


def namespace_fix() -> Fix:
    """Build the fix that switches user namespaces on, now and after a restart."""
    debians = "kernel.unprivileged_userns_clone"
    setting = f"{debians}=1" if sysctl(debians) == "0" else "user.max_user_namespaces=16384"
    script = f"sysctl -w {setting} && echo {setting} >> {_SYSCTL_FILE}"
    return Fix("Switch them on", ("sh", "-c", script))


def sysctl(name: str) -> str | None:
    """Read a kernel setting, or return None if it cannot be read."""
    try:
        with open(f"/proc/sys/{name.replace('.', '/')}") as switch:
            return switch.read().strip()
    except OSError:
        return None
