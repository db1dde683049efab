"""Which agent does the work, and how it pays."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from studio.base.errors import StudioError
from studio.base.records.conversation import ModelChoice, Provider
from studio.engines.external.catalogue import all_engines, entry_of, title_of
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, row

BUILT_IN = "The studio’s own"
_OFFERED = ("claude", "codex")


def agent_name(engine: str) -> str:
    """Return an agent's title, even if the agent has been removed since a chat used it."""
    try:
        return BUILT_IN if engine == "builtin" else title_of(engine)
    except StudioError:
        return engine.rpartition(":")[2]


def providers_of(engine: str) -> tuple[Provider, ...]:
    return get_args(Provider) if engine == "builtin" else entry_of(engine).providers


def describe_model(choice: ModelChoice) -> str:
    if choice.engine == "builtin":
        return choice.model
    name = agent_name(choice.engine)
    if choice.signed_in:
        return ", ".join(filter(None, (name, choice.model, "own sign-in")))
    return f"{name} with {choice.model}"


def own_sign_in(engine: str) -> ModelChoice:
    """Return the choice that stands for an agent on its own sign-in, with its usual model."""
    return ModelChoice("openai", "", "", engine=engine, signed_in=True)


def plan_offer(use: Callable[[str], None]) -> QWidget:
    """Build a button for each well-known agent. A click calls `use` with that one's engine."""
    buttons = [button(f"Use {title_of(each)}", partial(use, each)) for each in _OFFERED]
    question = label("Do you use one of these agents? It has its own sign-in.", "strong")
    return frame("inset", column(question, row(*buttons, STRETCH), margins=(14, 12, 14, 14)))


class AgentFields(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, current: ModelChoice | None) -> None:
        super().__init__(parent)
        self.agent, self.pays = QComboBox(), QComboBox()
        self._engines = ["builtin", *all_engines()]
        self.agent.addItems([*map(agent_name, self._engines)])
        self.pays.addItems(["The agent’s own sign-in", "A key, or a model on this computer"])
        if current and current.engine in self._engines:
            self.agent.setCurrentIndex(self._engines.index(current.engine))
        if current and not current.signed_in:
            self.pays.setCurrentIndex(1)
        for field in (self.agent, self.pays):
            field.currentIndexChanged.connect(lambda: self.changed.emit())

    @property
    def engine(self) -> str:
        return self._engines[self.agent.currentIndex()]

    @property
    def signed_in(self) -> bool:
        return self.engine != "builtin" and self.pays.currentIndex() == 0
