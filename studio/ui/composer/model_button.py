"""The chip that names the model, and its menu."""

from collections.abc import Callable, Sequence

import msgspec
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QPushButton

from studio.base.config.settings import server_of
from studio.base.records.conversation import Effort, ModelChoice
from studio.engines.external.catalogue import all_engines
from studio.ui.setup.agent_fields import agent_name, describe_model, own_sign_in, providers_of
from studio.ui.widgets.basic import restyle, set_caption, set_tip
from studio.ui.widgets.theme import set_icon

EFFORTS: dict[Effort, str] = {
    "default": "The model’s usual",
    "low": "Quick",
    "medium": "Balanced",
    "high": "Thorough",
}
_MAX_WIDTH = 104


class ModelButton(QPushButton):
    chosen = Signal(object)
    connect_wanted = Signal()

    def __init__(self, saved: Callable[[], Sequence[ModelChoice]]) -> None:
        super().__init__()
        self._saved = saved
        self.choice: ModelChoice | None = None
        self.setProperty("kind", "chip")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # Puts the arrow after the name.
        self.clicked.connect(self._on_click)
        self.show_choice(None)

    def show_choice(self, choice: ModelChoice | None) -> None:
        self.choice = choice
        name = describe_model(choice) if choice else "Connect a model"
        brief = agent_name(choice.engine) if choice and choice.engine != "builtin" else name
        self.ensurePolished()
        short = self.fontMetrics().elidedText(brief, Qt.TextElideMode.ElideLeft, _MAX_WIDTH)
        set_caption(self, short if choice else name)
        self.setAccessibleName(f"Model: {name}" if choice else name)
        where = f" at {choice.base_url}" if choice and not choice.signed_in else ""
        set_tip(self, name + where if choice else "Use a key, a local model or a coding agent")
        set_icon(self, "caret-down" if choice else "")
        restyle(self, tone="" if choice else "accent")

    def _on_click(self) -> None:
        if self.choice is None:
            self.connect_wanted.emit()
            return
        current, menu = self.choice, QMenu(self.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        others = [each for each in self._saved() if _identity(each) != _identity(current)]
        for choice in (current, *others):
            self._add(menu, describe_model(choice), choice)
        menu.addSeparator()
        self._add_agents(menu.addMenu("Agent"), [current, *others])
        thinking = menu.addMenu("Thinking")
        for effort, words in EFFORTS.items():
            self._add(thinking, words, msgspec.structs.replace(current, effort=effort))
        menu.addAction("Choose another model…").triggered.connect(self.connect_wanted)
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _add_agents(self, menu: QMenu, known: Sequence[ModelChoice]) -> None:
        """List each agent with the latest model that it can use, then with its own sign-in."""
        engines = all_engines()
        for engine in ("builtin", *engines):
            fitting = (c for c in known if not c.signed_in and c.provider in providers_of(engine))
            if keyed := next(fitting, None):
                words = f"{agent_name(engine)} with {keyed.model}"
                self._add(menu, words, msgspec.structs.replace(keyed, engine=engine))
        menu.addSeparator()
        for engine in engines:
            earlier = (each for each in known if each.signed_in and each.engine == engine)
            choice = next(earlier, own_sign_in(engine))
            self._add(menu, describe_model(choice), choice)

    def _add(self, menu: QMenu, words: str, choice: ModelChoice) -> None:
        action = menu.addAction(words.replace("&", "&&"))
        action.setCheckable(True)
        action.setChecked(choice == self.choice)
        action.triggered.connect(lambda: self.chosen.emit(choice))


def _identity(choice: ModelChoice) -> tuple[str, ...]:
    return (*server_of(choice), choice.engine, choice.model)
