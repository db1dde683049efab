"""Where Ollama is installed, what installs it, and starting it."""

import asyncio
import os
import platform
import re
import sys
import time
from collections.abc import Mapping
from urllib.parse import urlsplit

from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.models.addresses import OLLAMA_PORT
from studio.models.errors import quote
from studio.models.threads import in_thread
from studio.sandbox.host.outside.daemon import Daemon, start_daemon
from studio.sandbox.host.search_path import toolchain_folders
from studio.sandbox.host.system_packages import Manager, install_fix, system_manager
from studio.setup.ollama.api import answers
from studio.setup.problems import Progress, Remedy, ReportProgress

DOWNLOAD_PAGE = "https://ollama.com/download"
START_SECONDS = 60.0  # It looks for graphics cards before it answers.
POLL_SECONDS = 0.1

USUAL_FOLDERS = {
    "linux": (
        *("/usr/local/bin", "/usr/bin", "/snap/bin", "~/.local/bin"),
        "/home/linuxbrew/.linuxbrew/bin",
    ),
    "darwin": (
        *("/opt/homebrew/bin", "/usr/local/bin"),
        "/Applications/Ollama.app/Contents/Resources",
        "~/Applications/Ollama.app/Contents/Resources",
    ),
    "win32": ("${LOCALAPPDATA}/Programs/Ollama", "${LOCALAPPDATA}/Microsoft/WinGet/Links"),
}
SERVICE_FILES = ("/etc/systemd/system/ollama.service", "/usr/lib/systemd/system/ollama.service")
SYSTEMD_RUNS = "/run/systemd/system"
FIRST_FEDORA = 43  # Earlier ones have no Ollama, or one too old for the models on offer.


def find_program(system: str = sys.platform) -> str | None:
    """Find Ollama's program.

    It blocks. Unlike `shutil.which` on Windows, it never looks in the current folder.
    """
    usual = (os.path.expanduser(os.path.expandvars(f)) for f in USUAL_FOLDERS.get(system, ()))
    name = "ollama.exe" if system == "win32" else "ollama"
    for folder in filter(os.path.isabs, (*toolchain_folders(), *usual)):
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


def package_for(manager: Manager, os_release: Mapping[str, str]) -> str | None:
    """Name the system's package of Ollama. Debian, Ubuntu, RHEL and Leap have none."""
    name, version = os_release.get("ID", ""), os_release.get("VERSION_ID", "")
    packaged = {
        "dnf": name == "fedora" and version.isdecimal() and int(version) >= FIRST_FEDORA,
        "zypper": name in ("opensuse-tumbleweed", "opensuse-slowroll"),
        "apt": False,
    }
    if manager == "winget":
        return "Ollama.Ollama"
    return "ollama" if packaged.get(manager, True) else None


def install_remedy() -> Remedy:
    """Return the command that installs Ollama here, or else advice. It blocks."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        release = {}
    manager = system_manager()
    if manager and (package := package_for(manager, release)):
        fix = install_fix(manager, "Install Ollama", package)
        return Remedy(fix.label, fix.command, fix.administrator)
    return Remedy(f"To run a model on this computer, install Ollama from {DOWNLOAD_PAGE}.")


def can_start_at(base_url: str) -> bool:
    """Whether Ollama itself could serve this address.

    It serves neither TLS nor a path, so such an address is something in front of it.
    """
    address = urlsplit(base_url)
    return address.scheme == "http" and not address.path


def start_remedies(program: str, base_url: str) -> tuple[Remedy, ...]:
    """Return the ways to start Ollama at this address, the system's service first. It blocks."""
    own = Remedy(
        "Start Ollama",
        action=lambda report: start(program, base_url, report),
        about=f"Runs “{program} serve” at {_listen_address(base_url)}, for this computer only. "
        "It keeps running after you quit the studio.",
    )
    has_service = os.path.isdir(SYSTEMD_RUNS) and any(map(os.path.exists, SERVICE_FILES))
    if not has_service or urlsplit(base_url).port != OLLAMA_PORT:
        return (own,)
    # The service keeps models of its own, which an Ollama started by the creator does not see.
    # systemctl returns before the server listens.
    command = ("sh", "-c", "systemctl start ollama.service && sleep 2")
    return (Remedy("Start the Ollama service", command, administrator=True), own)


async def start(program: str, base_url: str, report: ReportProgress) -> None:
    """Start Ollama, and wait until it answers. Canceling stops the wait, and not Ollama."""
    report(Progress("Starting Ollama…"))
    if await answers(base_url):
        return
    try:
        daemon = await in_thread(lambda: _launch(program, base_url))
    except OSError as error:
        raise _not_started(f"Ollama could not start: {error.strerror or error}.") from None
    deadline = time.monotonic() + START_SECONDS
    while True:
        status = daemon.status  # Read first: it also ends when another Ollama was quicker.
        if await answers(base_url):
            return
        if status is not None:
            raise _not_started(f"Ollama stopped as it started (status {status}).", daemon)
        if time.monotonic() > deadline:
            daemon.kill()
            raise _not_started("Ollama started, but did not answer.", daemon)
        await asyncio.sleep(POLL_SECONDS)


def _launch(program: str, base_url: str) -> Daemon:
    log = data_folder("logs") / f"ollama-{urlsplit(base_url).port or 80}.log"
    # Without NOPRUNE, Ollama deletes an unfinished download as it starts.
    variables = {"OLLAMA_HOST": _listen_address(base_url), "OLLAMA_NOPRUNE": "1"}
    # Other makers' agents cannot ask for a size, and its usual 4,096 is too small for them.
    variables["OLLAMA_CONTEXT_LENGTH"] = os.environ.get("OLLAMA_CONTEXT_LENGTH") or "32768"
    return start_daemon((program, "serve"), variables, str(log))


def _listen_address(base_url: str) -> str:
    address = urlsplit(base_url)
    host = address.hostname or ""
    # To a server, these two would mean the whole network.
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{f'[{host}]' if ':' in host else host}:{address.port or 80}"


def _not_started(message: str, daemon: Daemon | None = None) -> StudioError:
    lines = daemon.last_lines() if daemon else []
    # A Go program's crash ends in a stack trace, with the reason above it.
    reasons = [line for line in lines if line.startswith(("Error:", "panic:", "fatal error:"))]
    if lines:
        # Ollama logs its settings, and a proxy's address can hold a password.
        words = re.sub(r"(?i)(_proxy:)\S+|(://)\S*@", r"\1\2", (reasons or lines)[-1])
        message += f" It said: “{quote(words, None)}”"
    return StudioError(
        message,
        f"Try again, or install it afresh from {DOWNLOAD_PAGE}.",
        code="ollama_start_failed",
    )
