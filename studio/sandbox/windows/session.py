"""One wsl.exe with the guest behind it, and calls to that guest from any thread."""

import asyncio
import contextlib
import itertools
import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from ..errors import Fix, Refused, SandboxError, SetupProblem
from . import job, machine, plan, problems, wsl
from .distribution import Distribution
from .link import GREETING, Link, Message, in_background
from .path_mapping import WslPaths

_ANSWER_SECONDS = 60
_CLOSE_SECONDS = 30  # To end the runs, check the games and delete the private folders.
_STUDIO_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

_last_seen: list[Distribution] = []


def distribution() -> Distribution:
    """Return the distribution as the latest session found it.

    If there has been none, this blocks and may raise SetupProblem.
    """
    if not _last_seen:
        WslSession().close()
    return _last_seen[-1]


def ask_once(verb: str, **arguments: Any) -> Any:
    """Make one call to the guest, in a session of its own. Blocks."""
    with contextlib.closing(WslSession()) as session:
        return session.call(verb, **arguments)


class WslSession:
    """One running guest. Making it and closing it block, and making it can raise SetupProblem."""

    def __init__(self) -> None:
        self._name = wsl.choose_distribution()
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[Any]] = {}
        self._stderr_chunks: deque[bytes] = deque(maxlen=16)
        self._layout = WslPaths(self._name, {})
        self.on_notification: Callable[[Message], None] = lambda _: None
        folder = str(machine.as_windows(_STUDIO_FOLDER))
        process = self._process = wsl.start(plan.guest_arguments(self._name, folder))
        assert process.stdin
        assert process.stdout
        self.link = Link(process.stdout, process.stdin, self._receive, is_host=True)
        self._release: Callable[[], object] = lambda: None
        self._listening = in_background(self._read_stderr)
        try:
            output = self._await_greeting()
            self.link.start()
            if output is not None:
                self._listening.join(5)
                raise problems.from_output(f"{output}\n{self._stderr_text()}", self._name)
            facts = self.call("facts", letters=machine.local_drives())
        except BaseException:
            wsl.forget()  # The distribution may have been removed.
            self.close()
            raise
        self._layout = WslPaths(self._name, facts.pop("drives"))
        self.distribution = Distribution(self._layout, **facts)
        _last_seen[:] = [self.distribution]

    def notify(self, verb: str, **arguments: Any) -> None:
        """Call the guest without waiting for an answer."""
        self.link.send_message({"verb": verb, "arguments": arguments})

    def call(self, verb: str, **arguments: Any) -> Any:
        """Call the guest, and block until it answers."""
        try:
            return self.begin(verb, **arguments).result(_ANSWER_SECONDS)
        except TimeoutError:
            raise SandboxError("WSL does not answer. Restart Windows if this goes on.") from None

    async def ask(self, verb: str, **arguments: Any) -> Any:
        return await asyncio.wrap_future(self.begin(verb, **arguments))

    def begin(self, verb: str, **arguments: Any) -> Future[Any]:
        number, answer = next(self._numbers), Future[Any]()
        answer.set_running_or_notify_cancel()
        self._waiting[number] = answer
        try:
            self.link.send_message({"id": number, "verb": verb, "arguments": arguments})
        except ValueError:
            del self._waiting[number]
            raise Refused("The command and its variables are too long.") from None
        if not self.link.alive:
            self._receive(None)
        return answer

    def close(self) -> None:
        self.link.hang_up()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSE_SECONDS)
        self._process.kill()
        self._process.wait()
        release, self._release = self._release, lambda: None
        release()

    def _await_greeting(self) -> str | None:
        """Wait for the guest's greeting. Returns None, or what came in its place."""
        assert self._process.stdout
        try:
            self._release = job.hold(self._process.pid)
        except OSError as error:
            if self._process.poll() is None:
                self._process.kill()
                return f"wsl.exe could not be put in a job: {error}"
        timer = threading.Timer(wsl.START_SECONDS, self._process.kill)
        timer.daemon = True
        timer.start()
        output = b""
        while not output.endswith(GREETING) and (line := self._process.stdout.readline(1 << 16)):
            output += line
        timer.cancel()
        return None if output.endswith(GREETING) else wsl.decode_output(output)

    def _read_stderr(self) -> None:
        assert self._process.stderr
        with self._process.stderr as errors:
            while data := os.read(errors.fileno(), 4096):
                self._stderr_chunks.append(data)

    def _stderr_text(self) -> str:
        return wsl.decode_output(b"".join(self._stderr_chunks.copy()))

    def _receive(self, message: Message | None) -> None:
        if message is None:
            gone = f"The sandbox failed: WSL has stopped. {self._stderr_text()[-500:]}".strip()
            with contextlib.suppress(KeyError):
                while True:
                    self._waiting.popitem()[1].set_exception(SandboxError(gone))
        elif "id" not in message:
            self.on_notification(message)
        elif "error" in message:
            self._waiting.pop(message["id"]).set_exception(self._error(**message["error"]))
        else:
            self._waiting.pop(message["id"]).set_result(message["answer"])

    def _error(self, kind: str, text: str, **problem: Any) -> SandboxError:
        if kind == "setup":
            fixes = (Fix(label, tuple(argv), root) for label, argv, root in problem.pop("fixes"))
            inside = tuple(problems.as_root(self._name, fix) for fix in fixes)
            return SetupProblem(**problem, fixes=inside)
        text = Distribution.reworded(self._layout, text)
        return Refused(text) if kind == "refused" else SandboxError(text)
