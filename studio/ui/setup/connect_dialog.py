"""Chooses the agent, and either its own sign-in or a service and one of its models."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QWidget

from studio.base.config.settings import server_of
from studio.base.errors import StudioError
from studio.base.records.conversation import MIN_CONTEXT_TOKENS, ModelChoice
from studio.core import Studio
from studio.engines.external.auth.login_commands import terms_of
from studio.engines.external.catalogue import check_speaks
from studio.models.connect import clean_base_url
from studio.models.interface import ModelInfo
from studio.models.keys import KEYRING_ERRORS, clean_key
from studio.models.services import Service, find_local
from studio.setup.keyring_check import find_keyring_problem
from studio.ui.composer.model_button import EFFORTS
from studio.ui.setup.agent_fields import AgentFields, own_sign_in, plan_offer, providers_of
from studio.ui.setup.prices import PriceFields
from studio.ui.setup.service_sheet import ServiceSheet
from studio.ui.setup.setup_dialog import SetupDialog
from studio.ui.widgets.basic import STRETCH, button, label, row, set_caption
from studio.ui.widgets.confirm import confirm, confirm_replacing_key
from studio.ui.widgets.desktop import open_in_browser
from studio.ui.widgets.operations import Operations


class ConnectDialog(ServiceSheet):
    """The dialog that connects a model. Once accepted, `choice` is set and its key is stored."""

    def __init__(
        self, window: QWidget, studio: Studio, operations: Operations, current: ModelChoice | None
    ) -> None:
        super().__init__(window, "Connect a model", self._advance)
        self._studio, self._operations = studio, operations
        self.choice = current
        self._task: asyncio.Task[object] | None = None
        self._models: list[ModelInfo] | None = None
        self._key_in_memory = False

        self._service, self._model, self._effort = QComboBox(), QComboBox(), QComboBox()
        self._address, self._key = QLineEdit(), QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._address.setPlaceholderText("http://localhost:8080/v1")
        self._service.addItems([service.label for service in studio.services])
        self._model.setEditable(True)
        self._model.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if completer := self._model.completer():
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(completer.CompletionMode.PopupCompletion)
        self._effort.addItems(list(EFFORTS.values()))
        self._context = QSpinBox(minimum=0, maximum=10_000_000, singleStep=4096, suffix=" tokens")
        self._context.setSpecialValueText("Automatic")
        self._context.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self._prices, self._agent = PriceFields(), AgentFields(self, current)
        for name, field in (
            *(("Agent", self._agent.agent), ("Pay with", self._agent.pays)),
            *(("Service", self._service), ("Address", self._address), ("Key", self._key)),
            *(("Model", self._model), ("Thinking", self._effort), ("Memory", self._context)),
            ("Price", self._prices),
        ):
            field.setAccessibleName(name)
            self._add_field(field)

        self._get_key = button("Get a key", self._open_key_page, "quiet", "arrow-square-out")
        self._forget = button("Disconnect", lambda: self._begin(self._disconnect()), "quiet")
        self._keyring = button(
            "Set up the keyring", lambda: self._begin(self._fix_problem()), "quiet"
        )
        about = (
            "The model is the AI that builds your game. Use a service that you have an account "
            "with, or one that runs on this computer. The agent never sees your key."
        )
        self._about, self._plans = label(about, "muted", wrap=True), plan_offer(self._use_plan)
        self._asks_for_plan = current is None
        self.fill(
            *(
                label("Connect a model", "heading"),
                self._about,
                self._plans,
                6,
            ),
            *(self._form, self._progress, self._status, row(self._keyring, STRETCH), 8),
            row(self._get_key, self._forget, STRETCH, button("Cancel", self.reject), self._go),
        )
        self._model.currentTextChanged.connect(self._show_prices)
        self._start_from(current)
        self._service.currentIndexChanged.connect(self._on_service)
        self._agent.changed.connect(self._on_agent)
        for typed in (self._address, self._key):
            typed.textEdited.connect(self._start_over)

    @property
    def _chosen(self) -> Service:
        return self._studio.services[self._service.currentIndex()]

    def _start_from(self, current: ModelChoice | None) -> None:
        if current is None or current.signed_in:
            self._on_service()
            if current is None:
                self._task = self._operations.start(self._look_on_this_computer(), self)
            return
        self._service.setCurrentIndex(self._studio.services.index(self._studio.service_of(current)))
        self._on_service()
        self._address.setText(current.base_url)
        self._key.setPlaceholderText("Leave empty to keep the one you gave")
        self._begin(self._connect())

    def _use_plan(self, engine: str) -> None:
        saved = (c for c in self._studio.saved_models(or_none=True) if c.signed_in)
        self.choice = next((each for each in saved if each.engine == engine), own_sign_in(engine))
        self.accept()

    def _on_agent(self) -> None:
        """Adapt the form to the chosen agent.

        A connected service stays, if this agent can use it.
        """
        spoken = providers_of(self._agent.engine)
        fitting = [at for at, each in enumerate(self._studio.services) if each.provider in spoken]
        if not self._agent.signed_in and fitting and self._chosen.provider not in spoken:
            self._service.setCurrentIndex(fitting[0])
        elif self._agent.signed_in or not self._models:
            self._start_over()
        else:
            self._show_rows()

    def _show_rows(self) -> None:
        engine, is_keyed = self._agent.engine, not self._agent.signed_in
        service, has_models = self._chosen, self._models is not None
        for field, is_shown in (
            (self._agent.pays, engine != "builtin"),
            *((each, is_keyed) for each in (self._service, self._key)),
            (self._address, is_keyed and not service.needs_key),
            *((each, has_models) for each in (self._model, self._effort)),
            *((each, has_models and is_keyed) for each in (self._context, self._prices)),
        ):
            self._form.setRowVisible(field, is_shown)
        self._about.setVisible(not has_models)  # Or it would outgrow the smallest window.
        self._get_key.setVisible(is_keyed and bool(service.key_page))
        self._plans.setVisible(self._asks_for_plan and engine == "builtin" and not has_models)
        if isinstance(items := self._service.model(), QStandardItemModel):
            for at, each in enumerate(self._studio.services):
                items.item(at).setEnabled(each.provider in providers_of(engine))
        if typed := self._model.lineEdit():
            typed.setPlaceholderText("" if is_keyed else "The agent’s usual")

    def _on_service(self) -> None:
        service = self._chosen
        self._address.setText(service.base_url)
        self._key.clear()
        self._key.setPlaceholderText("Paste it here" if service.needs_key else "Only if it has one")
        self._start_over()

    def _start_over(self) -> None:
        if self._task:
            self._task.cancel()
        self._key_in_memory = False
        self._keyring.hide()
        self._offer([] if self._agent.signed_in else None)
        self._say(terms_of(self._agent.engine) if self._agent.signed_in else "")

    def _offer(self, models: list[ModelInfo] | None) -> None:
        """List the service's models. None means that it is not connected yet."""
        self._models = models
        self._show_rows()
        what = "agent" if self._agent.signed_in else "model"
        set_caption(self._go, "Connect" if models is None else f"Use this {what}")
        saved = self._saved() if models is not None else None
        self._forget.setVisible(saved is not None)
        self._model.clear()
        self._model.addItems(
            [m.id for m in sorted(models or [], key=lambda m: m.uses_tools is False)]
        )
        if saved:
            self._model.setCurrentText(saved.model)
        self._effort.setCurrentText(EFFORTS[saved.effort if saved else "default"])
        self._context.setValue((saved and saved.context_tokens) or 0)

    def _show_prices(self, model: str) -> None:
        """Show the prices saved for this model, so that another's never pass for its own."""
        saved = self._saved() if self._models is not None else None
        self._prices.show_choice(saved if saved and saved.model == model.strip() else None)

    def _saved(self) -> ModelChoice | None:
        server = server_of(self._blank())
        known = (*filter(None, [self.choice]), *self._studio.saved_models(or_none=True))
        return next((each for each in known if server_of(each) == server), None)

    def _blank(self) -> ModelChoice:
        """Return a choice of the agent and its server, with no model yet."""
        if self._agent.signed_in:
            return own_sign_in(self._agent.engine)
        return ModelChoice(self._chosen.provider, self._base_url(), "", engine=self._agent.engine)

    def _base_url(self) -> str:
        return clean_base_url(self._chosen.provider, self._address.text())

    def _advance(self) -> None:
        self._begin(self._connect() if self._models is None else self._finish())

    def _begin(self, work: Coroutine[Any, Any, None]) -> None:
        if self._task:
            self._task.cancel()
        self._task = self._operations.start_reporting(work, self, self._on_error)

    def _on_error(self, error: StudioError) -> None:
        self._say(str(error), "bad")
        self._keyring.setVisible(error.code in KEYRING_ERRORS)

    async def _look_on_this_computer(self) -> None:
        for service, models in await find_local(self._studio.services):
            if models:
                self._task = None
                self._service.setCurrentIndex(self._studio.services.index(service))
                self._offer(models)
                self._say(f"{service.label} is running on this computer.", "good")
                return

    async def _connect(self) -> None:
        self._say("Asking which models it has…", busy=True)
        provider, typed = self._chosen.provider, self._key.text().strip()
        try:
            models = await self._studio.list_models(provider, self._base_url(), typed or None)
        except StudioError as error:
            if error.code != "wrong_address" or self._chosen.base_url:
                raise
            self._offer([])  # Some servers answer questions but keep no list.
            self._say(f"{error} If the address is right, type the model’s name.", "bad")
            return
        self._offer(models)
        self._say("Connected." if models else "Connected, but it lists no model.", "good")

    async def _finish(self) -> None:
        effort = list(EFFORTS)[self._effort.currentIndex()]
        choice = replace(self._blank(), model=self._model.currentText().strip(), effort=effort)
        self.choice = choice if choice.signed_in else await self._with_key(choice)
        self.accept()

    async def _with_key(self, choice: ModelChoice) -> ModelChoice:
        tokens = self._context.value()
        if choice.engine != "builtin":
            check_speaks(choice.engine, choice.provider)
        if not choice.model:
            raise StudioError("Choose a model, or type its name.")
        if 0 < tokens < MIN_CONTEXT_TOKENS:
            raise StudioError(f"Its memory needs at least {MIN_CONTEXT_TOKENS} tokens.")
        choice = replace(choice, context_tokens=tokens or None, **self._prices.values())
        if key := self._key.text().strip():
            await self._store_key(choice, key)
        return choice

    async def _store_key(self, choice: ModelChoice, key: str) -> None:
        keys = self._studio.keys
        if self._key_in_memory:
            keys.keep_until_quit(choice.provider, choice.base_url, key)
            return
        self._say("Saving the key in your keyring…", busy=True)
        try:
            stored = await keys.get(choice.provider, choice.base_url)
            if not await confirm_replacing_key(self, stored, clean_key(key)):
                raise StudioError("The earlier key stays.", "Empty the Key field to use it.")
            await keys.put(choice.provider, choice.base_url, key)
        except StudioError as error:
            if error.code in KEYRING_ERRORS:
                self._key_in_memory = True
                set_caption(self._go, "Keep the key until I quit")
            raise

    async def _fix_problem(self) -> None:
        problem = await find_keyring_problem()
        if (
            not problem
            or await SetupDialog(self, self._operations, problem, find_keyring_problem).ask()
        ):
            self._key_in_memory = False
            self._keyring.hide()
            await (self._connect() if self._models is None else self._finish())

    async def _disconnect(self) -> None:
        about = "The studio forgets this service and any key for it. Your games and chats stay."
        if (saved := self._saved()) and await confirm(self, "Disconnect?", about, "Disconnect it"):
            await self._studio.forget_server(saved)
            self.choice = None
            self.accept()

    def _open_key_page(self) -> None:
        self._operations.attempt(lambda: open_in_browser(self._chosen.key_page))
