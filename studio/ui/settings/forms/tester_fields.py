"""The part of Settings that chooses the tester's model."""

from collections.abc import Callable

import msgspec
from PySide6.QtWidgets import QWidget

from studio.base.config.settings import change_settings, load_settings, server_of
from studio.base.records.conversation import ModelChoice
from studio.models.addresses import host_of
from studio.models.choosing import on_same_server
from studio.ui.setup.agent_fields import describe_model
from studio.ui.widgets.basic import column, label, row
from studio.ui.widgets.fields import chooser, line

_ABOUT = (
    "Review and Keep improving have the game played by a tester. Another model may notice what the "
    "one that built it has missed."
)


class TesterFields(QWidget):
    """Offers each connected service, and takes the name of any model there."""

    def __init__(self, attempt: Callable[[Callable[[], object]], object]) -> None:
        super().__init__()
        self._choices: list[ModelChoice] = []
        self._service, self._name = chooser("Tester"), line("The tester’s model")
        self._name.setPlaceholderText("The model’s name")
        about, fields = label(_ABOUT, "muted", wrap=True), row(self._service, self._name)
        self.setLayout(column(label("Tester", "heading"), about, fields))
        self._service.activated.connect(lambda _: attempt(self._choose_service))
        self._name.editingFinished.connect(lambda: attempt(self._save))

    def show_settings(self) -> None:
        settings = load_settings()
        tester, by_server = settings.tester, {server_of(each): each for each in settings.models}
        by_server |= {server_of(tester): tester} if tester else {}
        self._choices = list(by_server.values())
        self._service.clear()
        self._service.addItem("The model that builds")
        for each in self._choices:
            where = describe_model(each) if each.signed_in else host_of(each.base_url)
            self._service.addItem(where if each.signed_in else f"A model at {where}")
        self._service.setCurrentIndex(self._choices.index(tester) + 1 if tester else 0)
        self._show_name()

    def _chosen(self) -> ModelChoice | None:
        return [None, *self._choices][self._service.currentIndex()]

    def _show_name(self) -> None:
        chosen = self._chosen()
        self._name.setText(chosen.model if chosen else "")
        self._name.setVisible(chosen is not None)

    def _choose_service(self) -> None:
        self._show_name()
        self._save()

    def _save(self) -> None:
        chosen, name = self._chosen(), self._name.text().strip()
        if chosen and name not in ("", chosen.model):
            chosen = on_same_server(chosen, name)
        change_settings(tester=chosen or msgspec.UNSET)
