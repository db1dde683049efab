"""What a profile is, and how a turn may narrow it. Does no I/O."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from msgspec import Struct

from studio.base.errors import StudioError
from studio.base.tool_names import TOOL_NAMES, groups_of, is_of_servers

ApprovalPolicy = Literal["on-request", "on-failure", "never"]

SOURCES = ("shipped", "shared", "profile")
"""Where skills and slash commands come from, besides folders that a profile names."""


@dataclass(frozen=True)
class Grant:
    """Where a secret comes from. It never holds the secret."""

    name: str
    """The variable that commands see."""
    variable: str | None = None
    """The host's variable that is read at launch, or None for the keyring."""

    @property
    def source(self) -> str:
        return "the keyring" if self.variable is None else f"the variable {self.variable}"


class SandboxPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[sandbox]` table of a profile. Relative paths start at the game.

    In a `Profile` the rules are checked, and `~` is expanded.
    """

    network: bool = True
    """If False, no site can ever be opened."""
    read_only: bool = False
    """If True, nothing can be changed, the game included."""
    allowed_domains: tuple[str, ...] = ()
    denied_domains: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    deny_read: tuple[str, ...] = ()
    deny_write: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Profile:
    name: str
    description: str = ""
    tools: frozenset[str] | None = None
    """The names of the tools, or None for all of them."""
    approvals: ApprovalPolicy = "on-request"
    ask_before_changes: bool = False
    prompt: str = ""
    memory: bool = True
    attachments: tuple[str, ...] = ()
    """Full paths of text files."""
    commands: tuple[str, ...] = SOURCES
    """Each is one of SOURCES, or a folder's full path; as are `skills`."""
    skills: tuple[str, ...] = SOURCES
    sandbox: SandboxPolicy = field(default_factory=SandboxPolicy)
    grants: tuple[Grant, ...] = ()

    def has_server_tool(self, tool: str) -> bool:
        """Whether the profile has this MCP tool.

        Nobody knows what such a tool changes, so a read-only profile must name it in full.
        """
        if self.sandbox.read_only:
            return tool in (self.tools or ())
        return self.tools is None or not self.tools.isdisjoint(groups_of(tool))


def narrowed(
    profile: Profile, *, tools: Collection[str] | None = None, approvals: str | None = None
) -> Profile:
    """Narrow a profile for one turn; None keeps what it has. Raises `cannot_widen`."""
    if tools is not None:
        wanted = frozenset(tool.strip().lower() for tool in tools)
        held = [tool for tool in TOOL_NAMES if profile.tools is None or tool in profile.tools]
        held += [tool for tool in wanted if is_of_servers(tool) and profile.has_server_tool(tool)]
        if more := wanted.difference(held):
            raise StudioError(
                f"The profile “{profile.name}” has no tool {min(more)[:80]!r}, "
                "and a turn cannot add one.",
                f"Its tools are: {', '.join(held) or 'none'}.",
                code="cannot_widen",
            )
        profile = replace(profile, tools=wanted)
    if approvals is None or (policy := approvals.strip().lower()) == profile.approvals:
        return profile
    if policy != "never":
        known = "" if policy in get_args(ApprovalPolicy) else ", which is no policy"
        raise StudioError(
            f"The profile “{profile.name}” has the approval policy {profile.approvals}, "
            f"and a turn cannot change that to {approvals[:80]!r}{known}.",
            "A turn can only keep the policy or choose never.",
            code="cannot_widen",
        )
    return replace(profile, approvals="never")
