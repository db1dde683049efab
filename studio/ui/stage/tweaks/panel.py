"""The panel beside the game whose sliders change it as it runs."""

import asyncio
from collections.abc import Coroutine, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QFileSystemWatcher, Qt, QTimer
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from studio.base.errors import StudioError
from studio.base.records import events
from studio.files.game_files import upwards
from studio.ui.stage.play.screen import GameScreen
from studio.ui.stage.stage_context import StageContext
from studio.ui.stage.tweaks.rows import TweakRow, row_for
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    button,
    clear_layout,
    column,
    frame,
    label,
    make_scrollable,
    restyle,
    row,
    small_button,
)
from studio.workspace.tweaks.format import Tweak, Value
from studio.workspace.tweaks.tweak_controller import TweakController

_SAVE_MS = 400  # After the last move, so that a drag is one save and at most one reload.
_READ_MS = 120  # An editor may save in several steps.
_ROWS_AT_ONCE, _YIELD_SECONDS = 8, 0.005  # So that a long list does not stall the window.
_MISTAKES_SHOWN = 3
_ADD = (
    "Please add tweaks to this game, in {}: sliders, colours and switches for what is most fun to "
    "change. They should take effect while I play."
)
_EMPTY = "Tweaks are sliders, colours, words and switches that change the game while you play."


