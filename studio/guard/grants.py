"""The values of granted secrets.

- A value is kept in the system's keyring or in memory, and never in a file.
- A keyring secret belongs to one profile, under another service than model keys.
- No log and no error holds a value.
"""

import logging
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from studio.base.config.settings import load_settings
from studio.base.errors import StudioError
from studio.guard.masking import Masker, check_maskable
from studio.guard.profiles.folders import key_of
from studio.guard.profiles.profile import Grant, Profile
from studio.guard.profiles.variables import holds_model_key, objection_to
from studio.models.keys import KeyStore, ask_keyring, delete_entry, read_entry, write_entry

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

__all__ = ["Grant", "Secrets"]

T = TypeVar("T")

SERVICE_NAME = "Playpen Studio grants"
# Windows keeps a secret as UTF-16, and fails on a longer one without saying why.
_MAX_STORED_BYTES = 2560 if sys.platform == "win32" else sys.maxsize
_log = logging.getLogger(__name__)


class Secrets:
    """The store and the mask of granted secrets.

    `profile` is a name where it is text. The keyring fails as `no_keyring` or `keyring_locked`.
    """

    def __init__(self) -> None:
        self._at_launch = dict(os.environ)
        self._until_quit: dict[str, str] = {}
        self._given: dict[str, str] = {}
        self._masker = Masker({})

    def mask(self, text: str) -> str:
        """Hide every value that has been handed out since the launch, to whichever profile."""
        return self._masker(text)

    async def values_for(self, profile: Profile) -> dict[str, str]:
        """Fetch a profile's secrets, and mask them from now on.

        Raises `secret_missing` and `bad_secret`.
        """
        values = {}
        for grant in profile.grants:
            _check_names(grant)
            value = await self._value(profile.name, grant)
            if not value:
                raise StudioError(
                    f"The profile “{profile.name}” grants {grant.name} from {grant.source}, "
                    "but it is missing or empty there.",
                    "Enter it in Settings, under Grants, or remove the grant."
                    if grant.variable is None
                    else "Set the variable and start the studio again, or remove the grant.",
                    code="secret_missing",
                )
            values[grant.name] = self._checked(grant.name, value)
        for name, value in values.items():
            if value not in self._given.values():
                self._given[name if name not in self._given else f"{name} {len(self._given)}"] = (
                    value
                )
                self._masker = Masker(self._given)
        if values:
            _log.info("Profile %s is granted %s", profile.name, ", ".join(values))
        return values

    async def has(self, profile: str, grant: Grant) -> bool:
        return bool(await self._value(profile, grant))

    async def put(self, profile: str, name: str, value: str) -> None:
        """Store a value in the keyring, unless it is a model's key."""
        account, value = _account(profile, name), self._checked(name, value)
        if len(value.encode("utf-16-le")) > _MAX_STORED_BYTES:
            raise StudioError(
                f"The keyring here holds at most {_MAX_STORED_BYTES // 2:,} characters a secret.",
                "Grant it from a variable instead.",
                code="bad_secret",
            )
        for model in (each for each in load_settings().models if not each.signed_in):
            if await KeyStore().get(model.provider, model.base_url) == value:
                raise _refusal(f"{name} holds the key of one of your models")
        if not await _ask(lambda ring: write_entry(ring, account, value, SERVICE_NAME)):
            raise StudioError(
                "This computer has no keyring in which the secret would be safe.",
                "Keep it until you quit, or install GNOME Keyring or KWallet.",
                code="no_keyring",
            )
        self._until_quit.pop(account, None)

    def keep_until_quit(self, profile: str, name: str, value: str) -> None:
        """Hold a value in memory only. It takes the place of a stored one."""
        self._until_quit[_account(profile, name)] = self._checked(name, value)

    async def forget(self, profile: str, name: str) -> None:
        account = _account(profile, name)
        self._until_quit.pop(account, None)
        await _ask(lambda ring: delete_entry(ring, account, SERVICE_NAME))

    async def forget_all(self, profile: Profile) -> None:
        for grant in profile.grants:
            if grant.variable is None:
                await self.forget(profile.name, grant.name)

    def _checked(self, name: str, value: str) -> str:
        """Strip a value of the spaces around it. Raise `bad_secret` if it may not be granted."""
        _check_names(Grant(name))
        value = value.strip()
        check_maskable(name, value)
        for variable, key in self._at_launch.items():
            if key.strip() == value and holds_model_key(variable):
                raise _refusal(f"{name} holds the model's key that is in {variable}")
        return value

    async def _value(self, profile: str, grant: Grant) -> str:
        if grant.variable is not None:
            # Python spells the names in capitals on Windows, where their case does not count.
            name = grant.variable.upper() if sys.platform == "win32" else grant.variable
            return self._at_launch.get(name, "").strip()
        account = _account(profile, grant.name)
        if account in self._until_quit:
            return self._until_quit[account]
        return (await _ask(lambda ring: read_entry(ring, account, SERVICE_NAME)) or "").strip()


def _account(profile: str, name: str) -> str:
    return f"{key_of(profile)}/{name.upper()}"


def _check_names(grant: Grant) -> None:
    for name in (grant.name, grant.variable):
        if name is not None and (objection := objection_to(name)):
            raise _refusal(objection)


def _refusal(why: str) -> StudioError:
    return StudioError(f"That cannot be granted, as {why}.", code="bad_secret")


async def _ask(action: Callable[["KeyringBackend | None"], T]) -> T:
    try:
        return await ask_keyring(action)
    except StudioError as error:
        if error.code != "keyring_locked":
            raise
        raise StudioError(error.message, "Unlock it and try again.", code=error.code) from None
