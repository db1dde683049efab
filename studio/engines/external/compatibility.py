"""Checks whether an external agent can keep to the guardrails, hooks and profile of a chat."""

from collections.abc import Sequence

from studio.base.config.rules import load_rules
from studio.base.config.settings import load_settings
from studio.base.errors import StudioError
from studio.engines.interface import TurnContext
from studio.engines.tools.registry import AGENTS_OWN


def check_compatible(
    turn: TurnContext, title: str, unasked: str, sites: Sequence[str]
) -> list[str]:
    """Raise `cannot_honour` for what cannot hold, and return notices of what holds in part."""
    profile, guardrails = turn.tool_guard.profile(), turn.model.guardrails
    passes_by = f"as {unasked}"
    obstacles = {
        "a guardrail on results, as it reads them before the studio does": guardrails.at(
            "post_tool"
        ),
        f"the grants of the profile “{profile.name}”, as its model would read them unmasked": bool(
            profile.grants
        ),
        f"a guardrail on tool calls, {passes_by}": unasked and guardrails.at("pre_tool"),
        f"a hook that can block a tool, {passes_by}": unasked and turn.hooks.can_block(),
    }
    for what, applies in obstacles.items():
        if applies:
            raise StudioError(
                f"{title} cannot keep to {what}.",
                "Switch that off for this chat in Settings, or use the built-in agent.",
                code="cannot_honour",
            )
    rules, notices = load_rules(turn.game_id, turn.game), []
    is_narrowed = profile.tools is not None and not profile.tools.issuperset(AGENTS_OWN)
    has_rules = rules.targets("deny", "Bash") or rules.targets("ask", "Bash")
    if unasked and (is_narrowed or has_rules or profile.ask_before_changes):
        notices.append(
            f"With {title}, your rules for commands and the profile’s limits on tools hold only in "
            f"part, {passes_by}. Rules for files and sites hold in full."
        )
    if sites and not profile.sandbox.network:
        notices.append(
            f"This chat’s profile opens no site, but {title} and its commands can still reach "
            f"the ones that it needs itself: {', '.join(sites)}."
        )
    if load_settings().outside_sandbox:
        notices.append(f"{title} cannot ask to run a command outside the sandbox.")
    return notices
