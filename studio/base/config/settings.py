"""The settings file, which the studio writes and a person may edit."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from studio.base.config.config_files import ConfigError, read_toml, write_toml
from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.records.conversation import ModelChoice

VERSION = 1

Theme = Literal["system", "dark", "light"]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int = VERSION
    auto_reload: bool = False
    """Whether a new version replaces the game that is being played."""
    theme: Theme = "system"
    text_size: Annotated[int, msgspec.Meta(ge=90, le=150)] | msgspec.UnsetType = msgspec.UNSET
    """In per cent of the usual size."""
    notifications: bool = True
    """Whether the desktop tells of a turn that has ended or needs an answer."""
    outside_sandbox: bool = False
    """Whether the agent may ask to run one command outside the sandbox."""
    models: tuple[ModelChoice, ...] = ()
    """The last model used on each server and with each agent's own sign-in, latest first.

    New chats take the first."""
    tester: ModelChoice | msgspec.UnsetType = msgspec.UNSET
    """The model that tests games, if that is not the one that builds them."""

    def with_model(self, choice: ModelChoice) -> "Settings":
        """Return these settings with `choice` first, in place of its server's last model."""
        return msgspec.structs.replace(self, models=(choice, *self.without_server(choice).models))

    def without_server(self, choice: ModelChoice) -> "Settings":
        others = tuple(each for each in self.models if server_of(each) != server_of(choice))
        return msgspec.structs.replace(self, models=others)


def server_of(choice: ModelChoice) -> tuple[str, str]:
    """Identify a choice's server. An agent's own sign-in is one, whatever address it holds."""
    return ("sign-in", choice.engine) if choice.signed_in else (choice.provider, choice.base_url)


def settings_path() -> Path:
    return config_file("settings.toml")


def load_settings() -> Settings:
    """Read the settings. Raises StudioError for a bad file, and leaves it as it is."""
    path = settings_path()
    try:
        return read_toml(path, Settings, VERSION, words=("provider", "effort", "theme", "engine"))
    except FileNotFoundError:
        return Settings()
    except (OSError, ConfigError) as error:
        raise StudioError(
            f"The settings in {path} cannot be read: {error}.",
            "Correct the file, or move it away to start with fresh settings.",
            code="settings_damaged",
        ) from None


def save_settings(settings: Settings) -> None:
    write_toml(settings_path(), settings)


def change_settings(**changes: object) -> None:
    save_settings(msgspec.structs.replace(load_settings(), **changes))
