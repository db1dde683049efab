"""The agents that the studio knows, and the ACP agents that the creator has named."""

import contextlib
import functools
import re
import unicodedata
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec

from studio.base.config.config_files import ConfigError, read_toml, write_toml
from studio.base.errors import StudioError
from studio.base.paths import config_file
from studio.base.records.conversation import Provider
from studio.base.resources import resource
from studio.sandbox import Refused
from studio.sandbox.host.agent_homes import agent_home
from studio.sandbox.host.network import Pattern

VERSION = 1
ENGINES = ("claude", "codex", "opencode")
ACP = "acp:"


class CatalogueEntry(msgspec.Struct, frozen=True):
    title: str
    providers: tuple[Provider, ...] = get_args(Provider)
    """The providers that it can speak to through the gateway."""
    sites: tuple[str, ...] = ()
    package: str = ""
    """Its npm package. Empty for an agent that the creator has named, as are the two versions."""
    tested: str = ""
    oldest: str = ""
    least_context: int = 0
    """The smallest context, in tokens, that leaves room beside its instructions and tools."""
    studio_tools: tuple[str, ...] = ()
    """The studio's tools that it always has in place of its own."""
    reads_by_command: bool = False
    """Whether it has no tool to read files, and so needs the studio's if it may run no command."""
    command: tuple[str, ...] = ()
    """The program and its arguments. Only a named agent has this, or `sign_in`."""
    sign_in: tuple[str, ...] = ()


class NamedAgent(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=40)]
    command: Annotated[str, msgspec.Meta(min_length=1)]
    args: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()
    """The sites that are open while it uses its own sign-in."""
    sign_in: tuple[str, ...] = ()
    """The arguments that make the command sign in, in place of `args`."""

    def __post_init__(self) -> None:
        if not _slug(self.name):
            raise ValueError("a name needs a letter or a digit")
        for site in self.sites:
            try:
                Pattern.parse(site)
            except Refused as error:
                raise ValueError(str(error).rstrip(".")) from None

    @property
    def engine(self) -> str:
        return ACP + _slug(self.name)


class NamedAgents(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1] = 1
    agents: tuple[NamedAgent, ...] = ()

    def __post_init__(self) -> None:
        if len({each.engine for each in self.agents}) < len(self.agents):
            raise ValueError("two agents have the same name")


def named_agents_path() -> Path:
    return config_file("agents.toml")


def named_agents() -> tuple[NamedAgent, ...]:
    try:
        return read_toml(named_agents_path(), NamedAgents, VERSION).agents
    except FileNotFoundError:
        return ()
    except (OSError, ConfigError) as error:
        raise StudioError(
            f"The agents in {named_agents_path()} cannot be read: {error}.",
            "Correct the file, or move it away.",
            code="bad_agents",
        ) from None


def save_named_agent(agent: NamedAgent | None, in_place_of: str | None = None) -> None:
    """Add, replace or remove a named agent. `in_place_of` is an engine."""
    agents = [agent if each.engine == in_place_of else each for each in named_agents()]
    if in_place_of is None or agent not in agents:
        agents.append(agent)
    try:
        kept = NamedAgents(agents=tuple(filter(None, agents)))
    except ValueError:
        raise StudioError("Another agent has that name.", "Choose another.") from None
    write_toml(named_agents_path(), kept)


def all_engines() -> list[str]:
    """List the engines, without the named ones if their file cannot be read. Settings says why."""
    with contextlib.suppress(StudioError):
        return [*ENGINES, *(each.engine for each in named_agents())]
    return list(ENGINES)


def entry_of(engine: str) -> CatalogueEntry:
    """Look up an engine. Raises `unknown_agent`."""
    if engine in ENGINES:
        return _known()[engine]
    for each in named_agents() if engine.startswith(ACP) else ():
        if each.engine == ACP + _slug(engine.removeprefix(ACP)):
            command = (each.command, *each.args)
            return CatalogueEntry(
                each.name, sites=each.sites, command=command, sign_in=each.sign_in
            )
    raise StudioError(
        f"There is no agent called “{engine.removeprefix(ACP)}”.",
        "Choose another, or add it under Agents in Settings.",
        code="unknown_agent",
    )


def title_of(engine: str) -> str:
    return entry_of(engine).title


def home_of(engine: str) -> Path:
    """Return the folder of an agent's sign-in. Only a sandbox with this as `own_home` sees it.

    On Windows this blocks, and may raise SetupProblem, until a first sandbox has been made.
    """
    return agent_home(folder_name(engine))


def folder_name(engine: str) -> str:
    return _slug(engine)


def sites_of(engine: str, signed_in: bool) -> tuple[str, ...]:
    """List the sites that an agent needs: none with a key, as the gateway is on its localhost."""
    return entry_of(engine).sites if signed_in else ()


def check_speaks(engine: str, provider: Provider) -> None:
    """Raise `wrong_provider` if the agent cannot use that provider's API."""
    entry = entry_of(engine)
    if provider not in entry.providers:
        raise StudioError(
            f"{entry.title} cannot use a model of the kind “{provider}”.",
            f"Choose one of the kind “{entry.providers[0]}”, or another agent.",
            code="wrong_provider",
        )


@functools.cache
def _known() -> dict[str, CatalogueEntry]:
    return msgspec.toml.decode(resource("agents.toml").read_bytes(), type=dict[str, CatalogueEntry])


def _slug(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).lower()))
