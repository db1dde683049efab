"""Runs a vendor's own login in the sandbox, with the home that the studio keeps for that agent.

Invariants:
- The sandbox sees no game and nothing of the user's home, and reaches only that vendor's sites.
- The host never reads the token, and opens no browser here.
"""

import asyncio
import codecs
import contextlib
import os
import shutil
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from studio.base.errors import StudioError
from studio.base.sign_in_prompt import SignInPrompt
from studio.engines.external.auth.auth_status import AuthStatus, record_auth_status
from studio.engines.external.auth.login_commands import Login, LoginMethod, login_of
from studio.engines.external.auth.login_output import LoginNeeds, LoginOutput
from studio.engines.external.catalogue import home_of, sites_of, title_of
from studio.engines.external.programs import AgentProgram, argument_inside, find_agent
from studio.sandbox import Child, Overlay, ProcessSandbox, Refused, RunResult, SandboxError
from studio.sandbox.host.cancellation import uninterrupted
from studio.sandbox.host.guest_paths import path_inside
from studio.sandbox.host.search_path import toolchain_path

_SIGN_IN_SECONDS = 15 * 60  # As long as a device code lasts.
_ANSWER_SECONDS = 60
_MAX_ANSWER = 4000


Show = Callable[[str, SignInPrompt | None], None]
"""Receives the login's latest message and prompt, whenever either changes."""


async def sign_in(engine: str, show: Show, method: LoginMethod | None = None) -> None:
    """Run an agent's login, by default its usual one. Can be canceled; raises StudioError."""
    login, title = login_of(engine), title_of(engine)
    if login is None:
        step = "Give it one under Agents in Settings."
        raise StudioError(f"{title} has no command to sign in with.", step, code="sign_in_failed")
    show(f"Starting {title}…", None)
    async with _login_sandbox(engine, login) as login_sandbox:
        method = method or login.methods[0]
        argv, options = login_sandbox.command(method.arguments, online=True)
        async with await login_sandbox.sandbox.spawn(
            argv, timeout=_SIGN_IN_SECONDS, **options
        ) as child:
            session = _LoginSession(login_sandbox, child, show, method.page)
            result = await session.until_ended()
        if result.exit_code or await login_sandbox.status() is False:
            raise session.failure(title, result)
    record_auth_status(engine, AuthStatus("good"))


async def is_signed_in(engine: str) -> bool | None:
    """Ask the program, with no network, whether it is signed in. Return None if it cannot say."""
    login = login_of(engine)
    if login and not os.listdir(await _home(engine)):
        return False
    if login is None or not login.status:
        return None
    async with _login_sandbox(engine, login) as login_sandbox:
        return await login_sandbox.status()


async def sign_out(engine: str) -> None:
    """Let the program revoke its token if it can, then erase its home, even if canceled."""
    login, home = login_of(engine), await _home(engine)
    try:
        if login and login.end:
            with contextlib.suppress(StudioError):
                async with _login_sandbox(engine, login) as login_sandbox:
                    await login_sandbox.run(login.end, online=True)
    finally:
        record_auth_status(engine, AuthStatus())
        await uninterrupted(asyncio.to_thread(_remove, home))


async def _home(engine: str) -> Path:
    try:
        return await asyncio.to_thread(home_of, engine)
    except SandboxError as error:
        raise StudioError(str(error), code="sandbox_failed") from None


def _remove(home: Path) -> None:
    try:
        shutil.rmtree(home)
    except OSError as error:
        raise StudioError(
            f"The sign-in could not be removed: {error.strerror}.",
            f"Delete the folder {home}.",
            code="storage_failed",
        ) from None


class _LoginSandbox(NamedTuple):
    """The sandbox in which one agent's login commands run."""

    sandbox: ProcessSandbox
    agent: AgentProgram
    login: Login
    home: Path
    sites: Sequence[str]

    def command(
        self, arguments: Sequence[str], *, online: bool
    ) -> tuple[list[str], dict[str, Any]]:
        """Build a login command's argv, and the keyword arguments that run it."""
        home = path_inside(self.home)
        env = {name: value.format(home=home) for name, value in self.login.env.items()}
        overlay = Overlay(
            readable_roots=self.agent.readable,
            deny_write=self.login.tidy(self.home),
            allowed_domains=self.sites if online else (),
            offline=not online,
        )
        env |= {"NO_COLOR": "1", "BROWSER": "true", **self.agent.env}
        options = {
            "cwd": self.sandbox.scratch_dir,
            "env": env,
            "overlay": overlay,
            "label": "sign-in",
        }
        return [self.agent.command[0], *map(argument_inside, arguments)], options

    async def run(self, arguments: Sequence[str], *, online: bool) -> RunResult:
        argv, options = self.command(arguments, online=online)
        return await self.sandbox.run(argv, timeout=_ANSWER_SECONDS, **options)

    async def status(self) -> bool | None:
        if not self.login.status:
            return None
        result, out = await self.run(self.login.status, online=False), self.login.signed_out
        return result.exit_code == 0 and not (out and out in result.stdout + result.stderr)


