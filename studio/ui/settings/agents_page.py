"""Other makers' coding agents: their programs, their sign-ins, and those the creator names."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from PySide6.QtWidgets import QBoxLayout, QFrame

from studio.base.errors import StudioError
from studio.engines.external.auth.auth_status import AuthStatus, auth_status_of
from studio.engines.external.auth.login_commands import login_of, terms_of
from studio.engines.external.auth.sign_in import is_signed_in, sign_out
from studio.engines.external.catalogue import (
    ENGINES,
    entry_of,
    named_agents,
    save_named_agent,
)
from studio.engines.external.installer import remove_agent
from studio.engines.external.programs import AgentProgram, find_agent, installed_folder
from studio.npm.versions import release
from studio.sandbox import SandboxError
from studio.setup.agent_check import find_npm_problem, install_problem, refusal_problem
from studio.setup.problems import Problem
from studio.ui.settings.forms.agent_form import AgentForm
from studio.ui.settings.page import SettingsContext, SettingsPage, row_button
from studio.ui.setup.agent_fields import own_sign_in
from studio.ui.setup.setup_dialog import Check, SetupDialog
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    busy_bar,
    button,
    clear_layout,
    column,
    label,
    row,
)
from studio.ui.widgets.confirm import confirm

_AgentAction = Callable[[], Coroutine[Any, Any, object]]

_ABOUT = (
    "Another maker’s coding agent can build your games, in the same sandbox. Choose it with the "
    "model button beside the message box."
)
# The actions that ask first: the question, what is lost, and the button that agrees.
_QUESTIONS = {
    "Remove": ("Remove {}?", "You would have to set it up again to use it.", "Remove it"),
    "Sign out": ("Sign out of {}?", "You would have to sign in again in your browser.", "Sign out"),
}


class AgentsPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._list = column()
        add = button("Add another agent", lambda: self.begin(self.edit(None)))
        self.fill("Agents", _ABOUT, self._list, row(add, STRETCH))
        self.attempt(self._show)

    async def edit(self, engine: str | None) -> None:
        agent = next((each for each in named_agents() if each.engine == engine), None)

        def undo() -> None:
            save_named_agent(agent, engine)
            self._show()

        if await AgentForm(self.window(), agent).ask() and self.attempt(self._show) and agent:
            self.say(f"“{agent.name}” is saved.", undo=undo)

    async def delete(self, engine: str) -> None:
        """Remove a named agent and its sign-in, which another of that name would otherwise get."""
        await sign_out(engine)
        save_named_agent(None, engine)
        await self.studio.forget_server(own_sign_in(engine))
        self.attempt(self._show)

    def _show(self) -> None:
        clear_layout(self._list)
        for engine in ENGINES:
            self._list.addWidget(_Card(self, engine))
        for agent in named_agents():
            self._list.addWidget(_Card(self, agent.engine))


class _Card(QFrame):
    def __init__(self, page: AgentsPage, engine: str) -> None:
        super().__init__()
        self.setProperty("kind", "inset")
        self._page, self._engine, self._entry = page, engine, entry_of(engine)
        self._program, self._account = (
            label("Looking…", "small", wrap=True),
            label("", "small", wrap=True),
        )
        self._for_program, self._for_account = row(gap=6), row(gap=6)
        top = row(
            column(OneLine(self._entry.title, "strong"), self._program, gap=2), self._for_program
        )
        below = row(self._account, self._for_account)
        for line in (top, below):
            line.setStretch(0, 1)
        self._account.hide()
        self._bar = busy_bar()
        self.setLayout(column(top, below, self._bar, gap=6, margins=(14, 10, 10, 10)))
        page.operations.start(self._look(), self)

    async def _look(self) -> None:
        found: AgentProgram | StudioError
        try:
            found = await find_agent(self._engine)
            is_in = await is_signed_in(self._engine)
        except SandboxError as error:
            found, is_in = StudioError(str(error)), None
        except StudioError as error:
            found, is_in = error, None
        self._set_busy(False)
        self._show_program(found)
        self._show_account(isinstance(found, AgentProgram), is_in)

    def _show_program(self, found: AgentProgram | StudioError) -> None:
        entry, actions = self._entry, dict[str, _AgentAction]()
        if isinstance(found, StudioError):
            self._program.setText(found.message)
        elif found.installed_by_studio:
            self._program.setText(f"Version {found.version}, installed by the studio.")
        else:
            version = f"Version {found.version}, found" if found.version else "Found"
            self._program.setText(f"{version} at {found.file}")
        installed_by_studio = installed_folder(self._engine).exists()
        version = found.version if isinstance(found, AgentProgram) else ""
        if not entry.package:
            actions["Change"] = partial(self._page.edit, self._engine)
            actions["Remove"] = partial(self._page.delete, self._engine)
        elif (release(version) or ()) < (release(entry.tested) or ()):
            is_there = isinstance(found, AgentProgram) or found.code == "agent_too_old"
            actions["Update" if is_there else "Install"] = partial(self._install, is_there)
        if entry.package and installed_by_studio:
            actions["Remove"] = partial(remove_agent, self._engine)
        self._offer(self._for_program, actions)

    def _show_account(self, is_installed: bool, is_in: bool | None) -> None:
        state, actions = auth_status_of(self._engine).state, dict[str, _AgentAction]()
        has_login = login_of(self._engine) is not None
        has_token = is_in or (is_in is None and state != "unknown")
        is_good = has_token and state != "agent_signed_out"
        if is_installed and has_login and not is_good:
            actions["Sign in"] = self._sign_in
        if has_token:
            actions["Sign out"] = partial(sign_out, self._engine)
        words = "Signed in." if is_good else "Not signed in. With a key it need not be."
        self._account.setText(f"{words} {terms_of(self._engine)}")
        self._account.setVisible(bool(actions))
        self._offer(self._for_account, actions)

    def _offer(self, place: QBoxLayout, actions: dict[str, _AgentAction]) -> None:
        clear_layout(place)
        for verb, action in actions.items():
            name = f"{verb}: {self._entry.title}"
            place.addWidget(row_button(verb, name, partial(self._begin, verb, action)))

    def _begin(self, verb: str, action: _AgentAction) -> None:
        async def work() -> None:
            if verb in _QUESTIONS:
                question, about, yes = _QUESTIONS[verb]
                if not await confirm(self.window(), question.format(self._entry.title), about, yes):
                    return
            self._page.say("")
            self._set_busy(True)
            try:
                self._check_idle()
                await action()
            except StudioError as error:
                self._page.say(str(error), "bad")
            if not self.isHidden():  # Else the page has made its cards anew.
                self._page.operations.start(self._look(), self)

        self._page.begin(work())

    def _set_busy(self, busy: bool) -> None:
        self.setEnabled(not busy)
        self._bar.setVisible(busy)

    def _check_idle(self) -> None:
        studio = self._page.studio
        chats = (chat for game in studio.library.games() for chat in studio.chats.of(game))
        if any(chat.busy and chat.model and chat.model.engine == self._engine for chat in chats):
            raise StudioError(f"{self._entry.title} is at work.", "Stop it, or wait for it.")

    async def _install(self, is_update: bool) -> None:
        needs_npm = partial(find_npm_problem, self._engine)
        problem = await needs_npm()
        if problem is None or await self._fix_problem(problem, needs_npm):
            words = f"The studio was tested with {self._entry.tested}."
            error = StudioError(words, code="agent_too_old" if is_update else "agent_missing")
            await self._fix_problem(install_problem(self._engine, error))

    async def _sign_in(self) -> None:
        await self._fix_problem(refusal_problem(self._engine, AuthStatus()))

    async def _fix_problem(self, problem: Problem, check: Check | None = None) -> bool:
        over, operations = self._page.window(), self._page.operations
        return await SetupDialog(over, operations, problem, check).ask()
