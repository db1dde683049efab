"""Puts the versions that a turn makes on the stage, as early as it can without interrupting play.

A version replaces the one on the screen only if there is none, or if this turn put that one there
and it is untouched or broken. Otherwise it waits behind New version ready.
"""

import asyncio
import contextlib
from dataclasses import dataclass

from studio.base.errors import StudioError
from studio.base.records import events
from studio.chat.activity import Activity
from studio.engines.tools.registry import TOOLS
from studio.games.library.starters import Starter, starter_of_call, starters
from studio.runtimes.view import GameView
from studio.ui.stage.play.tab import PlayTab
from studio.ui.stage.stage_context import StageContext
from studio.workspace.load_trial import LoadTrial

_QUIET_SECONDS = 1.0  # The calls of one reply follow each other faster than this.


@dataclass
class _Turn:
    """What has been shown in one turn. A version is a number from `LoadTrial.version`."""

    shown: int | None = None
    """The version on the screen; before the turn has loaded one, that with which it began."""
    offered: int | None = None
    starter: Starter | None = None
    has_loaded: bool = False
    has_changes: bool = False
    may_replace: bool = False
    is_untested: bool = False
    is_broken: bool = False


class TurnVersions:
    def __init__(self, context: StageContext, play: PlayTab) -> None:
        self._context, self._play, self._screen = context, play, play.game_screen
        self._trial, self._turn = LoadTrial(context.workspace), _Turn()
        self._trying: asyncio.Task[object] | None = None
        self._in_order = asyncio.Lock()
        self._screen.view_made.connect(self._watch)
        self._screen.restarted.connect(self._note_taken)
        context.chat_event.connect(self._on_event)

    async def release(self) -> None:
        await self._end_trials()

    def _watch(self, view: GameView) -> None:
        def note_focus(has_focus: bool) -> None:
            self._turn.may_replace &= not has_focus

        view.focused.connect(note_focus)

    def _note_taken(self) -> None:
        if (turn := self._turn).offered is not None:
            turn.shown, turn.offered, turn.has_loaded = turn.offered, None, True

    def _prepare_screen(self, event: object) -> None:
        match event:
            case events.UserMessage(text=text) | events.ToolResult(name="ask", text=text):
                for starter in starters():  # The agent takes these only if it is asked for them.
                    if starter.runtime != "web" and starter.title.casefold() in text.casefold():
                        self._screen.start_early(starter)
            case events.ToolCall(name="use_starter"):
                self._turn.starter = starter_of_call(event.arguments)
                if self._turn.starter:
                    self._screen.start_early(self._turn.starter)
            case Activity() if event.card:
                self._screen.show_install(event.text)
            case events.Installed():
                self._screen.show_install(None)

    def _on_event(self, event: object) -> None:
        self._prepare_screen(event)
        is_step = isinstance(event, events.ToolCall | events.ToolResult) and _may_write(event.name)
        if is_step or isinstance(
            event, events.Checkpointed | events.Playtested | events.TurnFinished
        ):
            if self._trying:
                self._trying.cancel()
            self._context.operations.start(self._follow(event), self._play)

    async def _follow(self, event: object) -> None:
        async with self._in_order:
            turn = self._turn
            match event:
                case events.Checkpointed(moment="before"):
                    turn.shown = await self._trial.version()
                case events.ToolCall() if turn.offered is not None:
                    turn.offered, turn.has_changes = None, True
                    self._play.withdraw_new_version()  # A click would load half of a change.
                case events.ToolResult(name="use_starter", status="ok"):
                    self._screen.starter = turn.starter
                    self._present(await self._trial.version())
                case events.ToolResult():
                    if self._trying:
                        self._trying.cancel()
                    self._trying = self._context.operations.start(self._try(), self._play)
                case events.Checkpointed(changed=True):
                    turn.has_changes = True
                    await self._end_trials()
                    # A first version need not wait for its play-test, nor its repair for a click.
                    if not self._screen.is_playing or turn.is_broken:
                        self._present(await self._trial.version())
                        turn.is_untested = True
                case events.Playtested(report=report) if report.ok:
                    turn.is_untested = False
                    if turn.has_changes:  # It need not wait for the checks.
                        self._present(await self._trial.version())
                case events.Playtested():
                    turn.is_broken = turn.is_untested
                case events.TurnFinished():
                    await self._end_trials()
                    if turn.has_changes:
                        turn.shown = turn.shown if turn.has_loaded else None
                        self._present(await self._trial.version())
                    self._turn = _Turn()

    async def _try(self) -> None:
        await asyncio.sleep(_QUIET_SECONDS)
        version = await self._trial.version()
        if version == self._turn.shown or await asyncio.to_thread(self._would_run_scripts):
            return
        if await self._trial.loads_cleanly(version):
            self._present(version)

    def _would_run_scripts(self) -> bool:
        """Say whether a trial takes a build or a new server, which could get in the agent's way."""
        with contextlib.suppress(StudioError):
            workspace = self._context.workspace
            needs_packages = workspace.packages.are_needed(workspace.game.folder)
            return needs_packages and not self._screen.has_server
        return False

    def _present(self, version: int) -> None:
        turn = self._turn
        if version == turn.shown and self._screen.is_playing:
            return
        is_idle = turn.may_replace and not self._has_the_keys()
        if is_idle or turn.is_broken or not self._screen.is_playing:
            turn.shown, turn.offered, turn.is_broken = version, None, False
            turn.has_loaded = turn.may_replace = True
            self._screen.load()
        else:
            turn.offered = version
            self._play.offer_new_version()

    def _has_the_keys(self) -> bool:
        focus = self._screen.window().focusWidget()
        return focus is not None and self._screen.isAncestorOf(focus)

    async def _end_trials(self) -> None:
        if self._trying:
            self._trying.cancel()
            await asyncio.wait([self._trying])
        await self._trial.close()


def _may_write(tool: str) -> bool:
    return tool not in TOOLS or TOOLS[tool].writes_files
