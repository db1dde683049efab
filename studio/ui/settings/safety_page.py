"""What the creator has allowed for the open game, and the switch for leaving the sandbox."""

from functools import partial

from PySide6.QtWidgets import QCheckBox

from studio.base.config.settings import change_settings, load_settings
from studio.games.access.game_access import GameAccess
from studio.games.access.permits import Kind
from studio.ui.settings.page import SettingsContext, SettingsPage, row_button
from studio.ui.widgets.basic import clear_layout, column, frame, label, row
from studio.ui.widgets.text_block import TextBlock

_MEANINGS: dict[Kind, str] = {
    "page_site": "The game may load from",
    "site": "The agent may reach",
    "read": "The agent may read",
    "write": "The agent may change",
}
_OUTSIDE = "Let the agent ask to run one command outside the sandbox"
_RISK = (
    "Such a command can do whatever you can. You see each one first and approve it by itself. "
    "It is never offered while a rule denies a file or a site."
)


class SafetyPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._list = column(gap=6)
        self._outside = QCheckBox(_OUTSIDE)
        self._outside.setAccessibleName(_OUTSIDE)
        self.fill(
            "Safety",
            "The agent can change only the open game’s folder, and reaches no site, unless you "
            "allow more. A chat’s profile says when it asks.",
            *(6, label("Always allowed for this game", "strong"), self._list),
            *(12, label("Outside the sandbox", "strong"), self._outside),
            label(_RISK, "small", wrap=True),
        )
        self._show()
        self.attempt(lambda: self._outside.setChecked(load_settings().outside_sandbox))
        self._outside.clicked.connect(self._switch)

    def _show(self) -> None:
        clear_layout(self._list)
        if access := self.game and self.studio.workspace(self.game).access:
            for kind in _MEANINGS:
                for target in access.permits.of(kind):
                    self._add(access, kind, target)
        if not self._list.count():
            nothing = (
                "Nothing. The Safety tab shows all that is open."
                if self.game
                else "Open a game to see what it is allowed."
            )
            self._list.addWidget(label(nothing, "muted"))

    def _add(self, access: GameAccess, kind: Kind, target: str) -> None:
        take = partial(self._take_back, access, kind, target)
        undo = row_button("Take back", f"Take back {target}", take)
        words = column(label(_MEANINGS[kind], "small"), TextBlock("Allowed", target), gap=2)
        self._list.addWidget(frame("inset", row(words, undo, margins=(14, 8, 10, 8))))

    def _take_back(self, access: GameAccess, kind: Kind, target: str) -> None:
        def allow(is_allowed: bool) -> None:
            access.set_permit(kind, target, is_allowed)
            self._show()

        if self.attempt(lambda: allow(False)):
            self.say(f"{target} is no longer allowed.", undo=lambda: allow(True))

    def _switch(self, wanted: bool) -> None:
        if not self.attempt(lambda: change_settings(outside_sandbox=wanted)):
            self._outside.setChecked(not wanted)
