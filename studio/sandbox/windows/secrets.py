"""The secrets in a Windows profile, which WSL can read as well as the creator can."""

from collections.abc import Iterator, Mapping

from ..host.locations import APP_NAME

_PROFILE, _ROAMING, _LOCAL = "%USERPROFILE%", "%APPDATA%", "%LOCALAPPDATA%"

TABLE: dict[str, dict[str, tuple[str, ...]]] = {
    "the DPAPI keys, which unlock every saved password": {
        _ROAMING: ("Microsoft/Protect", "Microsoft/Crypto", "Microsoft/SystemCertificates"),
    },
    "the Credential Manager's passwords, and with them the model keys": {
        _ROAMING: ("Microsoft/Credentials", "Microsoft/Vault"),
        _LOCAL: ("Microsoft/Credentials", "Microsoft/Vault"),
    },
    "the Microsoft account's tokens": {
        _LOCAL: ("Microsoft/TokenBroker", "Microsoft/IdentityCache", ".IdentityService"),
    },
    "the account's registry": {_PROFILE: ("NTUSER.DAT",)},
    "a browser's passwords and cookies": {
        _ROAMING: ("Mozilla", "Thunderbird", "Opera Software"),
        _LOCAL: (
            *("Google/Chrome/User Data", "Microsoft/Edge/User Data", "Chromium/User Data"),
            *("BraveSoftware", "Vivaldi/User Data"),
        ),
    },
    "SSH and GnuPG keys": {_PROFILE: (".ssh", ".gnupg"), _ROAMING: ("gnupg",)},
    "package registry tokens": {
        _PROFILE: (".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", ".cargo/credentials.toml"),
        _ROAMING: ("npm/etc", "NuGet"),
        _LOCAL: ("pnpm/config",),
    },
    "passwords for git and for sites": {
        _PROFILE: (".git-credentials", "_netrc", ".netrc"),
        _ROAMING: ("GitHub CLI",),
    },
    "cloud credentials": {
        _PROFILE: (".aws", ".azure", ".kube", ".docker"),
        _ROAMING: ("gcloud",),
    },
    "shell history, which holds typed passwords": {
        _PROFILE: (".bash_history",),
        _ROAMING: ("Microsoft/Windows/PowerShell/PSReadLine",),
    },
    "the itch.io upload key": {_PROFILE: (".config/itch",), _ROAMING: ("itch",)},
    "a coding agent's sign-in": {
        _PROFILE: (".claude", ".claude.json", ".codex", ".local/share/opencode"),
    },
    "the studio's own data": {_LOCAL: (APP_NAME,)},
}

# Through the sockets in these, a process could start a Windows program or use the desktop.
INTEROP_FOLDERS = ("/run/WSL", "/mnt/wslg", "/mnt/wsl")


def profile_secrets(environ: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each secret path with its reason. A folder that policy moved is in both places."""
    profile = environ.get("USERPROFILE", "")
    usual = {_ROAMING: f"{profile}/AppData/Roaming", _LOCAL: f"{profile}/AppData/Local"}
    for reason, places in TABLE.items():
        for variable, names in places.items():
            folders = environ.get(variable.strip("%")), profile and usual.get(variable)
            for folder in dict.fromkeys(filter(None, folders)):
                yield from ((f"{folder}/{name}", reason) for name in names)
