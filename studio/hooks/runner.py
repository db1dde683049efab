"""Runs one script in the game's sandbox.

Invariants:
- The script travels in a variable of its run, and is in no file that the agent can reach.
- Nothing that the agent can write picks the interpreter or is loaded by it: the game is off PATH,
  the home is an absent folder, and Node starts in `/`, where no version manager finds a setting.
- A script gets its profile's variables, sites and restrictions, and nothing that a card has opened.
- All text is masked, on the way in and on the way out.
"""

import asyncio
import dataclasses
import json
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from studio.base.config.rules import load_rules
from studio.base.errors import StudioError
from studio.games.access.game_access import GameAccess
from studio.games.access.game_sandbox import GameSandbox
from studio.games.access.restrictions import EVERY_SITE
from studio.guard.current_access import overlay_for, profile_restrictions
from studio.guard.profiles import Profile, profile_environment
from studio.hooks import failures
from studio.hooks.index import HookScript
from studio.hooks.source import ScriptSource, read_source
from studio.sandbox import Overlay, RunResult, SandboxError
from studio.sandbox.host.guest_paths import path_inside, python_command, python_paths, search_path

PROTOCOL = 1
MAX_OUTPUT_BYTES = 2 << 20  # The longest message fits, with every character escaped.
MAX_STATE_BYTES = 64 << 10
MAX_SHOWN = 1000  # Characters of a script's own words, in a notice or an error.

_LAUNCHER = str(Path(__file__).resolve().parent / "launcher")
_SHELL = 'eval "unset STUDIO_SCRIPT; $STUDIO_SCRIPT"'
# What does not compile as CommonJS is tried as an ES module, as Node does with a file.
_NODE = """{
  const name = process.argv[1], text = process.env.STUDIO_SCRIPT.replace(/^#!.*/, "");
  delete process.env.STUDIO_SCRIPT;
  process.chdir(process.env.STUDIO_GAME);
  const fail = (error) => { console.error(String(error)); process.exit(1); };
  const alone = () => process.listenerCount("uncaughtException") === 1;
  process.on("uncaughtException", (error) => alone() && fail(error));
  require.main = module;
  let script;
  try { script = (0, eval)(`(function () {${text}\\n})`); } catch {}
  if (script && !/\\.mjs$/i.test(name)) script();
  else import("data:text/javascript;base64," + Buffer.from(text).toString("base64")).catch(fail);
}"""


class ScriptAnswer(msgspec.Struct, forbid_unknown_fields=True):
    """What any script may print. Each kind adds its own fields."""

    state: dict[str, Any] = {}
    notice: str = ""


A = TypeVar("A", bound=ScriptAnswer)


class HookRunner:
    """The runner of one turn's or one message's scripts: one at a time, with their state."""

    def __init__(
        self,
        access: GameAccess,
        get_sandbox: Callable[[], Awaitable[GameSandbox]],
        notify: Callable[[str], None],
    ) -> None:
        self._access, self._get_sandbox, self._notify = access, get_sandbox, notify
        self._state: dict[str, Any] = {}
        self._running = asyncio.Lock()

    async def run(
        self, script: HookScript, profile: Profile, facts: Mapping[str, object], expected: type[A]
    ) -> A:
        """Run a script and return its answer. Raise a StudioError that names it if it fails."""
        async with self._running:
            try:
                result = await self._start(script, profile, facts)
                answer = self._read(script, result, expected)
            except (StudioError, SandboxError) as error:
                why = self._access.mask(str(error))
                await asyncio.to_thread(failures.note, script, why)
                raise StudioError(f"The {script} failed. {why}", code="script_failed") from None
        failures.forget(script)
        if answer.notice.strip():
            self._notify(f"{script.entry.file}: {self.shown(answer.notice)}")
        return answer

    def shown(self, words: str) -> str:
        """Mask and shorten a script's own words."""
        words = self._access.mask(words).strip()
        return words if len(words) <= MAX_SHOWN else words[:MAX_SHOWN] + "…"

    async def _start(
        self, script: HookScript, profile: Profile, facts: Mapping[str, object]
    ) -> RunResult:
        source, folder = read_source(script.path), self._access.game.folder
        sandbox = await self._get_sandbox()
        env = {
            **profile_environment(profile),
            "PATH": await asyncio.to_thread(search_path, without=folder),
            "HOME": "/nonexistent",
            "STUDIO_GAME": path_inside(folder),
            "STUDIO_SCRIPT": source.text,
        }
        setting = {"kind": script.entry.kind, "game": path_inside(folder), "profile": profile.name}
        given = {"version": PROTOCOL, **setting, **facts, "state": self._state}
        async with sandbox.agents_step():
            result = await sandbox.run(
                _command(source, script.entry.file),
                cwd=folder,
                stdin=json.dumps(given) + "\n",
                env=env,
                timeout=script.entry.timeout,
                output_cap=MAX_OUTPUT_BYTES,
                label=str(script),
                overlay=self._overlay(profile, source),
            )
        for violation in result.violations:
            if violation.kind == "quarantine":
                self._notify(self.shown(violation.detail))
        return result

    def _overlay(self, profile: Profile, source: ScriptSource) -> Overlay:
        """Apply the script's profile, which for a handler may not be that of the game's chat.

        The sandbox adds the restrictions of that chat itself.
        """
        game = self._access.game
        own, rules = profile_restrictions(profile, game.folder), load_rules(game.id, game.folder)
        overlay = overlay_for(game.folder, profile, rules, self._access.restrictions(), (), ())
        python = python_paths(_LAUNCHER) if source.language == "python" else []
        denied = [each for each in own.denied_domains if each != EVERY_SITE]
        return dataclasses.replace(
            overlay,
            readable_roots=[*overlay.readable_roots, *python],
            deny_read=own.deny_read,
            deny_write=own.deny_write,
            denied_domains=[*overlay.denied_domains, *denied],
        )

    def _read(self, script: HookScript, result: RunResult, expected: type[A]) -> A:
        if result.timed_out:
            raise StudioError(f"It was stopped at its time limit of {script.entry.timeout:g} s.")
        if result.exit_code != 0:
            how = f"signal {result.signal}" if result.signal else f"status {result.exit_code}"
            said = self._access.mask(result.stderr.strip() or result.stdout.strip())
            raise StudioError(f"It ended with {how}.", said[-MAX_SHOWN:])
        if result.truncated:
            raise StudioError(f"It printed more than {MAX_OUTPUT_BYTES >> 20} MiB.")
        try:
            answer = msgspec.json.decode(
                result.stdout.strip("\ufeff \t\r\n") or "{}", type=expected
            )
            state = self._state | answer.state
            size = len(msgspec.json.encode(state))
        except (msgspec.DecodeError, RecursionError) as error:
            fields = ", ".join(sorted(expected.__struct_fields__))
            raise StudioError(
                f"What it printed is no answer: {self.shown(str(error))}.",
                f"Print nothing, or one JSON object with any of: {fields}.",
            ) from None
        if size > MAX_STATE_BYTES:
            raise StudioError(f"Its state is larger than {MAX_STATE_BYTES >> 10} KiB.")
        self._state = state
        return answer


def _command(source: ScriptSource, name: str) -> list[str]:
    if source.language == "python":
        return [*python_command(_LAUNCHER, "python"), name]
    if source.language == "node":
        return ["/bin/sh", "-c", 'cd / && exec node -e "$1" -- "$0"', name, _NODE]
    shell = ["/bin/sh"] if source.language == "sh" else ["bash", "--norc"]
    return [*shell, *(each for each in source.options if each.strip("-")), "-c", _SHELL, name]
