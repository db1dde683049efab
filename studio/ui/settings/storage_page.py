"""Where new games are made, what the studio keeps on disk, and ways to free some of it."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from studio.base.errors import StudioError
from studio.base.sizes import size_words
from studio.games.library import Game
from studio.safety.access_summary import display_path
from studio.setup.storage.freeing import free
from studio.setup.storage.measuring import Kind, Measurer, StorageGroup, StorageItem
from studio.ui.settings.page import SettingsContext, SettingsPage
from studio.ui.widgets.basic import (
    STRETCH,
    OneLine,
    busy_bar,
    button,
    column,
    frame,
    label,
    row,
    set_tip,
)
from studio.ui.widgets.file_dialogs import choose_folder
from studio.ui.widgets.sheet import Sheet

_ROWS_SHOWN = 7


class _Words(NamedTuple):
    title: str
    about: str
    loss: str
    """What deleting costs. Empty for what comes back by itself, which goes without a question."""


_WORDS: dict[Kind, _Words] = {
    "checkpoints": _Words(
        "Checkpoints",
        "Earlier versions of your games",
        "What you tick can no longer be rewound to an earlier version. Its files stay.",
    ),
    "chats": _Words(
        "Chats",
        "Deleted ones are kept for 30 days",
        "They can no longer be brought back. Your other chats stay.",
    ),
    "playtests": _Words(
        "Play-test pictures",
        "What the agent saw when it played",
        "The chats of a ticked game lose the pictures of its earlier play-tests.",
    ),
    "candidates": _Words(
        "Generated pictures",
        "The latest ones, kept to choose from",
        "Those that a ticked game does not use are lost. The ones in the game stay.",
    ),
    "caches": _Words("Downloaded packages", "Downloaded again when they are needed", ""),
    "saves": _Words(
        "Saved games",
        "Your progress and scores",
        "Your progress, scores and options in a ticked game are lost.",
    ),
    "quarantine": _Words(
        "Quarantine", "Files that were taken out of games", "A ticked file cannot be put back."
    ),
    "programs": _Words(
        "Installed programs",
        "Agents that you can remove, and Node.js",
        "A ticked agent has to be downloaded again before you can use it. Its sign-in is kept.",
    ),
}


class StoragePage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        self._groups: dict[Kind, StorageGroup] = {}
        self._one_at_a_time = asyncio.Lock()
        self._root, self._total, self._bar = OneLine(), label(kind="muted"), busy_bar()
        self._bar.setFixedWidth(90)
        show = button("Show", self._show_root)
        show.setAccessibleName("Show the games folder")
        change = button("Change…", lambda: self.begin(self._change_root()))
        change.setAccessibleName("Change the games folder")
        where = column(self._root, label("New games are made here", "small"), gap=0)
        self._sizes = {kind: label("…", "muted") for kind in _WORDS}
        self._buttons = {
            kind: button("Delete…" if words.loss else "Clear", partial(self._on_free, kind))
            for kind, words in _WORDS.items()
        }
        for each in (show, change, *self._buttons.values()):
            each.setProperty("compact", True)
            each.setFixedWidth(88)
        self.fill(
            "Storage",
            "Freeing space here never touches a game’s own folder.",
            frame("inset", row(where, STRETCH, show, change, margins=(14, 8, 10, 8))),
            6,
            row(label("Kept by the studio", "strong"), STRETCH, self._bar, self._total),
            frame("inset", column(*map(self._line, _WORDS), gap=9, margins=(14, 10, 10, 10))),
        )
        self._name_root()
        self.begin(self._measure(list(_WORDS)))

    def _line(self, kind: Kind) -> QWidget:
        words, action = _WORDS[kind], self._buttons[kind]
        action.setAccessibleName(f"Free space: {words.title}")
        policy = action.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        action.setSizePolicy(policy)
        action.hide()
        about = column(label(words.title), label(words.about, "small"), gap=0)
        return frame("", row(about, STRETCH, self._sizes[kind], 8, action))

    def _name_root(self) -> None:
        root = display_path(self.studio.library.games_root())
        self._root.setText(root)
        set_tip(self._root, root)

    def _show_root(self) -> None:
        root = self.studio.library.games_root()
        if root.exists():
            self.open_folder(root)
        else:
            self.say("That folder is made with your next game.")

    async def _change_root(self) -> None:
        if folder := await choose_folder(self.window(), "Choose a folder for your games"):
            undo = partial(self._set_root, self.studio.library.games_root())
            self._set_root(folder)
            self.say("New games go there. The ones that you have stay where they are.", undo=undo)

    def _set_root(self, folder: Path) -> None:
        self.studio.library.set_games_root(folder)
        self._name_root()

    async def _measure(self, kinds: Sequence[Kind]) -> None:
        """Measure each kind in a thread, and show its size. Leaving the page stops this."""
        measurer = Measurer([*self.studio.library.listed(), *self.studio.library.games()])
        self._bar.show()
        try:
            for kind in kinds:
                try:
                    self._groups[kind] = group = await asyncio.to_thread(measurer.measure, kind)
                except StudioError as error:
                    self._sizes[kind].setText("Unknown")
                    self.say(str(error), "bad")
                else:
                    self._sizes[kind].setText(size_words(group.size) if group.size else "Empty")
                    self._buttons[kind].setVisible(bool(group.parts))
        finally:
            measurer.stop()
        self._bar.hide()
        self._total.setText(f"{size_words(sum(s.size for s in self._groups.values()))} in all")

    def _on_free(self, kind: Kind) -> None:
        self.begin(self._free(kind))

    async def _free(self, kind: Kind) -> None:
        before, parts = self._groups[kind].size, self._groups[kind].parts
        if _WORDS[kind].loss:
            picker = _Picker(self.window(), _WORDS[kind], parts)
            if not await picker.ask():
                return
            parts = picker.ticked()
        self._buttons[kind].hide()
        self._bar.show()
        async with self._one_at_a_time:  # Or one would take the other's lock for a turn.
            reasons = await free(kind, parts, self.studio.library.games(), self._is_in_use)
        await self._measure([kind])
        freed = before - self._groups[kind].size
        done = f"{size_words(freed)} freed." if freed > 0 else "" if reasons else "Deleted."
        self.say(" ".join([done, *reasons[:3]]).strip(), "bad" if reasons else "")

    def _is_in_use(self, game: Game) -> bool:
        is_open = self.game is not None and self.game.id == game.id
        return is_open or any(chat.installs.installing for chat in self.studio.chats.of(game))


class _Picker(Sheet):
    def __init__(self, over: QWidget, words: _Words, parts: Sequence[StorageItem]) -> None:
        super().__init__(over, words.title)
        self._parts, self._list = parts, QListWidget()
        self._list.setAccessibleName("What to delete")
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for part in parts:
            item = QListWidgetItem(f"{part.name}  ·  {size_words(part.size)}", self._list)
            item.setCheckState(Qt.CheckState.Unchecked)
        self._list.setFixedHeight(14 + int(26 * min(len(parts), _ROWS_SHOWN + 0.5)))
        go = button("Delete for good", self.accept, "primary")
        go.setEnabled(False)
        self._list.itemChanged.connect(lambda: go.setEnabled(bool(self.ticked())))
        self.fill(
            label(f"{words.title}: tick what to delete", "heading"),
            *(label(words.loss, "muted", wrap=True), self._list, 8),
            row(STRETCH, button("Cancel", self.reject), go),
        )

    def ticked(self) -> tuple[StorageItem, ...]:
        return tuple(
            part
            for at, part in enumerate(self._parts)
            if self._list.item(at).checkState() == Qt.CheckState.Checked
        )
