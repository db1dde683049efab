"""The user's MCP servers as mcp.toml lists them. It never holds a secret."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from studio.base.config.config_files import ConfigError, read_text, read_toml, write_whole
from studio.base.config.toml_edits import editable, key_in
from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.tool_names import SERVER_NAME, SERVERS_FILE
from studio.guard.profiles.profile import Grant, Profile
from studio.guard.profiles.variables import objection_to
from studio.sandbox import Refused
from studio.sandbox.host.network import Pattern

VERSION = 1
MAX_SERVERS = 16  # Each is a sandbox of its own, started with every turn.
_LOOKS_SECRET = re.compile(r"(?i)(.*_)?(TOKEN|SECRET|PASSWORD|PASSWD|(API|ACCESS|SECRET)_?KEY)")

_Texts = Annotated[tuple[str, ...], Meta(max_length=64)]


class McpServerConfig(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    command: str
    args: _Texts = ()
    env: _Texts = ()
    """Each is NAME=VALUE. A table would not do, as the file's keys count in any letter case."""
    secrets: _Texts = ()
    """The names of variables whose values are in the keyring."""
    hosts: _Texts = ()
    folders: _Texts = ()
    """The folders that it may read."""
    enabled: bool = True

    @property
    def variables(self) -> dict[str, str]:
        pairs = (each.partition("=") for each in self.env)
        return {name.strip(): value.strip() for name, _, value in pairs}

    @property
    def secrets_profile(self) -> Profile:
        """A profile whose grants are its secrets. No real one has a slash in its name."""
        return Profile(name=f"mcp/{self.name}", grants=tuple(map(Grant, self.secrets)))


class _File(Struct, forbid_unknown_fields=True):
    version: Annotated[int, Meta(ge=1)] = VERSION
    servers: tuple[McpServerConfig, ...] = ()


def servers_path() -> Path:
    return config_file(SERVERS_FILE)


def load_servers() -> tuple[McpServerConfig, ...]:
    """Read and check mcp.toml. Raises `bad_mcp` and `data_too_new`."""
    try:
        entries = read_toml(servers_path(), _File, VERSION, words=("name", "hosts")).servers
        _check(entries)
    except FileNotFoundError:
        return ()
    except (OSError, ConfigError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        text = f"{servers_path()} cannot be used: {why}."
        raise StudioError(text, "Correct that file.", code="bad_mcp") from None
    return entries


def check_server(entry: McpServerConfig, *, is_new: bool) -> None:
    """Raise `bad_mcp` if `save_server` would."""
    others = [each for each in load_servers() if is_new or each.name != entry.name]
    try:
        _check([*others, msgspec.convert(msgspec.to_builtins(entry), McpServerConfig)])
    except (ConfigError, msgspec.ValidationError) as error:
        raise StudioError(f"That cannot be used: {error}.", code="bad_mcp") from None


def save_server(entry: McpServerConfig, *, is_new: bool = False) -> None:
    """Add or replace a server. The rest of the file stays as it was written."""
    check_server(entry, is_new=is_new)

    def change(tables: Any, at: int | None) -> None:
        if at is None:
            tables.append({"name": entry.name})
        table = tables[-1 if at is None else at]
        spellings = {key.lower(): key for key in table}
        for field in msgspec.structs.fields(McpServerConfig):
            value = getattr(entry, field.name)
            if value != field.default or field.name in spellings:
                key = spellings.get(field.name, field.name)
                table[key] = list(value) if isinstance(value, tuple) else value

    _edit(entry.name, change)


def remove_server(name: str) -> None:
    _edit(name, lambda tables, at: at is None or tables.pop(at))


def _edit(name: str, change: Callable[[Any, int | None], object]) -> None:
    import tomlkit

    names, path = [each.name for each in load_servers()], servers_path()
    text = read_text(path) if path.exists() else f"version = {VERSION}\n"
    document = tomlkit.parse(editable(text))
    key = key_in(document, "servers")
    change(document.setdefault(key, tomlkit.aot()), names.index(name) if name in names else None)
    write_whole(path, tomlkit.dumps(document).encode())


def _check(entries: Sequence[McpServerConfig]) -> None:
    if len(entries) > MAX_SERVERS:
        raise ConfigError(f"there are more than {MAX_SERVERS} servers")
    for at, entry in enumerate(entries):
        if not re.fullmatch(SERVER_NAME, entry.name):
            rule = "up to 20 letters, digits and hyphens, with a letter first"
            raise ConfigError(f"a server’s name is {rule}, and not “{entry.name[:40]}”")
        if any(each.name == entry.name for each in entries[:at]):
            raise ConfigError(f"two servers are called “{entry.name}”")
        if problem := _problem_in_variables(entry) or _problem_in_access(entry):
            raise ConfigError(f"for the server “{entry.name}”, {problem}")


def _problem_in_variables(entry: McpServerConfig) -> str | None:
    if any("=" not in each for each in entry.env):
        return "a variable is not written as NAME=VALUE"
    plain = [each.partition("=")[0].strip() for each in entry.env]
    names = [*plain, *entry.secrets]
    for name in names:
        if objection := objection_to(name):
            return objection
        if sum(each.upper() == name.upper() for each in names) > 1:
            return f"{name} is given twice"
    secret = next(filter(_LOOKS_SECRET.fullmatch, plain), None)
    return secret and f"{secret} looks like a secret, so it belongs with the secrets"


def _problem_in_access(entry: McpServerConfig) -> str | None:
    if not entry.command:
        return "the command is empty"
    if re.match(r"(?i)https?://", entry.command):
        return "the command is an address, and only a program on this computer can be run"
    for folder in entry.folders:
        if not os.path.isabs(os.path.expanduser(folder)):
            return f"“{folder[:80]}” is not a full path"
    for host in entry.hosts:
        try:
            Pattern.parse(host)
        except (Refused, ValueError) as error:
            return str(error).removesuffix(".")
    return None
