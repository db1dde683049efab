"""The hooks of one turn.

Invariants:
- A tool runs only if every tool-start hook that covers it has run to its end and not blocked it.
- Once a turn has started, no other failure of a hook ends it.
"""

import json
from collections.abc import Awaitable, Callable

from studio.base.errors import StudioError
from studio.base.tool_names import TOOL_NAMES, groups_of
from studio.games.access.game_access import GameAccess
from studio.games.access.game_sandbox import GameSandbox
from studio.guard.access_prompt import Refusal
from studio.guard.profiles import Profile
from studio.hooks.index import HOOK_KINDS, HookScript, Kind, scripts_of
from studio.hooks.runner import HookRunner, ScriptAnswer
from studio.hooks.source import read_source

_MAX_DEPTH = 50  # Every script's JSON reader can take this.
_TOO_DEEP = "A tool’s arguments are nested too deeply to be given to a hook."


class _Verdict(ScriptAnswer):
    block: str | bool | None = None


class Hooks:
    def __init__(
        self,
        access: GameAccess,
        get_sandbox: Callable[[], Awaitable[GameSandbox]],
        profile: Callable[[], Profile],
        session: str,
        turn: str,
        notify: Callable[[str], None],
    ) -> None:
        self._mask, self._profile, self._show_notice = access.mask, profile, notify
        self.is_quiet = False
        """Whether notices are dropped, as they must be after a turn's last event."""
        self._ids = {"session": session, "turn": turn}
        self._runner = HookRunner(access, get_sandbox, self._notify)
        self._reported: set[str] = set()
        self._chosen: list[HookScript] | None = None

    async def turn_started(self, text: str) -> None:
        """Run the turn-start hooks.

        Raises StudioError if the configuration is broken. No hook then runs in that turn.
        """
        try:
            for script in self._scripts():
                read_source(script.path)
        except StudioError as error:
            self._chosen = None
            self._reported.add(str(error))
            raise
        await self._run_all("turn-start", text=text)

    async def turn_finished(self, status: str, reply: str) -> None:
        if self._chosen is not None:
            await self._run_all("turn-end", status=status, reply=reply)

    def can_block(self) -> bool:
        return any(each.entry.kind == "tool-start" for each in self._scripts())

    async def tool_started(self, name: str, arguments: str) -> None:
        """Run the tool-start hooks. Raise Refusal if one blocks the call or fails."""
        try:
            for script in self._covering("tool-start", name):
                facts = self._facts(name, arguments)
                block = (await self._runner.run(script, self._profile(), facts, _Verdict)).block
                if block not in (None, False):
                    why = self._runner.shown(block) if isinstance(block, str) else ""
                    said = f"The creator’s {script} blocked this, and nothing ran. {why}"
                    raise Refusal(said.strip())
        except StudioError as error:
            self._report(error)
            raise Refusal(f"Nothing ran, as this step could not be checked. {error}") from None

    async def tool_finished(self, name: str, arguments: str, status: str, text: str) -> None:
        await self._run_all("tool-end", name, arguments, status=status, text=text)

    async def _run_all(self, kind: Kind, tool: str = "", arguments: str = "", **texts: str) -> None:
        """Run hooks that cannot block anything. A failure is only reported."""
        try:
            scripts = self._covering(kind, tool)
        except StudioError as error:
            self._report(error)
            return
        for script in scripts:
            try:
                facts = self._facts(tool, arguments, **texts)
                await self._runner.run(script, self._profile(), facts, ScriptAnswer)
            except StudioError as error:
                self._report(error)

    def _scripts(self) -> list[HookScript]:
        """List the hooks that are on. The lists are read once a turn."""
        if self._chosen is None:
            listed = [*scripts_of(None), *scripts_of(self._profile().name)]
            self._chosen = [at for at in listed if at.entry.on and at.entry.kind in HOOK_KINDS]
        return self._chosen

    def _covering(self, kind: Kind, tool: str) -> list[HookScript]:
        alike = [each for each in self._scripts() if each.entry.kind == kind]
        names = groups_of(tool.lower()) | (set() if tool.lower() in TOOL_NAMES else {"run_command"})
        return [each for each in alike if not each.entry.tools or names & set(each.entry.tools)]

    def _facts(self, tool: str, arguments: str, **texts: str) -> dict[str, object]:
        facts: dict[str, object] = {name: self._mask(text) for name, text in texts.items()}
        if tool:
            facts |= {"tool": self._mask(tool), "arguments": self._parsed(arguments)}
        return {**self._ids, **facts}

    def _parsed(self, arguments: str) -> object:
        """Parse and mask arguments, as leniently as the tools read them.

        What is no object, which no tool takes, becomes an empty one.
        """
        try:
            found = json.loads(arguments.strip(), strict=False)
        except ValueError:
            return {}
        except RecursionError:
            raise StudioError(_TOO_DEEP) from None
        return self._masked(found, _MAX_DEPTH) if isinstance(found, dict) else {}

    def _masked(self, value: object, room: int) -> object:
        if room == 0:
            raise StudioError(_TOO_DEEP)
        if isinstance(value, dict):
            return {self._mask(key): self._masked(each, room - 1) for key, each in value.items()}
        if isinstance(value, list):
            return [self._masked(each, room - 1) for each in value]
        return self._mask(value) if isinstance(value, str) else value

    def _notify(self, text: str) -> None:
        if not self.is_quiet:
            self._show_notice(text)

    def _report(self, error: StudioError) -> None:
        """Show a failure once a turn, as a broken hook fails the same way at every step."""
        if str(error) not in self._reported:
            self._reported.add(str(error))
            self._notify(str(error))
