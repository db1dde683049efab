"""The Plan tab: the game's features as a checklist, which the creator can change."""

import asyncio
from collections import Counter
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget
from shiboken6 import isValid

from studio.base.errors import StudioError
from studio.base.records import events
from studio.base.records.plan import FeatureState
from studio.ui.stage.plan.rows import FeatureRow
from studio.ui.stage.stage_context import StageContext
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    busy_bar,
    button,
    clear_layout,
    column,
    frame,
    label,
    make_scrollable,
    row,
    set_caption,
    set_tip,
)
from studio.ui.widgets.confirm import confirm
from studio.ui.widgets.fields import line
from studio.ui.widgets.status_line import StatusLine
from studio.workspace.checks.running import check_game, checks_of
from studio.workspace.plan import edits
from studio.workspace.plan.features import Feature, Plan
from studio.workspace.plan.status import read_plan
from studio.workspace.plan.store import PlanStore
from studio.workspace.play_pictures import new_picture_folder

_MAY_CHANGE_IT = (
    *(events.ToolResult, events.ApprovalRequested, events.Playtested, events.Reviewed),
    *(events.Rewound, events.TurnFinished),
)
_SETTLE_MILLISECONDS = 150
_EMPTY = (
    "Describe a big idea in the chat, and its features are listed here, each with what is known "
    "to work. Or add your own wishes below."
)
_ASK_FOR_PLAN = "Make a plan of this game’s features, with a check for each that can have one."
_COUNTED = {"seen": "seen", "broken": "broken", "unchecked": "not checked yet", "todo": "to do"}


