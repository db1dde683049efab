"""The paths that no sandboxed process may read or write, whatever else is opened."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ..host.locations import APP_NAME
from .paths import Disk, Kind, links_in, upwards

Owner = Literal["user", "agent", "studio"]
Row = tuple[str, Owner, tuple[str, ...]]
"""What is kept there, whose it is, and its places."""


class Secret(NamedTuple):
    path: str
    reason: str
    owner: Owner
    is_folder: bool


_MAC = "~/Library/Application Support"

# A folder ends in "/". `~` is the home folder, and `$NAME` is wherever that variable points; an XDG
# variable also stands for its default, since old copies stay behind when one is set.
_TABLE: tuple[Row, ...] = (
    ("SSH keys", "user", ("~/.ssh/",)),
    ("GnuPG keys", "user", ("~/.gnupg/", "$GNUPGHOME/")),
    ("AWS credentials", "user", ("~/.aws/", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_CONFIG_FILE")),
    (
        "Google Cloud credentials",
        "user",
        ("$XDG_CONFIG_HOME/gcloud/", "$CLOUDSDK_CONFIG/", "$GOOGLE_APPLICATION_CREDENTIALS"),
    ),
    ("Azure credentials", "user", ("~/.azure/", "$AZURE_CONFIG_DIR/")),
    ("Kubernetes credentials", "user", ("~/.kube/", "$KUBECONFIG")),
    ("the GitHub sign-in", "user", ("$XDG_CONFIG_HOME/gh/", "$GH_CONFIG_DIR/")),
    ("passwords for sites", "user", ("~/.netrc", "$NETRC")),
    (
        "package registry tokens",
        "user",
        (
            "~/.npmrc",
            "$NPM_CONFIG_USERCONFIG",
            "$npm_config_userconfig",
            "~/.yarnrc",
            "~/.yarnrc.yml",
            "$XDG_CONFIG_HOME/pnpm/",
            "~/.pypirc",
            "~/.cargo/credentials",
            "~/.cargo/credentials.toml",
            "$CARGO_HOME/credentials.toml",
        ),
    ),
    (
        "git passwords",
        "user",
        ("~/.git-credentials", "$XDG_CONFIG_HOME/git/credentials", "$XDG_CACHE_HOME/git/"),
    ),
    (
        "container registry credentials",
        "user",
        ("~/.docker/", "$DOCKER_CONFIG/", "$XDG_CONFIG_HOME/containers/auth.json"),
    ),
    (
        "the keyring",
        "user",
        (
            "$XDG_DATA_HOME/keyrings/",
            "$XDG_DATA_HOME/kwalletd/",
            "$XDG_DATA_HOME/python_keyring/",
            "~/.password-store/",
            "$PASSWORD_STORE_DIR/",
            "~/Library/Keychains/",
        ),
    ),
    ("certificates and their keys", "user", ("~/.pki/", "$XDG_DATA_HOME/pki/")),
    (
        "Windows credentials and their DPAPI keys",
        "user",
        (
            "$APPDATA/Microsoft/Protect/",
            "$APPDATA/Microsoft/Credentials/",
            "$LOCALAPPDATA/Microsoft/Credentials/",
        ),
    ),
    (
        "a browser's passwords and cookies",
        "user",
        (
            "~/.mozilla/",
            "~/.thunderbird/",
            "$XDG_CONFIG_HOME/mozilla/",
            "$XDG_CONFIG_HOME/google-chrome/",
            "$XDG_CONFIG_HOME/chromium/",
            "$XDG_CONFIG_HOME/BraveSoftware/",
            "$XDG_CONFIG_HOME/microsoft-edge/",
            "$XDG_CONFIG_HOME/vivaldi/",
            "$XDG_CONFIG_HOME/opera/",
            "~/snap/firefox/",
            "~/snap/chromium/",
            "~/.var/app/org.mozilla.firefox/",
            "~/.var/app/com.google.Chrome/",
            "~/.var/app/org.chromium.Chromium/",
            "~/.var/app/com.brave.Browser/",
            f"{_MAC}/Firefox/",
            f"{_MAC}/Google/Chrome/",
            "~/Library/Cookies/",
            "~/Library/Safari/",
            "$APPDATA/Mozilla/",
            "$LOCALAPPDATA/Google/Chrome/User Data/",
            "$LOCALAPPDATA/Microsoft/Edge/User Data/",
        ),
    ),
    (
        "shell history, which holds typed passwords",
        "user",
        (
            "~/.bash_history",
            "~/.zsh_history",
            "~/.python_history",
            "~/.node_repl_history",
            "$XDG_DATA_HOME/fish/fish_history",
            "$HISTFILE",
        ),
    ),
    ("the itch.io upload key", "user", ("$XDG_CONFIG_HOME/itch/", f"{_MAC}/itch/")),
    (
        "the system's passwords and keys, which root could read",
        "user",
        (
            "/etc/shadow",
            "/etc/shadow-",
            "/etc/ssh/ssh_host_ecdsa_key",
            "/etc/ssh/ssh_host_ed25519_key",
            "/etc/ssh/ssh_host_rsa_key",
            "/etc/ssl/private/",
            "/etc/NetworkManager/system-connections/",
        ),
    ),
    ("Claude Code's sign-in", "agent", ("~/.claude/", "~/.claude.json", "$CLAUDE_CONFIG_DIR/")),
    ("Codex's sign-in", "agent", ("~/.codex/", "$CODEX_HOME/")),
    (
        "OpenCode's sign-in and service password",
        "agent",
        (
            "$XDG_DATA_HOME/opencode/",
            "$XDG_STATE_HOME/opencode/",
            "$XDG_CONFIG_HOME/opencode/",
            "$OPENCODE_CONFIG_DIR/",
        ),
    ),
    (
        "the studio's own data",
        "studio",
        (
            "$STUDIO_HOME/",
            f"$XDG_CONFIG_HOME/{APP_NAME}/",
            f"$XDG_DATA_HOME/{APP_NAME}/",
            f"$XDG_CACHE_HOME/{APP_NAME}/",
            f"{_MAC}/{APP_NAME}/",
            f"~/Library/Caches/{APP_NAME}/",
        ),
    ),
)

_XDG_DEFAULTS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
}


def known_secrets(
    homes: Sequence[str], environ: Mapping[str, str], more: Sequence[Row] = ()
) -> list[Secret]:
    """Expand every row of the table for these home folders and this environment."""
    return [
        Secret(path, reason, owner, pattern.endswith("/"))
        for reason, owner, patterns in (*_TABLE, *more)
        for pattern in patterns
        for path in _expand(pattern.rstrip("/"), homes, environ)
    ]


def linked_from(secrets: Sequence[Secret], disk: Disk) -> Iterator[Secret]:
    """Yield the files that a secret folder links to, as dotfile managers arrange them."""
    for secret in secrets:
        if (
            secret.is_folder
            and secret.owner != "studio"
            and disk.resolve(secret.path).kind == "dir"
        ):
            for link in links_in(secret.path):
                if disk.resolve(link).kind == "file":
                    yield secret._replace(path=link, is_folder=False)


class SecretMap:
    """Where the secrets really lie. Kept between runs for as long as `disk` is current."""

    def __init__(self, secrets: Sequence[Secret], disk: Disk) -> None:
        self.disk = disk
        self.found = [(self.disk.resolve(secret.path), secret) for secret in secrets]
        self.reasons = {found.real: f"it holds {secret.reason}" for found, secret in self.found}
        self._existing = {each.real: each.kind for each, _ in self.found if each.kind != "missing"}
        places = [*self.reasons, *(link for each, _ in self.found for link, _ in each.links)]
        self.around = {step for place in places for step in upwards(place)}
        """Every folder whose opening would bring a secret, or a link to one, into sight."""

    def to_hide(self) -> dict[str, Kind]:
        """List those that need hiding. On Linux each takes a mount, which slows a run's start.

        It looks afresh, as `disk` stays current when a file's owner or mode changes.
        """
        return {path: kind for path, kind in self._existing.items() if not _is_for_root_alone(path)}


def _is_for_root_alone(path: str) -> bool:
    """Say whether this is a file of the system's that the user cannot open, or make openable."""
    if sys.platform == "win32" or not path.startswith("/etc/"):
        return False
    try:
        is_roots = os.lstat(path).st_uid == 0 != os.geteuid()
    except OSError:
        return False
    return is_roots and not any(os.access(path, way) for way in (os.R_OK, os.W_OK, os.X_OK))


def _expand(pattern: str, homes: Sequence[str], environ: Mapping[str, str]) -> Iterator[str]:
    head, slash, rest = pattern.partition("/")
    if head == "~":
        bases = list(homes)
    elif head.startswith("$"):
        value = environ.get(head[1:], "")
        values = value.split(os.pathsep) if head == "$KUBECONFIG" else [value]
        bases = [os.path.abspath(os.path.expanduser(each)) for each in values if each]
        if default := _XDG_DEFAULTS.get(head[1:]):
            bases += [f"{home}/{default}" for home in homes]
    else:
        bases = [head]
    return (base + slash + rest for base in bases)
