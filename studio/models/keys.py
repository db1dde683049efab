"""Model keys, in the operating system's keyring.

- A key belongs to one provider at one address, and is never returned for another.
- A key is written to a keyring of the system or nowhere. Other backends may be plain files.
- No error holds a key, or a backend's own words, which might.
"""

import contextlib
import re
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from studio.base.errors import StudioError
from studio.base.records.conversation import Provider
from studio.models.addresses import clean_base_url
from studio.models.threads import in_thread

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

T = TypeVar("T")

SERVICE_NAME = "Playpen Studio"
KEYRING_ERRORS = ("no_keyring", "keyring_locked")  # The codes of its failures.
_SYSTEM_KEYRINGS = {
    f"keyring.backends.{name}"
    for name in ("SecretService", "libsecret", "kwallet", "macOS", "Windows")
}
_backend_lock = threading.Lock()  # keyring detects its backend without one.


class KeyStore:
    """The models' keys. Every failure is a StudioError; the keyring's codes are KEYRING_ERRORS."""

    def __init__(self) -> None:
        self._until_quit: dict[str, str] = {}

    async def get(self, provider: Provider, base_url: str) -> str | None:
        """Return the key, or None when none is stored or there is no keyring to hold one."""
        account = _account(provider, base_url)
        if account in self._until_quit:
            return self._until_quit[account]
        return await ask_keyring(lambda backend: read_entry(backend, account)) or None

    async def put(self, provider: Provider, base_url: str, key: str) -> None:
        account, key = _account(provider, base_url), clean_key(key)
        if not await ask_keyring(lambda backend: write_entry(backend, account, key)):
            raise StudioError(
                "This computer has no keyring in which the key would be safe.",
                "Use the key without saving it, or install GNOME Keyring or KWallet.",
                code="no_keyring",
            )
        self._until_quit.pop(account, None)

    async def forget(self, provider: Provider, base_url: str) -> None:
        account = _account(provider, base_url)
        self._until_quit.pop(account, None)
        await ask_keyring(lambda backend: delete_entry(backend, account))

    def keep_until_quit(self, provider: Provider, base_url: str, key: str) -> None:
        """Hold a key in memory only. It takes the place of a stored one."""
        self._until_quit[_account(provider, base_url)] = clean_key(key)


def clean_key(typed: str) -> str:
    """Strip what tends to be copied with a key. Raises `bad_key`."""
    wrapping = " \"'“”‘’`"
    text = " ".join(re.sub("[\u200b-\u200f\u2060\ufeff]", "", typed).split()).strip(wrapping)
    key = re.sub(r"(?i)^(authorization: ?)?bearer( |$)", "", text).strip(wrapping)
    if not key:
        raise StudioError("The key is empty.", "Copy the key and paste it again.", code="bad_key")
    if not re.fullmatch("[!-~]+", key):
        raise StudioError(
            "The key holds a space or another character that keys do not have.",
            "Copy the whole key, and nothing else, from the page where you made it.",
            code="bad_key",
        )
    return key


def _account(provider: Provider, base_url: str) -> str:
    return f"{provider} {clean_base_url(provider, base_url)}"


async def ask_keyring(action: Callable[["KeyringBackend | None"], T]) -> T:
    """Run `action` off the loop, with the system's keyring or None."""
    try:
        return await in_thread(lambda: action(system_keyring()))
    except StudioError:
        raise
    except Exception:  # Backends let the errors of D-Bus and of the system through as they are.
        raise StudioError(
            "The keyring of this computer is locked, or did not answer.",
            "Unlock it and try again, or use the key without saving it.",
            code="keyring_locked",
        ) from None


def system_keyring() -> "KeyringBackend | None":
    """Find the system's keyring, even one installed or started since the last call. It blocks."""
    with _backend_lock:
        import keyring.backend
        import keyring.core

        with contextlib.suppress(Exception):  # The configured backend cannot run here.
            if backend := _system_backend(keyring.get_keyring()):
                return backend
        # keyring remembers both its choice and which backends could run.
        with contextlib.suppress(KeyError):
            keyring.backend.get_all_keyring.reset()
        with contextlib.suppress(Exception):
            keyring.core.init_backend()
            return _system_backend(keyring.get_keyring())
        return None


def is_secret_service(backend: "KeyringBackend") -> bool:
    return type(backend).__module__.endswith((".SecretService", ".libsecret"))


def _system_backend(chosen: "KeyringBackend") -> "KeyringBackend | None":
    from keyring.backends.chainer import ChainerBackend

    offered = chosen.backends if isinstance(chosen, ChainerBackend) else [chosen]
    ours = (backend for backend in offered if type(backend).__module__ in _SYSTEM_KEYRINGS)
    return next((backend for backend in ours if type(backend).viable), None)


def read_entry(
    backend: "KeyringBackend | None", account: str, service: str = SERVICE_NAME
) -> str | None:
    """Read a secret, or return None if there is none. It blocks."""
    if backend is None:
        return None
    if is_secret_service(backend):
        import secretstorage

        # Reading from a keyring that was never set up would ask for a password to make one.
        with contextlib.closing(secretstorage.dbus_init()) as bus:
            try:
                secretstorage.Collection(bus)
            except secretstorage.ItemNotFoundException:
                return None
    return backend.get_password(service, account)


def write_entry(
    backend: "KeyringBackend | None", account: str, secret: str, service: str = SERVICE_NAME
) -> bool:
    """Store a secret, and say whether there was a keyring to take it. It blocks."""
    if backend is not None:
        backend.set_password(service, account, secret)
    return backend is not None


def delete_entry(
    backend: "KeyringBackend | None", account: str, service: str = SERVICE_NAME
) -> None:
    # Backends raise the same error for a missing entry as for one they could not delete.
    if backend is not None and read_entry(backend, account, service) is not None:
        backend.delete_password(service, account)
