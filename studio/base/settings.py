"""The settings file, which the studio writes and a person may edit."""

import codecs
import os
import tomllib
from pathlib import Path

import msgspec

from studio.base.conversation import ModelChoice
from studio.base.errors import StudioError
from studio.base.paths import config_file

VERSION = 1
_MAX_BYTES = 1 << 20


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int = VERSION
    auto_reload: bool = False
    """Whether a new version replaces the game that is being played."""
    models: tuple[ModelChoice, ...] = ()
    """The last model used on each server, latest first. New chats take the first."""

    def with_model(self, choice: ModelChoice) -> "Settings":
        return msgspec.structs.replace(self, models=(choice, *self.without_server(choice).models))

    def without_server(self, choice: ModelChoice) -> "Settings":
        server = (choice.provider, choice.base_url)
        others = tuple(each for each in self.models if (each.provider, each.base_url) != server)
        return msgspec.structs.replace(self, models=others)


def settings_path() -> Path:
    return config_file("settings.toml")


def load_settings() -> Settings:
    """Raises StudioError for a file that cannot be understood, and leaves it as it is."""
    path = settings_path()
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise ValueError("it is larger than 1 MiB")
        table = tomllib.loads(_text(data))
        version = table.get("version")
        if isinstance(version, int) and version > VERSION:
            raise StudioError(
                f"{path} was written by a newer Playpen Studio, and has been left as it is.",
                "Update Playpen Studio.",
                code="data_too_new",
            )
        return msgspec.convert(_tidied(table), Settings, strict=False)
    except FileNotFoundError:
        return Settings()
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise StudioError(
            f"The settings in {path} cannot be read: {error}.",
            "Correct the file, or move it away to start with fresh settings.",
            code="settings_damaged",
        ) from None


def save_settings(settings: Settings) -> None:
    path = settings_path().resolve()
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            file.write(msgspec.toml.encode(settings))
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise StudioError(
            f"The settings could not be saved to {path}: {error.strerror}.",
            "Check that its disk has room and that you may write there.",
            code="storage_failed",
        ) from None


def _tidied(value: object, key: str = "") -> object:
    """Keys, and values that are one of a few words, may be typed in any letter case."""
    if isinstance(value, dict):
        return {name.lower(): _tidied(each, name.lower()) for name, each in value.items()}
    if isinstance(value, list):
        return [_tidied(each) for each in value]
    if isinstance(value, str):
        return value.strip().lower() if key in ("provider", "effort") else value.strip()
    return value


def _text(data: bytes) -> str:
    """As editors save it: with or without a BOM, in UTF-8 or UTF-16, with any line ends."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig").replace("\xa0", " ")
    # The final line end makes an error in the last line name that line.
    return text.replace("\r\n", "\n").replace("\r", "\n") + "\n"