@contextlib.asynccontextmanager
async def _login_sandbox(engine: str, login: Login) -> AsyncIterator[_LoginSandbox]:
    home = await _home(engine)
    try:
        agent = await find_agent(engine, home)
        async with await ProcessSandbox.create(own_home=home, path_resolver=toolchain_path) as box:
            yield _LoginSandbox(box, agent, login, home, sites_of(engine, True))
    except SandboxError as error:
        raise StudioError(str(error), code="sandbox_failed") from None


class _LoginSession:
    """A running login. It shows the creator what the login needs, and passes their answer back."""

    def __init__(self, login_sandbox: _LoginSandbox, child: Child, show: Show, page: str) -> None:
        self._login_sandbox, self._child, self._show = login_sandbox, child, show
        self._output = LoginOutput(login_sandbox.sites)
        self._shown: object = None
        self._is_forwarded, self._reads_to_the_end = False, bool(page)
        if page:
            self._output.needs = LoginNeeds(page, answer=True)
            self._update_prompt()

    async def until_ended(self) -> RunResult:
        streams = {"stdout": self._child.stdout, "stderr": self._child.stderr}
        readers = [asyncio.create_task(self._read(*each)) for each in streams.items()]
        try:
            await asyncio.gather(*readers)
        finally:
            for reader in readers:
                reader.cancel()
        return await self._child.wait()

    def failure(self, title: str, result: RunResult) -> StudioError:
        blocked = [each.target for each in result.violations if each.kind == "network"]
        why = "It was not finished in time." if result.timed_out else self._last_output()
        if blocked:
            why += f" It could not reach {blocked[0]}."
        message = f"{title} did not sign in. {why}".strip()
        return StudioError(message, "Try again.", code="sign_in_failed")

    async def _read(self, name: str, stream: asyncio.StreamReader) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while data := await stream.read(4096):
            self._output.feed(name, decoder.decode(data))
            self._update_prompt()
        self._output.feed(name, "\n")

    def _update_prompt(self) -> None:
        needs, prompt = self._output.needs, None
        message = self._last_output() or "Waiting for the address of its sign-in page…"
        if needs.address:
            self._forward_port()
            prompt = SignInPrompt(needs.address, needs.code, self._answer if needs.answer else None)
            message = (self._output.pasted and self._last_output()) or "Waiting for you to sign in…"
        elif self._output.blocked_address:
            message = (
                f"Blocked, as it is not on the agent’s own sites: {self._output.blocked_address}"
            )
        if (message, prompt) != self._shown:
            self._shown = (message, prompt)
            self._show(message, prompt)

    def _forward_port(self) -> None:
        """Expose the login's callback port on the host, until the sandbox closes."""
        if not self._is_forwarded and (port := self._output.callback_port):
            self._is_forwarded = True
            try:
                self._login_sandbox.sandbox.expose(port, host_port=port)
            except Refused:
                other = ", or click Show another way" * bool(self._login_sandbox.login.methods[1:])
                raise StudioError(
                    f"Another program uses port {port}, which this sign-in needs.",
                    f"End any other sign-in and try again{other}.",
                    code="sign_in_failed",
                ) from None

    def _answer(self, pasted: str) -> None:
        text = pasted.strip().strip("\ufeff\u200b")
        if not (0 < len(text) <= _MAX_ANSWER and text.isascii() and text.isprintable()):
            raise StudioError("That is not what the page gave.", "Copy it again, all of it.")
        self._output.pasted.append(text)
        self._output.lines, self._shown = [], None
        if self._child.running:
            self._child.stdin.write(f"{text}{self._login_sandbox.login.enter}".encode())
            if self._reads_to_the_end:
                self._child.stdin.close()

    def _last_output(self) -> str:
        return " ".join(self._output.lines)
