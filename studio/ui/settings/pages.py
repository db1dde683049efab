"""Which pages Settings has.

To add one, write a subclass of `SettingsPage` in a file of its own and add a line to a table here.
"""

import pkgutil
from functools import partial

from PySide6.QtWidgets import QWidget

from studio.ui.settings.dialog import PageMakers, SettingsDialog
from studio.ui.settings.general_page import ConnectModel, GeneralPage
from studio.ui.settings.page import SettingsContext, SettingsPage

# Each page's title and class, in their order after General. A module loads when its page is shown.
_USUAL = {
    "Agents": "studio.ui.settings.agents_page:AgentsPage",
    "Pictures": "studio.ui.settings.pictures_page:PicturesPage",
    "Safety": "studio.ui.settings.safety_page:SafetyPage",
    "Memory": "studio.ui.settings.memory_page:MemoryPage",
    "Skills": "studio.ui.settings.skills_page:SkillsPage",
    "Storage": "studio.ui.settings.storage_page:StoragePage",
}
_ADVANCED = {
    "Rules": "studio.ui.settings.rules_page:RulesPage",
    "Profiles": "studio.ui.settings.profiles_page:ProfilesPage",
    "Grants": "studio.ui.settings.grants_page:GrantsPage",
    "Guardrails": "studio.ui.settings.guardrails_page:GuardrailsPage",
    "Hooks": "studio.ui.settings.hooks_page:HooksPage",
    "MCP servers": "studio.ui.settings.mcp_page:McpPage",
}


async def show_settings(
    window: QWidget, context: SettingsContext, connect: ConnectModel, page: str | None = None
) -> None:
    """Show Settings, at the page titled `page` or else at General, until it is closed."""
    usual: PageMakers = {"General": partial(GeneralPage, connect), **_makers(_USUAL)}
    dialog = SettingsDialog(window, context, usual, _makers(_ADVANCED))
    if page:
        dialog.show_page(page)
    await dialog.ask()
    if context.game:
        context.studio.workspace(context.game).live.rules_changed()


def _makers(table: dict[str, str]) -> PageMakers:
    return {title: partial(_make_page, name) for title, name in table.items()}


def _make_page(name: str, context: SettingsContext) -> SettingsPage:
    page: SettingsPage = pkgutil.resolve_name(name)(context)
    return page
