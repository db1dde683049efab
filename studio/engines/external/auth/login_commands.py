"""How each agent's program signs in, and where in its home it keeps that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from studio.engines.external.catalogue import ENGINES, entry_of


@dataclass(frozen=True)
class Login:
    """The arguments that make an agent's program sign in, tell its status and sign out."""

    begin: tuple[str, ...]
    account: str = ""
    """What the creator pays with."""
    by_code: tuple[str, ...] = ()
    """The arguments of a sign-in that needs no port on this computer."""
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


# Claude Code and OpenCode take their settings from the sandbox's own HOME here, which is empty.
_LOGINS = {
    "claude": Login(
        ("auth", "login", "--claudeai"),
        "Claude subscription",
        status=("auth", "status"),
        end=("auth", "logout"),
        env={
            "CLAUDE_SECURESTORAGE_CONFIG_DIR": "{home}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        },
    ),
    "codex": Login(
        ("login",),
        "ChatGPT subscription",
        by_code=("login", "--device-auth"),
        status=("login", "status"),
        end=("logout",),
        env={"CODEX_HOME": "{home}"},
        tidy=_tidy_for_codex,
    ),
    "opencode": Login(
        ("auth", "login", "--pure", "--provider", "opencode"),
        "OpenCode account",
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
    return Login(words, "own account", env={"HOME": "{home}"}) if words else None


def terms_of(engine: str) -> str:
    """Return the warning that must be shown beside every "Sign in"."""
    return (
        f"Commands that {entry_of(engine).title} runs can read its sign-in token, "
        "and its maker’s terms apply to this use."
    )
