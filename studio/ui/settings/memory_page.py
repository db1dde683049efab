"""Shows and changes the agent's notes on the open game."""

from studio.base.errors import StudioError
from studio.skills.memory import MAX_CHARACTERS, read_memory, write_memory
from studio.ui.settings.page import SettingsContext, SettingsPage
from studio.ui.widgets.basic import STRETCH, button, frame, label, restyle, row
from studio.ui.widgets.fields import text_field

_ABOUT = "The agent keeps these notes, and reads them in every chat about this game."


class MemoryPage(SettingsPage):
    def __init__(self, context: SettingsContext) -> None:
        super().__init__(context)
        if self.game is None:
            self.fill("Memory", "Each game has its own notes. Open a game to see them.")
            return
        self._stored = ""
        self._notes = text_field("Notes", "", 340, "No notes yet. One on each line works best.")
        self._count = label("", "small")
        self._notes.textChanged.connect(self._show_count)
        self._keep = button("Keep mine", lambda: self._save(anyway=True))
        again = button("Undo changes", self._undo_typing, "quiet")
        save = button("Save", self._save, "primary")
        bar = frame("", row(self._count, STRETCH, again, self._keep, save))
        self.fill("Memory", _ABOUT, self._notes, bar)
        self._load()

    def leave(self) -> bool:
        return self.game is None or self._typed() == self._stored or self._save()

    def _typed(self) -> str:
        return self._notes.toPlainText().strip()

    def _undo_typing(self) -> None:
        self.discard(self._typed() != self._stored, self._load)

    def _load(self) -> None:
        def load() -> None:
            self._stored = read_memory(self.game.id) if self.game else ""
            self._notes.setPlainText(self._stored)

        self._notes.setEnabled(self.attempt(load))
        self._keep.hide()
        self._show_count()

    def _show_count(self) -> None:
        count = len(self._typed())
        self._count.setText(f"{count:,} of {MAX_CHARACTERS:,} characters")
        restyle(self._count, tone="bad" if count > MAX_CHARACTERS else "")

    def _save(self, *, anyway: bool = False) -> bool:
        assert self.game
        game_id = self.game.id

        def undo() -> None:
            write_memory(game_id, before, replacing=self._stored)
            self._load()

        try:
            before = read_memory(game_id)
            notes = self.studio.secrets.mask(self._typed())
            write_memory(game_id, notes, replacing=None if anyway else self._stored)
        except StudioError as error:
            is_stale = error.code == "memory_changed"
            stale = "The agent has changed the notes meanwhile. Keep yours, or undo your changes."
            self.say(stale if is_stale else str(error), "bad")
            self._keep.setVisible(is_stale)
            return False
        self._load()
        self.say("Saved.", undo=undo if before != self._stored else None)
        return True
