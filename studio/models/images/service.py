"""The service that generates pictures: which kinds there are, and which one is connected."""

from typing import Annotated, Literal

import msgspec

from studio.base.config.config_files import ConfigError, read_toml, write_toml
from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.models.addresses import clean_base_url, host_of, is_nearby
from studio.models.services import SERVICES, Service

VERSION = 1
_FILE = "pictures.toml"

Kind = Literal["openai", "openrouter", "local"]

_BY_ID = {service.id: service for service in SERVICES}
KINDS: dict[Kind, Service] = {
    "openai": _BY_ID["openai"],
    "openrouter": _BY_ID["openrouter"],
    "local": Service(
        "local", "My own server (stable-diffusion.cpp)", "openai", "http://127.0.0.1:1234/v1", False
    ),
}


class PictureService(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Where pictures are made. Its key is the keyring's for the provider `openai` at `base_url`."""

    kind: Kind
    base_url: str
    model: str
    price: Annotated[float, msgspec.Meta(ge=0)] | None = None
    """The creator's own figure for one picture, in US dollars, for a service that names none."""

    @property
    def name(self) -> str:
        where = host_of(self.base_url) if self.kind == "local" else KINDS[self.kind].label
        return f"{self.model} at {where}"

    @property
    def is_free(self) -> bool:
        return self.kind == "local" and is_nearby(host_of(self.base_url)) and not self.price

    @property
    def is_priced(self) -> bool:
        return self.kind == "openrouter" or self.price is not None

    @property
    def cost_words(self) -> str:
        """Tell the creator what a picture costs."""
        if self.is_free:
            return "Your own server makes them, for nothing."
        each = f"about {dollars(self.price)}" if self.price else "commonly 1 to 25 cents"
        return f"Your account there pays for each picture: {each}."


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.01 else f"${amount:.3f}"


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    version: int = VERSION
    service: PictureService | msgspec.UnsetType = msgspec.UNSET


def load_service() -> PictureService | None:
    """Read which service is connected, if any. Raises StudioError for a bad file."""
    path = config_file(_FILE)
    try:
        service = read_toml(path, _Stored, VERSION, words=("kind",)).service
    except FileNotFoundError:
        return None
    except (OSError, ConfigError) as error:
        raise StudioError(
            f"The settings of your picture service, in {path}, are damaged ({error}).",
            "Connect again in Settings, under Pictures.",
            code="settings_damaged",
        ) from None
    if service is msgspec.UNSET:
        return None
    return msgspec.structs.replace(service, base_url=clean_base_url("openai", service.base_url))


def connected_service() -> PictureService | None:
    """Return the connected service. A file that cannot be read connects none."""
    try:
        return load_service()
    except StudioError:
        return None


def save_service(service: PictureService | None) -> None:
    try:
        load_service()
    except StudioError as error:
        if error.code == "data_too_new":
            raise
    write_toml(config_file(_FILE), _Stored(service=service or msgspec.UNSET))
