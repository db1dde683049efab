"""Which pages Settings has."""

from functools import partial

from PySide6.QtWidgets import QWidget

from studio.ui.settings.agents_page import AgentsPage
from studio.ui.settings.dialog import Pages, SettingsDialog
from studio.ui.settings.general_page import Connect, GeneralPage
from studio.ui.settings.grants_page import GrantsPage
from studio.ui.settings.guardrails_page import GuardrailsPage
from studio.ui.settings.hooks_page import HooksPage
from studio.ui.settings.mcp_page import McpPage
from studio.ui.settings.memory_page import MemoryPage
from studio.ui.settings.page import SettingsContext
from studio.ui.settings.profiles_page import ProfilesPage
from studio.ui.settings.rules_page import RulesPage
from studio.ui.settings.safety_page import SafetyPage
from studio.ui.settings.skills_page import SkillsPage
from studio.ui.settings.storage_page import StoragePage

_ADVANCED: Pages = {
    "Rules": RulesPage,
    "Profiles": ProfilesPage,
    "Grants": GrantsPage,
    "Guardrails": GuardrailsPage,
    "Hooks": HooksPage,
    "MCP servers": McpPage,
}


async def show_settings(
    window: QWidget, around: SettingsContext, connect: Connect, page: str | None = None
) -> None:
    usual: Pages = {
        "General": partial(GeneralPage, connect),
        "Agents": AgentsPage,
        "Safety": SafetyPage,
        "Memory": MemoryPage,
        "Skills": SkillsPage,
        "Storage": StoragePage,
    }
    dialog = SettingsDialog(window, around, usual, _ADVANCED)
    if page:
        dialog.show_page(page)
    await dialog.ask()
    if around.game:
        around.studio.workspace(around.game).live.rules_changed()
