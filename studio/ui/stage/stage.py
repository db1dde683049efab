"""The row of tabs. Play and Console are always there; the others are made when first shown."""

import importlib
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from studio.base import events
from studio.ui.stage.assets.feed import AssetFeed
from studio.ui.stage.console.tab import Console
from studio.ui.stage.play.tab import Play
from studio.ui.stage.safety.safety_model import SafetyModel
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import STRETCH, column, row

# Each is a class of that name, in a module of that name. It takes a Scene, and has `release`.
_TABS = (
    "Play",
    "Changes",
    "Assets",
    "Console",
    "Safety",
)


class Stage(QWidget):
    names = _TABS

    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context = context
        self.console = Console(context)
        self.play = Play(context)
        self.console.follow(self.play.game_screen)
        self._made: dict[str, Any] = {"Play": self.play, "Console": self.console}
        self._assets = AssetFeed(context, self, self.play)
        self._pages = QStackedWidget()
        self._tabs = QTabBar(drawBase=False, expanding=False)
        self._tabs.setAccessibleName("Stage")
        self._tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name in _TABS:
            self._tabs.addTab(name)
        for page in self._made.values():
            self._pages.addWidget(page)
        top = row(self._tabs, STRETCH, self.play.controls, gap=6)
        self.setLayout(column(top, self._pages, gap=10, margins=(18, 8, 18, 12)))

        self._tabs.currentChanged.connect(self._on_tab)
        self.play.counted.connect(self._show_count)
        self.console.files_changed.connect(self.play.offer_new_version)
        context.tab_wanted.connect(self.show_tab)
        context.news.connect(self._on_news)

    def show_tab(self, name: str) -> None:
        self._tabs.setCurrentIndex(_TABS.index(name))

    async def release(self) -> None:
        SafetyModel.of(self._context).release()
        await self._assets.release()
        for page in self._made.values():
            await page.release()

    def _on_news(self, news: object) -> None:
        if isinstance(news, events.Rewound):  # Whoever goes back wants to see where to.
            self.show_tab("Play")

    def _on_tab(self, index: int) -> None:
        name = _TABS[index]
        if name not in self._made:
            module = importlib.import_module(f"{__package__}.{name.lower()}.tab")
            self._made[name] = getattr(module, name)(self._context)
            self._pages.addWidget(self._made[name])
        self._pages.setCurrentWidget(self._made[name])
        self.play.controls.setVisible(name == "Play")

    def _show_count(self, count: int) -> None:
        text = f"Console ({count})" if count else "Console"
        self._tabs.setTabText(_TABS.index("Console"), text)
