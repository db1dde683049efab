"""One turn: builds its context, takes the message in, and starts the work that it asks for."""

import contextlib
from collections.abc import AsyncIterator, Callable
from functools import partial

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.checks import CheckNames
from studio.base.records.improving import Ending
from studio.base.records.plan import FeatureState
from studio.chat.improve.record import RunRecord
from studio.chat.improve.run import ImproveRun
from studio.chat.install_approvals import InstallApprovals
from studio.chat.next_steps import next_steps
from studio.chat.store.chat_store import ChatStore
from studio.chat.store.recorder import EventRecorder
from studio.chat.tester.model import open_tester
from studio.chat.tool_call_text import describe_busy
from studio.chat.turn.intake import IncomingMessage, MessageIntake
from studio.chat.turn.metering import MeteredModel
from studio.chat.turn.playtest import playtest_game
from studio.chat.turn.repair_loop import RepairLoop
from studio.chat.turn.review import review
from studio.chat.turn.turn_checkpoints import TurnCheckpoints
from studio.engines.interface import TurnContext
from studio.engines.model_keys import ModelKeys
from studio.engines.notices import quarantine_notice
from studio.engines.plan_notes import tell_plan
from studio.engines.selection import model_for
from studio.guard.approvals import Approvals
from studio.guard.guardrail_filter import GuardrailFilter, as_model_sees
from studio.guard.guardrails import Guardrails
from studio.guard.tool_guard import ToolGuard
from studio.hooks import Hooks
from studio.models.interface import Busy
from studio.sandbox import ProcessSandbox
from studio.workspace.checks.comparison import CheckComparison
from studio.workspace.live_player import LivePlayer
from studio.workspace.plan.status import read_plan
from studio.workspace.selection_text import without_places
from studio.workspace.workspace import Workspace

_LABEL_CHARACTERS = 60
_NAME_CHARACTERS = 40


