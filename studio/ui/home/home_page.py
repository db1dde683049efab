"""The first page: the box for an idea, the starters, and the creator's games."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from studio.core import Studio
from studio.games.library.starters import starters
from studio.ui.composer.composer import Composer
from studio.ui.home.game_actions import GameActions
from studio.ui.home.game_list import GameList
from studio.ui.home.tiles import Tile, TileGrid
from studio.ui.shell.layout import WindowLayout
from studio.ui.widgets.basic import STRETCH, button, column, frame, label, make_scrollable, row
from studio.ui.widgets.fitted_lines import ShrinkingLine
from studio.ui.widgets.operations import Operations

_BOX_WIDTH = 720
_STARTER_HEIGHT = 80  # Of its picture. With more, a laptop's screen cuts off the creator's games.
_STARTER_GAP, _STARTER_MARGINS = 7, (8, 3)  # With more, the smallest window shrinks their words.
_NEAR_THE_END = 200  # In pixels: about a row.
_WELCOME = (
    "Describe a game, and an AI agent builds it while you play it beside the chat. The agent is "
    "kept in that game’s folder: it cannot touch your other files, or the internet, unless you "
    "allow it. You can rewind any change."
)


class HomePage(QScrollArea):
    starter_chosen = Signal(object)

    def __init__(self, studio: Studio, operations: Operations, layout: WindowLayout) -> None:
        super().__init__()
        self._layout = layout
        self._welcome = self._make_welcome()
        hint = "A fox who collects fireflies on floating islands, at night"
        self.composer = Composer(studio, operations, "home", hint=hint, verb="Make it")
        self.composer.setFixedWidth(_BOX_WIDTH)
        question = label("What shall we make?", "hero")
        question.setAlignment(Qt.AlignmentFlag.AlignCenter)

        offered = [starter for starter in starters() if starter.on_home]
        first_games, tiles = TileGrid(columns=len(offered), gap=_STARTER_GAP), []
        for each in offered:
            choose = partial(self.starter_chosen.emit, each)
            tile = Tile(operations, choose, _STARTER_HEIGHT, _STARTER_MARGINS, ShrinkingLine)
            tiles.append(tile)
            tile.describe(each.title, each.blurb, each.thumbnail)
        first_games.set_tiles(tiles, after=first_games)
        self.game_actions = GameActions(self, studio, operations)
        self.games = GameList(studio, operations, self.game_actions)

        middle = QWidget()
        middle.setMaximumWidth(980)
        middle.setLayout(
            column(
                *(self._welcome, question, 4, row(STRETCH, self.composer, STRETCH), 8),
                *(label("Start from a game", "strong"), first_games, 4, self.games, STRETCH),
                gap=12,
            )
        )
        centred = row(margins=(24, 20, 24, 32))
        centred.addWidget(middle)
        make_scrollable(self, centred)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.composer.take_drops_on(self.viewport())
        self.verticalScrollBar().valueChanged.connect(self._on_scroll)

    def refresh(self) -> None:
        self.games.refresh()
        self._layout.welcomed |= not self.games.is_empty
        self._welcome.setVisible(not self._layout.welcomed)

    def _make_welcome(self) -> QFrame:
        def dismiss() -> None:
            self._layout.welcomed = True
            self._layout.save()
            self._welcome.hide()
            self.composer.setFocus()

        words = column(
            label("Welcome to Playpen Studio", "strong"), label(_WELCOME, "muted", wrap=True), gap=4
        )
        inside = row(words, button("Got it", dismiss), gap=24, margins=(18, 14, 18, 14))
        inside.setStretch(0, 1)
        return frame("", column(frame("card", inside), margins=(0, 0, 0, 12)))

    def _on_scroll(self, place: int) -> None:
        if place > self.verticalScrollBar().maximum() - _NEAR_THE_END:
            self.games.show_more()
