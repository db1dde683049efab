"""The user's registries, as their own package managers report them outside any game.

Invariant: no token, password or client key is kept, so none can pass into the sandbox.
"""

import asyncio
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from studio.base.errors import StudioError
from studio.npm.versions import Version, release
from studio.sandbox.host.guest_paths import ask_program, find_program
from studio.sandbox.host.network import Pattern, Target, address_of, clean_host, split_authority

_ANSWER_SECONDS = 60
_SETTING = re.compile(r"(; )?(\S+) = (.*?)( ; overridden by .*| \(overridden\))?")
SCOPE = re.compile(r"(@[\w.~-]+):registry", re.ASCII)
_CARRIED_OVER = ("cafile", "ca", "strict-ssl", "omit-lockfile-registry-resolved")
# Yarn's default is another name for npm's. A host taken for it is replaced, and never opened.
_YARNS_OWN = re.compile(r"registry\.yarn[a-z]+\.com")


@dataclass(frozen=True)
class Registries:
    """The user's main registry, those of their scopes, and the settings for reaching them."""

    main: str
    scoped: Mapping[str, str]
    built_in: str
    """The host that npm uses when nobody has chosen one."""
    options: Mapping[str, str] = field(default_factory=dict)
    """npm's settings for certificates and for writing locks."""

    @property
    def hosts(self) -> tuple[str, ...]:
        found = map(host_of, (self.main, *self.scoped.values()))
        return tuple(dict.fromkeys(filter(None, found)))

    @property
    def patterns(self) -> list[str]:
        """The sandbox's patterns for the hosts' web ports, and no other service of theirs."""
        return [str(target) for host in self.hosts for target in _targets(host)]

    def is_default(self, host: str) -> bool:
        """Tell whether a host is npm's or Yarn's own default registry."""
        return host == self.built_in or _YARNS_OWN.fullmatch(host) is not None


def host_of(address: str) -> str | None:
    """Return an address's host, with its port if it gives one. None unless it is one plain host."""
    try:
        parts = urlsplit(address)
        host, port = clean_host(parts.hostname or ""), parts.port
    except ValueError:
        return None
    host = f"[{host}]" if ":" in host and port else host
    return f"{host}:{port}" if port and "ssh" not in parts.scheme else host


def _targets(host: str) -> list[Target]:
    name, port = (host, None) if address_of(host) else split_authority(host)
    return [Target(name, each) for each in ([port] if port else [443, 80])]


def is_allowed(host: str, patterns: Sequence[str]) -> bool:
    """Tell whether one of the sandbox's domain patterns covers a host of a plan."""
    return any(Pattern.parse(each).matches(it) for each in patterns for it in _targets(host))


def registry_address(text: str) -> str | None:
    """Tidy a registry's address: no user name or password, and a final slash. None if invalid."""
    found = re.fullmatch(r"(https?://)(?:[^/]*@)?([!#-~]{1,500})", text.strip())
    return f"{found[1]}{found[2].rstrip('/')}/" if found and host_of(found[0]) else None


async def ask_machine(game: Path, command: str) -> tuple[Registries, Version]:
    """Return the registries that this package manager uses, and the version of Node."""
    node, npm = [await asyncio.to_thread(find_program, name, game) for name in ("node", "npm")]
    if not node or not npm:
        raise StudioError(
            f"This game’s packages need {'npm' if node else 'Node.js'}, which is not installed.",
            "Install Node.js with npm, then try again.",
            code="node_missing",
        )
    versions, listing = await asyncio.gather(
        _ask(node.command, "--version"),
        _ask(npm.command, "config", "list", "--long", "--json=false", "--logs-max=0"),
    )
    version = next(filter(None, (release(line.partition("-")[0]) for line in versions)), None)
    if version is None:
        raise StudioError(
            "Node.js is installed, but it does not start.",
            "Install Node.js again.",
            code="node_missing",
        )
    registries = _from_listing(listing)
    if command == "yarn" and host_of(registries.main) == registries.built_in:
        registries = replace(registries, main=await _yarns_choice(game, registries))
    return registries, version


def _from_listing(lines: list[str]) -> Registries:
    """Read the output of `npm config list --long`."""
    chosen: dict[str, str] = {}
    built_in, among_defaults = "", False
    for line in lines:
        if re.match(r'; ("\w+" config from|\w+ ?configs?\b|default values)', line):
            among_defaults = "default" in line.partition(" from ")[0]
        elif found := _SETTING.fullmatch(line):
            if among_defaults and found[2] == "registry":
                built_in = host_of(_plain(found[3])) or ""
            if not found[1] and found[3] != "null":
                chosen[found[2]] = _plain(found[3])
    main = registry_address(chosen.get("registry", ""))
    if main is None:
        raise StudioError(
            "npm did not tell which registry it uses. It hides an address that holds a password.",
            "Check the line “registry” in your own .npmrc.",
            code="registry_unreachable",
        )
    scoped = {
        scope[1]: address
        for key, value in chosen.items()
        if (scope := SCOPE.fullmatch(key)) and (address := registry_address(value))
    }
    return Registries(main, scoped, built_in, {k: chosen[k] for k in _CARRIED_OVER if k in chosen})


def _plain(text: str) -> str:
    try:
        value = json.loads(text)
    except ValueError:
        return ""
    if isinstance(value, list):
        return "\n\n".join(map(str, value))
    return value if isinstance(value, str) else text


async def _yarns_choice(game: Path, registries: Registries) -> str:
    """Ask Yarn for its own registry. Corepack's stand-in is not asked, as it would download."""
    yarn = find_program("yarn", game)
    if yarn and "corepack" not in yarn.file.parts:
        for key in ("npmRegistryServer", "registry"):
            for address in map(registry_address, await _ask(yarn.command, "config", "get", key)):
                if address and not registries.is_default(host_of(address) or ""):
                    return address
    return registries.main


async def _ask(*argv: str) -> list[str]:
    lines: list[str] = []
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            return lines if await ask_program(argv, lines.append) else []
    except OSError:
        return []
