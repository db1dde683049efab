"""What the tester can do: play a copy of a checkpoint, and run its checks. It has no other tool."""

import asyncio
import contextlib
import dataclasses
import hashlib
from collections.abc import AsyncIterator
from pathlib import Path

from studio.base.config.config_files import write_whole
from studio.base.errors import StudioError
from studio.base.records.conversation import Picture, ToolRequest, ToolSaid
from studio.base.records.play import SCREENS, Device
from studio.base.temp_files import temporary_directory
from studio.chat.tester.verdict import Shot
from studio.engines.interface import TurnContext
from studio.engines.tools.arguments import BadCall, check_arguments
from studio.engines.tools.definitions.play import Play
from studio.engines.tools.definitions.run_checks import RunChecks
from studio.engines.tools.interface import AdmittedCall, ToolOutput
from studio.engines.tools.result_text import fit
from studio.games.checkpoints import Checkpoint
from studio.guard.tool_guard import Permission, ToolIntent
from studio.runtimes.check_text import describe_checks
from studio.runtimes.session import PreviewTarget, Session
from studio.workspace.checkpoint_preview import open_checkpoint
from studio.workspace.checks.evidence import digest_of, keep_evidence
from studio.workspace.checks.files import CheckSet
from studio.workspace.checks.running import CheckRequest, checks_of, run_on_session
from studio.workspace.live_player import LivePlayer, PlayState
from studio.workspace.play_pictures import new_picture_folder
from studio.workspace.workspace import Workspace

MAX_SHOTS = 40  # About 64,000 tokens, and less than the services take in one request.

_RESULT_CHARACTERS = 4000


class _CopyPlayer(LivePlayer):
    """Plays a copy of a checkpoint, which is made when it is first needed."""

    def __init__(
        self, workspace: Workspace, checkpoint_id: str, stack: contextlib.AsyncExitStack
    ) -> None:
        super().__init__(workspace)
        self._checkpoint_id, self._stack = checkpoint_id, stack
        self._session: Session | None = None
        self._target: PreviewTarget | None = None

    async def started(self) -> tuple[Session, PreviewTarget]:
        if self._session is None:
            copy = open_checkpoint(self._workspace, self._checkpoint_id)
            self._session = await self._stack.enter_async_context(copy)
        if self._target is None:
            await self._session.check_can_play()
            self._target = await self._session.start()
        return self._session, self._target

    async def _prepare(self, pictures: Path, restart: bool, device: Device) -> PlayState:
        session, target = await self.started()
        if self._player is None:
            self._player = await self._process.enter_async_context(session.player(target))
        if self.last and not self.last.is_over and not restart and device == self.device:
            return PlayState(self._player, None, False)
        self.device, self.last = device, None
        return PlayState(self._player, await self._player.start(device, pictures), False)


class TesterTools:
    def __init__(
        self, turn: TurnContext, player: _CopyPlayer, checks: CheckSet, content: str
    ) -> None:
        self._turn = dataclasses.replace(turn, player=player, install=_refuse_install)
        self._player, self.checks, self._content = player, checks, content
        self._folder = new_picture_folder(turn.game_id, "tests")
        self.shots: list[Shot] = []

    async def run(self, call: ToolRequest) -> ToolSaid:
        try:
            if call.name == "play":
                output = await self._play(check_arguments(call, Play, cut_off=False))
            elif call.name == "run_checks":
                output = await self._run_checks(check_arguments(call, RunChecks, cut_off=False))
            else:
                raise BadCall("Your only tools are play, run_checks and verdict.")
        except (BadCall, StudioError) as error:
            output = ToolOutput(self._fit(str(error)), ok=False)
        return ToolSaid(call.id, call.name, output.text, not output.ok, output.pictures)

    async def _play(self, play: Play) -> ToolOutput:
        call = AdmittedCall(
            turn=self._turn,
            name="play",
            intent=ToolIntent("play"),
            permission=Permission(self._turn.tool_guard.overlay(), {}, False, ()),
            room=_RESULT_CHARACTERS,
            seen={},
        )
        output, lines = await play.run(call), []
        pictures = output.pictures[: MAX_SHOTS - len(self.shots)]
        for picture in pictures:
            path = await asyncio.to_thread(self._save, picture)
            self.shots.append(Shot(path, SCREENS[self._player.device].touch))
        if pictures:
            numbers = range(len(self.shots) - len(pictures) + 1, len(self.shots) + 1)
            lines.append(f"These pictures, in order, are number {', '.join(map(str, numbers))}.")
        if len(self.shots) == MAX_SHOTS:
            lines.append("You can take no more pictures.")
        return output._replace(text="\n".join([output.text, *lines]), pictures=pictures)

    async def _run_checks(self, call: RunChecks) -> ToolOutput:
        wanted = [CheckRequest(self.checks, name) for name in self.checks.pick(call.names)]
        with temporary_directory() as pictures:
            results = await run_on_session(
                self._turn.workspace, self._player.started, wanted, pictures
            )
        found = [(digest_of(self.checks, each.name), False, each) for each in results]
        await asyncio.to_thread(keep_evidence, self._turn.game_id, self._content, found)
        return ToolOutput(self._fit(describe_checks(results)))

    def _save(self, picture: Picture) -> str:
        path = self._folder / f"{hashlib.sha256(picture.data).hexdigest()[:16]}.png"
        write_whole(path, picture.data)
        return str(path)

    def _fit(self, text: str) -> str:
        return fit(text, self._turn.tool_guard.mask, _RESULT_CHARACTERS)


@contextlib.asynccontextmanager
async def open_tools(turn: TurnContext, checkpoint: Checkpoint) -> AsyncIterator[TesterTools]:
    """Give the tester its tools on the turn's latest checkpoint, for the length of the block."""
    try:
        checks = await checks_of(turn.workspace)
    except StudioError as error:
        if error.code != "bad_checks":
            raise
        checks = CheckSet({}, "")
    async with contextlib.AsyncExitStack() as stack:
        player = _CopyPlayer(turn.workspace, checkpoint.id, stack)
        try:
            yield TesterTools(turn, player, checks, checkpoint.content)
        finally:
            await player.close()


async def _refuse_install(*_: object) -> str:
    raise StudioError("The game’s packages are missing, so it cannot be played.")
