"""Whether a model's key can be saved.

The probe raises no prompt, writes nothing and reads no secret. It asks only whether a keyring is
there and whether it is locked. No text here holds a backend's own words.
"""

import asyncio
import contextlib
import ctypes
import shutil
import sys
from typing import Literal

from studio.base.errors import StudioError
from studio.models.keys import is_secret_service, system_keyring
from studio.models.threads import in_thread
from studio.sandbox.host.system_packages import install_fix, system_manager
from studio.setup.problems import Problem, Progress, Remedy, ReportProgress

PROBE_SECONDS = 5.0  # Enough for D-Bus to start the service, after which it would wait for 25 s.
_SECURITY = "/System/Library/Frameworks/Security.framework/Security"
_UNLOCKED = 1  # kSecUnlockStateStatus

State = Literal["ready", "locked", "unmade", "silent", "no_service", "no_session", "switched_off"]

_UNTIL_QUIT = Remedy("When you connect a model, you can keep its key until you quit instead.")
_NOT_SAVED = (
    "A keyring is where your computer keeps passwords. "
    "The studio saves a model’s key nowhere else. Models that need no key still work."
)
_WHY_NONE: dict[State, str] = {
    "no_service": "No keyring is running.",
    "no_session": "The studio was started outside a desktop session, where it can reach none.",
    "switched_off": "PYTHON_KEYRING_BACKEND or keyringrc.cfg turns the system’s keyring off.",
}


async def find_keyring_problem() -> Problem | None:
    state = await _probe()
    if state == "ready":
        return None
    if state in _WHY_NONE:
        remedies = await in_thread(_install_remedies) if state == "no_service" else ()
        detail = f"{_WHY_NONE[state]} {_NOT_SAVED}"
        title = "There is no keyring to save keys in"
        return Problem("keyring", "no_keyring", title, detail, (*remedies, _UNTIL_QUIT))
    if state == "silent":
        title, remedy = "The keyring did not answer", Remedy("Log out and in again to restart it.")
    elif state == "unmade":
        about = "The system asks you to choose a password for a new keyring."
        title = "The keyring has not been set up"
        remedy = Remedy("Set up the keyring", action=_unlock, about=about)
    else:
        about = "The system asks for the keyring’s password. The studio does not see it."
        title = "The keyring is locked"
        remedy = Remedy("Unlock the keyring", action=_unlock, about=about)
    detail = f"Keys cannot be saved or read for now. {_NOT_SAVED}"
    return Problem("keyring", "keyring_locked", title, detail, (remedy, _UNTIL_QUIT))


async def _probe() -> State:
    try:
        async with asyncio.timeout(PROBE_SECONDS):
            return await in_thread(_state)
    except Exception:  # Backends let the errors of D-Bus and of the system through as they are.
        return "silent"


def _state() -> State:
    ring = system_keyring()
    if ring is None:
        return _why_none()
    if is_secret_service(ring):
        import secretstorage

        with contextlib.closing(secretstorage.dbus_init()) as bus:
            try:  # Not get_default_collection, which would make one.
                return "locked" if secretstorage.Collection(bus).is_locked() else "ready"
            except secretstorage.ItemNotFoundException:
                return "unmade"
    if sys.platform == "darwin":
        status = ctypes.c_uint32()
        if ctypes.CDLL(_SECURITY).SecKeychainGetStatus(None, ctypes.byref(status)):
            return "silent"
        return "ready" if status.value & _UNLOCKED else "locked"
    return "ready"  # Windows' Credential Manager has no lock.


def _why_none() -> State:
    if sys.platform in ("darwin", "win32"):
        return "switched_off"
    import keyring.core
    import secretstorage

    try:
        if keyring.core.load_env() or keyring.core.load_config():
            return "switched_off"
    except RuntimeError:  # They name a backend that cannot run yet.
        pass
    except Exception:  # They name one that does not exist.
        return "switched_off"
    try:
        bus = secretstorage.dbus_init()
    except Exception:
        return "no_session"
    with contextlib.closing(bus):
        return "switched_off" if secretstorage.check_service_availability(bus) else "no_service"


def _install_remedies() -> tuple[Remedy, ...]:
    if shutil.which("gnome-keyring-daemon"):
        return (Remedy("GNOME Keyring is installed. Log out and in again to start it."),)
    manager = system_manager()
    if manager not in ("apt", "dnf", "pacman", "zypper"):
        return (Remedy("Install GNOME Keyring, KWallet or KeePassXC."),)
    fix = install_fix(manager, "Install GNOME Keyring", "gnome-keyring")
    return (Remedy(fix.label, fix.command, fix.administrator),)


async def _unlock(report: ReportProgress) -> None:
    report(Progress("Waiting for the keyring’s password…"))
    with contextlib.suppress(Exception):  # A dismissed prompt, or none; the probe tells.
        await in_thread(_prompt)
    if await _probe() != "ready":
        raise StudioError(
            "The keyring was not unlocked.",
            "Try again, or keep the key until you quit.",
            code="keyring_locked",
        )


def _prompt() -> None:
    if sys.platform == "darwin":
        ctypes.CDLL(_SECURITY).SecKeychainUnlock(None, 0, None, False)
        return
    import secretstorage

    with contextlib.closing(secretstorage.dbus_init()) as bus:
        secretstorage.get_default_collection(bus).unlock()
