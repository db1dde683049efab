"""What the agent can touch, in plain words."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from studio.base.config.settings import load_settings
from studio.base.paths import config_file
from studio.base.tool_names import SERVERS_FILE
from studio.games.access.restrictions import EVERY_SITE
from studio.guard.answers import AccessRequest, Opening
from studio.guard.wording import visible
from studio.safety.effective_policy import EffectivePolicy

_ASKING = {
    "on-request": "It asks you when it needs more",
    "on-failure": "It asks you for more only after something is blocked",
    "never": "It never asks for more, and gets no more",
}
_VERBS: dict[Opening, str] = {"write": "Can change", "read": "Can read"}


class AccessSummary(NamedTuple):
    """One line of the Safety tab."""

    title: str
    about: str
    permit: AccessRequest | None = None
    """The permit to take back, if the creator gave it."""
    page: str = ""
    """Or else the page of Settings where it is changed."""


def display_path(path: str | Path) -> str:
    """Spell a path for the creator, with `~` for the home folder."""
    whole, home = Path(path), Path.home()
    return visible(str("~" / whole.relative_to(home) if whole.is_relative_to(home) else whole))


def summarize_access(policy: EffectivePolicy) -> list[AccessSummary]:
    """List what the agent can and cannot touch. Raise StudioError for unreadable settings."""
    profile = policy.profile
    frozen = policy.restrictions.freezes(policy.folder)
    own = "Can read this game, but not change it" if frozen else "Can change this game’s folder"
    found = [AccessSummary(own, display_path(policy.folder)), *_opened(policy), *_closed(policy)]
    if profile.grants:
        names = ", ".join(grant.name for grant in profile.grants)
        found.append(AccessSummary("Its commands are given secrets", names, page="Grants"))
    if profile.tools is not None:
        tools = ", ".join(sorted(profile.tools)).replace("_", " ") or "None at all"
        found.append(AccessSummary("Has only some tools", tools, page="Profiles"))
    found += _servers(policy)
    if load_settings().outside_sandbox:
        about = "You switched that on. You approve each such command by itself."
        found.append(
            AccessSummary("May ask to run a command outside the sandbox", about, page="Safety")
        )
    asking = "It asks you before each change" if profile.ask_before_changes else ""
    about = f"This chat’s profile is “{profile.name}”."
    return [*found, AccessSummary(asking or _ASKING[profile.approvals], about, page="Profiles")]


def _opened(policy: EffectivePolicy) -> Iterator[AccessSummary]:
    overlay, restrictions = policy.overlay, policy.restrictions
    for kind, roots in (("write", overlay.writable_roots), ("read", overlay.readable_roots)):
        for path in sorted(set(map(str, roots))):
            if restrictions.hides(Path(path)):
                continue
            can: Opening = (
                "write" if kind == "write" and not restrictions.freezes(Path(path)) else "read"
            )
            title = f"{_VERBS[can]} {display_path(path)}"
            saved = " It is saved first, or else stays read-only." * (can == "write")
            # A read-only profile turns a permit to change into one to read.
            needs = [AccessRequest("read", path)] * (kind == "read") + [
                AccessRequest("write", path)
            ]
            if need := next((each for each in needs if each in policy.granted), None):
                span = "always for this game" if need in policy.for_game else "for this chat"
                yield AccessSummary(title, f"You allowed it {span}.{saved}", permit=need)
            elif any(rule.target == path for rule in policy.rules.allow):
                yield AccessSummary(title, f"By one of your rules.{saved}", page="Rules")
            else:
                yield AccessSummary(title, f"By this chat’s profile.{saved}", page="Profiles")


def _closed(policy: EffectivePolicy) -> Iterator[AccessSummary]:
    restrictions, rules = policy.restrictions, policy.rules

    def places(paths: Iterable[str]) -> list[str]:
        inside = {each: Path(each).is_relative_to(policy.folder) for each in paths}
        return [
            visible(os.path.relpath(each, policy.folder)) if is_inside else display_path(each)
            for each, is_inside in inside.items()
            if Path(each) != policy.folder
        ]

    ruled = {rule.target for rule in (*rules.deny, *rules.ask)}
    sites = (
        ["Any site"] if EVERY_SITE in restrictions.denied_domains else restrictions.denied_domains
    )
    asked, commands = rules.targets("ask", "Domain"), rules.targets("deny", "Bash")
    questioned = (*asked, *rules.targets("ask", "Bash"))
    for title, targets, words in (
        ("Cannot read", restrictions.deny_read, places(restrictions.deny_read)),
        ("Cannot change", restrictions.deny_write, places(restrictions.deny_write)),
        ("Cannot reach", restrictions.denied_domains, sites),
        ("Cannot run", commands, commands),
        (
            "Must ask each time for",
            (),
            [*places(restrictions.ask_read + restrictions.ask_write), *questioned],
        ),
    ):
        if words:
            page = "Rules" if ruled.issuperset(targets) else "Profiles"
            yield AccessSummary(title, ", ".join(dict.fromkeys(words)), page=page)


def _servers(policy: EffectivePolicy) -> Iterator[AccessSummary]:
    if not os.path.lexists(config_file(SERVERS_FILE)):
        return
    from studio.engines.mcp.config import load_servers
    from studio.engines.mcp.server_pool import may_start

    for entry in load_servers():
        if entry.enabled and may_start(policy.profile, entry.name):
            has = [f"reaches {', '.join(entry.hosts)}"] * bool(entry.hosts)
            has += [f"reads {', '.join(entry.folders)}"] * bool(entry.folders)
            about = (
                f"While the agent works, it {' and '.join(has) or 'runs with no site or folder'}."
            )
            yield AccessSummary(f"Can use the MCP server “{entry.name}”", about, page="MCP servers")
