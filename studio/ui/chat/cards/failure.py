"""The card of a turn that failed, with the buttons that can help."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QPushButton, QWidget

from studio.base.records.events import Failure
from studio.ui.chat.cards.plain import card
from studio.ui.widgets.basic import button
from studio.ui.widgets.text_block import TextBlock

# Failures that another key, address or model mends.
_MODEL_TROUBLE = {
    *("wrong_key", "not_allowed", "no_credit", "server_down", "wrong_address", "no_tools"),
    *("unknown_model", "too_long", "printed_code", "silent", "cut_off", "keyring_locked"),
    *("unknown_agent", "wrong_provider", "agent_out_of_quota", "no_work", "rate_limit"),
}
_AGENT_FIXES = {
    "agent_missing": "Install the agent",
    "agent_too_old": "Update the agent",
    "agent_signed_out": "Sign in",
    "agent_out_of_quota": "See what I can do",
}
_SETTINGS_PAGES = {
    "bad_agents": "Agents",
    "bad_rules": "Rules",
    "bad_profile": "Profiles",
    "secret_missing": "Grants",
    "bad_guardrails": "Guardrails",
    "bad_hooks": "Hooks",
    "bad_memory": "Memory",
    "bad_attachment": "Profiles",
}


class FailureActions(NamedTuple):
    retry: Callable[[], object]
    raise_cap: Callable[[], object]
    fix_agent: Callable[[], object]
    """It retries too."""
    open_page: Callable[[str], object]
    choose_model: Callable[[], object]
    open_settings: Callable[[str], object]


def failure_buttons(failure: Failure, do: FailureActions, *, is_run: bool) -> list[QPushButton]:
    buttons = [button("Continue" if is_run else "Try again", do.retry)]
    if failure.code == "spending_cap":
        buttons.insert(0, button("Raise the cap", do.raise_cap, "primary"))
    if failure.setup and (fix := _AGENT_FIXES.get(failure.code)):
        buttons = [button(fix, do.fix_agent, "primary")]
    if failure.link:
        buttons.insert(0, button("Open that page", partial(do.open_page, failure.link), "primary"))
    if failure.code in _MODEL_TROUBLE:
        buttons.append(button("Model settings", do.choose_model))
    if page := _SETTINGS_PAGES.get(failure.code):
        buttons.append(button("Open Settings", partial(do.open_settings, page)))
    return buttons


def failure_card(failure: Failure, buttons: Sequence[QPushButton]) -> QWidget:
    words = [TextBlock("Problem", failure.message), TextBlock("Next", failure.next_step, "muted")]
    return card("bad", words, buttons)
