"""What was last learnt of an agent's own sign-in. A token can look good and be refused."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.base.paths import data_folder
from studio.base.records.conversation import ModelChoice
from studio.engines.external.catalogue import folder_name


class AuthStatus(msgspec.Struct, frozen=True):
    state: Literal["unknown", "good", "agent_signed_out", "agent_out_of_quota"] = "unknown"
    said: str = ""
    """The failure's message, which may tell when the quota comes back."""


def auth_status_of(engine: str) -> AuthStatus:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_status_path(engine).read_bytes(), type=AuthStatus)
    return AuthStatus()


def record_auth_status(engine: str, status: AuthStatus) -> None:
    """Save the status, if the disk allows. It only saves a probe, so it must not fail a turn."""
    if status != auth_status_of(engine):
        with contextlib.suppress(StudioError, OSError):
            write_whole(_status_path(engine), msgspec.json.encode(status))


@contextlib.contextmanager
def recording_auth_status(choice: ModelChoice) -> Iterator[None]:
    """Record what the block, which asks the agent's model, shows of its sign-in."""
    try:
        yield
    except StudioError as error:
        if choice.signed_in and error.code in ("agent_signed_out", "agent_out_of_quota"):
            found = {"state": error.code, "said": error.message}
            record_auth_status(choice.engine, msgspec.convert(found, AuthStatus))
        raise
    if choice.signed_in:
        record_auth_status(choice.engine, AuthStatus("good"))


def _status_path(engine: str) -> Path:
    """Return the status file's path: not in the agent's home, which its commands can change."""
    return data_folder("sign-ins", "1") / f"{folder_name(engine)}.json"
