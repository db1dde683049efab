"""One run's policy, as macOS holds it: no mounts, and names denied before they exist. No I/O."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from .. import launch
from ..launch import Launch
from ..policy.file_policy import Access, FilePolicy
from ..policy.paths import inside, inside_any, join, parent, upwards
from ..protection import git
from ..protection.names import AGENT_SETTINGS, SETTINGS_NAMES
from ..protection.record import RunRecord

_REDIRECTS_GIT = ("config", "config.worktree", "commondir")


@dataclass
class Confinement(FilePolicy):
    games: set[str] = field(default_factory=set)
    games_root: str | None = None
    """Every folder directly in it is a game, also one that does not exist yet."""
    kept_links: set[str] = field(default_factory=set)
    """Links that lead to denied paths."""
    socket_folders: set[str] = field(default_factory=set)
    listable: set[str] = field(default_factory=set)
    """Folders whose names can be read, though not what they name."""
    preferences: set[str] = field(default_factory=set)
    """The domains whose preferences can be read."""

    def judge(self, path: str) -> tuple[Access, str | None]:
        access, reason = super().judge(path)
        if access is Access.WRITE and any(map(self.is_protected_name, upwards(path))):
            return Access.READ, AGENT_SETTINGS
        return access, reason

    def is_protected_name(self, path: str) -> bool:
        game = parent(path)
        is_game = game in self.games or (game != "/" and parent(game) == self.games_root)
        return is_game and path.rpartition("/")[2].casefold() in SETTINGS_NAMES


def confine(
    run: Launch, places: Mapping[str, str], games_root: str | None, other_games: Iterable[str]
) -> Confinement:
    """Adapt a run's policy to macOS.

    `places` gives the real path of each private folder and of the git config.
    """
    policy = Confinement(**{name: each.copy() for name, each in vars(run.policy).items()})
    record = run.record or RunRecord()
    policy.games = {*record.games, *(g for g in other_games if inside_any(g, policy.writable))}
    policy.games_root, policy.kept_links = games_root, set(record.links)
    for inner, real in places.items():
        (policy.readable if inner == launch.GIT_CONFIG else policy.writable).add(real)
        policy.exempt.add(real)
    policy.socket_folders = {places[launch.HOME], places[launch.SCRATCH]}
    if "CODEX_HOME" in run.env:  # Codex exits unless it can look for a company's settings.
        policy.preferences = {"com.openai.codex"}
    for game_record in record.games.values():
        for name in _REDIRECTS_GIT if game_record.git_folder else ():
            policy.deny_write.setdefault(join(game_record.git_folder or "", name), git.CONTROL)
    return policy


def relocate(value: str, places: Mapping[str, str]) -> str:
    """Translate a path in one of the private folders to its real place. Other text is kept."""
    for inner, real in places.items():
        if inside(value, inner):
            return real + value.removeprefix(inner)
    return value


def environment(env: Mapping[str, str], places: Mapping[str, str]) -> dict[str, str]:
    scratch = places[launch.SCRATCH]
    own = {
        # zsh, Claude Code and Xcode's shims for git and python3 ignore TMPDIR. The host's xcrun_db
        # stays closed, as it says which programs those shims start.
        "TMPPREFIX": f"{scratch}/zsh",
        "CLAUDE_CODE_TMPDIR": scratch,
        "xcrun_db": f"{scratch}/xcrun_db",
        # With this, Codex and others check certificates themselves. trustd is closed to them.
        "SSL_CERT_FILE": "/private/etc/ssl/cert.pem",
    }
    return own | {name: relocate(value, places) for name, value in env.items()}
