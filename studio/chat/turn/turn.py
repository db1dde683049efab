"""One turn's work: it takes the message in, and hands it to the agent or the reviewer."""

import asyncio
import contextlib

from studio.base import events
from studio.base.errors import StudioError
from studio.chat.attachments import put_file
from studio.chat.tool_call_text import describe_busy
from studio.chat.turn.context import Desk, IncomingMessage, TurnServices
from studio.chat.turn.improve import Improver
from studio.chat.turn.metering import MeteredModel
from studio.chat.turn.repair_loop import RepairLoop
from studio.chat.turn.turn_checkpoints import TurnCheckpoints
from studio.engines.builtin.engine import quarantine_notice
from studio.engines.interface import TurnContext
from studio.guard.guardrail_filter import GuardrailFilter, as_heard
from studio.hooks import Hooks
from studio.sandbox import ProcessSandbox
from studio.workspace.selection_text import without_places

_LABEL_CHARACTERS = 60
_NAME_CHARACTERS = 40
_LOOK_SECONDS = 1


class Turn:
    _sandbox: ProcessSandbox
    _model: MeteredModel
    _guardrail_filter: GuardrailFilter

    def __init__(
        self, desk: Desk, services: TurnServices, start: events.TurnStarted, said: IncomingMessage
    ) -> None:
        self._desk, self._services, self._start, self._said = desk, services, start, said
        self._saves = TurnCheckpoints(
            desk, "your message" if said.event.screened else _label(said.event)
        )
        self._builder = RepairLoop(desk, self._saves, self._run_engine)
        self._hooked = self._quiet = False
        self._to_put = said.event.files
        chat, turn = desk.recorder.session, desk.recorder.turn
        self._hooks = Hooks(desk.workspace, desk.tool_guard.profile, chat, turn, self._notify)

    @property
    def playtest_ok(self) -> bool | None:
        return self._saves.playtest_ok

    async def run(self) -> None:
        try:
            await self._run()
        except Exception:
            self._desk.workspace.game.check_there()  # If it has gone, that is the cause to name.
            raise

    async def _run(self) -> None:
        desk, task, choice = self._desk, self._start.task, self._start.model
        async with contextlib.AsyncExitStack() as stack:
            await desk.tool_guard.get_ready()
            self._sandbox = await desk.workspace.sandboxes.main()
            await desk.installs.until_installed()
            stack.callback(self._report_quarantine)
            self._report_quarantine()
            model, chat = await self._services.open_model(choice), desk.recorder.session
            self._model = MeteredModel(model, choice, desk.store.sessions, chat, task.tokens)
            stack.push_async_callback(self._model.close)
            self._guardrail_filter = GuardrailFilter(desk.guardrails, self._model)
            await self._saves.save("before")
            if (heard := await self._take_in(self._said)) is None:
                return
            self._name_things_after(heard)
            await self._hooks.turn_started(heard.text)
            self._hooked = True
            improver = Improver(
                desk, self._saves, self._builder, self._model, self._guardrail_filter
            )
            if task.kind == "build":
                await self._builder.build(with_leftovers=True)
            elif task.kind == "review":
                desk.emit(await improver.review())
            else:
                await improver.improve(task.rounds)

    async def conclude(self) -> None:
        """The closing checkpoint, however the turn ended."""
        if self._to_put:
            paths = ", ".join(each.path for each in self._to_put)
            self._desk.emit(events.Notice(f"The turn ended before these were put in: {paths}."))
        if self._saves.is_behind:
            await self._saves.save("after")

    async def sign_off(self, status: events.TurnStatus, *, quietly: bool = False) -> None:
        """Runs the closing hooks. `quietly` is for a turn whose last event has been written."""
        if self._hooked:
            self._quiet, recorder = quietly, self._desk.recorder
            last = self._desk.store.last(recorder.session, "assistant_message")
            is_ours = isinstance(last, events.AssistantMessage) and last.turn == recorder.turn
            await self._hooks.turn_finished(status, getattr(last, "text", "") if is_ours else "")

    def _notify(self, text: str) -> None:
        if not self._quiet:
            self._desk.emit(events.Notice(text))

    def _name_things_after(self, heard: events.UserMessage) -> None:
        sessions, chat = self._desk.store.sessions, self._desk.recorder.session
        self._saves.label = _label(heard if self._said.event.screened else self._said.event)
        if not sessions.get(chat).name:
            sessions.change(chat, name=_shortened(self._saves.label))

    async def _take_in(self, said: IncomingMessage) -> events.UserMessage | None:
        """The message as the model may read it, with its files in the game; None if withheld."""
        desk, told = self._desk, list[events.Event]([said.event])
        self._to_put = said.event.files
        if said.event.screened:
            desk.say_busy("Reading your message…")
            told.append(verdict := await self._guardrail_filter.of_message(said.event))
            desk.emit(verdict)
            if verdict.text is None:
                self._to_put = ()
                if said.event.steers:  # A reply of the agent's would end its turn.
                    desk.emit(events.Notice(verdict.reply))
                else:
                    desk.emit(events.TextDelta(verdict.reply))
                    desk.emit(events.AssistantMessage(verdict.reply))
                return None
        self._saves.is_behind |= bool(said.files)
        for file, attachment in zip(said.files, said.event.files, strict=True):
            if not await put_file(self._sandbox, desk.workspace.game.folder, attachment, file):
                desk.emit(events.Notice(f"{attachment.path} could not be put into the game."))
            self._to_put = self._to_put[1:]
        heard = as_heard(told)[0]
        assert isinstance(heard, events.UserMessage)
        return heard

    async def _take_steering(self) -> list[events.UserMessage]:
        taken = []
        while said := self._desk.next_steering():
            if heard := await self._take_in(said):
                taken.append(heard)
        return taken

    def _report_quarantine(self) -> None:
        for violation in self._sandbox.take_violations():
            self._desk.emit(quarantine_notice(violation))

    async def _run_engine(self) -> None:
        """Once the game's folder has gone, whatever an agent went on to do would be wasted."""
        workspace = self._desk.workspace

        async def watch(limit: asyncio.Timeout) -> None:
            while await asyncio.to_thread(workspace.game.is_there):
                await asyncio.sleep(_LOOK_SECONDS)
            limit.reschedule(0)

        try:
            async with asyncio.timeout(None) as limit:
                watching = asyncio.create_task(watch(limit))
                try:
                    await self._hand_to_engine()
                finally:
                    watching.cancel()
        except TimeoutError:
            if not limit.expired():
                raise
            message = f"{workspace.game.folder} was gone for a moment, so the agent was stopped."
            raise StudioError(message, "Send your message again.", code="no_folder") from None

    async def _hand_to_engine(self) -> None:
        desk = self._desk
        await self._services.engine(
            TurnContext(
                desk.workspace.game.folder,
                desk.workspace.game.id,
                desk.recorder.session,
                self._start.model,
                self._model,
                desk.workspace,
                self._sandbox,
                desk.tool_guard,
                self._hooks,
                self._guardrail_filter,
                as_heard(desk.history()),
                desk.emit,
                self._take_steering,
                lambda busy: desk.say_busy(describe_busy(busy)),
                self._builder.play,
                desk.installs.install,
            )
        )


def _label(message: events.UserMessage) -> str:
    names = ", ".join(each.path.rpartition("/")[2] for each in message.files)
    words = without_places(message.text).split()
    return (" ".join(words) or names)[:_LABEL_CHARACTERS] or "a picture"


def _shortened(label: str) -> str:
    """At the end of a word, if there is one near."""
    if len(label) <= _NAME_CHARACTERS:
        return label
    words = label[:_NAME_CHARACTERS].rpartition(" ")[0]
    return f"{words if len(words) > _NAME_CHARACTERS // 2 else label[: _NAME_CHARACTERS - 1]}…"