class Turn:
    def __init__(
        self,
        start: events.TurnStarted,
        message: IncomingMessage,
        *,
        next_steering: Callable[[], IncomingMessage | None],
        workspace: Workspace,
        installs: InstallApprovals,
        approvals: Approvals,
        tool_guard: ToolGuard,
        guardrails: Guardrails,
        keys: ModelKeys,
        store: ChatStore,
        recorder: EventRecorder,
    ) -> None:
        self._start, self._message = start, message
        self._workspace, self._installs, self._keys = workspace, installs, keys
        self._tool_guard, self._guardrails = tool_guard, guardrails
        self._store, self._recorder, self._approvals = store, recorder, approvals
        label = "your message" if message.event.screened else _label(message.event)
        self._checkpoints = TurnCheckpoints(workspace.game, recorder, label)
        self._intake = MessageIntake(
            message,
            next_steering,
            folder=workspace.game.folder,
            recorder=recorder,
            checkpoints=self._checkpoints,
        )
        self._started_hooks: Hooks | None = None
        self.next_steps: tuple[str, ...] = ()
        self._run: RunRecord | None = None
        self._run_ending: Ending | None = None

    @property
    def playtest_ok(self) -> bool | None:
        return self._checkpoints.playtest_ok

    @property
    def checks(self) -> CheckNames:
        return self._checkpoints.checks

    async def run(self) -> None:
        if self._start.task.kind == "improve":
            self._run = RunRecord(self._start, self._workspace.game, self._store, self._recorder)
        try:
            async with self._open_context() as turn:
                await self._work(turn)
        except Exception:
            self._workspace.game.check_there()  # If it has gone, that is the cause to name.
            raise

    async def conclude(self, status: events.TurnStatus) -> None:
        """Save the closing checkpoint, however the turn ended."""
        if pending := self._intake.pending_files:
            paths = ", ".join(each.path for each in pending)
            self._recorder.emit(events.Notice(f"The turn ended before these were put in: {paths}."))
        if self._checkpoints.is_behind:
            await self._checkpoints.save("after")
        if self._run:
            if await self._run.put_away(self._workspace.live) and self._started_hooks:
                await self._checkpoints.save("after")
            if ending := self._run_ending if status == "completed" else status:
                self._run.sum_up(ending)

    async def run_closing_hooks(self, status: events.TurnStatus, *, quietly: bool = False) -> None:
        """Run the turn-end hooks: `quietly` if the turn's last event may be written already."""
        if hooks := self._started_hooks:
            hooks.is_quiet = quietly
            last = self._store.last(self._recorder.session, "assistant_message")
            is_ours = isinstance(last, events.AssistantMessage) and last.turn == self._recorder.turn
            await hooks.turn_finished(status, getattr(last, "text", "") if is_ours else "")

    async def _work(self, turn: TurnContext) -> None:
        await self._checkpoints.save("before")
        message = await self._intake.take(self._message, turn.model, turn.sandbox)
        if message is None:
            return
        self._name_chat_and_checkpoints(message)
        await turn.hooks.turn_started(message.text)
        self._started_hooks = turn.hooks
        if self._run:
            run = ImproveRun(turn, self._checkpoints, self._run, self._approvals)
            self._run_ending = await run.run(message.text)
        elif self._start.task.kind == "review":
            turn.emit(await review(turn, self._checkpoints))
        else:
            before = self._checkpoints.last.content
            await tell_plan(turn)
            await RepairLoop(turn, self._checkpoints).run()
            await self._find_next_steps(turn, changed=self._checkpoints.last.content != before)

    async def _find_next_steps(self, turn: TurnContext, *, changed: bool) -> None:
        features: list[FeatureState] = []
        if turn.tool_guard.profile().memory:
            with contextlib.suppress(StudioError):  # The turn began with a notice of that.
                features = await read_plan(self._workspace)
        ours = (each for each in turn.read_history() if each.turn == self._recorder.turn)
        replies = [each.text for each in ours if isinstance(each, events.AssistantMessage)]
        self.next_steps = next_steps(replies, features, changed=changed)

    @contextlib.asynccontextmanager
    async def _open_context(self) -> AsyncIterator[TurnContext]:
        """Check the rules, start the sandbox and open the model, for the length of the block."""
        workspace, recorder, choice = self._workspace, self._recorder, self._start.model

        def notify(text: str) -> None:
            recorder.emit(events.Notice(text))

        def show_progress(progress: str | Busy) -> None:
            recorder.show_activity(
                describe_busy(progress) if isinstance(progress, Busy) else progress
            )

        async def read_whole_history() -> list[events.Event]:
            return as_model_sees(await self._store.whole_history(recorder.session))

        async with contextlib.AsyncExitStack() as stack:
            await self._tool_guard.refresh()
            sandbox = await workspace.sandboxes.main()
            await self._installs.until_installed()
            stack.callback(self._report_quarantine, sandbox)
            self._report_quarantine(sandbox)
            meter = MeteredModel(
                await model_for(choice, self._keys),
                choice,
                self._store.sessions,
                recorder.session,
                self._run.allowance if self._run else None,
                lambda retry: recorder.emit(events.Retried(retry.reason, retry.seconds)),
            )
            stack.push_async_callback(meter.close)
            model = GuardrailFilter(self._guardrails, meter)
            player = LivePlayer(workspace)
            stack.push_async_callback(player.close)
            yield TurnContext(
                workspace=workspace,
                sandbox=sandbox,
                chat=recorder.session,
                choice=choice,
                keys=self._keys,
                model=model,
                meter=meter,
                open_tester=partial(
                    open_tester, self._start.task.tester, choice, meter, self._keys
                ),
                tool_guard=self._tool_guard,
                hooks=Hooks(
                    workspace.access,
                    workspace.sandboxes.main,
                    self._tool_guard.profile,
                    recorder.session,
                    recorder.turn,
                    notify,
                ),
                read_history=lambda: as_model_sees(recorder.history()),
                read_whole_history=read_whole_history,
                emit=recorder.emit,
                show_progress=show_progress,
                take_steering=partial(self._intake.take_steering, model, sandbox),
                playtest=partial(playtest_game, workspace.access, workspace.live, self._installs),
                player=player,
                checks=CheckComparison(workspace),
                install=self._installs.install,
                install_art=self._installs.install_art,
            )

    def _name_chat_and_checkpoints(self, screened: events.UserMessage) -> None:
        sessions, chat, original = self._store.sessions, self._recorder.session, self._message.event
        self._checkpoints.label = label = _label(screened if original.screened else original)
        if not sessions.get(chat).name:
            sessions.change(chat, name=_shortened(label))

    def _report_quarantine(self, sandbox: ProcessSandbox) -> None:
        for violation in sandbox.take_violations():
            self._recorder.emit(quarantine_notice(violation))


def _label(message: events.UserMessage) -> str:
    names = ", ".join(each.path.rpartition("/")[2] for each in message.files)
    words = without_places(message.text).split()
    return (" ".join(words) or names)[:_LABEL_CHARACTERS] or "a picture"


def _shortened(label: str) -> str:
    """Cut a label to the length of a chat's name, at the end of a word if one is near."""
    if len(label) <= _NAME_CHARACTERS:
        return label
    words = label[:_NAME_CHARACTERS].rpartition(" ")[0]
    return f"{words if len(words) > _NAME_CHARACTERS // 2 else label[: _NAME_CHARACTERS - 1]}…"
