"""The hosts that a game can be published to, and the creator's token for each.

Invariant: a token is kept in the system's keyring or nowhere, and no message holds one.
"""

from typing import Literal, NamedTuple
from urllib.parse import quote_plus

from studio.base.errors import StudioError
from studio.base.text import one_line
from studio.models.keys import SERVICE_NAME, ask_keyring, delete_entry, read_entry, write_entry

HostId = Literal["netlify", "itch"]

STILL_UP = "Anything that you published before is still online."

_SERVICE = f"{SERVICE_NAME} publishing"  # Apart from the secrets that a profile can grant.
_MAX_QUOTED = 300


class Host(NamedTuple):
    name: str
    token_name: str
    token_page: str


HOSTS: dict[HostId, Host] = {
    "netlify": Host(
        "Netlify",
        "personal access token",
        "https://app.netlify.com/user/applications#personal-access-tokens",
    ),
    "itch": Host("itch.io", "API key", "https://itch.io/user/settings/api-keys"),
}


async def saved_token(host: HostId) -> str:
    """Return the token, or nothing. Raises `keyring_locked`."""
    return await ask_keyring(lambda backend: read_entry(backend, host, _SERVICE)) or ""


async def save_token(host: HostId, token: str) -> bool:
    """Save a token, and say whether there was a keyring to take it."""
    try:
        return await ask_keyring(lambda backend: write_entry(backend, host, token, _SERVICE))
    except StudioError:
        return False


async def forget_token(host: HostId) -> None:
    await ask_keyring(lambda backend: delete_entry(backend, host, _SERVICE))


def quoted(words: str, token: str) -> str:
    """Make a host's own words fit to show: one short line, without the token."""
    for spelling in (token, quote_plus(token)):
        words = words.replace(spelling, "…")
    return one_line(words.strip().partition("\n")[0])[:_MAX_QUOTED]


def wrong_token(host: HostId) -> StudioError:
    name, token_name, _ = HOSTS[host]
    return StudioError(
        f"{name} did not accept the {token_name}. {STILL_UP}",
        f"It may have expired. Make a new one on {name}, and use that.",
        code="wrong_token",
    )


def connection_lost(host: HostId) -> StudioError:
    return StudioError(
        f"{HOSTS[host].name} could not be reached, or the connection was cut. {STILL_UP}",
        "Check your connection, and publish again.",
        code="connection_lost",
    )


def over_a_limit(host: HostId, words: str) -> StudioError:
    return StudioError(
        f"{HOSTS[host].name} says that a limit has been reached: “{words}” {STILL_UP}",
        "Wait a few minutes and publish again, or look at your account’s limits.",
        code="host_limit",
    )


def refused(host: HostId, words: str) -> StudioError:
    return StudioError(
        f"{HOSTS[host].name} did not take the game: “{words}” {STILL_UP}",
        "Try again later.",
        code="host_refused",
    )