class TweaksPanel(QFrame):
    def __init__(self, context: StageContext, screen: GameScreen) -> None:
        super().__init__()
        self._context, self._screen, self._controller = (
            context,
            screen,
            TweakController(context.workspace),
        )
        self._rows: dict[str, TweakRow] = {}
        self._shape: object = None
        self._undelivered: set[str] = set()  # Moved, and perhaps too late for a page that loads.
        self._saving: asyncio.Task[object] | None = None
        self._tasks: set[asyncio.Task[object]] = set()
        self._needs_reload = self._is_released = False
        self._is_working = any(chat.busy for chat in context.studio.chats.of(context.game))

        self._reset_all = small_button("Reset all", lambda: self._reset(*self._controller.moved()))
        self._undo = small_button("Undo reset", self._undo_reset)
        self._before_reset: dict[str, Value] = {}
        self._list = column(gap=6)
        area = QScrollArea()
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        area.setProperty("kind", "tray")
        make_scrollable(area, column(self._list, STRETCH, margins=(14, 0, 12, 8)))
        self._status = label(kind="small", wrap=True)
        self._again = small_button("Try again", self._save)
        heading = label("Tweaks", "strong")
        top = row(heading, STRETCH, self._undo, self._reset_all, margins=(14, 0, 12, 0))
        below = column(self._status, row(self._again, STRETCH), gap=2, margins=(14, 0, 12, 0))
        self.setLayout(column(top, area, below, gap=6, margins=(0, 12, 0, 10)))
        self.setProperty("kind", "card")
        self._reset_all.hide()
        self._undo.hide()
        self._say("")

        self._save_timer = QTimer(self, singleShot=True, interval=_SAVE_MS)
        self._save_timer.timeout.connect(self._save)
        self._read_timer = QTimer(self, singleShot=True, interval=_READ_MS)
        self._read_timer.timeout.connect(self._read)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._read_soon)
        self._watcher.directoryChanged.connect(self._read_soon)
        context.chat_event.connect(self._on_event)
        context.working.connect(self._set_working)
        screen.restarted.connect(self._on_restarted)
        screen.loaded.connect(self._on_loaded)
        self._read()

    async def release(self) -> None:
        """Stop the panel's work, and save what is unsaved, even during a turn."""
        self._is_released = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        try:
            await self._controller.save_now()
        except StudioError as error:
            self._context.operations.present(str(error))

    def _move(self, values: Mapping[str, Value]) -> None:
        values = {
            name: each for name, each in values.items() if name in self._controller.found.tweaks
        }
        for name, value in values.items():
            self._controller.move(name, value)
            self._before_reset.pop(name, None)
        self._show_values(*values)
        self._undelivered.update(values)
        self._send(values, or_reload=True)
        self._save_timer.start()

    def _reset(self, *names: str) -> None:
        known = self._controller.found.tweaks
        before = {name: self._controller.value(name) for name in names if name in known}
        self._move({name: self._controller.original(name) for name in before})
        self._before_reset |= before
        self._show_values()

    def _undo_reset(self) -> None:
        self._move(dict(self._before_reset))

    def _send(self, values: Mapping[str, Value], *, or_reload: bool = False) -> None:
        """Hand values to the running game.

        With `or_reload`, one that ignores them reloads after the save.
        """

        def answered(was_taken: bool) -> None:
            self._undelivered.difference_update(values)
            if or_reload and not was_taken and not self._is_released:
                self._needs_reload = True
                if not self._controller.unsaved:  # The answer came after the save.
                    self._save_timer.start()

        if values and (view := self._screen.view):
            view.apply_tweaks(values, answered)

    def _save(self) -> None:
        if self._is_released:
            return
        self._start(self._controller.keep_unsaved())
        if self._saving is None or self._saving.done():
            self._saving = self._start(self._keep_saving())

    async def _keep_saving(self) -> None:
        def wait() -> None:
            self._say("This is saved when the agent has finished.")

        def keep_playing() -> None:
            if not self._needs_reload:
                self._screen.hold_updates()

        try:
            while self._controller.unsaved and not self._save_timer.isActive():
                await self._controller.save(wait, keep_playing)
                self._say("Saved in the game.")
                self._context.tweaks_saved.emit()
        except StudioError as error:
            self._say(f"Not saved. {error}", failed=True)
            return
        self._read_soon()
        if self._needs_reload and not self._save_timer.isActive():
            self._needs_reload = False
            self._say("Saved. This game restarts to show a change.")
            self._screen.load(unasked=True)

    def _read_soon(self) -> None:
        if not self._is_released and not self._read_timer.isActive():
            self._read_timer.start()

    def _read(self) -> None:
        if not self._is_released:
            self._start(self._follow())

    async def _follow(self) -> None:
        try:
            changed = await self._controller.refresh()
        except StudioError as error:
            self._clear(None)
            self._list.addWidget(label(str(error), "muted", wrap=True))
            return
        is_first = self._shape is None
        for name in changed:  # Of two changes to one value, the later one wins.
            self._before_reset.pop(name, None)
        if is_first and self._controller.unsaved:  # A studio that was killed left these.
            self._needs_reload = True
            self._save()
        if (changed or not self._controller.found.tweaks) and not self._controller.unsaved:
            self._say("")
        if self._watch():
            self._read_soon()  # It may have changed before it was watched.
        if not is_first and not self._is_working:  # The agent's work comes as a new version.
            self._send(changed)
        await self._build()
        self._show_values(*self._rows)

    def _watch(self) -> bool:
        """Watch the tweaks file and the folders above it, and say whether any is newly watched.

        A file that is replaced has to be watched again each time.
        """
        game, found = self._context.game.folder, self._controller.found
        paths = [game / each for each in upwards(found.path)]
        wanted = {str(each) for each in paths if each.exists() and each.resolve() == each}
        watched = {*self._watcher.files(), *self._watcher.directories()}
        if old := watched - wanted:
            self._watcher.removePaths(list(old))
        new = list(wanted - watched)
        return bool(new) and len(self._watcher.addPaths(new)) < len(new)

    async def _build(self) -> None:
        found = self._controller.found
        kinds = [each._replace(value=type(each.value)()) for each in found.tweaks.values()]
        shape = (found.path, found.mistakes, kinds, [type(each.value) for each in kinds])
        if shape == self._shape:
            return
        self._clear(shape)
        if found.mistakes:
            self._list.addWidget(self._card_of_mistakes())
        elif not found.tweaks:
            ask = partial(self._context.pane.chat_actions.ask, _ADD.format(found.path))
            add = button("Ask the agent to add some", ask)
            words = (label("No tweaks yet"), label(_EMPTY, "small", wrap=True))
            self._list.addWidget(frame("", column(6, *words, 4, self._disabled_while_working(add))))
        for group in dict.fromkeys(sorted((k.group for k in kinds), key=bool)):
            if group:
                heading = OneLine(group, "group")
                heading.setFixedHeight(30)
                self._list.addWidget(heading)
            for name, tweak in found.tweaks.items():
                if tweak.group == group:
                    self._rows[name] = made = self._row_for(tweak)
                    made.moved.connect(lambda value, name=name: self._move({name: value}))
                    self._show_values(name)
                    self._list.addWidget(made)
                    if len(self._rows) % _ROWS_AT_ONCE == 0:
                        await asyncio.sleep(_YIELD_SECONDS)
                        if self._shape is not shape:
                            return

    def _row_for(self, tweak: Tweak) -> TweakRow:
        reset = partial(self._reset, tweak.name)
        if tweak.type != "picture":
            return row_for(tweak, reset)
        from studio.ui.stage.tweaks.picture_row import PictureRow

        return PictureRow(tweak, reset, self._context)

    def _card_of_mistakes(self) -> QWidget:
        found, mask = self._controller.found, self._context.access.mask
        messages = [mask(found.describe(each)) for each in found.mistakes]
        lines = [label(each, "small", wrap=True) for each in messages[:_MISTAKES_SHOWN]]
        if more := len(messages) - len(lines):
            lines.append(label(f"And {more} more.", "small"))
        for line in lines:
            line.setMinimumWidth(1)  # A long word must not widen the panel.
        fix = self._disabled_while_working(
            button("Fix this", lambda: self._context.pane.chat_actions.fix(messages))
        )
        card = frame("card", column(*lines, fix, margins=(10, 10, 10, 10)))
        card.setProperty("tone", "bad")
        return card

    def _disabled_while_working(self, asking: QWidget) -> QWidget:
        """Disable a button that asks the agent for something while the agent is working."""
        asking.setDisabled(self._is_working)
        self._context.working.connect(asking.setDisabled)
        return asking

    def _clear(self, shape: object) -> None:
        self._shape, self._rows = shape, {}
        self._reset_all.hide()
        self._undo.hide()
        clear_layout(self._list)

    def _show_values(self, *names: str) -> None:
        for name in self._rows.keys() & self._controller.found.tweaks.keys() & set(names):
            self._rows[name].show_value(
                self._controller.value(name), self._controller.original(name)
            )
        self._reset_all.setVisible(bool(self._controller.moved()))
        self._undo.setVisible(bool(self._before_reset.keys() & self._rows.keys()))

    def _say(self, text: str, *, failed: bool = False) -> None:
        self._status.setText(text)
        self._status.setVisible(bool(text))
        restyle(self._status, tone="bad" if failed else "")
        self._again.setVisible(failed)

    def _start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[object]":
        self._tasks.add(task := self._context.operations.start(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _on_event(self, event: object) -> None:
        if isinstance(event, events.Checkpointed | events.Rewound):
            self._read_soon()

    def _on_restarted(self) -> None:
        self._undelivered.update(self._controller.unsaved)

    def _on_loaded(self) -> None:
        """Hand over what the page may not have read. If it does not listen yet, it loads again."""
        names = self._undelivered & self._controller.found.tweaks.keys()
        late = {name: self._controller.value(name) for name in names}
        self._send({**late, **self._controller.unsaved}, or_reload=True)
        self._read_soon()

    def _set_working(self, is_working: bool) -> None:
        self._is_working = is_working