class PlanTab(QWidget):
    def __init__(self, context: StageContext) -> None:
        super().__init__()
        self._context, self._store = context, PlanStore(context.game)
        self._features: list[FeatureState] | None = None
        self._rows: list[FeatureRow] = []
        self._one_at_a_time = asyncio.Lock()
        self._checking: asyncio.Task[object] | None = None
        self._is_working = any(chat.busy for chat in context.studio.chats.of(context.game))
        self._soon = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)

        self._heading, self._counts = OneLine("Plan", "title"), OneLine(kind="small")
        self._check = button("Check now", self._toggle_checking, "", "checks")
        self._progress, self._status = busy_bar(), StatusLine("small")
        self._list = column(gap=0)
        self._message = label("", "muted", wrap=True)
        ask = partial(context.pane.chat_actions.ask, _ASK_FOR_PLAN)
        self._ask = button("Ask the agent for a plan", ask)
        self._afresh = button("Start a new plan", self._start_afresh)
        actions = row(self._ask, self._afresh, STRETCH)
        self._empty = frame("", column(self._message, actions, gap=12, margins=(8, 10, 8, 8)))
        self._area = QScrollArea()
        self._area.setProperty("kind", "tray")
        self._area.setAccessibleName("Features")
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        make_scrollable(self._area, column(self._empty, self._list, STRETCH, margins=(8, 4, 8, 4)))
        self._wish = line("A new wish")
        self._wish.setPlaceholderText("Add a wish, in your own words…")
        self._ask_first = QCheckBox("Let me approve new features before they are built")
        self._ask_first.setAccessibleName(self._ask_first.text())
        layout = column(
            row(column(self._heading, self._counts, gap=2), STRETCH, self._check),
            self._progress,
            frame("card", column(self._area, margins=(2, 4, 2, 4))),
            self._status,
            row(self._wish, button("Add", self._add)),
            self._ask_first,
            gap=10,
        )
        layout.setStretch(2, 1)
        self.setLayout(layout)
        for each in (self._progress, self._empty, self._check):
            each.hide()

        self._soon.timeout.connect(lambda: context.operations.start(self._refresh(), self))
        self._wish.returnPressed.connect(self._add)
        self._ask_first.clicked.connect(
            lambda wanted: self._edit(partial(edits.ask_first, wanted=wanted))
        )
        context.chat_event.connect(self._on_event)
        context.working.connect(self._on_working)

    async def release(self) -> None:
        self._soon.stop()
        if self._checking:
            self._checking.cancel()
            await asyncio.wait([self._checking])

    def showEvent(self, event: QShowEvent) -> None:
        self._context.operations.start(self._refresh(), self)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:  # An editor or a command may have been used.
            self._refresh_soon()
        return super().event(event)

    def _on_event(self, event: object) -> None:
        if isinstance(event, _MAY_CHANGE_IT):
            self._refresh_soon()

    def _on_working(self, is_working: bool) -> None:
        self._is_working = is_working
        self._show_heading()

    def _refresh_soon(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self._soon.start()

    async def _refresh(self) -> None:
        async with self._one_at_a_time:
            try:
                plan = await asyncio.to_thread(self._store.read)
                features = await read_plan(self._context.workspace, with_struck=True)
            except StudioError as error:
                self._show([], error)
                return
            self._ask_first.setChecked(plan.ask_first)
            if not any(each.is_editing for each in self._rows):
                self._show(features, None)

    def _show(self, features: list[FeatureState], error: StudioError | None) -> None:
        self._message.setText(str(error or _EMPTY))
        self._empty.setVisible(not features)
        self._ask.setVisible(error is None)
        self._afresh.setVisible(error is not None and error.code == "data_damaged")
        if features != self._features:
            self._features = features
            self._build_rows(features)
        self._show_heading()

    def _build_rows(self, features: list[FeatureState]) -> None:
        focused = [e.feature.id for e in self._rows if any(c.hasFocus() for c in e.controls)]
        clear_layout(self._list)
        self._rows = [FeatureRow(each, place, len(features)) for place, each in enumerate(features)]
        pane = self._context.pane
        before: QWidget = self._check
        for made in self._rows:
            feature = made.feature
            made.edited.connect(self._edit)
            made.editing_ended.connect(self._refresh_soon)
            made.ask_wanted.connect(pane.chat_actions.ask)
            made.watch_wanted.connect(partial(pane.check_wanted.emit, feature.check, feature.title))
            if made is not self._rows[0]:
                self._list.addWidget(frame("rule", row()))
            self._list.addWidget(made)
            made.show()
            for control in made.controls:
                self.setTabOrder(before, control)
                before = control
            if feature.id in focused:
                made.more.setFocus()

    def _show_heading(self) -> None:
        features = [each for each in self._features or () if not each.struck]
        counts = Counter[str](each.status for each in features)
        proven = f"{counts['proven']} of {len(features)} proven"
        self._heading.setText(proven if features else "No plan yet")
        if self._checking is None:
            parts = (f"{counts[each]} {words}" for each, words in _COUNTED.items() if counts[each])
            self._counts.setText(" · ".join(parts))
        self._counts.setVisible(bool(self._counts.text()))
        self._progress.setVisible(self._checking is not None)
        self._check.setVisible(any(each.check for each in features))
        self._check.setEnabled(self._checking is not None or not self._is_working)
        set_caption(self._check, "Stop checking" if self._checking else "Check now")
        set_tip(self._check, "Play each feature’s check on the game as it is. No model is used.")

    def _edit(self, edit: Callable[[Plan], Plan], then: Callable[[], object] = str) -> None:
        def noting(plan: Plan) -> Plan:
            edited = edit(plan)
            titles = {each.id: each.title for each in edited.features}
            reworded[:] = (e for e in plan.features if titles.get(e.id, e.title) != e.title)
            return edited

        reworded: list[Feature] = []

        async def change() -> None:
            try:
                async with self._one_at_a_time:
                    await asyncio.to_thread(self._store.change, noting)
            except StudioError as error:
                self._context.operations.present(str(error))
            else:
                self._status.say("")
                for old in reworded:
                    undo = partial(self._edit, partial(edits.put_back, feature=old))
                    self._status.say(f"It was “{old.title}”.", undo=undo)
                then()
            await self._refresh()

        self._context.operations.start(change(), self)

    def _add(self) -> None:
        def added() -> None:
            if self._wish.text() == title:
                self._wish.clear()
            bar = self._area.verticalScrollBar()
            QTimer.singleShot(2 * _SETTLE_MILLISECONDS, bar, lambda: bar.setValue(bar.maximum()))

        if (title := self._wish.text()).strip():
            self._edit(partial(edits.add, title=title), added)

    def _start_afresh(self) -> None:
        async def ask() -> None:
            about = "The studio sets the damaged plan aside, and no longer shows its features."
            if await confirm(self.window(), "Start a new plan?", about, "Start it"):
                self._store.start_afresh()
                self._refresh_soon()

        self._context.operations.start(ask(), self)

    def _toggle_checking(self) -> None:
        if self._checking:
            self._checking.cancel()
            return
        self._checking = self._context.operations.start(self._run_checks(), self)
        self._checking.add_done_callback(self._on_checked)
        self._counts.setText("Getting ready…")
        self._show_heading()

    async def _run_checks(self) -> None:
        context = self._context
        titles = {e.check: e.title for e in self._features or () if e.check and not e.struck}
        names = [name for name in (await checks_of(context.workspace)).names if name in titles]
        if not names:
            raise StudioError("The plan’s checks are not written yet.", "Ask the agent for them.")
        if await context.readiness.ensure("sandbox"):
            await check_game(
                context.workspace,
                names,
                new_picture_folder(context.game.id, "plan-checks"),
                lambda check: self._counts.setText(f"Checking: {titles.get(check.name, '')}"),
            )

    def _on_checked(self, _: object) -> None:
        self._checking = None
        if isValid(self):
            self._show_heading()
            self._refresh_soon()
