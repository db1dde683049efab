"""What Settings opens on: the services that are connected, and the theme."""

from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from studio.base.config.settings import Theme, change_settings, load_settings
from studio.base.records.conversation import ModelChoice
from studio.ui.settings.forms.tester_fields import TesterFields
from studio.ui.settings.page import SettingsContext, SettingsPage, row_button
from studio.ui.setup.agent_fields import describe_model
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    clear_layout,
    column,
    frame,
    label,
    row,
)
from studio.ui.widgets.theme import choose_theme

ConnectModel = Callable[[QWidget, ModelChoice | None], Awaitable[object]]

_THEMES: dict[Theme, str] = {"system": "Like the system", "dark": "Dark", "light": "Light"}


class GeneralPage(SettingsPage):
    def __init__(self, connect: ConnectModel, context: SettingsContext) -> None:
        super().__init__(context)
        self._connect = connect
        self._list = column()
        self._tester = TesterFields(self.attempt)
        add = button("Connect a model", partial(self._change, None), "primary")
        about = "The model is the AI that builds your games. A new chat starts with the first."
        theme = QComboBox()
        theme.setAccessibleName("Theme")
        theme.setMinimumWidth(220)
        theme.addItems(list(_THEMES.values()))
        self.fill(
            *("Models", about, self._list, row(add, STRETCH), 24, self._tester, 24),
            label("Appearance", "heading"),
            label("How the studio looks. Your games keep their own colours.", "muted", wrap=True),
            row(theme, STRETCH),
        )
        self.attempt(lambda: theme.setCurrentText(_THEMES[load_settings().theme]))
        theme.currentIndexChanged.connect(self._choose_theme)
        self.attempt(self._show)

    def _choose_theme(self, index: int) -> None:
        theme = list(_THEMES)[index]
        choose_theme(theme)
        self.attempt(lambda: change_settings(theme=theme))

    def _show(self) -> None:
        clear_layout(self._list)
        self._tester.show_settings()
        for choice in self.studio.saved_models():
            service, name = self.studio.service_of(choice), describe_model(choice)
            where = service.label if service.base_url else choice.base_url
            where = "Paid for by your account with its maker" if choice.signed_in else where
            change = row_button("Change", f"Change {name}", partial(self._change, choice))
            words = column(OneLine(name, "strong"), OneLine(where, "small"), gap=2)
            self._list.addWidget(
                frame("inset", row(words, STRETCH, change, margins=(14, 10, 10, 10)))
            )
        if not self._list.count():
            self._list.addWidget(label("None is connected yet. Games play without one.", "muted"))

    def _change(self, choice: ModelChoice | None) -> None:
        async def change() -> None:
            await self._connect(self.window(), choice)
            self._show()

        self.begin(change())
