"""How each agent's program signs in, and where in its home it keeps that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from studio.engines.external.catalogue import ENGINES, entry_of


class LoginMethod(NamedTuple):
    """One of the ways in which an agent's program signs in."""

    label: str
    arguments: tuple[str, ...]
    page: str = ""
    """Where the creator gets what the program reads from stdin, if it names no page itself."""


@dataclass(frozen=True)
class Login:
    """The arguments that make an agent's program sign in, tell its status and sign out."""

    methods: tuple[LoginMethod, ...]
    """Every way that its login command has, the usual one first."""
    status: tuple[str, ...] = ()
    signed_out: str = ""
    """What `status` prints when signed out, if it does not fail."""
    end: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """Its variables, in which `{home}` stands for its home."""
    tidy: Callable[[Path], Sequence[Path]] = lambda home: ()
    """Clears what its commands may have planted in its home, and returns what to keep read-only."""
    enter: str = "\n"


def _tidy_for_codex(home: Path) -> Sequence[Path]:
    from studio.engines.external.codex.home import tidy_home  # Late, as that loads its driver.

    return tidy_home(home)


CLAUDE_LOGIN_FOLDER = "login"
"""Claude Code's config folder as it signs in, which holds the key of a Console account."""
CLAUDE_SIGN_IN_PLACES = {
    "CLAUDE_SECURESTORAGE_CONFIG_DIR": "{home}",
    "ANTHROPIC_CONFIG_DIR": "{home}/anthropic",
}

# OpenCode takes its settings from the sandbox's own HOME here, which is empty.
_LOGINS = {
    "claude": Login(
        (
            LoginMethod("Sign in", ("auth", "login")),
            LoginMethod("Sign in with a Console account", ("auth", "login", "--console")),
            LoginMethod("Sign in through my company", ("auth", "login", "--sso")),
        ),
        status=("auth", "status"),
        end=("auth", "logout"),
        env={
            **CLAUDE_SIGN_IN_PLACES,
            "CLAUDE_CONFIG_DIR": f"{{home}}/{CLAUDE_LOGIN_FOLDER}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        },
    ),
    "codex": Login(
        (
            LoginMethod("Sign in", ("login",)),
            LoginMethod("Sign in with a code", ("login", "--device-auth")),
            LoginMethod(
                "Sign in with a key",
                ("login", "--with-api-key"),
                "https://platform.openai.com/api-keys",
            ),
            LoginMethod(
                "Sign in with an access token",
                ("login", "--with-access-token"),
                "https://chatgpt.com/admin/access-tokens",
            ),
        ),
        status=("login", "status"),
        end=("logout",),
        env={"CODEX_HOME": "{home}"},
        tidy=_tidy_for_codex,
    ),
    "opencode": Login(
        (LoginMethod("Sign in", ("auth", "login", "--pure", "--provider", "opencode")),),
        status=("auth", "list", "--pure"),
        signed_out=" 0 credentials",
        env={
            "XDG_DATA_HOME": "{home}/data",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        },
        enter="\r",
    ),
}


def login_of(engine: str) -> Login | None:
    """Return an agent's sign-in commands, or None for a named agent that has none."""
    if engine in ENGINES:
        return _LOGINS[engine]
    words = entry_of(engine).sign_in
    return Login((LoginMethod("Sign in", words),), env={"HOME": "{home}"}) if words else None


def terms_of(engine: str) -> str:
    """Return the warning that must be shown beside every "Sign in"."""
    return (
        f"Commands that {entry_of(engine).title} runs can read its sign-in token, "
        "and its maker’s terms apply to this use."
    )
