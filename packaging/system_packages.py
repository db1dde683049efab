"""Installs the system packages that are missing. It never stops the studio from starting."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import terminal
from system_needs import Need

_INSTALL = {
    # --no-remove protects what came from another source, such as a newer Node.
    "apt-get": "env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "
    "--no-remove -o DPkg::Lock::Timeout=120",
    "dnf": "dnf install -y",
    "zypper": "zypper --non-interactive install --no-recommends",
    "pacman": "pacman -S --needed --noconfirm",
}


def unmet(needs: Sequence[Need], settled: Path) -> list[Need]:
    """List what is missing, apart from what the file `settled` says not to try again."""
    names = settled.read_text().splitlines() if settled.exists() else []
    return [need for need in needs if need.name not in names and not need.is_met()]


def plan(manager: str, missing: Sequence[Need], system: Path = Path("/")) -> list[list[str]]:
    """List the commands that root would run. Each runs even if the one before it failed."""
    # Releases with 64-bit time renamed some libraries, apt's own among them.
    t64 = "t64" if manager == "apt-get" and any(system.glob("var/lib/dpkg/info/*t64*")) else ""
    installs = []
    for optional in (False, True):
        names = {
            need.packages[manager].format(t64=t64)
            for need in missing
            if need.optional == optional and manager in need.packages
        }
        if names:
            installs.append([*_INSTALL[manager].split(), *sorted(names)])
    return _preparations(manager, system) + installs if installs else []


def _preparations(manager: str, system: Path) -> list[list[str]]:
    if manager == "apt-get":
        was_interrupted = any(system.glob("var/lib/dpkg/updates/*"))
        mend = [["dpkg", "--configure", "-a"]] if was_interrupted else []
        return [*mend, ["apt-get", "update", "-q"]]
    # On a system in use, refreshing pacman's lists would lead to a partial upgrade.
    if manager == "pacman" and not any(system.glob("var/lib/pacman/sync/*.db")):
        return [["pacman", "-Sy"]]
    return []


def install(missing: Sequence[Need], settled: Path) -> None:
    """Install as root directly, and otherwise after asking. The next call retries a failure."""
    manager = None if _is_read_only() else next(filter(shutil.which, _INSTALL), None)
    commands = plan(manager, missing) if manager else []
    terminal.say(f"This machine lacks: {', '.join(need.name for need in missing)}.")
    if not commands:
        terminal.say("Please install that with your system's package manager.")
        _settle(missing, settled)
        return
    if sys.platform == "win32" or os.geteuid() != 0:
        helper = next(([name] for name in ("sudo", "doas") if shutil.which(name)), [])
        commands = [helper + command for command in commands]
        terminal.say("These commands install it:" if helper else "As root, install it with:")
        terminal.say("\n".join(f"    {shlex.join(command)}" for command in commands))
        answer = terminal.ask("Run them now?") if helper else None
        if not answer:
            terminal.say("Going on without it.")
            # A no is remembered. With nobody to ask, only what matters is brought up again.
            _settle([need for need in missing if answer is False or need.optional], settled)
            return

    results = [terminal.succeeds(command) for command in commands]
    left = [need for need in missing if not need.is_met()]
    if left:
        terminal.say(f"Going on without: {', '.join(need.name for need in left)}.")
        # What a successful install did not supply, the same install never will.
        _settle([need for need in left if all(results) or need.optional], settled)


def _is_read_only() -> bool:
    """Tell whether this is a system such as SteamOS, whose package manager cannot install."""
    if sys.platform != "linux":
        return False
    return bool(os.statvfs("/usr").f_flag & os.ST_RDONLY or shutil.which("steamos-readonly"))


def _settle(needs: Sequence[Need], settled: Path) -> None:
    if needs:
        with suppress(OSError):
            settled.parent.mkdir(exist_ok=True)
            with settled.open("a") as file:
                file.writelines(f"{need.name}\n" for need in needs)
            names = ", ".join(need.name for need in needs)
            terminal.say(f"To be offered {names} again, delete {settled}.")
